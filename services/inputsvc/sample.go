package inputsvc

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/variations"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// sampleOptions is a sample as the job file gives it.
type sampleOptions struct {
	Input        []string      `doc:"files, globs, URLs, and lists of them"`
	CrossSection *crossSection `doc:"such as 729.84*pb; none for collisions"`
	Process      string        `doc:"the histograms that it adds to; by default its own name"`
	Variation    string        `doc:"makes the sample that variation of its Process"`
	Mask         core.File     `doc:"a JSON file of the good luminosity blocks"`
	Weight       string        `doc:"by default SampleSvc's for simulation, and 1 for collisions"`
	SumOfWeights string        `doc:"by default SampleSvc's"`
}

// sample is one sample's input. Nothing in it changes once it is open.
type sample struct {
	interfaces.Sample
	files *selector
	state *analysis.Sample // from Initialize
	mask  lumiMask         // nil if there is none

	// weight reads each event's, and counted what it adds to a sum of weights over the events read. Each may be nil.
	weight, counted *core.OptionalIn[float64]
	sumOfWeights    sumOfWeights
	// sums has the sum of weights of each file, by its fingerprint. mu guards it while the files are surveyed.
	mu   sync.Mutex
	sums map[string]float64

	products []*product
	// The job covers count of its entries from first on, and this run most of them from skip on.
	first, count, skip, most int64
}

func (s *sampleService) newSample(name string, template *selector, catalog *inputcatalog.Catalog) (*sample, error) {
	options := s.Samples[name]
	m := &sample{files: template.copyFor(s), sums: map[string]float64{}}
	m.Sample = interfaces.Sample{Name: name, Process: cmp.Or(options.Process, name), Variation: options.Variation, Simulated: options.CrossSection != nil}
	m.files.sample = m
	err := cmp.Or(variations.CheckName("sample", name), variations.CheckName("process", m.Process), variations.CheckName("variation", cmp.Or(m.Variation, "none")))
	if err != nil {
		return nil, err
	}
	if err := m.chooseWeights(s, options); err != nil {
		return nil, err
	}
	if options.Mask != "" {
		m.mask, err = readMask(string(options.Mask))
		if err != nil {
			return nil, err
		}
	}
	if catalog != nil {
		m.files.Catalog, m.files.frozenTrees = s.Catalog, s.frozenTrees
		return m, m.useCatalog(catalog)
	}
	if len(options.Input) == 0 {
		return nil, errors.New("it has no Input")
	}
	m.files.Input = options.Input
	return m, m.files.Validate()
}

// copyFor returns a new selector with the same properties, which speaks in the service's name.
func (s *selector) copyFor(owner *sampleService) *selector {
	files := newSelector()
	from := reflect.ValueOf(s).Elem()
	for field, value := range reflect.ValueOf(files).Elem().Fields() {
		if field.IsExported() {
			value.Set(from.FieldByIndex(field.Index))
		}
	}
	files.Service, files.Fallback = owner.Service, nil
	return files
}

func (m *sample) useCatalog(all *inputcatalog.Catalog) error {
	own := &inputcatalog.Catalog{
		Files:   slices.DeleteFunc(slices.Clone(all.Files), func(f inputcatalog.File) bool { return f.Sample != m.Name }),
		Columns: slices.DeleteFunc(slices.Clone(all.Columns), func(c inputcatalog.Column) bool { return c.Sample != m.Name }),
		Skipped: slices.DeleteFunc(slices.Clone(all.Skipped), func(f interfaces.SkippedFile) bool { return f.Sample != m.Name }),
	}
	if len(own.Files) == 0 {
		return errors.New("the Catalog has no file of it")
	}
	for _, f := range own.Files {
		m.sums[f.Fingerprint] = f.SumOfWeights
	}
	m.files.adopt(own)
	return nil
}

// open checks the sample's files, and chooses its range. That follows so many entries of other samples.
func (m *sample) open(requested []interfaces.Column, skip, most, before int64) (err error) {
	var entries int64
	m.products, entries, err = m.files.prepare(m.columns(requested))
	if err != nil {
		return err
	}
	m.files.closeFirst() // there may be hundreds of samples
	m.first = min(skip, entries)
	m.count = entries - m.first
	if most >= 0 {
		m.count = min(m.count, most)
	}
	m.state.Origin, m.state.Entries = before-m.first, entries
	m.state.SkippedFiles = len(m.files.skipped)
	m.files.Log(nil).Debug().Msgf("%s has %d entries in %d file(s)", m.Name, entries, len(m.files.files))
	return m.sumFiles()
}

// skipped lists the files that the sample goes without.
func (m *sample) skipped() []interfaces.SkippedFile {
	files := slices.Clone(m.files.skipped)
	for i := range files {
		files[i].Sample = m.Name
	}
	return files
}

// columns keeps of a request what the sample's own algorithms read, and adds its weights.
func (m *sample) columns(requested []interfaces.Column) (columns []interfaces.Column) {
	table := wiring.AnalysisOf(m.files.ApplicationMgr)
	for _, column := range requested {
		var read bool
		column.Reader, column.Optional, read = readerOf(table, m.state, column.Key)
		if read {
			columns = append(columns, column)
		}
	}
	for _, handle := range []*core.OptionalIn[float64]{m.weight, m.counted} {
		if handle == nil {
			continue
		}
		key := wiring.PortOf(handle).Cell - 1
		columns = slices.DeleteFunc(columns, func(c interfaces.Column) bool { return c.Key == key })
		columns = append(columns, interfaces.Column{Name: handle.Key(), Type: reflect.TypeFor[float64](), Key: key, Reader: weightReader})
	}
	return columns
}

