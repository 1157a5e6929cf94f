package kmath_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/athrun/athrun/kernel/kmath"
)

func TestFMARoundsOnce(t *testing.T) {
	// Rounding to float64 first gives the wrong neighbour for the first two.
	cases := [][3]float32{{1 + 0x1p-12, 1 + 0x1p-12, 0x1p-80}, {1 + 0x1p-12, -1 - 0x1p-12, -0x1p-80}, {0x1p-100, 0x1p-50, 0x1p-149}}
	r := rand.New(rand.NewPCG(1, 1))
	short := func() float32 { return float32(math.Ldexp(float64(r.IntN(1<<14)-1<<13), r.IntN(120)-80)) }
	for range 50_000 {
		cases = append(cases, [3]float32{short(), short(), short()})
	}
	for _, c := range cases {
		exact := new(big.Float).SetPrec(1000).SetFloat64(float64(c[0]) * float64(c[1]))
		want, _ := exact.Add(exact, big.NewFloat(float64(c[2]))).Float32()
		if got := kmath.FMA(c[0], c[1], c[2]); got != want {
			t.Fatalf("FMA(%x, %x, %x) = %x, want %x", c[0], c[1], c[2], got, want)
		}
	}
	if inf := float32(math.Inf(1)); kmath.FMA(inf, 1, 1) != inf {
		t.Error("an infinity was lost")
	}
}
