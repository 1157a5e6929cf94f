package kmath

import (
	"math"
	"unsafe"
)

// Float is a floating-point type.
type Float interface{ ~float32 | ~float64 }

// Sqrt returns the square root of x.
func Sqrt[T Float](x T) T { return T(math.Sqrt(float64(x))) }

// Abs returns x without its sign.
func Abs[T Float](x T) T { return T(math.Abs(float64(x))) }

// Floor returns the greatest integer that is not above x.
func Floor[T Float](x T) T { return T(math.Floor(float64(x))) }

// Hypot returns Sqrt(x*x + y*y), without needless overflow or underflow.
func Hypot[T Float](x, y T) T {
	a, b := math.Abs(float64(x)), math.Abs(float64(y))
	scale, back := 1.0, 1.0
	if unsafe.Sizeof(x) == 8 {
		sum := a + b
		scale = choose(sum > 0x1p500, 0x1p-600, choose(sum < 0x1p-450, 0x1p600, scale))
		back = choose(sum > 0x1p500, 0x1p600, choose(sum < 0x1p-450, 0x1p-600, back))
	}
	p, q := a*scale, b*scale
	h := T(float64(math.Sqrt(mad(p, p, float64(q*q))) * back))
	return choose(Abs(x) == inf[T]() || Abs(y) == inf[T](), inf[T](), h)
}

// mul and mad round the product: the conversion forbids Go to fuse it with a sum.
func mul[T Float](a, b T) T    { return T(a * b) }
func mad[T Float](a, b, c T) T { return T(a*b) + c }

// choose takes values already computed, so that it compiles to a select.
func choose[T Float](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// pick returns the constant that suits T.
func pick[T Float](single float32, double float64) T {
	var x T
	if unsafe.Sizeof(x) == 4 {
		return T(single)
	}
	return T(double)
}

func inf[T Float]() T { return T(math.Inf(1)) }

// magic is the number whose last place is 1: adding it rounds to an integer,
// which then stands in the low bits of the sum.
func magic[T Float]() T { return pick[T](0x1.8p23, 0x1.8p52) }

// hasBit reports whether a low bit of x is set.
func hasBit[T Float](x T, bit uint32) bool {
	if unsafe.Sizeof(x) == 4 {
		return math.Float32bits(float32(x))&bit != 0
	}
	return math.Float64bits(float64(x))&uint64(bit) != 0
}

// flip negates x if the sign bit of by is set.
func flip[T Float](x, by T) T {
	if unsafe.Sizeof(x) == 4 {
		return T(math.Float32frombits(math.Float32bits(float32(x)) ^ math.Float32bits(float32(by))&(1<<31)))
	}
	return T(math.Float64frombits(math.Float64bits(float64(x)) ^ math.Float64bits(float64(by))&(1<<63)))
}

// twoTo returns 2^k for an integer k in the range of normal numbers.
func twoTo[T Float](k T) T {
	if unsafe.Sizeof(k) == 4 {
		return T(math.Float32frombits(math.Float32bits(float32(k)+(0x1.8p23+127)) << 23))
	}
	return T(math.Float64frombits(math.Float64bits(float64(k)+(0x1.8p52+1023)) << 52))
}

// decompose splits a positive finite x into m * 2^e with m between √½ and √2.
func decompose[T Float](x T) (m, e T) {
	tiny := x < pick[T](0x1p-126, 0x1p-1022)
	x = T(x * choose[T](tiny, 0x1p60, 1))
	if unsafe.Sizeof(x) == 4 {
		const one, low = 0x3f800000, 0x3f3504f3
		b := math.Float32bits(float32(x)) + (one - low)
		m, e = T(math.Float32frombits(b&(1<<23-1)+low)), T(int32(b>>23)-127)
	} else {
		const one, low, twoTo52 = 0x3ff << 52, 0x3fe6a09e667f3bcd, 0x433 << 52
		b := math.Float64bits(float64(x)) + (one - low)
		m, e = T(math.Float64frombits(b&(1<<52-1)+low)), T(math.Float64frombits(twoTo52|b>>52)-(0x1p52+1023))
	}
	return m, e - choose[T](tiny, 60, 0)
}

// exactSum returns a+b and its rounding error. |a| is at least |b|, or a is 0.
func exactSum[T Float](a, b T) (sum, rest T) {
	sum = a + b
	return sum, a - sum + b
}

// halves splits x into two numbers of half its precision.
func halves[T Float](x T) (high, low T) {
	c := T(x * pick[T](1<<12+1, 1<<27+1))
	high = c - (c - x)
	return high, x - high
}

// exactProduct returns a*b and its rounding error, by Dekker's method.
func exactProduct[T Float](a, b T) (product, rest T) {
	ah, al := halves(a)
	bh, bl := halves(b)
	product = T(a * b)
	return product, mad(al, bl, mad(al, bh, mad(ah, bl, mad(ah, bh, -product))))
}
