package parquetreader

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

var errValues = errors.New("it does not hold the number of values that its header gives")

// Values of all physical types are decoded to their bits in a uint64.

// decodeValues fills out from the values section of a page.
func decodeValues(out []uint64, data []byte, encoding format.Encoding, physical format.Type, dictionary []uint64) error {
	size := 4
	if physical == format.Int64 || physical == format.Double {
		size = 8
	}
	boolean := physical == format.Boolean
	switch {
	case len(out) == 0:
		return nil
	case encoding == format.Plain && boolean:
		return unpackBits(out, data, 1)
	case encoding == format.Plain:
		return decodePlain(out, data, size)
	case encoding == format.RLE && boolean:
		runs, _, err := lengthPrefixed(data)
		if err != nil {
			return err
		}
		return decodeRuns(out, runs, 1)
	case encoding == format.PlainDictionary, encoding == format.RLEDictionary: //nolint:staticcheck // old files have it
		return decodeIndices(out, data, dictionary)
	case encoding == format.ByteStreamSplit && !boolean:
		if len(data) != size*len(out) {
			return errValues
		}
		clear(out)
		for b := range size {
			for i, x := range data[b*len(out):][:len(out)] {
				out[i] |= uint64(x) << (8 * b)
			}
		}
		return nil
	case encoding == format.DeltaBinaryPacked && physical == format.Int32:
		return decodeDeltas(out, data, new(delta.BinaryPackedEncoding).DecodeInt32)
	case encoding == format.DeltaBinaryPacked && physical == format.Int64:
		return decodeDeltas(out, data, new(delta.BinaryPackedEncoding).DecodeInt64)
	}
	return fmt.Errorf("its encoding %v is not supported for %v", encoding, physical)
}

func decodePlain(out []uint64, data []byte, size int) error {
	if len(data) < size*len(out) {
		return errValues
	}
	if size == 4 {
		for i := range out {
			out[i] = uint64(binary.LittleEndian.Uint32(data[4*i : 4*i+4 : len(data)]))
		}
		return nil
	}
	for i := range out {
		out[i] = binary.LittleEndian.Uint64(data[8*i : 8*i+8 : len(data)])
	}
	return nil
}

func decodeIndices(out []uint64, data []byte, dictionary []uint64) error {
	if len(data) == 0 || data[0] > 32 {
		return errValues
	}
	if err := decodeRuns(out, data[1:], int(data[0])); err != nil {
		return err
	}
	for i, index := range out {
		if index >= uint64(len(dictionary)) {
			return errors.New("a value is not in the dictionary")
		}
		out[i] = dictionary[index]
	}
	return nil
}

func decodeDeltas[T int32 | int64](out []uint64, data []byte, decode func([]T, []byte) ([]T, error)) (err error) {
	header := measurer{rest: data}
	header.varint() // block size
	header.varint() // blocks within a block
	if header.varint() != uint64(len(out)) {
		return errValues
	}
	defer func() {
		if recover() != nil {
			err = errValues
		}
	}()
	values, err := decode(nil, data)
	if err != nil {
		return err
	}
	if len(values) != len(out) {
		return errValues
	}
	for i, x := range values {
		out[i] = uint64(x)
	}
	return nil
}

// lengthPrefixed splits off a section that starts with its length.
func lengthPrefixed(data []byte) (section, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errValues
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// decodeRuns fills out from a mixture of repeated values and of groups of eight
// packed ones, each of the given width in bits.
func decodeRuns[T uint8 | uint64](out []T, data []byte, width int) error {
	for len(out) > 0 {
		header, n := binary.Uvarint(data)
		if n <= 0 || header>>1 == 0 || header>>1 > maxPageValues {
			return errValues
		}
		data = data[n:]
		count := int(header >> 1)
		if header&1 == 1 {
			size := min(count*width, len(data)) // the last group may lack its padding
			count = min(8*count, len(out))
			if err := unpackBits(out[:count], data[:size], width); err != nil {
				return err
			}
			data = data[size:]
		} else {
			size := (width + 7) / 8
			if size > len(data) || count > len(out) {
				return errValues
			}
			var word [8]byte
			copy(word[:], data[:size])
			for i := range count {
				out[i] = T(binary.LittleEndian.Uint64(word[:]))
			}
			data = data[size:]
		}
		out = out[count:]
	}
	return nil
}

func unpackBits[T uint8 | uint64](out []T, data []byte, width int) error {
	if len(out)*width > 8*len(data) {
		return errValues
	}
	// Eight narrow values fit one word, which is how levels and small dictionaries come.
	for width <= 8 && len(out) >= 8 && len(data) >= 8 {
		word, w := binary.LittleEndian.Uint64(data), uint(width)&15
		group, mask := (*[8]T)(out), uint64(1)<<w-1
		for i := range 2 {
			group[4*i] = T(word & mask)
			group[4*i+1] = T(word >> w & mask)
			group[4*i+2] = T(word >> (2 * w) & mask)
			group[4*i+3] = T(word >> (3 * w) & mask)
			word >>= 4 * w
		}
		out, data = out[8:], data[width:]
	}
	var bits uint64
	have, next := 0, 0
	for i := range out {
		for ; have < width; have += 8 {
			bits |= uint64(data[next]) << have
			next++
		}
		out[i] = T(bits & (1<<width - 1))
		bits >>= width
		have -= width
	}
	return nil
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
