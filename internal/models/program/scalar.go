package program

import (
	"math"

	"github.com/athrun/athrun/kernel/kmath"
)

// These follow step.h operation for operation. A conversion around a product forbids Go to fuse it.

const quietNaN, signBit = 0x7fc00000, 1 << 31

// fma is kmath.FMA, but quicker. Rounding first to float64 can only matter if that lands half way between
// two float32, or among those that have fewer digits.
func fma(a, b, c float32) float32 {
	sum := float64(a)*float64(b) + float64(c)
	if math.Float64bits(sum)&(1<<29-1) == 1<<28 || sum != 0 && math.Abs(sum) < 0x1p-126 {
		return kmath.FMA(a, b, c)
	}
	return float32(sum)
}

// polynomial takes the coefficients from the highest power down.
func polynomial(x float32, coefficients ...float32) float32 {
	p := coefficients[0]
	for _, c := range coefficients[1:] {
		p = fma(p, x, c)
	}
	return p
}

func magnitude(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ signBit) }

func withSign(y, x float32) float32 {
	return math.Float32frombits(math.Float32bits(y) | math.Float32bits(x)&signBit)
}

// exponential writes x as k ln 2 + r, and sums Taylor's series for r. Two factors reach the ends of the range.
func exponential(x float32) float32 {
	const rounder = 12582912 // its last place is 1
	x = max(min(x, 110), -110)
	rounded := fma(x, 1.44269504, rounder)
	k := rounded - rounder
	r := fma(k, -1.42860677e-6, fma(k, -0.693145752, x))
	p := polynomial(r, 1.98412698e-4, 1.38888889e-3, 8.33333333e-3, 4.16666667e-2, 0.166666667, 0.5, 1, 1)
	exponents := math.Float32bits(rounded) - math.Float32bits(rounder) + 2*127
	half := exponents >> 1
	return float32(p * math.Float32frombits(half<<23) * math.Float32frombits((exponents-half)<<23))
}

// logarithm writes x as (1+f) 2^e with 1+f between √½ and √2, and sums the series of 2 atanh(f/(2+f)).
func logarithm(x float32) float32 {
	const one, rootHalf = 0x3f800000, 0x3f3504f3
	bias := float32(127)
	switch {
	case x == 0:
		return float32(math.Inf(-1))
	case x < 0:
		return math.Float32frombits(quietNaN)
	case !(x <= math.MaxFloat32):
		return x
	case x < 1e-30:
		x, bias = x*(1<<30), bias+30
	}
	bits := math.Float32bits(x) + (one - rootHalf)
	f := math.Float32frombits(bits&(1<<23-1)+rootHalf) - 1
	s := f / (2 + f)
	z := float32(s * s)
	p := polynomial(z, 0.222222222, 0.285714286, 0.4, 0.666666667)
	return fma(float32(bits>>23)-bias, 0.693147181, fma(s*z, p, s+s))
}

func hyperbolicTangent(x float32) float32 {
	a := magnitude(x)
	if a < 0.3 {
		z := float32(a * a)
		return withSign(fma(a*z, polynomial(z, 0.0218694885, -0.053968254, 0.133333333, -0.333333333), a), x)
	}
	return withSign(1-2/(exponential(a+a)+1), x)
}

// errorFunction is formula 7.1.26 of Abramowitz and Stegun.
func errorFunction(x float32) float32 {
	a := magnitude(x)
	t := 1 / fma(0.3275911, a, 1)
	p := polynomial(t, 1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)
	return withSign(magnitude(fma(-(p*t), exponential(-(a*a)), 1)), x)
}

func choose(condition bool, a, b float32) float32 {
	if condition {
		return a
	}
	return b
}

// Of computes the function.
func (op Unary) Of(x float32) float32 {
	switch op {
	case Relu:
		return choose(x < 0, 0, x)
	case Abs:
		return magnitude(x)
	case Sqrt:
		return kmath.Sqrt(x)
	case Floor:
		return kmath.Floor(x)
	case Exp:
		return exponential(x)
	case Log:
		return logarithm(x)
	case Tanh:
		return hyperbolicTangent(x)
	case Sigmoid:
		return 1 / (1 + exponential(-x))
	case Erf:
		return errorFunction(x)
	}
	return x
}

// Of computes the function.
func (op Binary) Of(a, b float32) float32 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return float32(a * b)
	case Div:
		return a / b
	case Max:
		return choose(a > b || a != a, a, b)
	case Min:
		return choose(a < b || a != a, a, b)
	case Less:
		return choose(a < b, 1, 0)
	case Equal:
		return choose(a == b, 1, 0)
	}
	return choose(b != 0, a, 0)
}

// orderKey maps numbers to integers in the same order, with both zeros equal. x is not NaN.
func orderKey(x float32) int32 {
	bits := int32(math.Float32bits(x))
	sign := bits >> 31
	return (bits&math.MaxInt32 ^ sign) - sign
}
