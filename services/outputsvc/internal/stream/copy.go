package stream

import (
	"sync"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// A treeEncoder encodes one column that is not flat.
type treeEncoder struct {
	records.Column
	stream *Stream
	// scratch has vectors of the column's type, for one entry each.
	scratch sync.Pool
	// losesNulls means that the column may have nulls, and that the format has none.
	losesNulls bool
	warning    sync.Once
	// standIn gives the entry of a file that lacks the column.
	standIn func() []byte
}

func (s *Stream) newTreeEncoder(c records.Column) *treeEncoder {
	e := &treeEncoder{Column: c, stream: s}
	e.scratch.New = func() any { return columnar.NewVector(c.Type) }
	e.losesNulls = s.writer != nil && !s.writer.HoldsNulls && c.Type != c.Type.WithoutOptionals()
	e.standIn = sync.OnceValue(func() []byte {
		v := columnar.NewVector(c.Type)
		v.AppendMissing(1)
		return records.AppendEntries(nil, v, 0, 1)
	})
	return e
}

func (s *Stream) marksLacking() bool { return s.writer != nil && s.writer.MarksLacking }

// typeOfCopy gives the type in which an input column is written, if some files lack it or if none does.
func (s *Stream) typeOfCopy(stored columnar.Type, partial bool) columnar.Type {
	if partial && s.marksLacking() {
		return columnar.OptionalOf(stored)
	}
	return stored
}

// standIns says what is written for a column that a file lacks.
func (s *Stream) standIns() string {
	if s.marksLacking() {
		return "null"
	}
	return "false, zero, NaN or empty"
}

// copy is the encoder of an input column that comes as a columnar.Entry.
func (e *treeEncoder) copy(row []byte, _ *slot.Cursor, product any) []byte {
	entry := product.(*columnar.Entry)
	if entry.Vector == nil {
		return append(row, e.standIn()...)
	}
	if entry.Vector.Type == e.Type {
		return e.append(row, entry.Vector, entry.Index)
	}
	return e.build(row, func(v *columnar.Vector) {
		fits := columnar.Column{Type: entry.Vector.Type, Range: &columnar.Range{}}.ReadableAs(e.Type)
		if !fits || !v.AppendConverted(entry.Vector, entry.Index, entry.Index+1) {
			guard.Fail("the value of %s does not fit %v, its type in other input files; leave it out with Drop", e.Name, e.Type)
		}
	})
}

// build appends the entry that fill adds to an empty vector.
func (e *treeEncoder) build(row []byte, fill func(*columnar.Vector)) []byte {
	v := e.scratch.Get().(*columnar.Vector)
	defer e.scratch.Put(v)
	v.Reset()
	fill(v)
	return e.append(row, v, 0)
}

func (e *treeEncoder) append(row []byte, v *columnar.Vector, i int) []byte {
	if e.losesNulls && v.HasNulls() {
		e.checkNulls(v, i, i+1)
	}
	return records.AppendEntries(row, v, i, i+1)
}

// checkNulls fails the event at a null that would pass for a value, and warns once of any other.
func (e *treeEncoder) checkNulls(v *columnar.Vector, first, end int) {
	switch v.Type.Kind {
	case columnar.List, columnar.Array:
		first, end = v.Start(first), v.Start(end)
	case columnar.Optional:
		if len(v.NullsIn(first, end)) == 0 {
			break
		}
		format := e.stream.writer.Name
		if !v.Type.Elem().HasStandInForNull() {
			guard.Fail("%s has a missing value, which a %s cannot hold in %v; write Parquet or an RNTuple, or leave it out with Drop", e.Name, format, v.Type.Elem())
		}
		e.warning.Do(func() {
			e.stream.Log(nil).Warn().Msgf("%s has missing values, which a %s holds as NaN or empty; Parquet and RNTuple keep them as nulls", e.Name, format)
		})
	}
	for _, child := range v.Children {
		e.checkNulls(child, first, end)
	}
}
