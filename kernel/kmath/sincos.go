package kmath

// Sincos returns Sin(x) and Cos(x), for little more than the cost of one.
func Sincos[T Float](x T) (sin, cos T) {
	r := reduce(x)
	high, low := r.cosine()
	even, odd := high+low, r.high+r.sine()
	swapped := hasBit(r.quarters, 1)
	sin, cos = choose(swapped, even, odd), choose(swapped, odd, even)
	return flip(choose(hasBit(r.quarters, 2), -sin, sin), x), choose(hasBit(r.quarters+1, 2), -cos, cos)
}
