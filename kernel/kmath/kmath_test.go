package kmath_test

import (
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/athrun/athrun/kernel/kmath"
)

var samples = flag.Int("samples", 400, "arguments per function in float64; float32 takes 100 times as many")

// function is a function of one or two arguments in all the forms that the tests compare.
type function struct {
	name   string
	single func(x, y float32) float32
	double func(x, y float64) float64
	std    func(x, y float64) float64
	exact  func(x, y float64) number
	bound  float64 // in units in the last place
}

func unary(name string, bound float64, single func(float32) float32, double, std func(float64) float64, exact func(float64) number) function {
	return function{
		name, func(x, _ float32) float32 { return single(x) }, func(x, _ float64) float64 { return double(x) },
		func(x, _ float64) float64 { return std(x) }, func(x, _ float64) number { return exact(x) }, bound,
	}
}

var functions = []function{
	unary("Sqrt", 0.5, kmath.Sqrt, kmath.Sqrt, math.Sqrt, func(x float64) number { return root(num(x)) }),
	unary("Abs", 0, kmath.Abs, kmath.Abs, math.Abs, func(x float64) number { return num(max(x, -x)) }),
	unary("Floor", 0, kmath.Floor, kmath.Floor, math.Floor, func(x float64) number { return num(math.Floor(x)) }),
	unary("Exp", 2, kmath.Exp, kmath.Exp, math.Exp, func(x float64) number { return bigExp(num(x)) }),
	unary("Log", 2, kmath.Log, kmath.Log, math.Log, bigLog),
	unary("Sin", 2, kmath.Sin, kmath.Sin, math.Sin, func(x float64) number { _, sin := cosSin(num(x)); return sin }),
	unary("Cos", 2, kmath.Cos, kmath.Cos, math.Cos, func(x float64) number { cos, _ := cosSin(num(x)); return cos }),
	unary("Tan", 2, kmath.Tan, kmath.Tan, math.Tan, func(x float64) number { cos, sin := cosSin(num(x)); return quo(sin, cos) }),
	unary("Sinh", 2, kmath.Sinh, kmath.Sinh, math.Sinh, func(x float64) number { _, sinh := coshSinh(num(x)); return sinh }),
	unary("Cosh", 2, kmath.Cosh, kmath.Cosh, math.Cosh, func(x float64) number { cosh, _ := coshSinh(num(x)); return cosh }),
	unary("Tanh", 2, kmath.Tanh, kmath.Tanh, math.Tanh, func(x float64) number { cosh, sinh := coshSinh(num(min(max(x, -99), 99))); return quo(sinh, cosh) }),
	unary("Asinh", 2, kmath.Asinh, kmath.Asinh, math.Asinh, bigAsinh),
	unary("Acos", 2, kmath.Acos, kmath.Acos, math.Acos, func(x float64) number { return bigAtan2(root(sub(num(1), mul(num(x), num(x)))), num(x)) }),
	{"Atan2", kmath.Atan2[float32], kmath.Atan2[float64], math.Atan2, func(y, x float64) number { return bigAtan2(num(y), num(x)) }, 2},
	{"Hypot", kmath.Hypot[float32], kmath.Hypot[float64], math.Hypot, func(x, y float64) number { return root(add(mul(num(x), num(x)), mul(num(y), num(y)))) }, 2},
	{"Pow", kmath.Pow[float32], kmath.Pow[float64], math.Pow, func(x, y float64) number {
		return mul(num(math.Copysign(1, math.Pow(x, y))), bigExp(mul(num(y), bigLog(math.Abs(x)))))
	}, 2},
}

// format is the precision and exponent range of a float type.
type format struct{ bits, maxExp int }

var single, double = format{24, 128}, format{53, 1024}

// ulps is the size of an error at the true value want.
func (f format) ulps(off, want float64) float64 {
	_, e := math.Frexp(want)
	return math.Abs(math.Ldexp(off, f.bits-max(e, 3-f.maxExp)))
}

// argument draws from the whole range, and from where algorithms change or lose digits.
func (f format) argument(r *rand.Rand) float64 {
	x := 1 + r.Float64()
	switch r.IntN(8) {
	case 0:
		x = math.Ldexp(x, r.IntN(2*f.maxExp+f.bits-3)-f.maxExp-f.bits+2)
	case 1:
		x = math.Ldexp(x, r.IntN(60)-30)
	case 2:
		x = float64(r.IntN(1<<(1+r.IntN(22)))) * (math.Pi / 2)
	case 3:
		x = 1 + math.Ldexp(x-1.5, -r.IntN(f.bits))
	case 4:
		x = (x - 1) * float64(f.maxExp) * 0.74
	default:
		x = math.Ldexp(x, r.IntN(6)-3)
	}
	return x * float64(1-2*r.IntN(2))
}

