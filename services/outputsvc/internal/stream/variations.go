package stream

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/wiring"
)

// In a job with samples, weights or variations, a stream writes an event that reaches it in any pass. The row
// has the kept columns with their nominal values, and then a group of columns for the nominal and for each
// variation that can make a difference. In a group whose pass did not reach the stream all is zero or empty.

var (
	_ wiring.AnalysisJoiner = (*Stream)(nil)
	_ analysis.Observer     = (*gatherer)(nil)
)

// group is the columns of one variation: NAME_KEY for some kept products, NAME_passed and NAME_weight.
type group struct {
	variation int
	// varied has the products that can have other values there.
	varied    []variedSource
	hasPassed bool
	hasWeight bool
}

type variedSource struct {
	source int // among the stream's
	encode encoder
}

// gatherer makes one row from all of an event's passes.
type gatherer struct {
	stream *Stream
	node   int
	cell   int // of each slot's *gathered
}

// gathered is what a slot has of its event's row. It counts in the event of the given epoch.
type gathered struct {
	epoch uint64
	// kept has the nominal values of the stream's sources, which end at ends.
	kept []byte
	ends []int
	// passes is by variation.
	passes []gatheredPass
}

type gatheredPass struct {
	epoch  uint64 // of the last event in which the variation reached the stream
	weight float64
	varied []byte // the group's products, if the variation had a pass of its own
}

// JoinAnalysis implements wiring.AnalysisJoiner.
func (s *Stream) JoinAnalysis(table *analysis.Table, node int, layout *slot.Layout) error {
	g := &gatherer{stream: s, node: node}
	g.cell = layout.Add(func() any {
		row := cacheline.New[gathered]()
		row.passes = cacheline.Slice[gatheredPass](len(table.Variations))
		return row
	})
	s.gathers, table.Observers = true, append(table.Observers, g)
	if s.parts == nil {
		return s.addGroups(table, table.Samples[0], node)
	}
	for i, part := range s.parts {
		sample := table.Samples[i]
		if !sample.Has[node] {
			continue
		}
		part.Reserve(layout)
		if err := cmp.Or(part.takeSample(table, sample), part.addGroups(table, sample, node)); err != nil {
			return err
		}
	}
	return nil
}

// addGroups makes the columns anew, with those of the variations that the sample has.
func (s *Stream) addGroups(table *analysis.Table, sample *analysis.Sample, node int) error {
	var origins []origin
	s.columns = nil
	add := func(c candidate) encoder {
		columns, from, encode, _ := s.columnsOf(c) // the type has passed before
		s.columns, origins = append(s.columns, columns...), append(origins, from...)
		return encode
	}
	for i := range s.sources {
		source := &s.sources[i]
		source.encode, source.zero = add(source.candidate), reflect.New(source.Type).Interface()
	}
	reaches := func(v *analysis.Variation) bool { return v.Scope != nil && v.Scope.Touched[node] }
	for number, v := range table.Variations {
		if !sample.Runs[number] || !table.Nodes[node].Affected[number] {
			continue
		}
		g, prefix := group{variation: number, hasPassed: reaches(v), hasWeight: true}, cmp.Or(v.Name, "nominal")+"_"
		if number == analysis.Nominal {
			g.hasPassed = slices.ContainsFunc(sample.Varied, func(other int32) bool { return reaches(table.Variations[other]) })
			g.hasWeight = sample.Name != "" || len(table.Nodes[node].Factors) > 0
		}
		for i, source := range s.sources {
			if v.Scope != nil && v.Scope.Changes[source.Cell-1] {
				encode := add(candidate{Product: wiring.Product{Key: prefix + source.Key, Type: source.Type, Produced: true}})
				g.varied = append(g.varied, variedSource{i, encode})
			}
		}
		if g.hasPassed {
			add(candidate{Product: wiring.Product{Key: prefix + "passed", Type: reflect.TypeFor[bool](), Produced: true}})
		}
		if g.hasWeight {
			add(candidate{Product: wiring.Product{Key: prefix + "weight", Type: reflect.TypeFor[float64](), Produced: true}})
		}
		s.groups = append(s.groups, g)
	}
	nameCounters(s.columns, origins, s.input)
	return s.checkColumnNames()
}

