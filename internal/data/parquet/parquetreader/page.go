package parquetreader

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"sync"

	"github.com/parquet-go/parquet-go/format"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/unpack"
)

// Limits on one page. Writers aim at 1 MiB.
const (
	maxPageBytes  = 256 << 20
	maxPageValues = 1 << 26
	maxPageHeader = 1 << 20
)

var errPageHeader = errors.New("its header does not match the footer")

// A pageReader reads the pages of one column in one row group.
type pageReader struct {
	leaf
	file *File

	chunk         *chunkMeta
	at, end       int64 // the unread part of the chunk
	levelsLeft    int64 // in that part
	dictionaryLen int

	// The unread part of the current page. Each level stands for a value, a
	// null or an empty list. A column has repetition levels if it is a list,
	// and definition levels if it is a list or may be null.
	levels                 int
	repetition, definition []uint8
	// Numbers that need no decoding are in plain, and places in the dictionary in indices. Any other
	// values are in values. The bytes of byte arrays are in text.
	indices []uint32
	plain   []byte
	values  []uint64
	text    text

	memory *buffers
}

// buffers pass from one column's reader to the next, since for small files making them costs more
// than decoding does.
type buffers struct {
	record, plain          []byte
	repetition, definition []uint8
	indices                []uint32
	values                 []uint64
	// dictionaryText is the dictionary's page, and dictionary has its spans if it is of byte arrays.
	dictionaryText text
	dictionary     []uint64
	gathered       []byte
}

var spareBuffers = sync.Pool{New: func() any { return new(buffers) }}

func (p *pageReader) start(chunk *columnChunk) error {
	meta := &chunk.MetaData
	if chunk.FilePath != "" {
		return fmt.Errorf("its data is in another file, %s", chunk.FilePath)
	}
	p.chunk, p.at, p.levelsLeft, p.levels, p.dictionaryLen = meta, meta.DataPageOffset, meta.NumValues, 0, 0
	if at := meta.DictionaryPageOffset; at > 0 && at < p.at {
		p.at = at
	}
	p.end = p.at + meta.TotalCompressedSize
	if meta.Type != p.physical || p.at < 0 || p.end < p.at || p.end > p.file.size {
		return errors.New("the footer's description of it is damaged")
	}
	return nil
}

// next moves to the next page of data. If the page's header shows that all its
// rows are among the skip that are not wanted, it is left unread and empty, and
// next gives their number.
func (p *pageReader) next(skip int64) (skipped int64, err error) {
	for {
		h, err := p.header()
		if err != nil {
			return 0, err
		}
		body := p.at
		p.at += int64(h.CompressedPageSize)
		var levels, rows int32
		switch {
		case h.Type == format.DictionaryPage && h.DictionaryPageHeader.Valid:
			if err := p.readDictionary(&h, body); err != nil {
				return 0, fmt.Errorf("dictionary: %w", err)
			}
			continue
		case h.Type == format.DataPage && h.DataPageHeader.Valid:
			levels = h.DataPageHeader.V.NumValues
		case h.Type == format.DataPageV2 && h.DataPageHeaderV2.Valid:
			levels, rows = h.DataPageHeaderV2.V.NumValues, h.DataPageHeaderV2.V.NumRows
		default:
			return 0, errPageHeader
		}
		if levels < 0 || int64(levels) > p.levelsLeft {
			return 0, errPageHeader
		}
		if levels > maxPageValues {
			return 0, fmt.Errorf("a page of %d values is over the limit of %d", levels, maxPageValues)
		}
		p.levelsLeft -= int64(levels)
		if p.repeats == 0 {
			rows = levels
		}
		if rows > 0 && int64(rows) <= skip {
			return int64(rows), nil
		}
		return 0, p.readData(&h, body, int(levels))
	}
}

