package parquetwriter

import (
	"math"

	"github.com/athrun/athrun/internal/data/columnar"
)

// bounds finds the least and greatest number of a column chunk, by which readers skip row groups.
type bounds struct {
	kind columnar.Kind
	any  bool
	// least and most are keys, which sort as the numbers do. A number of 32 bits has the upper half of one.
	least, most uint64
}

const signBit = 1 << 63

func (b *bounds) size() int { return max(b.kind.Size(), 4) }

// flip gives the bits that turn a number into its key and back.
func (b *bounds) flip(negative bool) uint64 {
	switch {
	case b.kind.IsFloat() && negative:
		return math.MaxUint64
	case b.kind >= columnar.Uint8 && b.kind <= columnar.Uint64:
		return 0
	}
	return signBit
}

// add takes the values of a page.
func (b *bounds) add(values []byte) {
	if !b.kind.IsNumber() {
		return
	}
	// Only a NaN is greater than infinity without its sign, and it is no bound.
	size, infinity := b.size(), uint64(math.MaxUint64)
	switch b.kind {
	case columnar.Float32:
		infinity = 0x7f8 << 52
	case columnar.Float64:
		infinity = 0x7ff << 52
	}
	least, most, flips := uint64(math.MaxUint64), uint64(0), [2]uint64{b.flip(false), b.flip(true)}
	if b.any {
		least, most = b.least, b.most
	}
	for ; len(values) >= size; values = values[size:] {
		x := uint64(le.Uint32(values)) << 32
		if size == 8 {
			x = le.Uint64(values)
		}
		if x&^signBit <= infinity {
			key := x ^ flips[x>>63]
			least, most = min(least, key), max(most, key)
		}
	}
	b.least, b.most, b.any = least, most, least <= most
}

// encode gives both bounds as a page has values, or nil if there are none.
func (b *bounds) encode() (least, most []byte) {
	if !b.any {
		return nil, nil
	}
	number := func(key, zero uint64) []byte {
		x := key ^ b.flip(key&signBit == 0)
		if b.kind.IsFloat() && x&^signBit == 0 { // the format wants both zeros within the bounds
			x = zero
		}
		return le.AppendUint64(nil, x)[8-b.size():]
	}
	return number(b.least, signBit), number(b.most, 0)
}
