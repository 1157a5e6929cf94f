package rootreader

import (
	"fmt"

	"github.com/athrun/athrun/internal/data/columnar"
)

// An objectCursor reads a column whose entries are streamed one by one: all but plain numbers and their lists.
type objectCursor struct {
	layout
	vector  int // which one it fills
	scratch *scratch
	// helpers read the layout's counts into those vectors, an entry at a time.
	helpers []columnar.Decoder
	counts  []*columnar.Vector

	first  int64 // the first entry that is wanted
	entry  int64 // the next to decode
	number int   // of the current basket
	basket basket
	next   int // entry within the basket
	reader entry
	starts []int32 // as in cursor, if the basket has a table of offsets
}

// newObjectCursor starts where a basket does, since not every basket says where its entries are.
func newObjectCursor(at layout, vector int, first int64) *objectCursor {
	number := at.branch.basketOf(first)
	c := &objectCursor{layout: at, vector: vector, scratch: scratchPool.Get().(*scratch),
		first: first, entry: at.branch.firstEntryOf(number), number: number - 1}
	for _, count := range at.stream.counts {
		c.helpers = append(c.helpers, newCursor(count, 0, c.entry))
		c.counts = append(c.counts, columnar.NewVector(columnar.FlatOf(count.kind, count.shape != fixed)))
	}
	return c
}

func (c *objectCursor) Close() {
	for _, helper := range c.helpers {
		helper.Close()
	}
	scratchPool.Put(c.scratch)
	c.scratch, c.basket, c.reader = nil, basket{}, entry{}
}

func (c *objectCursor) Decode(n int, vectors []*columnar.Vector) error {
	v := vectors[c.vector]
	if c.entry < c.first {
		unwanted := columnar.NewVector(v.Type)
		for c.entry < c.first {
			unwanted.Reset()
			if err := c.decodeOne(unwanted); err != nil {
				return err
			}
		}
	}
	for range n {
		if err := c.decodeOne(v); err != nil {
			return err
		}
	}
	return nil
}

func (c *objectCursor) decodeOne(v *columnar.Vector) error {
	for c.next == c.basket.entries {
		if err := c.nextBasket(); err != nil {
			return basketError(c.branch, c.number, c.entry, err)
		}
	}
	for i, helper := range c.helpers {
		c.counts[i].Reset()
		if err := helper.Decode(1, c.counts[i:i+1]); err != nil {
			return fmt.Errorf("branch %s: its lengths are in %w", c.branch.name, err)
		}
	}
	c.next++
	r := &c.reader
	if r.bounded {
		r.data = c.basket.data[:c.starts[c.next]]
	}
	c.stream.read(r, v, c.counts)
	if r.bounded || c.next == c.basket.entries {
		r.expectEnd(len(r.data), "value")
	}
	if r.err != nil {
		return fmt.Errorf("branch %s: cannot read entry %d: %w", c.branch.name, c.entry, layoutError{r.err})
	}
	c.entry++
	return nil
}

func (c *objectCursor) nextBasket() (err error) {
	c.number++
	c.next, c.starts = 0, c.starts[:0]
	c.basket, err = c.tree.file.readBasket(c.branch, c.number, c.scratch, func(basketHeader, []byte) []byte { return nil })
	if err != nil {
		return err
	}
	if c.entry != c.branch.firstEntryOf(c.number) {
		return errBasketOrder
	}
	c.reader = entry{buffer: buffer{data: c.basket.data}, origin: c.basket.origin + firstReference, bounded: c.basket.offsets != nil}
	if c.basket.offsets == nil {
		return nil
	}
	c.starts, err = c.basket.starts(c.starts)
	if err == nil {
		err = checkStarts(c.starts, len(c.basket.data), 0, 1)
	}
	return err
}
