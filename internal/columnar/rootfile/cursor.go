package rootfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/athrun/athrun/internal/columnar"
)

var (
	errOffsets = errors.New("its table of entries is inconsistent")
	errEntry   = errors.New("its entries are not of the size that the branch's type gives")
)

// Decoders implements columnar.Table, with a decoder for each column.
func (t *Tree) Decoders(columns []int, first int64) ([]columnar.Decoder, error) {
	decoders := make([]columnar.Decoder, len(columns))
	for i, column := range columns {
		decoders[i] = t.newCursor(t.layouts[column], i, first)
	}
	return decoders, nil
}

// A cursor reads one column, a basket at a time.
type cursor struct {
	layout
	tree    *Tree
	vector  int // which one it fills
	scratch *scratch

	entry  int64 // the next to decode
	number int   // of the current basket
	basket basket
	next   int // entry within the basket
	// starts gives, unless the shape is fixed, where each entry of the basket
	// starts in its data, and where the last one ends.
	starts []int32
}

func (t *Tree) newCursor(at layout, vector int, first int64) *cursor {
	return &cursor{layout: at, tree: t, vector: vector, entry: first,
		number: at.branch.basketOf(first) - 1, scratch: scratchPool.Get().(*scratch)}
}

func (c *cursor) Close() {
	scratchPool.Put(c.scratch)
	c.scratch, c.basket = nil, basket{}
}

func (c *cursor) Decode(n int, vectors []*columnar.Vector) error {
	for n > 0 {
		if c.next == c.basket.entries {
			if err := c.nextBasket(); err != nil {
				return fmt.Errorf("branch %s: cannot read basket %d, from entry %d: %w", c.branch.name, c.number, c.entry, err)
			}
			continue
		}
		step := min(n, c.basket.entries-c.next)
		if c.shape == fixed {
			c.appendFixed(vectors[c.vector], step)
		} else {
			c.appendLists(vectors[c.vector], step)
		}
		c.next += step
		c.entry += int64(step)
		n -= step
	}
	return nil
}

func (c *cursor) entrySize() int { return c.before + c.kind.Size()*c.leaf.length + c.after }

func (c *cursor) appendFixed(v *columnar.Vector, n int) {
	if v.Type.List {
		for range n {
			v.Offsets = append(v.Offsets, v.Offsets[len(v.Offsets)-1]+c.leaf.length)
		}
	}
	size := c.entrySize()
	data := c.basket.data[c.next*size : (c.next+n)*size]
	if c.before == 0 && c.after == 0 {
		v.AppendBigEndian(data)
		return
	}
	for entry := range slices.Chunk(data, size) {
		v.AppendBigEndian(entry[c.before : size-c.after])
	}
}

// vectorHeaderLen covers a std::vector's byte count, version and length.
const vectorHeaderLen = 4 + 2 + 4

func (c *cursor) appendLists(v *columnar.Vector, n int) {
	starts := c.starts[c.next : c.next+n+1]
	header := c.before
	if c.shape == vector {
		header = vectorHeaderLen
	}
	if header > 0 {
		for i := range n {
			v.AppendBigEndian(c.basket.data[int(starts[i])+header : starts[i+1]])
			v.Offsets = append(v.Offsets, v.NumValues())
		}
		return
	}
	shift := bits.TrailingZeros(uint(c.kind.Size())) & 7
	base := v.NumValues() - int(starts[0])>>shift
	had := len(v.Offsets)
	v.Offsets = slices.Grow(v.Offsets, n)[:had+n]
	offsets := v.Offsets[had:]
	for i, end := range starts[1:][:len(offsets)] {
		offsets[i] = base + int(end)>>shift
	}
	v.AppendBigEndian(c.basket.data[starts[0]:starts[n]])
}

