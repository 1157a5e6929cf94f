package crosscheck

import (
	"math"
	"math/rand/v2"
	"reflect"
	"unsafe"
)

// Random returns n values in which ordinary numbers mix with those at the edges
// of their types.
func Random[T any](r *rand.Rand, n int) []T {
	values := make([]T, n)
	for i := range values {
		fill(r, reflect.ValueOf(&values[i]).Elem())
	}
	return values
}

var edges = []float64{0, 1, math.Inf(1), math.NaN(), 0x1p-149, 0x1p-126, 0x1p-1074, 0x1p-1022, math.MaxFloat32, math.MaxFloat64}

func fill(r *rand.Rand, v reflect.Value) {
	v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem() // unexported fields too
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(int64(integer(r, v.Type().Bits())))
	case v.CanUint():
		v.SetUint(integer(r, v.Type().Bits()))
	case v.CanFloat():
		x := math.Ldexp(1+r.Float64(), r.IntN(10)-5)
		switch r.IntN(24) {
		case 0:
			x = edges[r.IntN(len(edges))]
		case 1:
			x = float64(math.Float32frombits(r.Uint32()))
		case 2:
			x = math.Float64frombits(r.Uint64())
		case 3:
			x = float64(r.IntN(5))
		}
		v.SetFloat(math.Copysign(x, r.Float64()-0.4))
	case kind == reflect.Array:
		for i := range v.Len() {
			fill(r, v.Index(i))
		}
	default:
		for i := range v.NumField() {
			fill(r, v.Field(i))
		}
	}
}

func integer(r *rand.Rand, bits int) uint64 {
	switch r.IntN(4) {
	case 0:
		return r.Uint64()
	case 1:
		return uint64(r.IntN(2))<<(bits-1) - uint64(r.IntN(2))
	}
	return uint64(r.IntN(80) - 10)
}
