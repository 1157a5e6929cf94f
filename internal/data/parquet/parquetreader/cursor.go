package parquetreader

import (
	"errors"
	"fmt"

	"github.com/athrun/athrun/internal/data/columnar"
)

// maxDecoded bounds one call of Decode: room for the largest entry, and as much again for the others.
const maxDecoded = 2 * columnar.MaxEntryBytes

var errRows = errors.New("it does not have the number of rows that the footer gives")

// Decoders implements columnar.Table, with a decoder for each column.
func (f *File) Decoders(columns []int, first int64) ([]columnar.Decoder, error) {
	decoders := make([]columnar.Decoder, len(columns))
	for i, column := range columns {
		decoders[i] = &cursor{pageReader: pageReader{leaf: f.leaves[column], file: f, memory: spareBuffers.Get().(*buffers)},
			column: column, vector: i, first: first, group: -1, levelBytes: levelBytes(f.Columns()[column].Type)}
	}
	return decoders, nil
}

func levelBytes(t columnar.Type) int {
	const offsetBytes = 8
	if kind, flat := t.Plain().Flat(); flat {
		return kind.Size()
	}
	return offsetBytes
}

// A cursor reads one column, a page at a time.
type cursor struct {
	pageReader
	column     int
	vector     int   // which one it fills
	first      int64 // the first entry wanted
	levelBytes int   // about what a level takes once it is decoded

	group    int
	entry    int64 // the next to start
	groupEnd int64
	open     int // the number of lists to which the next level may add
	decoded  int // bytes, in this call of Decode
}

func (c *cursor) Close() {
	if c.memory != nil {
		spareBuffers.Put(c.memory)
		c.pageReader = pageReader{}
	}
}

func (c *cursor) Decode(n int, vectors []*columnar.Vector) error {
	c.decoded = 0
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
			before := c.levels
			err = c.takeLevels(end, v)
			if err == nil && v != nil {
				err = c.spend((before - c.levels) * c.levelBytes)
			}
			if c.levels == 0 {
				c.endPage()
			}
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

// spend counts bytes against maxDecoded. Runs and dictionaries let a small file stand for any amount.
func (c *cursor) spend(bytes int) error {
	c.decoded += bytes
	if c.decoded > maxDecoded {
		return fmt.Errorf("the entries that are read together up to %d are over the limit of %d MiB", c.entry, maxDecoded>>20)
	}
	return nil
}