func (p *pageReader) header() (h format.PageHeader, err error) {
	for size := int64(256); ; size *= 8 {
		size = min(size, p.end-p.at)
		p.memory.record, err = p.file.read(p.memory.record, p.at, size)
		if err != nil {
			return h, err
		}
		n, err := unmarshal(p.memory.record, &h)
		if errors.Is(err, errCutShort) && size < min(p.end-p.at, maxPageHeader) {
			continue
		}
		if err != nil {
			return h, fmt.Errorf("page header: %w", err)
		}
		p.at += int64(n)
		packed, plain := int64(h.CompressedPageSize), int64(h.UncompressedPageSize)
		if packed < 0 || packed > p.end-p.at || plain < 0 || plain > p.chunk.TotalUncompressedSize {
			return h, errPageHeader
		}
		if max(packed, plain) > maxPageBytes {
			return h, fmt.Errorf("a page of %d bytes is over the limit of 256 MiB", plain)
		}
		return h, nil
	}
}

var codecs = map[format.CompressionCodec]func(dst, src []byte) error{
	format.Snappy: unpack.Snappy, format.Gzip: unpack.Gzip, format.Brotli: unpack.Brotli,
	format.Zstd: unpack.Zstd, format.Lz4Raw: unpack.LZ4, format.Lz4: unpack.HadoopLZ4,
}

// body reads a page, of which the first bare bytes are not compressed.
func (p *pageReader) body(h *format.PageHeader, at int64, bare int) (data []byte, err error) {
	p.memory.record, err = p.file.read(p.memory.record, at, int64(h.CompressedPageSize))
	if err != nil {
		return nil, err
	}
	record := p.memory.record
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(record) {
		return nil, unpack.ErrChecksum
	}
	if bare > len(record) || bare > int(h.UncompressedPageSize) {
		return nil, errPageHeader
	}
	if p.chunk.Codec == format.Uncompressed || bare == len(record) {
		return record, nil
	}
	decompress := codecs[p.chunk.Codec]
	if decompress == nil {
		return nil, fmt.Errorf("its compression %v is not supported", p.chunk.Codec)
	}
	data = resize(p.memory.plain, int(h.UncompressedPageSize))
	p.memory.plain = data
	copy(data, record[:bare])
	if err := decompress(data[bare:], record[bare:]); err != nil {
		return nil, fmt.Errorf("%v: %w", p.chunk.Codec, err)
	}
	columnar.DropIfLarge(&p.memory.record, 1)
	return data, nil
}

func (p *pageReader) readDictionary(h *format.PageHeader, at int64) error {
	data, err := p.body(h, at, 0)
	if err != nil {
		return err
	}
	n := int(h.DictionaryPageHeader.V.NumValues)
	if n < 0 || n > len(data) {
		return errValues
	}
	p.dictionaryLen = n
	p.memory.dictionaryText, p.memory.dictionary = append(p.memory.dictionaryText[:0], data...), p.memory.dictionary[:0]
	size := len(data)
	p.memory.dropPage()
	switch {
	case holdsBytes(p.physical):
		p.memory.dictionary = resize(p.memory.dictionary, n)
		_, err = decodeBytes(p.memory.dictionary, p.memory.dictionaryText, format.Plain, p.width)
	case p.physical == format.Boolean || size < n*sizeOf(p.physical):
		err = errValues
	}
	return err
}

// sections splits a page of either version into its levels and values.
func (p *pageReader) sections(h *format.PageHeader, at int64) (repetition, definition, values []byte, err error) {
	if h.Type == format.DataPageV2 {
		v2 := &h.DataPageHeaderV2.V
		r, d := int(v2.RepetitionLevelsByteLength), int(v2.DefinitionLevelsByteLength)
		if r < 0 || d < 0 || r+d > int(h.CompressedPageSize) {
			return nil, nil, nil, errPageHeader
		}
		bare := r + d
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			bare = int(h.CompressedPageSize)
		}
		values, err = p.body(h, at, bare)
		if err != nil {
			return nil, nil, nil, err
		}
		return values[:r], values[r : r+d], values[r+d:], nil
	}
	v1 := &h.DataPageHeader.V
	if p.repeats > 0 && v1.RepetitionLevelEncoding != format.RLE || p.present > 0 && v1.DefinitionLevelEncoding != format.RLE {
		return nil, nil, nil, errors.New("only the RLE encoding of levels is supported")
	}
	values, err = p.body(h, at, 0)
	if err == nil && p.repeats > 0 {
		repetition, values, err = lengthPrefixed(values)
	}
	if err == nil && p.present > 0 {
		definition, values, err = lengthPrefixed(values)
	}
	return repetition, definition, values, err
}

