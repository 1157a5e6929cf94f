package stream

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/wiring"
	"github.com/athrun/athrun/services/internal/glob"
)

// candidate is something that a stream could write.
type candidate struct {
	wiring.Product
	counter string // of an input column
	// stored is the type of an input column that is copied as a columnar.Entry.
	stored columnar.Type
	also   columnar.OtherNames
	// partial and conflict are as in columnar.Column.
	partial  bool
	conflict string
}

func (c candidate) spellings() []string { return append([]string{c.Key}, c.also.Spellings...) }

// inputColumns lists what the input offers. A column that cannot be read has no Type.
func (s *Stream) inputColumns() (input []candidate, err error) {
	if typed, ok := s.EventSelector.(inputcatalog.Typed); ok {
		stored, err := typed.StoredColumns()
		input = storedCandidates(stored)
		if err != nil || input != nil {
			return input, err
		}
	}
	catalog, ok := s.EventSelector.(interfaces.IInputCatalog)
	if !ok {
		return nil, nil
	}
	columns, err := catalog.InputColumns()
	for _, c := range columns {
		input = append(input, candidate{Product: wiring.Product{Key: c.Name, Type: c.Type}, counter: c.Counter})
	}
	return input, err
}

func storedCandidates(stored []columnar.Column) (input []candidate) {
	for _, c := range stored {
		input = append(input, storedCandidate(c))
	}
	return input
}

func storedCandidate(c columnar.Column) candidate {
	offered := candidate{Product: wiring.Product{Key: c.Name}, counter: c.Counter, also: c.Also, partial: c.Partial, conflict: c.Conflict}
	if _, flat := c.Type.Flat(); flat && c.Type == c.Type.Plain() && !c.Partial {
		offered.Type = c.Type.GoType()
	} else if c.Type.Kind != columnar.Invalid {
		offered.Type, offered.stored = reflect.TypeFor[columnar.Entry](), c.Type
	}
	return offered
}

// candidates lists the input's columns in their order, then the products in theirs. A product hides
// a column of its name. Of a source that cannot list its columns, those that algorithms read are known.
func candidates(input []candidate, products []wiring.Product) (all []candidate) {
	index := make(map[string]int, len(input))
	for i, c := range input {
		index[c.Key], all = i, append(all, c)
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
	if sampled, ok := s.EventSelector.(inputcatalog.Sampled); ok {
		return s.collectSamples(sampled, products)
	}
	input, err := s.inputColumns()
	if err != nil {
		return nil, wiring.InputError{Err: err}
	}
	ports, names, err := s.choose(input, products)
	return ports, errors.Join(err, s.checkPatterns(names, products, ports, err))
}

// choose makes the stream's columns, with a port for each of its sources. It also lists the names on offer.
func (s *Stream) choose(input []candidate, products []wiring.Product) (ports []wiring.Port, names []string, err error) {
	s.input = input
	var unreadable, decimals, partial []string
	conflicts := map[string][]string{} // columns, by reason
	var errs []error
	var origins []origin
	s.copied = map[string]bool{}
	for _, p := range candidates(input, products) {
		names = append(names, p.spellings()...)
		if !s.keeps(p) {
			continue
		}
		if p.conflict != "" {
			conflicts[p.conflict] = append(conflicts[p.conflict], p.Key)
			continue
		}
		if p.Type == nil {
			unreadable = append(unreadable, p.Key)
			if slices.Contains(s.Keep, glob.Pattern(p.Key)) {
				errs = append(errs, fmt.Errorf("the input column %q in Keep cannot be read; athrun inspect says why", p.Key))
			}
			continue
		}
		if p.stored.Innermost().IsDecimal() && s.writer != nil && !s.writer.HoldsDecimals {
			decimals = append(decimals, p.Key)
			if slices.Contains(s.Keep, glob.Pattern(p.Key)) {
				errs = append(errs, fmt.Errorf("the input column %q in Keep has decimal numbers, which only a Parquet file can hold", p.Key))
			}
			continue
		}
		if p.partial {
			partial = append(partial, p.Key)
		} else {
			p = asGoValues(p, products)
		}
		columns, from, encode, err := s.columnsOf(p)
		if err != nil {
			errs = append(errs, fmt.Errorf("cannot write %q (%v): %w; leave it out with Drop", p.Key, p.Type, err))
			continue
		}
		origins = append(origins, from...)
		s.copied[p.Key] = !p.Produced && len(columns) == 1
		link := &wiring.Link{Key: p.Key}
		s.columns = append(s.columns, columns...)
		s.sources = append(s.sources, source{Link: link, candidate: p, encode: encode})
		ports = append(ports, wiring.Port{
			Link: link, Role: wiring.Reads, Type: p.Type,
			NewCell: func() any { return reflect.New(p.Type).Interface() }, Accept: func(reflect.Type) bool { return false },
		})
	}
	for _, reason := range slices.Sorted(maps.Keys(conflicts)) {
		errs = append(errs, fmt.Errorf("cannot copy %s, which Drop can leave out: %s", firstFew(conflicts[reason]), reason))
	}
	nameCounters(s.columns, origins, input)
	if n := len(unreadable); n > 0 && len(errs) == 0 {
		s.Log(nil).Warn().Msgf("Leaving out %d input column(s) that cannot be read (%s); athrun inspect says why", n, firstFew(unreadable))
	}
	if n := len(decimals); n > 0 && len(errs) == 0 {
		s.Log(nil).Warn().Msgf("Leaving out %d input column(s) of decimal numbers (%s), which only a Parquet file can hold", n, firstFew(decimals))
	}
	if n := len(partial); n > 0 && len(errs) == 0 {
		s.Log(nil).Warn().Msgf("Some input files lack %d column(s) (%s), which are %s in their events", n, firstFew(partial), s.standIns())
	}
	return ports, names, errors.Join(append(errs, s.checkColumnNames())...)
}

func firstFew(names []string) string {
	const most = 8
	if len(names) > most {
		return strings.Join(names[:most], ", ") + ", ..."
	}
	return strings.Join(names, ", ")
}

// columnsOf gives the columns that a candidate makes, the origin of each, and their encoder.
func (s *Stream) columnsOf(p candidate) (columns []records.Column, origins []origin, encode encoder, err error) {
	if p.stored.Kind != columnar.Invalid {
		column := records.Column{Name: p.Key, Type: s.typeOfCopy(p.stored, p.partial)}
		return []records.Column{column}, []origin{{key: p.Key, counter: p.counter}}, s.newTreeEncoder(column).copy, nil
	}
	fields, encode, err := s.encoderOf(p.Key, p.Type)
	for _, f := range fields {
		columns, origins = append(columns, f.Column), append(origins, origin{f.list, p.Produced, p.counter})
	}
	return columns, origins, encode, err
}

func (s *Stream) checkColumnNames() error {
	seen := map[string]bool{}
	var errs []error
	for _, c := range s.columns {
		names := []string{c.Name}
		for _, leaf := range c.Type.Leaves() {
			names = append(names, c.Name+leaf.Suffix)
		}
		names = slices.Compact(names)
		if i := slices.IndexFunc(names, func(name string) bool { return seen[name] }); i >= 0 {
			errs = append(errs, fmt.Errorf("it would write the column %q twice; leave one source of it out with Drop", names[i]))
		} else if s.writer != nil {
			errs = append(errs, s.writer.CheckColumn(c))
		}
		for _, name := range names {
			seen[name] = true
		}
	}
	return errors.Join(errs...)
}
