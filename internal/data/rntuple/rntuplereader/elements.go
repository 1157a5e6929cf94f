package rntuplereader

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
)

var le = binary.LittleEndian

// decodeEnds gives the elements of a page of offsets, in buf if they fit.
func decodeEnds(buf []int, data []byte, e descriptor.Encoding) ([]int, error) {
	size := e.Bits() / 8
	n := len(data) / size
	ends := slices.Grow(buf[:0], n)[:n]
	switch e {
	case descriptor.Index32:
		for i := range ends {
			ends[i] = int(le.Uint32(data[4*i:]))
		}
	case descriptor.Index64:
		for i := range ends {
			ends[i] = int(le.Uint64(data[8*i:]))
		}
	default:
		return ends, sumLengths(ends, data, size)
	}
	if ends[0] < 0 || !slices.IsSorted(ends) {
		return ends, errOffsets
	}
	return ends, nil
}

// sumLengths undoes the split and the differences of a page of offsets.
func sumLengths(ends []int, data []byte, size int) error {
	n := len(ends)
	for i, b := range data[:n] {
		ends[i] = int(b)
	}
	for k := 1; k < size; k++ {
		plane := data[k*n:][:n]
		// Few collections have over 255 elements, so the higher bytes are mostly those of the first offset.
		if bytes.Count(plane[1:], []byte{0}) == n-1 {
			plane = plane[:1]
		}
		for i, b := range plane {
			ends[i] |= int(b) << (8 * k & 63)
		}
	}
	var end, signs int
	for i, length := range ends {
		end += length
		signs |= end | length
		ends[i] = end
	}
	if signs < 0 {
		return errOffsets
	}
	return nil
}

// decodeSwitch gives element i of a variant's column: which alternative it holds, and which element of that.
func decodeSwitch(data []byte, i int) (index int64, tag uint32) {
	return int64(le.Uint64(data[12*i:])), le.Uint32(data[12*i+8:])
}

// decodeNumbers adds a run to a vector of its encoding's kind.
func decodeNumbers(v *columnar.Vector, r run, column descriptor.Column) {
	switch r.encoding.Kind() {
	case columnar.Bool:
		out := columnar.Extend[bool](v, r.n)
		for i := range out {
			at := uint(r.from + i)
			out[i] = r.data[at/8]>>(at%8)&1 != 0
		}
	case columnar.Int8:
		decodePlain(columnar.Extend[int8](v, r.n), r)
	case columnar.Uint8:
		decodePlain(columnar.Extend[uint8](v, r.n), r)
	case columnar.Int16:
		decode16(columnar.Extend[int16](v, r.n), r)
	case columnar.Uint16:
		decode16(columnar.Extend[uint16](v, r.n), r)
	case columnar.Int32:
		decode32(columnar.Extend[int32](v, r.n), r)
	case columnar.Uint32:
		decode32(columnar.Extend[uint32](v, r.n), r)
	case columnar.Int64:
		decode64(columnar.Extend[int64](v, r.n), r)
	case columnar.Uint64:
		decode64(columnar.Extend[uint64](v, r.n), r)
	case columnar.Float32:
		decodeFloat32(columnar.Extend[float32](v, r.n), r, column)
	case columnar.Float64:
		decodeFloat64(columnar.Extend[float64](v, r.n), r)
	}
}

func decodePlain[T columnar.Number](out []T, r run) {
	_, _ = binary.Decode(r.data[r.from*r.bits/8:][:r.n*r.bits/8], le, out) // the page has the bytes
}

// plane gives byte k of each element of a run that is split.
func (r run) plane(k int) []byte { return r.data[k*int(r.Elements)+r.from:][:r.n] }

// words gives four planes from k on. Their equal lengths let the compiler drop its bounds checks.
func (r run) words(k, n int) (a, b, c, d []byte) {
	return r.plane(k)[:n], r.plane(k + 1)[:n], r.plane(k + 2)[:n], r.plane(k + 3)[:n]
}

