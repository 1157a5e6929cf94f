package parquetwriter

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/parquet/parquettypes"
	"github.com/athrun/athrun/internal/data/records"
)

// These are part of what fixes the bytes of a file.
const (
	// pageBytes of values and levels end a page at the next row, and longestPage end it at once.
	pageBytes, longestPage = 512 << 10, 2 << 20
	// numbersAtOnce is how many are added between two looks at a page's size.
	numbersAtOnce = 8 << 10
)

// A columnChunk is one leaf of a row group. It lacks its place in the file.
type columnChunk struct {
	format.ColumnMetaData
	pieces [][]byte // the headers and bodies of its pages
}

// A pager makes the pages of one leaf after another. One goroutine owns it.
type pager struct {
	codec compress.Codec

	leaf   *leaf
	steps  []step
	data   []byte // the leaf's values that are not yet written
	bounds bounds
	chunk  columnChunk
	err    error

	// The page that is being filled. A boolean takes a byte until the page ends.
	levels                         int
	repetition, definition, values []byte
	runs, plain, packed            []byte
}

func (p *pager) encode(l *leaf, c *records.Cluster) (columnChunk, error) {
	p.leaf = l
	p.findSteps(c)
	values := p.steps[len(p.steps)-1].chunk
	p.data, p.bounds = values.Data, bounds{kind: values.Type.Kind}
	p.chunk = columnChunk{ColumnMetaData: format.ColumnMetaData{
		Type: l.Type.V, Encoding: []format.Encoding{format.Plain, format.RLE}, PathInSchema: l.path, Codec: p.codec.CompressionCodec(),
	}}
	p.add(0, c.Rows, 0, 0, 0)
	p.endPage()
	p.chunk.Statistics.MinValue, p.chunk.Statistics.MaxValue = p.bounds.encode()
	return p.chunk, p.err
}

// addLevels adds those of n values or gaps, after ending the page if it is full.
func (p *pager) addLevels(n int, first, rest, defined uint8) {
	if size := len(p.values) + p.levels; size >= pageBytes && (first == 0 || size >= longestPage) {
		p.endPage()
	}
	p.levels += n
	if p.leaf.repeats > 0 {
		p.repetition = appendRun(append(p.repetition, first), rest, n-1)
	}
	if p.leaf.present > 0 {
		p.definition = appendRun(p.definition, defined, n)
	}
}

func appendRun(levels []byte, level uint8, n int) []byte {
	for range n {
		levels = append(levels, level)
	}
	return levels
}

// addGap adds a null or an empty list.
func (p *pager) addGap(repeated, defined uint8) {
	p.addLevels(1, repeated, repeated, defined)
	p.chunk.Statistics.NullCount++
}

// addValues adds the leaf's entries from start up to end.
func (p *pager) addValues(values *records.Chunk, start, end int, first, rest uint8) {
	kind := values.Type.Kind
	if kind == columnar.String {
		for _, length := range values.Lengths[start:end] {
			p.addLevels(1, first, rest, p.leaf.present)
			p.addString(int(length))
			first = rest
		}
		return
	}
	for ; start < end; start += numbersAtOnce {
		n := min(end-start, numbersAtOnce)
		p.addLevels(n, first, rest, p.leaf.present)
		size := n * kind.Size()
		p.values = appendNumbers(p.values, kind, p.data[:size])
		p.data, first = p.data[size:], rest
	}
}

func (p *pager) addString(length int) {
	if width := parquettypes.Width(&p.leaf.SchemaElement); width == 0 {
		p.values = le.AppendUint32(p.values, uint32(length))
	} else if length != width {
		p.err = cmp.Or(p.err, fmt.Errorf("the column %s has a value of %d bytes, and its type has %d", p.leaf.path[0], length, width))
	}
	p.values, p.data = append(p.values, p.data[:length]...), p.data[length:]
}

var be, le = binary.BigEndian, binary.LittleEndian

// appendNumbers turns big-endian numbers into Parquet's, which have at least 32 bits.
func appendNumbers(out []byte, kind columnar.Kind, data []byte) []byte {
	switch kind {
	case columnar.Bool:
		return append(out, data...)
	case columnar.Int8:
		for _, x := range data {
			out = le.AppendUint32(out, uint32(int8(x)))
		}
	case columnar.Uint8:
		for _, x := range data {
			out = le.AppendUint32(out, uint32(x))
		}
	case columnar.Int16:
		for ; len(data) >= 2; data = data[2:] {
			out = le.AppendUint32(out, uint32(int16(be.Uint16(data))))
		}
	case columnar.Uint16:
		for ; len(data) >= 2; data = data[2:] {
			out = le.AppendUint32(out, uint32(be.Uint16(data)))
		}
	case columnar.Int32, columnar.Uint32, columnar.Float32:
		for ; len(data) >= 4; data = data[4:] {
			out = le.AppendUint32(out, be.Uint32(data))
		}
	default:
		for ; len(data) >= 8; data = data[8:] {
			out = le.AppendUint64(out, be.Uint64(data))
		}
	}
	return out
}

// appendLevels adds to the page those of one sort, unless the highest possible is 0.
func (p *pager) appendLevels(levels []byte, highest uint8) {
	if highest == 0 {
		return
	}
	var err error
	p.runs, err = (&rle.Encoding{BitWidth: bits.Len8(highest)}).EncodeLevels(p.runs[:0], levels)
	p.plain = append(le.AppendUint32(p.plain, uint32(len(p.runs))), p.runs...)
	p.err = cmp.Or(p.err, err)
}

func (p *pager) endPage() {
	p.plain = p.plain[:0]
	p.appendLevels(p.repetition, p.leaf.repeats)
	p.appendLevels(p.definition, p.leaf.present)
	if p.leaf.Type.V == format.Boolean {
		for eight := range slices.Chunk(p.values, 8) {
			var packed byte
			for i, x := range eight {
				packed |= x << i
			}
			p.plain = append(p.plain, packed)
		}
	} else {
		p.plain = append(p.plain, p.values...)
		p.bounds.add(p.values)
	}
	var err error
	p.packed, err = p.codec.Encode(p.packed[:0], p.plain)
	p.err = cmp.Or(p.err, err)
	header, err := thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: int32(len(p.plain)), CompressedPageSize: int32(len(p.packed)), CRC: int32(crc32.ChecksumIEEE(p.packed)),
		DataPageHeader: some(format.DataPageHeader{
			NumValues: int32(p.levels), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		}),
	})
	p.err = cmp.Or(p.err, err)
	p.chunk.pieces = append(p.chunk.pieces, header, slices.Clone(p.packed))
	p.chunk.NumValues += int64(p.levels)
	p.chunk.TotalUncompressedSize += int64(len(header) + len(p.plain))
	p.chunk.TotalCompressedSize += int64(len(header) + len(p.packed))
	p.levels, p.repetition, p.definition, p.values = 0, p.repetition[:0], p.definition[:0], p.values[:0]
}
