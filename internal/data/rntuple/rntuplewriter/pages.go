package rntuplewriter

import (
	"encoding/binary"
	"slices"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
	"github.com/athrun/athrun/internal/data/root/rootwriter"
)

// pageBytes is ROOT's default for a page before compression. It is part of what fixes a file's bytes.
const pageBytes = 1 << 20

// A packedColumn is the pages that one column of the schema has in a cluster.
type packedColumn struct {
	// data has each page and then its checksum. The pages' offsets count from its start.
	data  []byte
	pages []descriptor.Page
}

// A packer turns the chunks of a cluster into pages. One goroutine owns it.
type packer struct {
	*layout
	compressor *rootwriter.Compressor
	// packed is shared by all packers, each of which fills other columns.
	packed []packedColumn
	next   int // the column to fill
	err    error

	gathered, encoded []byte
	lengths           []uint32
}

// A stretch is the entries of a chunk from first up to end.
type stretch struct{ first, end int }

// pack fills the columns that belong to one of the stream's.
func (p *packer) pack(column int, chunk *records.Chunk) {
	from := p.sources[column]
	p.next = from.firstColumn
	if from.leader != column {
		chunk = chunk.Elem()
	}
	p.packChunk(chunk, []stretch{{0, chunk.Len}})
}

// packChunk writes some entries of a chunk, in ascending order. The others only stand in for nulls.
func (p *packer) packChunk(c *records.Chunk, kept []stretch) {
	switch c.Type.Kind {
	case columnar.Record:
		for i := range c.Children {
			p.packChunk(&c.Children[i], kept)
		}
	case columnar.Optional:
		p.packChunk(c.Elem(), p.packNulls(c.Nulls, kept))
	case columnar.List, columnar.Array, columnar.String:
		if !isFixedArray(c.Type) {
			p.lengths = gather(p.lengths[:0], c.Lengths, 1, kept)
			p.packOffsets(p.lengths)
		}
		if elements := elementsOf(c.Lengths, kept); c.Type.Kind == columnar.String {
			p.packNumbers(c.Data, 1, elements)
		} else {
			p.packChunk(c.Elem(), elements)
		}
	default:
		p.packNumbers(c.Data, c.Type.Kind.Size(), kept)
	}
}

// gather appends the kept entries, of size items each.
func gather[T any](out, all []T, size int, kept []stretch) []T {
	for _, s := range kept {
		out = append(out, all[s.first*size:s.end*size]...)
	}
	return out
}

// elementsOf gives those of the kept lists.
func elementsOf(lengths []uint32, kept []stretch) (elements []stretch) {
	entry, element := 0, 0
	startOf := func(list int) int {
		for ; entry < list; entry++ {
			element += int(lengths[entry])
		}
		return element
	}
	for _, s := range kept {
		elements = append(elements, stretch{startOf(s.first), startOf(s.end)})
	}
	return elements
}

// packNulls writes optionals as collections of one element or none, and returns those that have one.
func (p *packer) packNulls(nulls []int, kept []stretch) (present []stretch) {
	p.lengths = p.lengths[:0]
	for _, s := range kept {
		for entry := s.first; entry < s.end; entry++ {
			for len(nulls) > 0 && nulls[0] < entry {
				nulls = nulls[1:]
			}
			if len(nulls) > 0 && nulls[0] == entry {
				p.lengths = append(p.lengths, 0)
				continue
			}
			p.lengths = append(p.lengths, 1)
			if last := len(present) - 1; last >= 0 && present[last].end == entry {
				present[last].end++
			} else {
				present = append(present, stretch{entry, entry + 1})
			}
		}
	}
	p.packOffsets(p.lengths)
	return present
}

// startColumn moves on to the next column, and empties it.
func (p *packer) startColumn() (*packedColumn, descriptor.Encoding) {
	out, encoding := &p.packed[p.next], p.Columns[p.next].Encoding
	p.next++
	*out = packedColumn{out.data[:0], out.pages[:0]}
	return out, encoding
}

// emptyPage gives zeroed room for a page before compression.
func (p *packer) emptyPage(size int) []byte {
	p.encoded = slices.Grow(p.encoded[:0], size)[:size]
	clear(p.encoded)
	return p.encoded
}

func (p *packer) addPage(out *packedColumn, page []byte, elements int) {
	start := len(out.data)
	data, err := p.compressor.Compress(out.data, page)
	if err != nil {
		p.err = err
		return
	}
	at := descriptor.Locator{Offset: int64(start), Size: int64(len(data) - start)}
	out.pages = append(out.pages, descriptor.Page{Locator: at, Elements: int32(elements), HasChecksum: true})
	out.data = binary.LittleEndian.AppendUint64(data, descriptor.Checksum(data[start:]))
}

func (p *packer) packOffsets(lengths []uint32) {
	const size = 8
	out, encoding := p.startColumn()
	var end uint64
	for part := range slices.Chunk(lengths, pageBytes/size) {
		page := p.emptyPage(size * len(part))
		for i, length := range part {
			end += uint64(length)
			if !encoding.IsSplit() {
				binary.LittleEndian.PutUint64(page[size*i:], end)
				continue
			}
			stored := uint64(length)
			if i == 0 {
				stored = end
			}
			for at := i; stored != 0; at, stored = at+len(part), stored>>8 {
				page[at] = byte(stored)
			}
		}
		p.addPage(out, page, len(part))
	}
}

// packNumbers writes the kept ones of some big-endian numbers, each of size bytes.
func (p *packer) packNumbers(data []byte, size int, kept []stretch) {
	out, encoding := p.startColumn()
	if len(kept) == 1 {
		data = data[kept[0].first*size : kept[0].end*size]
	} else {
		p.gathered = gather(p.gathered[:0], data, size, kept)
		data = p.gathered
	}
	if len(data) >= columnar.LargeBytes { // growing by steps would leave several times as much behind
		out.data = slices.Grow(out.data, len(data)+pageBytes)
	}
	for part := range slices.Chunk(data, pageBytes) {
		n := len(part) / size
		page := p.emptyPage((n*encoding.Bits() + 7) / 8)
		switch {
		case encoding == descriptor.Bit:
			for i, b := range part {
				page[i/8] |= min(b, 1) << (i % 8)
			}
		case encoding.IsSplit():
			split(page, part, size, encoding.IsZigzag())
		default:
			copy(page, part)
			for number := range slices.Chunk(page, size) {
				slices.Reverse(number)
			}
		}
		p.addPage(out, page, n)
	}
}

// split gathers the lowest bytes of big-endian numbers, then the next, and so on.
func split(page, numbers []byte, size int, zigzag bool) {
	n := len(numbers) / size
	for k := range size {
		plane, at := page[k*n:][:n], size-1-k
		if !zigzag {
			for i := range plane {
				plane[i] = numbers[i*size+at]
			}
			continue
		}
		// Each number is doubled, and its bits are flipped if it was negative.
		for i := range plane {
			number := numbers[i*size:][:size]
			doubled := number[at] << 1
			if k > 0 {
				doubled |= number[at+1] >> 7
			}
			plane[i] = doubled ^ byte(int8(number[0])>>7)
		}
	}
}
