package columnar

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
)

// The functions of this file reach the numbers at the bottom of a vector, through any lists, arrays and
// optionals but not through a record. A string's numbers are its bytes.

type values[T Element] struct{ all []T }

func newValues[T Element]() anyValues { return new(values[T]) }

func (v *values[T]) reset()               { v.all = v.all[:0] }
func (v *values[T]) len() int             { return len(v.all) }
func (v *values[T]) slice() reflect.Value { return reflect.ValueOf(&v.all).Elem() }

func (v *values[T]) appendRange(from anyValues, first, end int) {
	v.all = append(v.all, from.(*values[T]).all[first:end]...)
}

func (v *values[T]) appendMissing(n int) {
	var missing T
	switch p := any(&missing).(type) {
	case *float32:
		*p = math.Float32frombits(0x7fc00000)
	case *float64:
		*p = math.Float64frombits(0x7ff8 << 48)
	}
	v.all = slices.Grow(v.all, n)
	for range n {
		v.all = append(v.all, missing)
	}
}

type anyValues interface {
	reset()
	len() int
	slice() reflect.Value
	appendRange(from anyValues, first, end int)
	appendMissing(n int)
}

// NumValues is the number of values in all entries together.
func (v *Vector) NumValues() int { return v.values.len() }

// Values gives the values of all entries. T must be their kind.
func Values[T Element](v *Vector) []T { return v.values.(*values[T]).all }

// Slice is Values for a caller that knows the kind only at run time.
func (v *Vector) Slice() reflect.Value { return v.values.slice() }

// Extend adds n values and returns them, for the caller to set. T must be their kind.
func Extend[T Element](v *Vector, n int) []T {
	p := v.values.(*values[T])
	had := len(p.all)
	p.all = slices.Grow(p.all, n)[:had+n]
	return p.all[had:]
}

// AppendBigEndian appends the values packed in b.
func (v *Vector) AppendBigEndian(b []byte) {
	switch v.leaf {
	case Bool:
		out := Extend[bool](v, len(b))
		for i, x := range b {
			out[i] = x != 0
		}
	case Int8:
		convert(Extend[int8](v, len(b)), b)
	case Uint8:
		copy(Extend[uint8](v, len(b)), b)
	case Int16:
		swap16(Extend[int16](v, len(b)/2), b)
	case Uint16:
		swap16(Extend[uint16](v, len(b)/2), b)
	case Int32:
		swap32(Extend[int32](v, len(b)/4), b)
	case Uint32:
		swap32(Extend[uint32](v, len(b)/4), b)
	case Int64:
		swap64(Extend[int64](v, len(b)/8), b)
	case Uint64:
		swap64(Extend[uint64](v, len(b)/8), b)
	case Float32:
		out, b := swapVectors(Extend[float32](v, len(b)/4), b)
		for i := range out {
			out[i] = math.Float32frombits(binary.BigEndian.Uint32(b[4*i : 4*i+4 : len(b)]))
		}
	case Float64:
		out := Extend[float64](v, len(b)/8)
		for i := range out {
			out[i] = math.Float64frombits(binary.BigEndian.Uint64(b[8*i : 8*i+8 : len(b)]))
		}
	}
}

func swap16[T int16 | uint16](out []T, b []byte) {
	for i := range out {
		out[i] = T(binary.BigEndian.Uint16(b[2*i : 2*i+2 : len(b)]))
	}
}

func swap32[T int32 | uint32](out []T, b []byte) {
	out, b = swapVectors(out, b)
	for i := range out {
		out[i] = T(binary.BigEndian.Uint32(b[4*i : 4*i+4 : len(b)]))
	}
}

func swap64[T int64 | uint64](out []T, b []byte) {
	for i := range out {
		out[i] = T(binary.BigEndian.Uint64(b[8*i : 8*i+8 : len(b)]))
	}
}

