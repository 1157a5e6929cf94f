package kmath

import (
	"math"
	"math/bits"
)

// angle is a number of quarter turns plus high+low radians, at most about π/4.
// The count stands in the low bits of quarters, which has had magic added.
type angle[T Float] struct{ quarters, high, low T }

// reduce takes the whole quarter turns out of |x|.
func reduce[T Float](x T) angle[T] {
	a := Abs(x)
	quarters := mad(a, 2/math.Pi, magic[T]())
	k := quarters - magic[T]()
	// π/2 is in four parts. The first two steps, and the third product, are exact.
	u := mad(k, -pick[T](0x1.922p0, 0x1.921fb544p0), a)
	u = mad(k, -pick[T](-0x1.2cp-18, 0x1.0b462p-34), u)
	high, low := exactSum(u, mul(k, -pick[T](0x1.111p-26, -0x1.cb3b399ep-55)))
	r := angle[T]{quarters, high, mad(k, -pick[T](-0x1.2e7b96p-40, 0x1.1701b839a252p-88), low)}
	if a > pick[T](0x1p11, 0x1p20) {
		r = reduceLarge(a)
	}
	return r
}

// reduceLarge is reduce by Payne and Hanek's method: it multiplies a by those
// bits of 2/π that decide the last two bits of the count, and the fraction.
//
//athrun:cold
func reduceLarge[T Float](a T) angle[T] {
	if a == inf[T]() {
		return angle[T]{magic[T](), a - a, 0}
	}
	raw := math.Float64bits(float64(a))
	mantissa := raw&(1<<52-1) | 1<<52
	// a is mantissa * 2^(exponent-1075), so bits of 2/π before this one add whole turns.
	first := raw>>52 - 1075 - 2 + 64
	var window [3]uint64
	for i := range window {
		word := first/64 + uint64(i)
		window[i] = twoOverPi(word)<<(first%64) | twoOverPi(word+1)>>(64-first%64)
	}
	carry, bottom := bits.Mul64(mantissa, window[2])
	top, middle := bits.Mul64(mantissa, window[1])
	if middle += carry; middle < carry {
		top++
	}
	top += mantissa * window[0]

	// The fraction, read as signed, is measured from the nearest quarter turn.
	count := (top + 1<<61) >> 62
	upper, lower := top<<2|middle>>62, middle<<2|bottom>>62
	sign := 1.0
	if int64(upper) < 0 {
		upper, lower, sign = ^upper, ^lower, -1
	}
	high, low := exactSum(float64(float64(upper>>11)*0x1p-53), float64(float64(upper<<53>>11|lower>>22)*0x1p-106))
	low = mad(float64(lower<<42>>11), 0x1p-159, low)
	const quarter, quarterLow = 0x1.921fb54442d18p0, 0x1.1a62633145c07p-54
	product, rest := exactProduct(high, quarter)
	rounded := T(product)
	rest = product - float64(rounded) + mad(high, quarterLow, mad(low, quarter, rest))
	return angle[T]{magic[T]() + T(count), flip(rounded, T(sign)), flip(T(rest), T(sign))}
}

// twoOverPi returns word i of the binary digits of 2/π; word 0 is before the point.
// As an array it would cost every GPU kernel with a sine half its resident threads.
func twoOverPi(i uint64) uint64 {
	switch i {
	case 1:
		return 0xa2f9836e4e441529
	case 2:
		return 0xfc2757d1f534ddc0
	case 3:
		return 0xdb6295993c439041
	case 4:
		return 0xfe5163abdebbc561
	case 5:
		return 0xb7246e3a424dd2e0
	case 6:
		return 0x06492eea09d1921c
	case 7:
		return 0xfe1deb1cb129a73e
	case 8:
		return 0xe88235f52ebb4484
	case 9:
		return 0xe99c7026b45f7e41
	case 10:
		return 0x3991d639835339f4
	case 11:
		return 0x9c845f8bbdf9283b
	case 12:
		return 0x1ff897ffde05980f
	case 13:
		return 0xef2f118b5a0a6d1f
	case 14:
		return 0x6d367ecf27cb09b7
	case 15:
		return 0x4f463f669e5fea2d
	case 16:
		return 0x7527bac7ebe5f17b
	case 17:
		return 0x3d0739f78a5292ea
	case 18:
		return 0x6bfb5fb11f8d5d08
	case 19:
		return 0x56033046fc7b6bab
	}
	return 0
}

