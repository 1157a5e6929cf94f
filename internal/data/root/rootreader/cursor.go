package rootreader

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/unpack"
)

var (
	errOffsets     = errors.New("its table of entries is inconsistent")
	errBasketOrder = errors.New("the tree's table of baskets is out of order")
	errEntry       = errors.New("its entries are not of the size that the branch's type gives")
)

// Decoders implements columnar.Table, with a decoder for each column.
func (t *Tree) Decoders(columns []int, first int64) ([]columnar.Decoder, error) {
	decoders := make([]columnar.Decoder, len(columns))
	counters := map[*leaf]*counter{}
	for i, column := range columns {
		at := t.layouts[column]
		if at.shape == streamed {
			decoders[i] = newObjectCursor(at, i, first)
			continue
		}
		c := newCursor(at, i, first)
		if count := c.leaf.count; c.shape == counted && count != nil {
			if counters[count] == nil {
				counters[count] = at.tree.newCounter(count)
			}
			c.counter = counters[count]
			if c.counter != nil {
				c.counter.join(c, c.branch.firstEntryOf(c.number+1))
			}
		}
		decoders[i] = c
	}
	return decoders, nil
}

// A cursor reads one column of plain numbers, a basket at a time.
type cursor struct {
	layout
	vector  int // which one it fills
	scratch *scratch
	counter *counter // of an array's elements; may be nil
	misses  int      // of predict, in a row

	entry  int64 // the next to decode
	number int   // of the current basket
	basket basket
	next   int // entry within the basket
	// starts gives, unless the shape is fixed, where each entry of the basket
	// starts in its data, and where the last one ends.
	starts []int32
}

func newCursor(at layout, vector int, first int64) *cursor {
	s := scratchPool.Get().(*scratch)
	return &cursor{layout: at, vector: vector, entry: first, number: at.branch.basketOf(first) - 1, scratch: s, starts: s.starts[:0]}
}

func (c *cursor) Close() {
	if c.counter != nil {
		c.counter.leave(c)
	}
	c.scratch.starts = c.starts
	scratchPool.Put(c.scratch)
	c.scratch, c.basket, c.starts = nil, basket{}, nil
}

func (c *cursor) Decode(n int, vectors []*columnar.Vector) error {
	for n > 0 {
		if c.next == c.basket.entries {
			if err := c.nextBasket(); err != nil {
				return basketError(c.branch, c.number, c.entry, err)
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

func basketError(b *branch, number int, entry int64, err error) error {
	return fmt.Errorf("branch %s: cannot read basket %d, from entry %d: %w", b.name, number, entry, err)
}

func (c *cursor) entrySize() int { return c.before + c.kind.Size()*c.leaf.length + c.after }

func (c *cursor) appendFixed(v *columnar.Vector, n int) {
	if v.Type.Kind == columnar.List {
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
	c.starts = c.starts[:0]
	c.basket, err = c.tree.file.readBasket(c.branch, c.number, c.scratch, c.predict)
	if err != nil {
		return err
	}
	first := c.branch.firstEntryOf(c.number)
	if c.entry < first || c.entry-first > int64(c.basket.entries) {
		return errBasketOrder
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
	case len(c.starts) > 0: // predicted
		return nil
	case c.basket.offsets != nil:
		return c.startsFromTable()
	case c.counter != nil: // the writer saved space by leaving the table out
		return c.startsFromCounts(c.basket.entries, len(c.basket.data))
	}
	return errOffsets
}

// predict is the shortcut for arrays in zlib baskets. The table of offsets that
// follows their values costs about as much to inflate as the values do, and the
// counter, which all the arrays of a collection share, says the same. So only
// the values are inflated, the table is written from the counts, and the
// basket's checksum is verified over the two together.
func (c *cursor) predict(h basketHeader, packed []byte) []byte {
	const patience = 3
	end := h.last - h.keyLen
	if c.counter == nil || c.misses >= patience || h.asSizes || h.objectLen != end+4*(h.entries+2) ||
		len(packed) < blockHeaderLen || string(packed[:2]) != "ZL" || uint24(packed[6:]) != h.objectLen {
		return nil
	}
	c.misses++
	stream := packed[blockHeaderLen:]
	payload := slices.Grow(c.scratch.payload[:0], h.objectLen)[:h.objectLen]
	c.scratch.payload = payload
	if c.startsFromCounts(h.entries, end) == nil && unpack.ZlibPrefix(payload, stream, end) == nil {
		binary.BigEndian.PutUint32(payload[end:], uint32(h.entries+1))
		table := payload[end+4:]
		for i, start := range c.starts {
			binary.BigEndian.PutUint32(table[4*i:4*i+4:len(table)], uint32(start)+uint32(h.keyLen))
		}
		for _, last := range [...]int{0, h.last} { // ROOT leaves the last offset unset, and uproot does not
			binary.BigEndian.PutUint32(table[4*h.entries:], uint32(last))
			if unpack.ZlibMatches(payload, stream) {
				c.misses = 0
				return payload
			}
		}
	}
	c.starts = c.starts[:0]
	return nil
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

func (c *cursor) startsFromTable() (err error) {
	if c.counter != nil {
		c.counter.join(c, math.MaxInt64) // so that no counts are kept for its sake
	}
	c.starts, err = c.basket.starts(c.starts)
	if err != nil {
		return err
	}
	return checkStarts(c.starts, len(c.basket.data), c.before, c.kind.Size())
}

// startsFromCounts lays out the current basket, whose data has the given size.
func (c *cursor) startsFromCounts(entries, size int) error {
	return c.counter.with(c, c.branch.firstEntryOf(c.number), entries, func(counts []uint32) error {
		c.starts = slices.Grow(c.starts[:0], entries+1)[:entries+1]
		starts, at, header, element := c.starts[:len(counts)], 0, c.before, c.kind.Size()
		for i, n := range counts {
			starts[i] = int32(at)
			at += header + int(n)*element
		}
		c.starts[entries] = int32(at)
		if at != size {
			return errEntry
		}
		return nil
	})
}
