package kmath

import (
	"math"
	"unsafe"
)

// ln2 is the logarithm of 2 in two parts; the first times an exponent is exact.
func ln2High[T Float]() T { return pick[T](0x1.62e4p-1, 0x1.62e42fefa4p-1) }
func ln2Low[T Float]() T  { return pick[T](0x1.7f7d1cp-20, -0x1.8432a1b0e2634p-43) }

// expParts writes x+extra as k*ln 2 + r. Then cosh r is 1+even, and sinh r is
// high+odd. extra is far smaller than x.
func expParts[T Float](x, extra T) (k, high, even, odd T) {
	k = mad(x, math.Log2E, magic[T]()) - magic[T]()
	high = mad(k, -ln2High[T](), x)
	low := mad(k, -ln2Low[T](), extra)
	r := high + low
	z := T(r * r)
	return k, high, T(z * coshTail(z)), mad(T(r*z), sinhTail(z), low)
}

// Exp returns e to the power x.
func Exp[T Float](x T) T { return exp(x, 0) }

func exp[T Float](x, extra T) T {
	limit := pick[T](110, 750) // past overflow and underflow
	k, high, even, odd := expParts(choose(Abs(x) > limit, flip(limit, x), x), extra)
	// Two factors reach the ends of the range, and round once.
	half := mad(k, 0.5, magic[T]()) - magic[T]()
	return T(T((1+(high+(even+odd)))*twoTo(half)) * twoTo(k-half))
}

// hyperbolic writes cosh |x| as (plus*cosh r + minus*sinh r) * scale, and
// sinh |x| with plus and minus exchanged.
func hyperbolic[T Float](x T) (plus, minus, high, even, odd, scale T) {
	a, limit := Abs(x), pick[T](90, 711)
	k, high, even, odd := expParts(choose(a > limit, limit, a), 0)
	near := choose(k > 60, 60, k) // beyond it e^-x does not count
	up, down := twoTo(near-1), twoTo(-1-near)
	return up + down, up - down, high, even, odd, twoTo(k - near)
}

// Sinh returns the hyperbolic sine of x.
func Sinh[T Float](x T) T {
	plus, minus, high, even, odd, scale := hyperbolic(x)
	return flip(T((minus+mad(plus, high, mad(minus, even, T(plus*odd))))*scale), x)
}

// Cosh returns the hyperbolic cosine of x.
func Cosh[T Float](x T) T {
	plus, minus, high, even, odd, scale := hyperbolic(x)
	return T((plus + mad(minus, high, mad(plus, even, T(minus*odd)))) * scale)
}

// Tanh returns the hyperbolic tangent of x.
func Tanh[T Float](x T) T {
	a, z := Abs(x), T(x*x)
	return flip(choose(a < 0.625, mad(T(a*z), tanhTail(z), a), 1-T(2/(Exp(a+a)+1))), x)
}

// logParts returns the logarithm of m * 2^e, plus a small extra.
func logParts[T Float](m, e, extra T) T {
	f := m - 1
	s := T(f / (2 + f)) // log m is 2 atanh s
	z, halfSquare := T(s*s), T(T(0.5*f)*f)
	rest := mad(s, mad(z, mad(z, atanhTail(z), 2.0/3), halfSquare), mad(e, ln2Low[T](), extra))
	return mad(e, ln2High[T](), f-(halfSquare-rest))
}

// Log returns the natural logarithm of x.
func Log[T Float](x T) T {
	m, e := decompose(x)
	y := choose(x < inf[T](), logParts(m, e, 0), x)
	return choose(x <= 0, choose(x == 0, -inf[T](), T(math.NaN())), y)
}

// Asinh returns the inverse hyperbolic sine of x.
func Asinh[T Float](x T) T {
	a, z := Abs(x), T(x*x)
	// The argument of the logarithm is 1+t, or for a large x 2a.
	large := a > pick[T](0x1p13, 0x1p28)
	t, tLow := exactSum(a, T(z/(1+Sqrt(1+z))))
	u := 1 + t
	lost := T((t - (u - 1) + tLow) / u)
	m, e := decompose(choose(large, a, u))
	y := logParts(m, e+choose[T](large, 1, 0), choose(large, 0, lost))
	return choose(a < inf[T]() && a > pick[T](0x1p-13, 0x1p-28), flip(y, x), x)
}

// Pow returns x to the power y.
func Pow[T Float](x, y T) T {
	a := Abs(x)
	// Past this limit the result is 0, 1 or infinite.
	bounded := float64(choose(Abs(y) > 0x1p70, flip(0x1p70, y), y))
	m, e := decompose(float64(a))
	var p T
	if unsafe.Sizeof(x) == 4 {
		p = T(Exp(float64(bounded * logParts(m, e, 0))))
	} else {
		high, low := wideLog(m, e)
		product, rest := exactProduct(bounded, high)
		p = T(exp(product, choose(Abs(product) > 750, 0, mad(bounded, low, rest))))
	}
	half := T(0.5 * y)
	integer := Floor(y) == y
	odd := integer && Floor(half) != half
	p = choose(a == 0, choose(y < 0, inf[T](), 0), p)
	p = choose(a == inf[T](), choose(y < 0, 0, inf[T]()), p)
	p = choose(odd, flip(p, x), p)
	p = choose(x != x || y != y || x < 0 && x > -inf[T]() && !integer, T(math.NaN()), p)
	return choose(y == 0 || x == 1, 1, p)
}

// wideLog returns the logarithm of m * 2^e to about 64 bits, which Pow needs
// because it multiplies the error by up to 745.
func wideLog(m, e float64) (high, low float64) {
	const twoThirds, twoThirdsLow = 0x1.5555555555555p-1, 0x1.5555555555555p-55
	f, d := m-1, m+1
	s := float64(f / d)
	p, pLow := exactProduct(s, d)
	sLow := float64(mad(-s, m-(d-1), f-p-pLow) / d)

	z, zLow := exactProduct(s, s)
	cube, cubeLow := exactProduct(z, s)
	term, rest := exactProduct(cube, twoThirds)
	rest = mad(mad(zLow, s, cubeLow), twoThirds, mad(cube, twoThirdsLow, rest))
	rest = mad(sLow+sLow, mad(z, 1+z, 1), mad(e, ln2Low[float64](), rest))

	series, seriesLow := exactSum(s+s, term)
	high, low = exactSum(float64(e*ln2High[float64]()), series)
	return exactSum(high, mad(float64(cube*z), atanhTail(z), low+seriesLow+rest))
}