// BigEndian appends to b the values from first up to end, as AppendBigEndian takes them.
func (v *Vector) BigEndian(b []byte, first, end int) []byte {
	switch p := v.values.(type) {
	case *values[bool]:
		for _, x := range p.all[first:end] {
			b = append(b, 0)
			if x {
				b[len(b)-1] = 1
			}
		}
	case *values[int8]:
		for _, x := range p.all[first:end] {
			b = append(b, byte(x))
		}
	case *values[uint8]:
		b = append(b, p.all[first:end]...)
	case *values[int16]:
		b = pack16(b, p.all[first:end])
	case *values[uint16]:
		b = pack16(b, p.all[first:end])
	case *values[int32]:
		b = pack32(b, p.all[first:end])
	case *values[uint32]:
		b = pack32(b, p.all[first:end])
	case *values[int64]:
		b = pack64(b, p.all[first:end])
	case *values[uint64]:
		b = pack64(b, p.all[first:end])
	case *values[float32]:
		b = slices.Grow(b, 4*(end-first))
		for _, x := range p.all[first:end] {
			b = binary.BigEndian.AppendUint32(b, math.Float32bits(x))
		}
	case *values[float64]:
		b = slices.Grow(b, 8*(end-first))
		for _, x := range p.all[first:end] {
			b = binary.BigEndian.AppendUint64(b, math.Float64bits(x))
		}
	}
	return b
}

func pack16[T int16 | uint16](b []byte, in []T) []byte {
	b = slices.Grow(b, 2*len(in))
	for _, x := range in {
		b = binary.BigEndian.AppendUint16(b, uint16(x))
	}
	return b
}

func pack32[T int32 | uint32](b []byte, in []T) []byte {
	b = slices.Grow(b, 4*len(in))
	for _, x := range in {
		b = binary.BigEndian.AppendUint32(b, uint32(x))
	}
	return b
}

func pack64[T int64 | uint64](b []byte, in []T) []byte {
	b = slices.Grow(b, 8*len(in))
	for _, x := range in {
		b = binary.BigEndian.AppendUint64(b, uint64(x))
	}
	return b
}

// Convert sets v to the entries of from, converted as Go converts numbers.
// Both must be numbers, or both lists of numbers.
func (v *Vector) Convert(from *Vector) {
	v.Reset()
	v.Offsets = append(v.Offsets[:0], from.Offsets...)
	v.appendNumbers(from, 0, from.NumValues())
}

func (v *Vector) appendNumbers(from *Vector, first, end int) {
	switch p := from.values.(type) {
	case *values[int8]:
		Append(v, p.all[first:end])
	case *values[int16]:
		Append(v, p.all[first:end])
	case *values[int32]:
		Append(v, p.all[first:end])
	case *values[int64]:
		Append(v, p.all[first:end])
	case *values[uint8]:
		Append(v, p.all[first:end])
	case *values[uint16]:
		Append(v, p.all[first:end])
	case *values[uint32]:
		Append(v, p.all[first:end])
	case *values[uint64]:
		Append(v, p.all[first:end])
	case *values[float32]:
		Append(v, p.all[first:end])
	case *values[float64]:
		Append(v, p.all[first:end])
	}
}

// Append appends numbers to a numeric vector, converted to its kind.
func Append[S Number](v *Vector, in []S) {
	switch v.leaf {
	case Int8:
		convert(Extend[int8](v, len(in)), in)
	case Int16:
		convert(Extend[int16](v, len(in)), in)
	case Int32:
		convert(Extend[int32](v, len(in)), in)
	case Int64:
		convert(Extend[int64](v, len(in)), in)
	case Uint8:
		convert(Extend[uint8](v, len(in)), in)
	case Uint16:
		convert(Extend[uint16](v, len(in)), in)
	case Uint32:
		convert(Extend[uint32](v, len(in)), in)
	case Uint64:
		convert(Extend[uint64](v, len(in)), in)
	case Float32:
		convert(Extend[float32](v, len(in)), in)
	case Float64:
		convert(Extend[float64](v, len(in)), in)
	}
}

func convert[D, S Number](out []D, in []S) {
	out = out[:len(in)]
	for i, x := range in {
		out[i] = D(x)
	}
}