// sine returns what to add to r.high to get the sine of the remainder.
func (r angle[T]) sine() T {
	z := T(r.high * r.high)
	return mad(z, mad(r.high, sinTail(z), T(-0.5*r.low)), r.low)
}

// cosine returns the cosine of the remainder in two parts.
func (r angle[T]) cosine() (high, low T) {
	z := T(r.high * r.high)
	high, low = exactSum(1, T(-0.5*z))
	return high, low + mad(T(z*z), cosTail(z), T(-r.high*r.low))
}

// turned returns the sine of r with some more quarter turns.
func (r angle[T]) turned(more T) T {
	high, low := r.cosine()
	quarters := r.quarters + more
	y := choose(hasBit(quarters, 1), high+low, r.high+r.sine())
	return choose(hasBit(quarters, 2), -y, y)
}

// Sin returns the sine of x radians.
func Sin[T Float](x T) T { return flip(reduce(x).turned(0), x) }

// Cos returns the cosine of x radians.
func Cos[T Float](x T) T { return reduce(x).turned(1) }

// Tan returns the tangent of x radians.
func Tan[T Float](x T) T { return flip(reduce(x).tangent(), x) }

func (r angle[T]) tangent() T {
	sin, sinLow := exactSum(r.high, r.sine())
	cos, cosLow := exactSum(r.cosine())
	odd := hasBit(r.quarters, 1)
	n, nLow := choose(odd, -cos, sin), choose(odd, -cosLow, sinLow)
	d, dLow := choose(odd, sin, cos), choose(odd, sinLow, cosLow)
	// One step of correction takes in the low parts.
	inverse := T(1 / d)
	q := T(n * inverse)
	p, pLow := exactProduct(q, d)
	return mad(mad(-q, dLow, n-p-pLow+nLow), inverse, q)
}

// eighths returns n*π/4 + t + small, for an n from 0 to 4.
func eighths[T Float](n, t, small T) T {
	return mad(n, pick[T](0x1.921fbp-1, 0x1.921fb54442d18p-1), t+mad(n, pick[T](0x1.5110b4p-23, 0x1.1a62633145c07p-55), small))
}

// Acos returns the angle, from 0 to π, whose cosine is x.
func Acos[T Float](x T) T {
	// Near ±1 it is twice the arcsine of sqrt((1-|x|)/2), measured from 0 or π.
	near := Abs(x) > 0.5
	z := choose(near, mul(0.5, 1-Abs(x)), T(x*x))
	t := choose(near, flip(mul(2, Sqrt(z)), x), -x)
	return eighths(choose(near, choose[T](x < 0, 4, 0), 2), t, T(T(t*z)*asinTail(z)))
}

// Atan2 returns the angle of the point (x, y), from -π to π.
func Atan2[T Float](y, x T) T {
	ax, ay := Abs(x), Abs(y)
	steep, diagonal := ay > ax, ay == ax && ax > 0
	small := choose(diagonal, 1, choose(steep, ax, ay))
	large := choose(diagonal, 1, choose(steep, ay, ax))
	large = choose(large == 0, 1, large)
	// Above a slope of 1/2 it is measured from the diagonal; the difference is exact.
	near, scale := small+small > large, choose[T](large > 1, 0.5, 1)
	t := T(choose(near, T((small-large)*scale), small) / choose(near, mad(small, scale, T(large*scale)), large))
	n := choose[T](near, 1, 0)
	n, t = choose(steep, 2-n, n), choose(steep, -t, t)
	n, t = choose(flip(1, x) < 0, 4-n, n), flip(t, x)
	z := T(t * t)
	return flip(eighths(n, t, T(T(t*z)*atanTail(z))), y)
}