// weightReader is the Reader of a column of weights.
const weightReader = "SampleSvc, for Weight or SumOfWeights,"

// readerOf names a reader of an input key in one sample: an algorithm that insists on it, or else a stream, or
// else one that can do without.
func readerOf(table *analysis.Table, sample *analysis.Sample, key int) (reader string, optional, read bool) {
	const optionally, copies, insists = 1, 2, 3
	route, best := table.Routes[sample.Route], 0
	for _, consumer := range route.Keys[key].Consumers {
		node, need := route.Nodes[consumer], insists
		if collector, ok := node.Instances[0].(wiring.SampleCollector); ok {
			need = 0
			if collector.Copies(sample.Index, key) {
				need = copies
			}
		} else if slices.Contains(node.Inputs, interfaces.Input{Key: key, Optional: true}) {
			need = optionally
		}
		if need > best {
			best, reader = need, node.Name
		}
	}
	return reader, best == optionally, best > 0
}

// excuse lets collisions do without the columns that only simulation has. It concerns products that a
// simulated sample reads too, so that a misspelt column is still refused. A product that lacks all its columns
// is absent, and fields that lack theirs are zero.
func (m *sample) excuse(products []*product, stored func() (*columnar.Index, error)) error {
	if m.Simulated {
		return nil
	}
	table := wiring.AnalysisOf(m.files.ApplicationMgr)
	var zeroed []string
	for _, p := range products {
		inSimulation := slices.ContainsFunc(table.Samples, func(other *analysis.Sample) bool {
			_, optional, read := readerOf(table, other, p.Key)
			return other.Simulated && read && (!optional || p.Optional)
		})
		if !inSimulation || p.shape == nil || p.copied || p.Reader == weightReader {
			continue
		}
		columns, err := stored()
		if err != nil {
			return err
		}
		missing := slices.DeleteFunc(slices.Clone(p.fields), func(f field) bool {
			_, found := p.find(columns, f)
			return found
		})
		if len(missing) == len(p.fields) {
			p.Optional = true
			continue
		}
		for _, f := range missing {
			zeroed = append(zeroed, p.columnNames(f)[0])
			p.shape = without(p.shape, f.Fields)
		}
		p.fields = p.shape.Leaves()
	}
	if len(zeroed) > 0 {
		slices.Sort(zeroed)
		m.files.Log(nil).Warn().Msgf("The collisions in %s lack %s, which simulation has; those fields are 0 there", m.Name, strings.Join(slices.Compact(zeroed), ", "))
	}
	return nil
}

// without returns a shape less the leaf that some fields lead to, or nil if nothing is left.
func without(s *columnar.Shape, path []columnar.ShapeField) *columnar.Shape {
	if len(path) == 0 {
		return nil
	}
	rest := *s
	if s.Kind != columnar.Record {
		rest.Elem = without(s.Elem, path)
		if rest.Elem == nil {
			return nil
		}
		return &rest
	}
	rest.Fields = nil
	for _, f := range s.Fields {
		if f.Offset == path[0].Offset && f.Name == path[0].Name {
			f.Shape = without(f.Shape, path[1:])
		}
		if f.Shape != nil {
			rest.Fields = append(rest.Fields, f)
		}
	}
	if len(rest.Fields) == 0 {
		return nil
	}
	return &rest
}

// checkNumbers refuses a file whose events a mask could not be applied to. The sample may be nil.
func (m *sample) checkNumbers(p *plan) error {
	if m == nil || m.mask == nil || p.run >= 0 && p.lumi >= 0 {
		return nil
	}
	return fmt.Errorf("%s: the Mask needs run and luminosity block numbers; name their columns in EventSelector.RunColumns and LumiColumns", p.file)
}

// draw tells the slot of an event that has been loaded which sample it is of, and what it weighs.
func (m *sample) draw(evt *interfaces.Event) (err error) {
	s := twin.Cursor(evt).Slot()
	s.Sample, s.Draw = &m.state.Sample, slot.Draw{Weight: 1}
	if m.mask != nil {
		id := evt.ID()
		s.Draw.Masked = !m.mask.has(uint64(id.Run), uint64(id.Lumi))
	}
	if m.weight != nil {
		s.Draw.Weight, err = readWeight(evt, m.weight)
	}
	if m.counted != nil && err == nil {
		s.Draw.Counted, err = readWeight(evt, m.counted)
	} else if m.state.Counted {
		s.Draw.Counted = s.Draw.Weight
	}
	return err
}

func readWeight(evt *interfaces.Event, column *core.OptionalIn[float64]) (float64, error) {
	weight, _ := column.Get(evt) // the input insists on it
	if !(math.Abs(weight) <= math.MaxFloat64) {
		return 0, fmt.Errorf("its weight %s is %v", column.Key(), weight)
	}
	return weight, nil
}
