package parquetreader

import (
	"errors"
	"fmt"
	"math"

	"github.com/athrun/athrun/internal/data/columnar"
)

var errRows = errors.New("it does not have the number of rows that the footer gives")

// Decoders implements columnar.Table, with a decoder for each column.
func (f *File) Decoders(columns []int, first int64) ([]columnar.Decoder, error) {
	decoders := make([]columnar.Decoder, len(columns))
	for i, column := range columns {
		decoders[i] = &cursor{pageReader: pageReader{leaf: f.leaves[column], file: f},
			column: column, vector: i, first: first, group: -1}
	}
	return decoders, nil
}

// A cursor reads one column, a page at a time.
type cursor struct {
	pageReader
	column int
	vector int   // which one it fills
	first  int64 // the first entry wanted

	group    int
	entry    int64 // the next to start
	groupEnd int64
}

func (c *cursor) Close() {}

func (c *cursor) Decode(n int, vectors []*columnar.Vector) error {
	for end := max(c.entry, c.first) + int64(n); c.entry < end; {
		var err error
		switch {
		case c.entry == c.groupEnd:
			err = c.nextGroup()
		case c.entry < c.first:
			err = c.readRows(c.first, nil)
		default:
			err = c.readRows(min(end, c.groupEnd), vectors[c.vector])
		}
		if err != nil {
			return fmt.Errorf("column %s: cannot read row group %d: %w", c.file.Columns()[c.column].Name, c.group, err)
		}
	}
	return nil
}

func (c *cursor) nextGroup() error {
	c.group++
	group := &c.file.meta.RowGroups[c.group]
	c.groupEnd += group.NumRows
	if c.groupEnd <= c.first || group.NumRows == 0 {
		c.entry = c.groupEnd
		return nil
	}
	return c.start(&group.Columns[c.column])
}

// readRows appends to v the entries before end, which is within the row group.
// If v is nil they are skipped.
func (c *cursor) readRows(end int64, v *columnar.Vector) error {
	start := c.entry
	for (c.levels > 0 || c.levelsLeft > 0) && !c.reached(end) {
		var err error
		if c.levels > 0 {
			if c.repeats > 0 && c.entry == start && c.repetition[0] != 0 {
				return errRows
			}
			err = c.takeLevels(end, v)
		} else if v != nil {
			_, err = c.next(0)
		} else {
			var skipped int64
			skipped, err = c.next(end - c.entry)
			c.entry += skipped
		}
		if err != nil {
			return err
		}
	}
	if c.entry != end || (end == c.groupEnd && (c.levels > 0 || c.levelsLeft > 0)) {
		return errRows
	}
	return nil
}

// reached reports whether the entries before end are complete. A list may go on
// in the next page, so it ends only where another starts.
func (c *cursor) reached(end int64) bool {
	return c.entry == end && (c.repeats == 0 || c.levels > 0 && c.repetition[0] == 0)
}

// takeLevels takes from the current page what belongs to entries before end.
func (c *cursor) takeLevels(end int64, v *columnar.Vector) error {
	levels, values, had := 0, 0, 0
	if v != nil {
		had = v.NumValues()
	}
	if c.present == 0 {
		levels = int(min(int64(c.levels), end-c.entry))
		values = levels
		c.entry += int64(levels)
	}
	for ; c.present > 0 && levels < c.levels; levels++ {
		starts := c.repeats == 0 || c.repetition[levels] == 0
		if starts {
			if c.entry == end {
				break
			}
			c.entry++
		}
		if level := c.definition[levels]; level == c.present {
			values++
		} else if empty := c.repeats > 0 && starts && level == c.inList-1; !empty && v != nil {
			return fmt.Errorf("entry %d has a null; fill or drop the nulls first", c.entry-1)
		}
		if c.repeats > 0 && v != nil {
			if starts {
				v.Offsets = append(v.Offsets, 0)
			}
			v.Offsets[len(v.Offsets)-1] = had + values
		}
	}
	if taken := c.consume(levels, values); v != nil {
		appendBits(v, taken)
	}
	return nil
}

func appendBits(v *columnar.Vector, values []uint64) {
	switch v.Type.Kind {
	case columnar.Bool:
		out := columnar.Extend[bool](v, len(values))
		for i, x := range values {
			out[i] = x != 0
		}
	case columnar.Float32:
		out := columnar.Extend[float32](v, len(values))
		for i, x := range values {
			out[i] = math.Float32frombits(uint32(x))
		}
	case columnar.Float64:
		out := columnar.Extend[float64](v, len(values))
		for i, x := range values {
			out[i] = math.Float64frombits(x)
		}
	default:
		columnar.Append(v, values) // keeps the low bits
	}
}
