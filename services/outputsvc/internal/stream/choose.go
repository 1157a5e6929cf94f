package stream

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
	"github.com/athrun/athrun/services/internal/glob"
)

// candidate is something that a stream could write.
type candidate struct {
	wiring.Product
	counter string // of an input column
}

func (s *Stream) inputColumns() ([]interfaces.Column, error) {
	if catalog, ok := s.EventSelector.(interfaces.IInputCatalog); ok {
		return catalog.InputColumns()
	}
	return nil, nil
}

// candidates lists the input's columns in their order, then the products in theirs. A product hides
// a column of its name. Of a source that cannot list its columns, those that algorithms read are known.
func candidates(input []interfaces.Column, products []wiring.Product) (all []candidate) {
	index := make(map[string]int, len(input))
	for i, c := range input {
		index[c.Name], all = i, append(all, candidate{wiring.Product{Key: c.Name, Type: c.Type}, c.Counter})
	}
	for _, p := range products {
		if p.Condition {
			continue
		}
		if i, known := index[p.Key]; known && p.Produced {
			all[i] = candidate{Product: p}
		} else if !known && (p.Produced || len(input) == 0) {
			index[p.Key], all = len(all), append(all, candidate{Product: p})
		}
	}
	return all
}

// Collect implements wiring.Collector.
func (s *Stream) Collect(products []wiring.Product) (ports []wiring.Port, err error) {
	input, err := s.inputColumns()
	if err != nil {
		return nil, err
	}
	var names, unreadable []string
	var errs []error
	var origins []origin
	for _, p := range candidates(input, products) {
		names = append(names, p.Key)
		if !glob.Any(s.Keep, p.Key) || glob.Any(s.Drop, p.Key) {
			continue
		}
		if p.Type == nil {
			unreadable = append(unreadable, p.Key)
			if slices.Contains(s.Keep, glob.Pattern(p.Key)) {
				errs = append(errs, fmt.Errorf("the input column %q in Keep cannot be read; athrun inspect says why", p.Key))
			}
			continue
		}
		columns, encode, err := encoderOf(p.Key, p.Type)
		if err != nil {
			errs = append(errs, fmt.Errorf("cannot write %q (%v): %w; leave it out with Drop", p.Key, p.Type, err))
			continue
		}
		origins = append(origins, slices.Repeat([]origin{{p.Key, p.Produced, p.counter}}, len(columns))...)
		link := &wiring.Link{Key: p.Key}
		s.columns = append(s.columns, columns...)
		s.sources = append(s.sources, source{link, encode})
		ports = append(ports, wiring.Port{
			Link: link, Role: wiring.Reads, Type: p.Type,
			NewCell: func() any { return reflect.New(p.Type).Interface() }, Accept: func(reflect.Type) bool { return false },
		})
	}
	nameCounters(s.columns, origins, input)
	if n := len(unreadable); n > 0 && len(errs) == 0 {
		if most := 8; n > most {
			unreadable = append(unreadable[:most], "...")
		}
		s.Log(nil).Warn().Msgf("Leaving out %d input column(s) that cannot be read (%s); athrun inspect says why", n, strings.Join(unreadable, ", "))
	}
	for _, pattern := range s.Keep {
		if !slices.ContainsFunc(names, pattern.Matches) {
			errs = append(errs, fmt.Errorf("%q in Keep matches no product or input column%s", pattern, unmatched(pattern, names, products)))
		}
	}
	for _, pattern := range s.Drop {
		if !slices.ContainsFunc(names, pattern.Matches) {
			s.Log(nil).Warn().Msgf("%q in Drop matches no product or input column%s", pattern, unmatched(pattern, names, products))
		}
	}
	if len(ports) == 0 && len(errs) == 0 {
		errs = append(errs, errors.New("Keep and Drop leave nothing to write")) //nolint:staticcheck // Keep is a property
	}
	return ports, errors.Join(append(errs, s.checkColumnNames())...)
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

func (s *Stream) checkColumnNames() error {
	seen := map[string]bool{}
	var errs []error
	for _, c := range s.columns {
		if seen[c.Name] {
			errs = append(errs, fmt.Errorf("it would write the column %q twice; leave one source of it out with Drop", c.Name))
		} else if s.writer != nil {
			errs = append(errs, s.writer.CheckColumn(c))
		}
		seen[c.Name] = true
	}
	return errors.Join(errs...)
}
