package rootreader

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"
)

// noOffsetsFlag is added to the flag of a basket that leaves out its table of
// offsets.
const noOffsetsFlag = 80

// A basket holds consecutive entries of one branch.
type basket struct {
	entries int
	data    []byte
	// offsets has the start of each entry as a big-endian int32, counted from
	// origin bytes before data. Not every basket has it.
	offsets []byte
	origin  int
	// asSizes says that offsets has instead a zero and then each entry's size.
	asSizes bool
}

type basketHeader struct {
	key
	entries int
	last    int // end of the entries, counted from the start of the key
	flag    int
	asSizes bool
}

func (b *buffer) basketHeader() basketHeader {
	const generateOffsetMap = 1
	h := basketHeader{key: b.key()}
	b.skip(2 + 4) // version, buffer size
	if b.i32() < 0 {
		features := b.u8()
		if features&^generateOffsetMap != 0 {
			b.fail("a basket uses the unknown I/O features %#x", features)
		}
		h.asSizes = features != 0
	}
	h.entries, h.last, h.flag = b.i32(), b.i32(), b.u8()
	return h
}

// scratch is the memory behind the basket that a cursor is reading.
type scratch struct {
	record, payload []byte
	starts          []int32
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// firstEntryOf gives the first entry of basket i, or the end of the branch.
func (b *branch) firstEntryOf(i int) int64 {
	switch {
	case i == 0:
		return 0
	case i < b.written, i == b.written && b.embedded[i] != nil && i < len(b.firsts)/8:
		return i64At(b.firsts, i)
	}
	return b.entries
}

// basketOf gives the number of the basket that holds an entry.
func (b *branch) basketOf(entry int64) int {
	return sort.Search(b.written, func(i int) bool { return b.firstEntryOf(i+1) > entry })
}

// A shortcut may make a compressed basket's payload faster than Decompress does.
// If it does not, it returns nil.
type shortcut func(h basketHeader, packed []byte) (payload []byte)

// readBasket reads basket i of a branch. No checksum covers a basket's header,
// so all that is taken from it is checked against the tree's record.
func (f *File) readBasket(b *branch, i int, s *scratch, try shortcut) (basket, error) {
	entries := b.firstEntryOf(i+1) - b.firstEntryOf(i)
	if k := b.embedded[i]; k != nil && (i == b.written || i < b.written && i64At(b.seeks, i) == 0) {
		if int64(k.entries) != entries {
			return basket{}, fmt.Errorf("it has %d entries in place of %d", k.entries, entries)
		}
		return *k, nil
	}
	if i >= b.written {
		return basket{}, errors.New("it is missing")
	}
	seek := i64At(b.seeks, i)
	var err error
	s.record, err = f.read(s.record, seek, i32At(b.sizes, i))
	if err != nil {
		return basket{}, err
	}
	r := buffer{data: s.record}
	h := r.basketHeader()
	if r.err != nil {
		return basket{}, r.err
	}
	end := h.last - h.keyLen
	if string(h.class) != "TBasket" || h.size != len(s.record) || h.seek != seek || h.keyLen < r.pos || h.keyLen > h.size ||
		int64(h.entries) != entries || entries < 0 || end < 0 || end > h.objectLen {
		return basket{}, errors.New("its header does not match the tree")
	}
	payload := try(h, s.record[h.keyLen:])
	if payload == nil {
		payload, err = Decompress(&s.payload, s.record[h.keyLen:], h.objectLen)
		if err != nil {
			return basket{}, err
		}
	}
	k := basket{entries: h.entries, data: payload[:end], origin: h.keyLen, asSizes: h.asSizes}
	if end < len(payload) {
		r = buffer{data: payload, pos: end}
		n := r.i32()
		k.offsets = r.take(4 * n)
		if r.err != nil || n < h.entries || n > h.entries+1 {
			return basket{}, errOffsets
		}
	}
	return k, nil
}

// starts gives where each entry starts in the data, by the table of offsets, and where the last one ends.
// It reuses the memory of into.
func (k *basket) starts(into []int32) ([]int32, error) {
	if len(k.offsets)/4 < k.entries {
		return into, errOffsets
	}
	into = slices.Grow(into[:0], k.entries+1)[:k.entries+1]
	starts, table, origin := into[:k.entries], k.offsets, k.origin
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
	into[k.entries] = int32(len(k.data))
	return into, nil
}

// checkStarts checks that entries tile data of some size, each with a header and whole elements.
func checkStarts(starts []int32, size, header, element int) error {
	var seen int64 // the bits of all entries' sizes
	previous := int64(starts[0])
	for _, start := range starts[1:] {
		seen |= int64(start) - previous - int64(header)
		previous = int64(start)
	}
	if starts[0] != 0 || previous != int64(size) || seen < 0 || seen%int64(element) != 0 {
		return errOffsets
	}
	return nil
}