func word(a, b, c, d byte) uint32 { return uint32(a) | uint32(b)<<8 | uint32(c)<<16 | uint32(d)<<24 }

// unzigzag is for an unsigned x. The result has the bits of the signed number.
func unzigzag[U uint16 | uint32 | uint64](x U) U { return x>>1 ^ -(x & 1) }

func decode16[T int16 | uint16](out []T, r run) {
	if !r.encoding.IsSplit() {
		decodePlain(out, r)
		return
	}
	a, b, zigzag := r.plane(0)[:len(out)], r.plane(1)[:len(out)], r.encoding.IsZigzag()
	for i := range out {
		x := uint16(a[i]) | uint16(b[i])<<8
		if zigzag {
			x = unzigzag(x)
		}
		out[i] = T(x)
	}
}

func decode32[T int32 | uint32](out []T, r run) {
	if !r.encoding.IsSplit() {
		decodePlain(out, r)
		return
	}
	words := unsplit(out, r)
	if r.encoding.IsZigzag() {
		for i := unzigzagVectors(words); i < len(words); i++ {
			words[i] = unzigzag(words[i])
		}
	}
}

// unsplit fills out from a split run, and returns its bits.
func unsplit[T int32 | uint32 | float32](out []T, r run) []uint32 {
	words := unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(out))), len(out))
	a, b, c, d := r.words(0, len(words))
	for i := unsplitVectors(words, r); i < len(words); i++ {
		words[i] = word(a[i], b[i], c[i], d[i])
	}
	return words
}

func decode64[T int64 | uint64](out []T, r run) {
	if !r.encoding.IsSplit() {
		decodePlain(out, r)
		return
	}
	a, b, c, d := r.words(0, len(out))
	e, f, g, h := r.words(4, len(out))
	zigzag := r.encoding.IsZigzag()
	for i := range out {
		x := uint64(word(a[i], b[i], c[i], d[i])) | uint64(word(e[i], f[i], g[i], h[i]))<<32
		if zigzag {
			x = unzigzag(x)
		}
		out[i] = T(x)
	}
}

func decodeFloat64(out []float64, r run) {
	if !r.encoding.IsSplit() {
		decodePlain(out, r)
		return
	}
	a, b, c, d := r.words(0, len(out))
	e, f, g, h := r.words(4, len(out))
	for i := range out {
		out[i] = math.Float64frombits(uint64(word(a[i], b[i], c[i], d[i])) | uint64(word(e[i], f[i], g[i], h[i]))<<32)
	}
}

func decodeFloat32(out []float32, r run, column descriptor.Column) {
	switch r.encoding {
	case descriptor.SplitReal32:
		unsplit(out, r)
	case descriptor.Real32:
		decodePlain(out, r)
	case descriptor.Real16, descriptor.SplitReal16:
		halves := make([]uint16, len(out))
		decode16(halves, r)
		for i, half := range halves {
			out[i] = columnar.Float16(half)
		}
	case descriptor.Real32Trunc:
		for i := range out {
			out[i] = math.Float32frombits(r.packed(i) << (32 - r.bits))
		}
	case descriptor.Real32Quant:
		dequantise(out, r, column)
	}
}

// packed gives element i of a run whose elements follow each other bit by bit, the lowest first.
func (r run) packed(i int) uint32 {
	at := (r.from + i) * r.bits
	var window [8]byte
	copy(window[:], r.data[at/8:])
	return uint32(le.Uint64(window[:]) >> (at % 8) & (1<<r.bits - 1))
}

// dequantise spreads integers evenly over the column's range, and rounds as ROOT does.
func dequantise[T float32 | float64](out []T, r run, column descriptor.Column) {
	scale := (column.Max - column.Min) / float64(uint64(1)<<r.bits-1)
	for i := range out {
		out[i] = T(float64(float64(r.packed(i))*scale) + column.Min)
	}
}
