package stream

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
	"github.com/athrun/athrun/services/internal/glob"
)

func (s *Stream) keeps(c candidate) bool {
	kept := slices.ContainsFunc(c.spellings(), func(name string) bool { return glob.Any(s.Keep, name) })
	return kept && !s.drops(append(c.spellings(), c.also.Projections...)...)
}

// cutException gives a pattern of Drop without the ! that marks an exception.
func cutException(pattern glob.Pattern) (rest glob.Pattern, isException bool) {
	text, isException := strings.CutPrefix(string(pattern), "!")
	return glob.Pattern(text), isException
}

// drops reports whether Drop leaves out what has these names.
func (s *Stream) drops(names ...string) (dropped bool) {
	for _, pattern := range s.Drop {
		pattern, isException := cutException(pattern)
		matches := slices.ContainsFunc(names, pattern.Matches)
		if matches && isException {
			return false
		}
		dropped = dropped || matches
	}
	return dropped
}

// checkPatterns refuses a Keep that matches none of the names, or that leaves no ports for no other problem.
func (s *Stream) checkPatterns(names []string, products []wiring.Product, ports []wiring.Port, problem error) error {
	var errs []error
	for _, pattern := range s.Keep {
		survives := func(name string) bool { return pattern.Matches(name) && !s.drops(name) }
		switch {
		case slices.ContainsFunc(names, survives):
		case slices.ContainsFunc(names, pattern.Matches):
			s.Log(nil).Warn().Msgf("Drop leaves out all that %q in Keep matches; to keep that, add %q to Drop", pattern, "!"+pattern)
		case s.inputIsEmpty():
			s.Log(nil).Warn().Msgf("%q in Keep matches nothing, in an input that has no events", pattern)
		default:
			errs = append(errs, fmt.Errorf("%q in Keep matches no product or input column%s", pattern, unmatched(pattern, names, products)))
		}
	}
	for _, pattern := range s.Drop {
		pattern, _ = cutException(pattern)
		if !slices.ContainsFunc(names, pattern.Matches) {
			s.Log(nil).Warn().Msgf("%q in Drop matches no product or input column%s", pattern, unmatched(pattern, names, products))
		}
	}
	if len(ports) == 0 && len(errs) == 0 && problem == nil {
		errs = append(errs, errors.New("Keep and Drop leave nothing to write")) //nolint:staticcheck // Keep is a property
	}
	return errors.Join(errs...)
}

// inputIsEmpty reports whether there are input files, and none has an event.
func (s *Stream) inputIsEmpty() bool {
	catalog, ok := s.EventSelector.(interfaces.IInputCatalog)
	if !ok {
		return false
	}
	files, _ := catalog.InputFiles() // listing the columns has met any error
	return len(files) > 0 && !slices.ContainsFunc(files, func(f interfaces.InputFile) bool { return f.Entries != 0 })
}

// unmatched says what a pattern that matches none of the names may have meant.
func unmatched(pattern glob.Pattern, names []string, products []wiring.Product) string {
	for _, p := range products {
		if p.Condition && pattern.Matches(p.Key) {
			return fmt.Sprintf("; %q is a condition, which is written only if an algorithm copies it to a product", p.Key)
		}
	}
	for _, collection := range []glob.Pattern{pattern + "_*", pattern + ".*"} {
		if slices.ContainsFunc(names, collection.Matches) {
			return fmt.Sprintf("; did you mean %q?", collection)
		}
	}
	return pattern.Suggest(names)
}
