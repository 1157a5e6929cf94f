package rntuplereader

import (
	"errors"
	"slices"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
)

// A path leads from an entry down to the values of one of the table's columns. Its last step is
// toNumbers or toLengths.
type path []step

// A move is the way in which a step gets from an element to those within it.
type move uint8

const (
	intoList        move = iota // by offsets; also into a string's bytes
	intoArray                   // by a fixed length
	intoOptional                // by offsets that differ by at most one
	intoAlternative             // of a variant, by a switch
	toNumbers
	toLengths // of a collection, by its offsets
)

type step struct {
	move move
	// columns has the ID of the step's column in each representation. An array has none.
	columns []int
	// perEntry is the number of the step's elements in each entry, or 0 if that varies.
	perEntry int64

	length int64         // of an array
	tag    uint32        // of an alternative, from 1
	kind   columnar.Kind // of numbers or lengths; String for the list of a string's bytes
	// bytes is what an element takes once decoded, apart from the contents of its lists.
	bytes int64
}

// then gives a longer path, and leaves p as it is.
func (p path) then(next step) path {
	next.perEntry = 1
	if len(p) > 0 {
		last := p[len(p)-1]
		next.perEntry = last.perEntry * last.length
	}
	return append(slices.Clip(p), next)
}

const offsetBytes = 8

// finish works out the steps' sizes, and gives the type of the column.
func (p path) finish() (t columnar.Type) {
	const tooLarge = columnar.MaxEntryBytes + 1
	var bytes int64
	for i, s := range slices.Backward(p) {
		switch {
		case s.kind == columnar.String:
			t, bytes = columnar.Type{Kind: columnar.String}, offsetBytes
		case s.move == intoList:
			t, bytes = columnar.ListOf(t), offsetBytes
		case s.move == intoArray:
			length := min(s.length, tooLarge)
			t, bytes = columnar.ArrayOf(int(length), t), min(bytes*length, tooLarge)
		case s.move == intoOptional, s.move == intoAlternative:
			t, bytes = columnar.OptionalOf(t), bytes+offsetBytes
		default:
			t, bytes = columnar.Type{Kind: s.kind}, int64(s.kind.Size())
		}
		p[i].bytes = bytes
	}
	return t
}

// check says why the steps' columns cannot be read, or returns nil.
func (p path) check(columns []descriptor.Column) error {
	for _, s := range p {
		for _, id := range s.columns {
			c := columns[id]
			if err := c.Check(); err != nil {
				return err
			}
			if !s.canRead(c.Encoding) {
				return errColumns
			}
			if c.FirstElement > 0 && s.perEntry == 0 {
				return errors.New("it was added late to a collection that had already been written")
			}
		}
	}
	return nil
}

var errColumns = errors.New("its columns do not fit its type")

func (s step) canRead(e descriptor.Encoding) bool {
	switch s.move {
	case intoAlternative:
		return e == descriptor.Switch
	case toNumbers:
		return e.Kind().WidensTo(s.kind) || e == descriptor.Char && s.kind == columnar.Uint8
	}
	return e.IsIndex()
}

// estimate gives the decoded bytes of an entry, from the numbers of elements that each column has in one.
func (p path) estimate(elements []float64) float64 {
	bytes := float64(p[0].bytes)
	for _, s := range p {
		if s.perEntry == 0 {
			for _, id := range s.columns {
				bytes += elements[id] * float64(min(s.bytes, offsetBytes))
			}
		}
	}
	return bytes
}
