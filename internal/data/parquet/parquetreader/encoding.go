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

// sizeOf gives the bytes of a number, and 0 for booleans and byte arrays.
func sizeOf(physical format.Type) int {
	switch physical {
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	}
	return 0
}

// decodeNumbers fills out with the bits of the booleans or encoded numbers in the values section of a page.
func decodeNumbers(out []uint64, data []byte, encoding format.Encoding, physical format.Type) (err error) {
	size := sizeOf(physical)
	boolean := physical == format.Boolean
	switch {
	case len(out) == 0:
		return nil
	case encoding == format.Plain && boolean:
		return unpackBits(out, data, 1)
	case encoding == format.RLE && boolean:
		runs, _, err := lengthPrefixed(data)
		if err != nil {
			return err
		}
		return decodeRuns(out, runs, 1)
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
		_, err = decodeDeltas(out, data, new(delta.BinaryPackedEncoding).DecodeInt32)
		return err
	case encoding == format.DeltaBinaryPacked && physical == format.Int64:
		_, err = decodeDeltas(out, data, new(delta.BinaryPackedEncoding).DecodeInt64)
		return err
	}
	return fmt.Errorf("its encoding %v is not supported for %v", encoding, physical)
}

// decodeIndices fills out with places in a dictionary of some length.
func decodeIndices(out []uint32, data []byte, length int) error {
	if len(data) == 0 || data[0] > 32 {
		return errValues
	}
	if err := decodeRuns(out, data[1:], int(data[0])); err != nil {
		return err
	}
	if int(slices.Max(out)) >= length {
		return errors.New("a value is not in the dictionary")
	}
	return nil
}

// decodeDeltas fills out from the start of data, and returns the rest.
func decodeDeltas[T int32 | int64](out []uint64, data []byte, decode func([]T, []byte) ([]T, error)) (rest []byte, err error) {
	rest, err = passDeltas(data, uint64(len(out)))
	if err != nil {
		return nil, err
	}
	defer func() {
		if recover() != nil {
			err = errValues
		}
	}()
	values, err := decode(nil, data[:len(data)-len(rest)])
	if err != nil {
		return nil, err
	}
	if len(values) != len(out) {
		return nil, errValues
	}
	for i, x := range values {
		out[i] = uint64(x)
	}
	return rest, nil
}

// passDeltas gives what follows the delta encoding of count numbers, which the decoder does not tell.
func passDeltas(data []byte, count uint64) (rest []byte, err error) {
	m := measurer{rest: data}
	blockLen, parts := m.varint(), m.varint()
	if m.varint() != count || parts == 0 || parts > blockLen || blockLen > maxPageValues {
		return nil, errValues
	}
	m.varint() // the first value
	partLen := blockLen / parts
	for done := uint64(1); done < count && m.err == nil; {
		m.varint() // the least difference
		widths := m.rest
		m.skip(parts)
		for i := uint64(0); i < parts && done < count && m.err == nil; i++ {
			m.skip(min(uint64(widths[i])*partLen/8, uint64(len(m.rest)))) // the last may lack its padding
			done += partLen
		}
	}
	return m.rest, m.err
}

// decodeRuns fills out from a mixture of repeated values and of groups of eight
// packed ones, each of the given width in bits.
func decodeRuns[T uint8 | uint32 | uint64](out []T, data []byte, width int) error {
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

func unpackBits[T uint8 | uint32 | uint64](out []T, data []byte, width int) error {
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