func (f format) arguments(name string, r *rand.Rand) (x, y float64) {
	x, y = f.argument(r), f.argument(r)
	if name == "Pow" && r.IntN(2) == 0 { // results over the whole range
		x = math.Abs(x)
		y = (2*r.Float64() - 1) * float64(f.maxExp+f.bits) / math.Log2(x)
	}
	return x, y
}

func ordinary(x float64) bool { return x != 0 && !math.IsNaN(x) && !math.IsInf(x, 0) }

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

// errorSingle compares with package math, which is 2^29 times finer.
func (fn function) errorSingle(x, y float32) float64 {
	got, want := float64(fn.single(x, y)), fn.std(float64(x), float64(y))
	switch rounded := float64(float32(want)); {
	case !ordinary(want) || math.IsInf(rounded, 0):
		return miss(got, rounded)
	case math.IsNaN(got):
		return math.Inf(1)
	}
	return single.ulps(got-want, want)
}

func miss(got, want float64) float64 {
	if same(got, want) {
		return 0
	}
	return math.Inf(1)
}

func (fn function) errorDouble(x, y float64) float64 {
	got, std := fn.double(x, y), fn.std(x, y)
	if fn.name == "Atan2" && x < 0 {
		std = math.Copysign(std, x) // package math loses the sign when the slope underflows
	}
	// Package math overflows early in Exp, Sinh and Cosh, so it cannot judge there.
	early := math.IsInf(std, 0) && math.Abs(x) > 709 && math.Abs(x) < 712 && fn.name != "Pow" && fn.name != "Hypot"
	if !early && (!ordinary(std) && !ordinary(got) || x == 0 || math.IsInf(x, 0) || math.IsInf(y, 0) || math.IsNaN(x+y)) {
		return miss(got, std)
	}
	exact := fn.exact(x, y)
	want, _ := exact.Float64()
	if math.IsInf(want, 0) || math.IsInf(got, 0) || math.IsNaN(got) {
		return miss(got, want)
	}
	e := max(exact.MantExp(nil), 3-double.maxExp)
	off, _ := new(big.Float).SetMantExp(sub(num(got), exact), double.bits-e).Float64()
	return math.Abs(off)
}

func TestError(t *testing.T) {
	for _, fn := range functions {
		t.Run(fn.name, func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(1, 2))
			measure := func(f format, n int, errorAt func(x, y float64) float64) (worst float64) {
				for range n {
					x, y := f.arguments(fn.name, r)
					e := errorAt(x, y)
					if worst = max(worst, e); e > fn.bound {
						t.Errorf("%s(%x, %x) in %d bits errs by %.3f ulp", fn.name, x, y, f.bits, e)
						break
					}
				}
				return worst
			}
			worstSingle := measure(single, 100**samples, func(x, y float64) float64 { return fn.errorSingle(float32(x), float32(y)) })
			t.Logf("%-6s float32 %.2f  float64 %.2f", fn.name, worstSingle, measure(double, *samples, fn.errorDouble))
		})
	}
}

func TestSpecialValues(t *testing.T) {
	values := []float64{math.NaN()}
	for _, v := range []float64{
		0, 0.5, 1, 2, 3, 88.7, 89.4, 103.9, 709.7, 710.4, 745.1, 1<<24 - 1, 1<<53 - 1, math.Inf(1), 0x1p-126, 0x1p-1022,
		math.MaxFloat32, math.MaxFloat64, math.SmallestNonzeroFloat32, math.SmallestNonzeroFloat64,
		6381956970095103 * 0x1p797, 16367173 * 0x1p72, // the nearest of all to a multiple of π/2
	} {
		values = append(values, v, -v)
	}
	for i, fn := range functions {
		others := values
		if i < len(functions)-3 {
			others = []float64{1}
		}
		for _, x := range values {
			for _, y := range others {
				if e := fn.errorSingle(float32(x), float32(y)); e > fn.bound {
					t.Errorf("%s(%g, %g) in float32 is %g", fn.name, x, y, fn.single(float32(x), float32(y)))
				}
				if e := fn.errorDouble(x, y); e > fn.bound {
					t.Errorf("%s(%g, %g) is %g, and %g in package math", fn.name, x, y, fn.double(x, y), fn.std(x, y))
				}
			}
		}
	}
}

func Example() {
	pt, eta := float32(25), float32(1.2)
	fmt.Println(pt*kmath.Cosh(eta), kmath.Atan2(1.0, -1))
	// Output: 45.266388 2.356194490192345
}
