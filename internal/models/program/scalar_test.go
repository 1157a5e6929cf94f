package program

import (
	"math"
	"testing"
)

func TestFunctionsAreAccurate(t *testing.T) {
	for op, exact := range map[Unary]func(float64) float64{
		Exp: math.Exp, Log: math.Log, Tanh: math.Tanh, Erf: math.Erf,
		Sigmoid: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	} {
		values := []float32{0, float32(math.Inf(1)), float32(math.Inf(-1))}
		for bits := uint64(1); bits < 1<<32; bits += 50_021 {
			values = append(values, math.Float32frombits(uint32(bits)))
		}
		for _, x := range values {
			got, want := float64(op.Of(x)), float64(float32(exact(float64(x))))
			allowed := 5e-7*math.Abs(want) + 0x1p-126
			if op == Erf {
				allowed = 1e-6
			}
			if got != want && (got == got || want == want) && !(math.Abs(got-want) <= allowed) {
				t.Fatalf("function %d of %g is %g, want %g", op, x, got, want)
			}
		}
	}
}
