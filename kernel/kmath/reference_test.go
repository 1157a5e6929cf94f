package kmath_test

import (
	"math"
	"math/big"
)

// The reference works to 160 bits, and to 1300 where it takes whole turns from an angle.
const precision, turnPrecision = 160, 1300

type number = *big.Float

func num(x float64) number   { return new(big.Float).SetPrec(precision).SetFloat64(x) }
func add(a, b number) number { return new(big.Float).Add(a, b) }
func sub(a, b number) number { return new(big.Float).Sub(a, b) }
func mul(a, b number) number { return new(big.Float).Mul(a, b) }
func quo(a, b number) number { return new(big.Float).Quo(a, b) }
func root(a number) number   { return new(big.Float).Sqrt(a) }

// halfPi is by Gauss and Legendre's iteration.
var halfPi = func() number {
	a := num(1).SetPrec(turnPrecision + 64)
	b, t := root(quo(a, num(2))), quo(a, num(4))
	for p := 1.0; p < 1<<10; p *= 2 {
		mean := quo(add(a, b), num(2))
		t = sub(t, mul(num(p), mul(sub(a, mean), sub(a, mean))))
		a, b = mean, root(mul(a, b))
	}
	return quo(mul(a, a), add(t, t))
}()

// series returns the even and odd terms of e^x or, for sign -1, of cos and sin.
func series(x number, sign float64) (even, odd number) {
	even, odd = num(1), x
	for n, term := 2.0, x; term.Sign() != 0 && term.MantExp(nil) > x.MantExp(nil)-precision; n += 2 {
		term = quo(mul(term, x), num(sign*n))
		even = add(even, term)
		term = quo(mul(term, x), num(n+1))
		odd = add(odd, term)
	}
	return even, odd
}

func coshSinh(x number) (cosh, sinh number) {
	halvings := max(0, x.MantExp(nil)+4)
	cosh, sinh = series(new(big.Float).SetMantExp(x, -halvings), 1)
	for range halvings {
		cosh, sinh = add(mul(cosh, cosh), mul(sinh, sinh)), mul(add(cosh, cosh), sinh)
	}
	return cosh, sinh
}

func bigExp(x number) number {
	y := add(coshSinh(new(big.Float).Abs(x)))
	if x.Sign() < 0 {
		return quo(num(1), y)
	}
	return y
}

func cosSin(x number) (cos, sin number) {
	k, _ := add(quo(x, halfPi), num(0.5*float64(x.Sign()))).Int(nil)
	cos, sin = series(sub(x, mul(new(big.Float).SetInt(k), halfPi)).SetPrec(precision), -1)
	for range k.Mod(k, big.NewInt(4)).Int64() {
		cos, sin = new(big.Float).Neg(sin), cos
	}
	return cos, sin
}

// newton refines a root of f from a guess of about float64's precision.
func newton(guess float64, f func(number) (value, slope number)) number {
	y := num(guess)
	for range 2 {
		y = sub(y, quo(f(y)))
	}
	return y
}

func bigLog(x float64) number {
	m, e := math.Frexp(x) // math.Log is wrong for subnormals on some processors
	return newton(math.Log(m)+float64(e)*math.Ln2, func(y number) (number, number) {
		p := bigExp(y)
		return sub(p, num(x)), p
	})
}

func bigAsinh(x float64) number {
	return newton(math.Asinh(x), func(y number) (number, number) {
		cosh, sinh := coshSinh(y)
		return sub(sinh, num(x)), cosh
	})
}

func bigAtan2(y, x number) number {
	fy, _ := y.Float64()
	fx, _ := x.Float64()
	return newton(math.Copysign(math.Atan2(fy, fx), fy), func(a number) (number, number) {
		cos, sin := cosSin(a)
		return sub(mul(x, sin), mul(y, cos)), add(mul(x, cos), mul(y, sin))
	})
}
