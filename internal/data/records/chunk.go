package records

import (
	"encoding/binary"

	"github.com/athrun/athrun/internal/data/columnar"
)

// Chunk is one column of a cluster, or a part of one. It has the tree of its type.
type Chunk struct {
	Type columnar.Type
	// Len is the number of entries.
	Len int
	// Data holds numbers in big-endian, or the bytes of strings.
	Data []byte
	// Lengths has those of each string, list or array.
	Lengths []uint32
	// Nulls has, for an optional, the entries that are null, in ascending order. Its child has an entry
	// for each of those too, which is null, NaN, zero, false or empty.
	Nulls []int
	// Children has a record's fields, or the elements of a list, array or optional.
	Children []Chunk

	size int // of a number, or the length of an array
}

func newChunk(t columnar.Type) Chunk {
	c := Chunk{Type: t}
	switch t.Kind {
	case columnar.Record:
		for _, f := range t.Fields() {
			c.Children = append(c.Children, newChunk(f.Type))
		}
	case columnar.List, columnar.Array, columnar.Optional:
		c.Children, c.size = []Chunk{newChunk(t.Elem())}, t.Len()
	case columnar.String:
		c.size = 1
	default:
		c.size = t.Kind.Size()
	}
	return c
}

// Elem gives the elements of a list, array or optional.
func (c *Chunk) Elem() *Chunk { return &c.Children[0] }

// Required gives the elements of an optional, and any other chunk itself.
func (c *Chunk) Required() *Chunk {
	if c.Type.Kind == columnar.Optional {
		return c.Elem()
	}
	return c
}

// Innermost gives the numbers, strings or records within any lists, arrays and optionals.
func (c *Chunk) Innermost() *Chunk {
	for c.Children != nil && c.Type.Kind != columnar.Record {
		c = c.Elem()
	}
	return c
}

func (c *Chunk) reset() {
	c.Len, c.Data, c.Lengths, c.Nulls = 0, c.Data[:0], c.Lengths[:0], c.Nulls[:0]
	for i := range c.Children {
		c.Children[i].reset()
	}
}

// take adds n entries from the start of a row, and returns the rest of it.
func (c *Chunk) take(row []byte, n int, hasNulls bool) (rest []byte, ok bool) {
	for {
		first := c.Len
		c.Len += n
		switch c.Type.Kind {
		case columnar.String, columnar.List, columnar.Array:
			total := 0
			for range n {
				length, size := binary.Uvarint(row)
				if size <= 0 || length > MaxRowBytes || c.Type.Kind == columnar.Array && int(length) != c.size {
					return nil, false
				}
				c.Lengths, total, row = append(c.Lengths, uint32(length)), total+int(length), row[size:]
			}
			n = total
		case columnar.Optional:
			if !hasNulls {
				break
			}
			if len(row) > 0 && row[0] == 0 { // the usual case
				row = row[1:]
				break
			}
			row, ok = c.takeNulls(row, first)
			if !ok {
				return nil, false
			}
		case columnar.Record:
			ok = true
			for i := 0; ok && i < len(c.Children); i++ {
				row, ok = c.Children[i].take(row, n, hasNulls)
			}
			return row, ok
		}
		if c.Children == nil {
			break
		}
		c = c.Elem()
	}
	size := n * c.size
	if size > len(row) {
		return nil, false
	}
	if size >= columnar.LargeBytes && len(c.Data) == 0 {
		c.Data = row[:size:size] // a frame of this size is not reused
	} else {
		c.Data = append(c.Data, row[:size]...)
	}
	return row[size:], true
}

// takeNulls reads those among the entries from first on.
func (c *Chunk) takeNulls(row []byte, first int) (rest []byte, ok bool) {
	count, size := binary.Uvarint(row)
	for least := uint64(0); size > 0 && count > 0; count-- {
		var position uint64
		row = row[size:]
		position, size = binary.Uvarint(row)
		if position < least || position >= uint64(c.Len-first) {
			return nil, false
		}
		c.Nulls, least = append(c.Nulls, first+int(position)), position+1
	}
	return row[max(size, 0):], size > 0
}
