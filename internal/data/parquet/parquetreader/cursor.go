package parquetreader

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/athrun/athrun/internal/data/columnar"
)

var errRows = errors.New("it does not have the number of rows that the footer gives")

// Decoders implements columnar.Table, with a decoder for each column.
func (f *File) Decoders(columns []int, first int64) ([]columnar.Decoder, error) {
	decoders := make([]columnar.Decoder, len(columns))
	for i, column := range columns {
		decoders[i] = &cursor{pageReader: pageReader{leaf: f.leaves[column], file: f, memory: spareBuffers.Get().(*buffers)},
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

func (c *cursor) Close() {
	if c.memory != nil {
		spareBuffers.Put(c.memory)
		c.pageReader = pageReader{}
	}
}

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
	rows := int(min(int64(c.levels), end-c.entry))
	switch {
	case c.repeats == 0:
		return c.takeNumbers(rows, v)
	case v == nil:
		c.skipLists(rows)
		return nil
	}
	return c.takeLists(rows, v)
}

func nullError(entry int64) error {
	return fmt.Errorf("entry %d has a null; fill or drop the nulls first", entry)
}

func (c *cursor) countValues(levels int) int {
	if c.present == 0 {
		return levels
	}
	return bytes.Count(c.definition[:levels], []byte{c.present})
}

func (c *cursor) takeNumbers(rows int, v *columnar.Vector) error {
	values := c.countValues(rows)
	if values < rows && v != nil {
		return nullError(c.entry + int64(slices.IndexFunc(c.definition, func(level uint8) bool { return level != c.present })))
	}
	c.entry += int64(rows)
	taken := c.consume(rows, values)
	if v != nil {
		appendBits(v, taken)
	}
	return nil
}

// skipLists passes the rest of a list that has begun, and at most rows more.
func (c *cursor) skipLists(rows int) {
	levels, started := 0, 0
	for ; levels < c.levels && (started < rows || c.repetition[levels] != 0); levels++ {
		started += oneIf(c.repetition[levels] == 0)
	}
	c.entry += int64(started)
	c.consume(levels, c.countValues(levels))
}

// takeLists appends the rest of a list that has begun, and at most rows more. The lengths of lists
// cannot be predicted, so the loop counts rather than branches.
func (c *cursor) takeLists(rows int, v *columnar.Vector) error {
	last, had := len(v.Offsets)-1, v.NumValues()
	v.Offsets = slices.Grow(v.Offsets, rows)
	ends := v.Offsets[last : last+rows+1]
	repetition, definition := c.repetition[:c.levels], c.definition[:c.levels]
	present, empty := c.present, c.inList-1
	levels, started, values := 0, 0, had
	for ; levels < len(repetition); levels++ {
		starts, isValue := oneIf(repetition[levels] == 0), oneIf(definition[levels] == present)
		if started+starts > rows {
			break
		}
		started += starts
		if isValue|starts&oneIf(definition[levels] == empty) == 0 {
			return nullError(c.entry + int64(started) - 1)
		}
		values += isValue
		ends[started] = values
	}
	v.Offsets = v.Offsets[:last+started+1]
	c.entry += int64(started)
	appendBits(v, c.consume(levels, values-had))
	return nil
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func appendBits(v *columnar.Vector, values []uint64) {
	switch v.Type.Innermost().Kind {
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
