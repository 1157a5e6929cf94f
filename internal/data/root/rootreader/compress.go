package rootreader

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/athrun/athrun/internal/data/unpack"
)

// blockHeaderLen covers a compressed block's algorithm and its two sizes.
const blockHeaderLen = 9

// Decompress gives the size bytes of a record's payload: src itself if it is
// not compressed, and otherwise *buf. The buffer grows by one block of at most
// 16 MiB at a time, so a false size cannot claim much memory.
func Decompress(buf *[]byte, src []byte, size int) ([]byte, error) {
	if size == len(src) {
		return src, nil
	}
	if size < 0 || size > maxRecord {
		return nil, fmt.Errorf("its size of %d bytes is outside the limit of 1 GiB", size)
	}
	out := (*buf)[:0]
	for len(out) < size {
		if len(src) < blockHeaderLen {
			return nil, unpack.ErrSize
		}
		packed, plain := uint24(src[3:]), uint24(src[6:])
		if packed > len(src)-blockHeaderLen || plain == 0 || plain > size-len(out) {
			return nil, unpack.ErrSize
		}
		out = slices.Grow(out, plain)[:len(out)+plain]
		*buf = out
		if err := decompressBlock(string(src[:2]), out[len(out)-plain:], src[blockHeaderLen:blockHeaderLen+packed]); err != nil {
			return nil, err
		}
		src = src[blockHeaderLen+packed:]
	}
	if len(src) != 0 {
		return nil, unpack.ErrSize
	}
	return out, nil
}

func uint24(b []byte) int { return int(b[0]) | int(b[1])<<8 | int(b[2])<<16 }

func decompressBlock(algorithm string, dst, src []byte) error {
	var name string
	var err error
	switch algorithm {
	case "ZL":
		name, err = "zlib", unpack.Zlib(dst, src)
	case "L4":
		name, err = "lz4", unLZ4(dst, src)
	case "XZ":
		name, err = "lzma", unpack.XZ(dst, src)
	case "ZS":
		name, err = "zstd", unpack.Zstd(dst, src)
	default:
		return fmt.Errorf("its compression %q is none of zlib, lz4, lzma and zstd", algorithm)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// unLZ4 decodes a block that follows the XXH64 hash of its compressed bytes.
func unLZ4(dst, src []byte) error {
	if len(src) < 8 || binary.BigEndian.Uint64(src) != xxhash.Sum64(src[8:]) {
		return unpack.ErrChecksum
	}
	return unpack.LZ4(dst, src[8:])
}