func (p *pageReader) readData(h *format.PageHeader, at int64, levels int) error {
	repetition, definition, values, err := p.sections(h, at)
	if err != nil {
		return err
	}
	m, count := p.memory, levels
	if p.repeats > 0 {
		m.repetition = resize(m.repetition, levels)
		if err := decodeRuns(m.repetition, repetition, bits.Len(uint(p.repeats))); err != nil {
			return err
		}
	}
	if p.present > 0 {
		m.definition = resize(m.definition, levels)
		if err := decodeRuns(m.definition, definition, bits.Len8(p.present)); err != nil {
			return err
		}
		count = bytes.Count(m.definition, []byte{p.present})
	}
	encoding := h.DataPageHeader.V.Encoding
	if h.Type == format.DataPageV2 {
		encoding = h.DataPageHeaderV2.V.Encoding
	}
	if err := p.decode(count, values, encoding); err != nil {
		return err
	}
	p.levels, p.repetition, p.definition = levels, m.repetition, m.definition
	return nil
}

// decode gives the page its n values.
func (p *pageReader) decode(n int, data []byte, encoding format.Encoding) (err error) {
	m := p.memory
	p.plain, p.indices, p.values = nil, nil, nil
	switch size := sizeOf(p.physical); {
	case n == 0:
	case encoding == format.Plain && size > 0:
		if len(data) < n*size {
			return errValues
		}
		p.plain = data
	case encoding == format.PlainDictionary, encoding == format.RLEDictionary: //nolint:staticcheck // old files have it
		m.indices = resize(m.indices, n)
		p.indices, p.text = m.indices, m.dictionaryText
		err = decodeIndices(p.indices, data, p.dictionaryLen)
		m.dropPage()
	case holdsBytes(p.physical):
		m.values = resize(m.values, n)
		p.values = m.values
		p.text, err = decodeBytes(p.values, data, encoding, p.width)
	default:
		m.values = resize(m.values, n)
		p.values = m.values
		err = decodeNumbers(p.values, data, encoding, p.physical)
		m.dropPage()
	}
	return err
}

// dropPage lets go of the bytes of a large page.
func (m *buffers) dropPage() {
	columnar.DropIfLarge(&m.record, 1)
	columnar.DropIfLarge(&m.plain, 1)
}

// endPage lets go of a large page that has been read, and of a large dictionary after its last page.
func (p *pageReader) endPage() {
	m := p.memory
	p.repetition, p.definition, p.plain, p.indices, p.values, p.text = nil, nil, nil, nil, nil, nil
	m.dropPage()
	columnar.DropIfLarge(&m.repetition, 2) // as it comes with as many definition levels
	columnar.DropIfLarge(&m.definition, 2)
	columnar.DropIfLarge(&m.indices, 4)
	columnar.DropIfLarge(&m.values, 8)
	if p.levelsLeft == 0 {
		columnar.DropIfLarge(&m.dictionaryText, 1)
		columnar.DropIfLarge(&m.dictionary, 8)
	}
}

// passLevels takes levels off the current page.
func (p *pageReader) passLevels(levels int) {
	p.levels -= levels
	if p.repeats > 0 {
		p.repetition = p.repetition[levels:]
	}
	if p.present > 0 {
		p.definition = p.definition[levels:]
	}
}
