package kmath

import (
	"math"
	"unsafe"
)

// FMA returns a*b + c, rounded once. In a kernel it is one instruction, on the CPU and on a GPU.
func FMA[T Float](a, b, c T) T {
	if unsafe.Sizeof(a) == 8 {
		return T(math.FMA(float64(a), float64(b), float64(c)))
	}
	// The product is exact in float64. Rounding the sum twice could err, unless the first rounding
	// keeps in its last bit whether anything was lost.
	product, term := float64(float64(a)*float64(b)), float64(c)
	sum := product + term
	part := sum - product
	lost := (product - (sum - part)) + (term - part)
	if bits := math.Float64bits(sum); math.Abs(lost) > 0 && bits&1 == 0 {
		if (lost > 0) == (sum > 0) {
			return T(math.Float64frombits(bits + 1))
		}
		return T(math.Float64frombits(bits - 1))
	}
	return T(sum)
}
