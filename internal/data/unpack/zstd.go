package unpack

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// This file and sequences.go follow RFC 8878.

const maxZstdBlock = 128 << 10

var errZstd = errors.New("the compressed data is malformed")

// A zstdDecoder has what the blocks of a frame pass on to each other, and memory to reuse.
type zstdDecoder struct {
	huffman    *huff0.Scratch
	hasHuffman bool
	tables     [3]*fseTable // of literal lengths, offsets and match lengths
	recent     [3]int       // offsets

	ownTables      [3]fseTable
	literals, bits []byte
}

var zstdDecoders = sync.Pool{New: func() any { return &zstdDecoder{huffman: new(huff0.Scratch)} }}

// Zstd decompresses Zstandard frames.
func Zstd(dst, src []byte) (err error) {
	d := zstdDecoders.Get().(*zstdDecoder)
	defer zstdDecoders.Put(d)
	for len(src) > 0 {
		var written int
		written, src, err = d.frame(dst, src)
		if err != nil {
			return err
		}
		dst = dst[written:]
	}
	if len(dst) > 0 {
		return ErrSize
	}
	return nil
}

// littleEndian reads a number of up to eight bytes, and gives zeros for those that src lacks.
func littleEndian(src []byte, size int) int {
	var word [8]byte
	copy(word[:size], src)
	return int(binary.LittleEndian.Uint64(word[:]))
}

func (d *zstdDecoder) frame(dst, src []byte) (written int, rest []byte, err error) {
	var header zstd.Header
	src, err = header.DecodeAndStrip(src)
	switch {
	case err != nil:
		return 0, nil, err
	case header.Skippable && int(header.SkippableSize) <= len(src):
		return 0, src[header.SkippableSize:], nil
	case header.Skippable, header.DictionaryID != 0:
		return 0, nil, errZstd
	}
	d.hasHuffman, d.tables, d.recent = false, [3]*fseTable{}, [3]int{1, 4, 8}
	for last := false; !last; {
		const headerLen, raw, repeated, compressed = 3, 0, 1, 2
		word := littleEndian(src, headerLen)
		kind, size, stored := word>>1&3, word>>3, word>>3
		if kind == repeated {
			stored = 1
		}
		if kind > compressed || size > maxZstdBlock || headerLen+stored > len(src) {
			return 0, nil, errZstd
		}
		block := src[headerLen:][:stored]
		last, src = word&1 != 0, src[headerLen+stored:]
		switch {
		case kind == compressed:
			written, err = d.block(dst[:min(len(dst), written+maxZstdBlock)], written, block)
			if err != nil {
				return 0, nil, err
			}
		case size > len(dst)-written:
			return 0, nil, ErrSize
		case kind == raw:
			written += copy(dst[written:], block)
		default:
			fill(dst[written:][:size], block[0])
			written += size
		}
	}
	if header.HasFCS && header.FrameContentSize != uint64(written) {
		return 0, nil, ErrSize
	}
	if !header.HasCheckSum {
		return written, src, nil
	}
	if len(src) < 4 || binary.LittleEndian.Uint32(src) != uint32(xxhash.Sum64(dst[:written])) {
		return 0, nil, ErrChecksum
	}
	return written, src[4:], nil
}

func fill(dst []byte, b byte) {
	if len(dst) > 0 {
		dst[0] = b
		repeat(dst, 1)
	}
}

// repeat fills dst with its first period bytes.
func repeat(dst []byte, period int) {
	for ; period < len(dst); period *= 2 {
		copy(dst[period:], dst[:period])
	}
}

// block decodes a compressed one to dst from at on, and returns where it ends.
func (d *zstdDecoder) block(dst []byte, at int, src []byte) (end int, err error) {
	literals, src, err := d.readLiterals(src)
	if err != nil {
		return 0, err
	}
	count, src, err := d.readTables(src)
	if err != nil {
		return 0, err
	}
	if count > 0 {
		at, literals, err = d.execute(dst, at, literals, count, src)
		if err != nil {
			return 0, err
		}
	}
	if len(literals) > len(dst)-at {
		return 0, ErrSize
	}
	return at + copy(dst[at:], literals), nil
}

func (d *zstdDecoder) readLiterals(src []byte) (literals, rest []byte, err error) {
	const raw, repeated, newHuffman = 0, 1, 2
	first := littleEndian(src, 1)
	kind, format := first&3, first>>2&3
	var headerLen, size, stored int
	switch {
	case kind >= newHuffman:
		headerLen = max(format+2, 3)
		width := 4*headerLen - 2
		sizes := littleEndian(src, headerLen) >> 4
		size, stored = sizes&(1<<width-1), sizes>>width
	case format&1 == 0:
		headerLen, size = 1, first>>3
	default:
		headerLen = 2 + format>>1
		size = littleEndian(src, headerLen) >> 4
	}
	switch kind {
	case raw:
		stored = size
	case repeated:
		stored = 1
	}
	if size > maxZstdBlock || headerLen+stored > len(src) {
		return nil, nil, errZstd
	}
	data, rest := src[headerLen:][:stored], src[headerLen+stored:]
	if kind == raw {
		return data, rest, nil
	}
	d.literals = slices.Grow(d.literals[:0], size+2*wideCopy)[:size] // so that wide copies can take the last ones
	if kind == repeated {
		fill(d.literals, data[0])
		return d.literals, rest, nil
	}
	if kind == newHuffman {
		_, data, err = huff0.ReadTable(data, d.huffman)
		d.hasHuffman = err == nil
	}
	if !d.hasHuffman {
		return nil, nil, errZstd
	}
	if format == 0 {
		literals, err = d.huffman.Decoder().Decompress1X(d.literals[:0:size], data)
	} else {
		literals, err = d.huffman.Decoder().Decompress4X(d.literals[:0:size], data)
	}
	if err != nil || len(literals) != size {
		return nil, nil, errZstd
	}
	return d.literals, rest, nil
}
