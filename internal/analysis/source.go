package analysis

import (
	"iter"
	"math"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

// Declaration is the part of a handle that varies a product or gives a weight factor.
type Declaration struct {
	Names  []string
	Weighs bool
	// Source is set when the handle is connected. The handles of an algorithm's clones share one.
	Source *Source
}

// Source is one such handle. It numbers its variations from 0, in the order of Names.
type Source struct {
	Table *Table
	// Index is its place in the table, Path its "Component.Field", and Node its algorithm.
	Index int
	Path  string
	Node  int
	// Key is the varied product, or that which holds the nominal factor.
	Key    int
	Weighs bool
	Names  []string
	// Global gives the job's number for each of its variations; Nominal for one that the job does not run.
	// Own is the reverse, and -1 for those of other sources.
	Global []int32
	Own    []int32
	// Convert, unless nil, turns a pointer to a varied value into a pointer to the key's type.
	Convert func(c *slot.Cursor, value any) any
	// Derived are the other input keys that hold the varied columns.
	Derived []Derived

	cell int // of each slot's *values
}

// Derived is a key that the input makes, wholly or in part, from the columns of a varied key.
type Derived struct {
	Key int
	// Overlay sets to, which may be base, to base with the varied key's columns. All three are cells.
	Overlay func(to, base, varied any) error
}

// values is what a source has put in a slot. It belongs to the source's algorithm while that runs.
type values struct {
	// each has the variations' values. One counts if its mark is the serial of the nominal pass.
	each []Value
	// put lists the variations that were given a product in the pass numbered serial.
	put    []int32
	serial uint64
	// again has the factors of a variation's own pass.
	again []Value
}

// Value is one variation of one source in one slot.
type Value struct {
	mark   uint64
	factor float64
	// Cell points to a product. It is nil until the handle has made one, and is kept for the next event.
	Cell any
	// Buffer is the handle's, to keep memory from one event to the next.
	Buffer any
	// varied is Cell as the key's type, if that differs from the nominal in this event.
	varied any
}

func newValues(source *Source) *values {
	v := cacheline.New[values]()
	v.each = cacheline.Slice[Value](len(source.Names))
	if source.Weighs {
		v.again = cacheline.Slice[Value](len(source.Names))
	}
	return v
}

func (d *Declaration) connected() *Source {
	if d.Source == nil {
		guard.Fail("a handle for variations is not connected: make it an exported field of an algorithm, or pass it to Use in Validate")
	}
	return d.Source
}

func (d *Declaration) failUndeclared(variation int) {
	guard.Fail("%s has no variation number %d; it has declared %d", d.Source.Path, variation, len(d.Source.Names))
}

// Product returns the place for a variation's product, and whether this is its first use in the event. During
// a variation's own pass the place is a new one, since only what the nominal pass has put counts.
func (d *Declaration) Product(s *slot.Slot, variation int) (value *Value, first bool) {
	source := d.connected()
	v := s.Cells[source.cell].(*values)
	if uint(variation) >= uint(len(v.each)) {
		d.failUndeclared(variation)
	}
	if s.Variation != Nominal {
		return new(Value), true
	}
	serial := source.Table.EventOf(s).serial
	value = &v.each[variation]
	if value.mark == serial {
		return value, false
	}
	if v.serial != serial {
		v.serial, v.put = serial, v.put[:0]
	}
	value.mark, v.put = serial, append(v.put, int32(variation))
	return value, true
}

// CheckFactor fails the event unless the factor is finite.
func (d *Declaration) CheckFactor(factor float64) {
	if !(math.Abs(factor) <= math.MaxFloat64) {
		guard.Fail("%s is given the weight factor %v", d.connected().Path, factor)
	}
}

// Weighing wraps an algorithm so that each of its factors is 1 unless it puts another.
type Weighing struct {
	interfaces.IAlgorithm
	Keys []int
}

// Execute implements interfaces.IAlgorithm.
func (w *Weighing) Execute(evt *interfaces.Event) error {
	err := w.IAlgorithm.Execute(evt)
	s := twin.Cursor(evt).Slot()
	for _, key := range w.Keys {
		if !s.IsPut(key) {
			*s.Cells[key].(*float64), s.Written[key] = 1, s.Epoch
		}
	}
	return err
}

// PutFactor stores a variation's weight factor.
func (d *Declaration) PutFactor(s *slot.Slot, variation int, factor float64) {
	source := d.connected()
	d.CheckFactor(factor)
	v := s.Cells[source.cell].(*values)
	if uint(variation) >= uint(len(v.each)) {
		d.failUndeclared(variation)
	}
	value := &v.each[variation]
	if s.Variation != Nominal {
		value = &v.again[variation]
	}
	value.mark, value.factor = source.Table.EventOf(s).serial, factor
}

// Wanted yields the source's own numbers for the variations whose values count in the slot's pass.
func (d *Declaration) Wanted(s *slot.Slot) iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, variation := range d.wanted(s) {
			if !yield(variation) {
				return
			}
		}
	}
}

func (d *Declaration) wanted(s *slot.Slot) []int {
	source := d.connected()
	all := source.Table.sampleOf(s).Wanted[source.Index]
	if s.Variation == Nominal {
		return all
	}
	own := source.Own[s.Variation]
	if !source.Weighs || own < 0 {
		return nil
	}
	for i, variation := range all {
		if variation == int(own) {
			return all[i : i+1]
		}
	}
	return nil
}
