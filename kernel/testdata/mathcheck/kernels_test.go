package mathcheck

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	c "github.com/athrun/athrun/kernel/internal/crosscheck"
	"github.com/athrun/athrun/kernel/kmath"
)

var samples = flag.Int("samples", 4000, "arguments for each function")

// compare runs each kernel on any numbers, and on small ones, which never leave the vectorised path.
func compare[T kmath.Float](t *testing.T, kernels map[string]c.Kernel) {
	r, n := rand.New(rand.NewPCG(1, 2)), *samples
	x, y := c.Random[T](r, n), c.Random[T](r, n)
	for i := range n / 2 {
		x[i] = T(math.Ldexp(r.NormFloat64(), r.IntN(12)-4))
	}
	for name, k := range kernels {
		t.Run(name, func(t *testing.T) {
			if err := k.Run(t, 1, n, c.Of(make([]T, n)), c.Of(x), c.Of(y)); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestSameBitsInFloat32(t *testing.T) {
	compare[float32](t, map[string]c.Kernel{
		"Sqrt":  c.Rounded(sqrt32, sqrt32CPU, sqrt32Task),
		"Abs":   c.Rounded(abs32, abs32CPU, abs32Task),
		"Floor": c.Rounded(floor32, floor32CPU, floor32Task),
		"Exp":   c.Rounded(exp32, exp32CPU, exp32Task),
		"Log":   c.Rounded(log32, log32CPU, log32Task),
		"Sin":   c.Rounded(sin32, sin32CPU, sin32Task),
		"Cos":   c.Rounded(cos32, cos32CPU, cos32Task),
		"Tan":   c.Rounded(tan32, tan32CPU, tan32Task),
		"Sinh":  c.Rounded(sinh32, sinh32CPU, sinh32Task),
		"Cosh":  c.Rounded(cosh32, cosh32CPU, cosh32Task),
		"Tanh":  c.Rounded(tanh32, tanh32CPU, tanh32Task),
		"Asinh": c.Rounded(asinh32, asinh32CPU, asinh32Task),
		"Acos":  c.Rounded(acos32, acos32CPU, acos32Task),
		"Pow":   c.Rounded(pow32, pow32CPU, pow32Task),
		"Atan2": c.Rounded(arctan32, arctan32CPU, arctan32Task),
		"Hypot": c.Rounded(hypot32, hypot32CPU, hypot32Task),
	})
}

func TestSameBitsInFloat64(t *testing.T) {
	compare[float64](t, map[string]c.Kernel{
		"Sqrt":  c.Rounded(sqrt64, sqrt64CPU, sqrt64Task),
		"Abs":   c.Rounded(abs64, abs64CPU, abs64Task),
		"Floor": c.Rounded(floor64, floor64CPU, floor64Task),
		"Exp":   c.Rounded(exp64, exp64CPU, exp64Task),
		"Log":   c.Rounded(log64, log64CPU, log64Task),
		"Sin":   c.Rounded(sin64, sin64CPU, sin64Task),
		"Cos":   c.Rounded(cos64, cos64CPU, cos64Task),
		"Tan":   c.Rounded(tan64, tan64CPU, tan64Task),
		"Sinh":  c.Rounded(sinh64, sinh64CPU, sinh64Task),
		"Cosh":  c.Rounded(cosh64, cosh64CPU, cosh64Task),
		"Tanh":  c.Rounded(tanh64, tanh64CPU, tanh64Task),
		"Asinh": c.Rounded(asinh64, asinh64CPU, asinh64Task),
		"Acos":  c.Rounded(acos64, acos64CPU, acos64Task),
		"Pow":   c.Rounded(pow64, pow64CPU, pow64Task),
		"Atan2": c.Rounded(arctan64, arctan64CPU, arctan64Task),
		"Hypot": c.Rounded(hypot64, hypot64CPU, hypot64Task),
	})
}
