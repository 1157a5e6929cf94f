package columnar

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
)

// A Vector holds consecutive entries of one column. Its memory is reused from
// one Reset to the next.
type Vector struct {
	Type Type
	// Offsets has, for a list column, one more element than there are entries:
	// entry i is the values from Offsets[i] up to Offsets[i+1].
	Offsets []int

	values any // *values[T], for the T of Type.Kind
}

type values[T Element] struct{ all []T }

func newValues[T Element]() any { return new(values[T]) }

func (v *values[T]) reset()               { v.all = v.all[:0] }
func (v *values[T]) len() int             { return len(v.all) }
func (v *values[T]) slice() reflect.Value { return reflect.ValueOf(&v.all).Elem() }

type anyValues interface {
	reset()
	len() int
	slice() reflect.Value
}

// NewVector returns an empty vector.
func NewVector(t Type) *Vector {
	v := &Vector{Type: t, values: kinds[t.Kind].values()}
	v.Reset()
	return v
}

// Reset empties the vector.
func (v *Vector) Reset() {
	v.values.(anyValues).reset()
	if v.Type.List {
		v.Offsets = append(v.Offsets[:0], 0)
	}
}

// NumValues is the number of values in all entries together.
func (v *Vector) NumValues() int { return v.values.(anyValues).len() }

// Values gives the values of all entries. T must be the vector's kind.
func Values[T Element](v *Vector) []T { return v.values.(*values[T]).all }

// Slice is Values for a caller that knows the kind only at run time.
func (v *Vector) Slice() reflect.Value { return v.values.(anyValues).slice() }

// Extend adds n values and returns them, for the caller to set. T must be the
// vector's kind.
func Extend[T Element](v *Vector, n int) []T {
	p := v.values.(*values[T])
	had := len(p.all)
	p.all = slices.Grow(p.all, n)[:had+n]
	return p.all[had:]
}

// AppendBigEndian appends the values packed in b.
func (v *Vector) AppendBigEndian(b []byte) {
	switch v.Type.Kind {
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
		out := Extend[float32](v, len(b)/4)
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
	for i := range out {
		out[i] = T(binary.BigEndian.Uint32(b[4*i : 4*i+4 : len(b)]))
	}
}

func swap64[T int64 | uint64](out []T, b []byte) {
	for i := range out {
		out[i] = T(binary.BigEndian.Uint64(b[8*i : 8*i+8 : len(b)]))
	}
}

// Convert sets v to the entries of from, converted as Go converts numbers.
// Both must be numeric, and both or neither lists.
func (v *Vector) Convert(from *Vector) {
	v.Reset()
	v.Offsets = append(v.Offsets[:0], from.Offsets...)
	switch p := from.values.(type) {
	case *values[int8]:
		Append(v, p.all)
	case *values[int16]:
		Append(v, p.all)
	case *values[int32]:
		Append(v, p.all)
	case *values[int64]:
		Append(v, p.all)
	case *values[uint8]:
		Append(v, p.all)
	case *values[uint16]:
		Append(v, p.all)
	case *values[uint32]:
		Append(v, p.all)
	case *values[uint64]:
		Append(v, p.all)
	case *values[float32]:
		Append(v, p.all)
	case *values[float64]:
		Append(v, p.all)
	}
}

// Append appends numbers to a numeric vector, converted to its kind.
func Append[S Number](v *Vector, in []S) {
	switch v.Type.Kind {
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
