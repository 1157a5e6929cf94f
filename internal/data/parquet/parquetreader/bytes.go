package parquetreader

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// A text holds the values of a page or dictionary of byte arrays. Each is decoded to a span, which has
// its start within the text and its length in the two halves of a uint64.
type text []byte

func spanOf(start, length int) uint64 { return uint64(start)<<32 | uint64(length) }

func (t text) at(span uint64) []byte { return t[span>>32:][:uint32(span)] }

func holdsBytes(physical format.Type) bool {
	return physical == format.ByteArray || physical == format.FixedLenByteArray || physical == format.Int96
}

// decodeBytes fills out from the values section of a page. width is that of every value, or 0 if they differ.
func decodeBytes(out []uint64, data []byte, encoding format.Encoding, width int) (all text, err error) {
	switch {
	case len(out) == 0:
	case encoding == format.Plain && width == 0:
		for i, rest := 0, data; i < len(out) && err == nil; i++ {
			var value []byte
			value, rest, err = lengthPrefixed(rest)
			out[i] = spanOf(len(data)-len(rest)-len(value), len(value))
		}
		all = data
	case encoding == format.Plain, encoding == format.ByteStreamSplit && width > 0:
		if len(data) < width*len(out) {
			return nil, errValues
		}
		for i := range out {
			out[i] = spanOf(i*width, width)
		}
		all = data
		if encoding == format.ByteStreamSplit {
			all = make(text, width*len(out))
			for i := range all {
				all[i] = data[i%width*len(out)+i/width]
			}
		}
	case encoding == format.DeltaLengthByteArray:
		all, err = decodeLengths(out, data)
	case encoding == format.DeltaByteArray:
		all, err = decodeSuffixes(out, data)
	default:
		return nil, fmt.Errorf("its encoding %v is not supported for bytes", encoding)
	}
	for i := 0; width > 0 && err == nil && i < len(out); i++ {
		if int(uint32(out[i])) != width {
			err = errValues
		}
	}
	return all, err
}

// decodeLengths decodes values that follow the delta encoding of their lengths.
func decodeLengths(out []uint64, data []byte) (text, error) {
	data, err := decodeDeltas(out, data, new(delta.BinaryPackedEncoding).DecodeInt32)
	if err != nil {
		return nil, err
	}
	start := 0
	for i, length := range out {
		if length > uint64(len(data)-start) {
			return nil, errValues
		}
		out[i] = spanOf(start, int(length))
		start += int(length)
	}
	return data, nil
}

// decodeSuffixes decodes values of which each starts as the one before does.
func decodeSuffixes(out []uint64, data []byte) (all text, err error) {
	shared := make([]uint64, len(out))
	data, err = decodeDeltas(shared, data, new(delta.BinaryPackedEncoding).DecodeInt32)
	if err != nil {
		return nil, err
	}
	suffixes, err := decodeLengths(out, data)
	if err != nil {
		return nil, err
	}
	var previous uint64
	for i, suffix := range out {
		if shared[i] > uint64(uint32(previous)) {
			return nil, errValues
		}
		start := len(all)
		if start > maxPageBytes {
			return nil, errors.New("the values of a page are over the limit of 256 MiB")
		}
		all = append(append(all, all.at(previous)[:shared[i]]...), suffixes.at(suffix)...)
		out[i] = spanOf(start, len(all)-start)
		previous = out[i]
	}
	return all, nil
}

// lengthPrefixed splits off a section that starts with its length.
func lengthPrefixed(data []byte) (section, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errValues
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}
