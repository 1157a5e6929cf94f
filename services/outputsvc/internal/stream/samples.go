package stream

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/wiring"
)

// In a job with samples, a stream has a part for each: a Stream with the same properties, and with its own
// file, columns and rows. Only the parts write.

var _ wiring.SampleCollector = (*Stream)(nil)

// Name is that of the algorithm, and for a part also that of its sample.
func (s *Stream) Name() string {
	if s.sample != nil {
		return s.Algorithm.Name() + "/" + s.sample.Name
	}
	return s.Algorithm.Name()
}

// writers lists the stream's parts that have events to write, or else the stream itself.
func (s *Stream) writers() []*Stream {
	if s.parts == nil {
		return []*Stream{s}
	}
	return slices.DeleteFunc(slices.Clone(s.parts), func(part *Stream) bool { return part.sample == nil })
}

// collectSamples is Collect for each sample. A pattern need match in only one of them.
func (s *Stream) collectSamples(sampled inputcatalog.Sampled, products []wiring.Product) (ports []wiring.Port, err error) {
	samples, err := sampled.SampleColumns()
	if err != nil {
		return nil, wiring.InputError{Err: err}
	}
	type typedKey struct {
		key string
		typ reflect.Type
	}
	links, names := map[typedKey]*wiring.Link{}, map[string]bool{}
	var errs []error
	var all []string
	for _, columns := range samples {
		part := s.newPart()
		s.parts = append(s.parts, part)
		own, offered, err := part.choose(storedCandidates(columns), products)
		errs = append(errs, err)
		for i, port := range own {
			id := typedKey{port.Key, port.Type}
			if links[id] == nil {
				links[id], ports = port.Link, append(ports, port)
			}
			part.sources[i].Link = links[id]
		}
		for _, name := range offered {
			if !names[name] {
				names[name], all = true, append(all, name)
			}
		}
	}
	return ports, errors.Join(append(errs, s.checkPatterns(all, products, ports, cmp.Or(errs...)))...)
}

func (s *Stream) newPart() *Stream {
	part := &Stream{writer: s.writer}
	from := reflect.ValueOf(s).Elem()
	for field, value := range reflect.ValueOf(part).Elem().Fields() {
		if field.IsExported() {
			value.Set(from.FieldByIndex(field.Index))
		}
	}
	return part
}

// takeSample names a part's file, and leaves out the products that the sample does not have.
func (s *Stream) takeSample(table *analysis.Table, sample *analysis.Sample) error {
	s.sample = sample
	if !strings.Contains(s.File, "{sample}") {
		ending := filepath.Ext(s.File)
		s.File = strings.TrimSuffix(s.File, ending) + "_{sample}" + ending
	}
	s.File = strings.ReplaceAll(s.File, "{sample}", sample.Name)
	route := table.Routes[sample.Route]
	s.sources = slices.DeleteFunc(s.sources, func(source source) bool {
		return source.Produced && len(route.Keys[source.Cell-1].Producers) == 0
	})
	s.reads = make([]bool, len(route.Keys))
	for _, source := range s.sources {
		s.reads[source.Cell-1] = true
	}
	if len(s.sources) == 0 {
		return fmt.Errorf("the sample %s has nothing that Keep and Drop leave to write; limit the stream with Samples", sample.Name)
	}
	return nil
}

// Copies implements wiring.SampleCollector.
func (s *Stream) Copies(sample, key int) bool {
	part := s.parts[sample]
	return part.sample != nil && part.reads[key]
}

// provenance adds to the job's, for a part, what is needed to normalise its events.
func (s *Stream) provenance() (string, error) {
	if s.sample == nil {
		return s.OutputSvc.Provenance(), nil
	}
	table := wiring.AnalysisOf(s.ApplicationMgr)
	skimmed := analysis.Skimmed{Name: s.sample.Name, SampleSummary: table.CutFlow.Samples()[s.sample.Name], Luminosity: table.Luminosity}
	return skimmed.AddTo(s.OutputSvc.Provenance())
}