// asGoValues has an input column read as its Go type if an algorithm may vary it, as a variation has no
// nulls and no columnar.Entry. The variation's own key may be that of a collection around it.
func asGoValues(c candidate, products []wiring.Product) candidate {
	isVaried := func(p wiring.Product) bool {
		stem, _, _ := strings.Cut(strings.ToLower(p.Key), "*")
		rest, found := strings.CutPrefix(strings.ToLower(c.Key), stem)
		return p.Varied && found && (rest == "" || rest[0] == '_' || rest[0] == '.' || len(stem) < len(p.Key))
	}
	if c.stored.Kind != columnar.Invalid && !c.stored.Innermost().IsDecimal() && slices.ContainsFunc(products, isVaried) {
		c.Type, c.stored = c.stored.WithoutOptionals().GoType(), columnar.Type{}
	}
	return c
}

func (g *gatherer) writerOf(e *analysis.Event) *Stream {
	if g.stream.parts == nil {
		return g.stream
	}
	return g.stream.parts[e.Sample().Index]
}

// EndPass implements analysis.Observer.
func (g *gatherer) EndPass(e *analysis.Event, c *slot.Cursor) (err error) {
	if !e.Reached(g.node) {
		return nil
	}
	s, store := g.writerOf(e), c.Slot()
	row := store.Cells[g.cell].(*gathered)
	if row.epoch != store.Epoch {
		row.epoch, err = store.Epoch, s.gatherKept(row, e, c)
	}
	for _, group := range s.groups {
		own := group.variation == e.Variation()
		if !own && (e.Variation() != analysis.Nominal || e.Changed(group.variation)) {
			continue
		}
		pass := &row.passes[group.variation]
		pass.epoch, pass.weight, pass.varied = store.Epoch, e.Weight(g.node, group.variation), pass.varied[:0]
		for _, v := range group.varied {
			source := &s.sources[v.source]
			if own && !store.Has(source.Cell-1) {
				err = errors.Join(err, source.missing())
			} else if own {
				pass.varied = v.encode(pass.varied, c, store.Cells[source.Cell-1])
			}
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", g.stream.Name(), err)
	}
	return nil
}

// gatherKept encodes the nominal values in the first pass that reaches the stream. If that is a variation's,
// a product that it can change is zero unless the nominal has it.
func (s *Stream) gatherKept(row *gathered, e *analysis.Event, c *slot.Cursor) error {
	store := c.Slot()
	row.kept, row.ends = row.kept[:0], row.ends[:0]
	for i := range s.sources {
		source := &s.sources[i]
		key := source.Cell - 1
		var cell any
		switch scope := e.Scope(); {
		case scope != nil && scope.Changes[key]:
			cell = cmp.Or(e.NominalCell(key), source.zero)
		case store.Has(key):
			cell = store.Cells[key]
		default:
			return source.missing()
		}
		row.kept = source.encode(row.kept, c, cell)
		row.ends = append(row.ends, len(row.kept))
	}
	return nil
}

var appendBool, appendFloat = records.Appender[bool](), records.Appender[float64]()

// EndEvent implements analysis.Observer.
func (g *gatherer) EndEvent(e *analysis.Event, c *slot.Cursor) error {
	store := c.Slot()
	gathered := store.Cells[g.cell].(*gathered)
	if gathered.epoch != store.Epoch {
		return nil
	}
	s := g.writerOf(e)
	d := store.Cells[s.cell].(*draft)
	row := append(d.buffer, gathered.kept...)
	for _, group := range s.groups {
		pass := gathered.passes[group.variation]
		passed := pass.epoch == store.Epoch
		if !passed {
			pass = gatheredPass{}
		}
		row = append(row, pass.varied...)
		for _, v := range group.varied {
			if !passed {
				row = v.encode(row, c, s.sources[v.source].zero)
			} else if !e.Changed(group.variation) {
				row = append(row, gathered.keptOf(v.source)...)
			}
		}
		if group.hasPassed {
			row = appendBool(row, passed)
		}
		if group.hasWeight {
			row = appendFloat(row, pass.weight)
		}
	}
	if err := d.addChecked(store, row); err != nil {
		return fmt.Errorf("%s: %w", g.stream.Name(), err)
	}
	return nil
}

func (g *gathered) keptOf(source int) []byte {
	if source == 0 {
		return g.kept[:g.ends[0]]
	}
	return g.kept[g.ends[source-1]:g.ends[source]]
}