// nextBasket reads a basket and checks it in full, so that the entries can
// then be taken with no further checks.
func (c *cursor) nextBasket() (err error) {
	c.number++
	if c.basket, err = c.tree.file.readBasket(c.branch, c.number, c.scratch); err != nil {
		return err
	}
	first := c.branch.firstEntryOf(c.number)
	if c.entry < first || c.entry-first > int64(c.basket.entries) {
		return errors.New("the tree's table of baskets is out of order")
	}
	c.next = int(c.entry - first)
	switch {
	case c.shape == fixed:
		if size := c.entrySize(); len(c.basket.data)%size != 0 || len(c.basket.data)/size != c.basket.entries {
			return errEntry
		}
		return nil
	case c.shape == vector:
		return c.startsFromHeaders()
	case c.basket.offsets != nil:
		err = c.startsFromTable()
	default:
		err = c.startsFromCounts(first)
	}
	if err != nil {
		return err
	}
	return c.checkStarts()
}

func (c *cursor) startsFromHeaders() error {
	data, at := c.basket.data, 0
	c.starts = append(c.starts[:0], 0)
	for range c.basket.entries {
		if len(data)-at < vectorHeaderLen {
			return errEntry
		}
		size := 4 + int(binary.BigEndian.Uint32(data[at:])&^byteCountFlag)
		length := int(binary.BigEndian.Uint32(data[at+6:]))
		if size != vectorHeaderLen+length*c.kind.Size() {
			return errEntry
		}
		at += size
		c.starts = append(c.starts, int32(at))
	}
	if at != len(data) {
		return errEntry
	}
	return nil
}

func (c *cursor) startsFromTable() error {
	k := &c.basket
	if len(k.offsets)/4 < k.entries {
		return errOffsets
	}
	c.starts = slices.Grow(c.starts[:0], k.entries+1)[:k.entries+1]
	starts, table, origin := c.starts[:k.entries], k.offsets, k.origin
	if k.asSizes {
		at := 0
		for i := range starts {
			at += i32At(table, i)
			starts[i] = int32(at)
		}
	} else {
		for i := range starts {
			starts[i] = int32(i32At(table, i) - origin)
		}
	}
	c.starts[k.entries] = int32(len(k.data))
	return nil
}

// startsFromCounts serves files whose writer saved space by leaving out the
// offsets, which follow from the branch that counts the array.
func (c *cursor) startsFromCounts(first int64) error {
	counter := c.tree.counterOf(c.leaf)
	if counter == nil {
		return errOffsets
	}
	reader := c.tree.newCursor(*counter, 0, first)
	defer reader.Close()
	stored := columnar.NewVector(columnar.Type{Kind: counter.kind})
	if err := reader.Decode(c.basket.entries, []*columnar.Vector{stored}); err != nil {
		return err
	}
	counts := columnar.NewVector(columnar.Type{Kind: columnar.Int64})
	counts.Convert(stored)
	at := 0
	c.starts = append(c.starts[:0], 0)
	for _, n := range columnar.Values[int64](counts) {
		if n < 0 || n > maxRecord {
			return errEntry
		}
		if at += c.before + int(n)*c.kind.Size(); at > len(c.basket.data) {
			return errEntry
		}
		c.starts = append(c.starts, int32(at))
	}
	return nil
}

// counterOf finds the integer column that gives the lengths of an array.
func (t *Tree) counterOf(array *leaf) *layout {
	for i, c := range t.Columns() {
		if t.layouts[i].leaf == array.count && c.Type.Kind.IsInteger() && !c.Type.List {
			return &t.layouts[i]
		}
	}
	return nil
}

// checkStarts checks that the entries tile the basket with whole elements.
func (c *cursor) checkStarts() error {
	var seen int64 // the bits of all entries' sizes
	previous, header := int64(c.starts[0]), int64(c.before)
	for _, start := range c.starts[1:] {
		seen |= int64(start) - previous - header
		previous = int64(start)
	}
	if c.starts[0] != 0 || previous != int64(len(c.basket.data)) || seen < 0 || seen%int64(c.kind.Size()) != 0 {
		return errOffsets
	}
	return nil
}
