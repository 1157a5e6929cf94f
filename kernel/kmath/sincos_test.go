package kmath_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/athrun/athrun/kernel/kmath"
)

func TestSincosIsSinAndCos(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		x := math.Ldexp(rng.NormFloat64(), rng.IntN(50)-10)
		if sin, cos := kmath.Sincos(x); sin != kmath.Sin(x) || cos != kmath.Cos(x) {
			t.Fatalf("Sincos(%v) = %v, %v", x, sin, cos)
		}
		if sin, cos := kmath.Sincos(float32(x)); sin != kmath.Sin(float32(x)) || cos != kmath.Cos(float32(x)) {
			t.Fatalf("Sincos(float32(%v)) = %v, %v", x, sin, cos)
		}
	}
}
