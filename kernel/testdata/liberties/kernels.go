// Package liberties holds kernels whose results show each liberty that a C
// compiler can take with floats, for the test that none goes unnoticed.
package liberties

import "github.com/athrun/athrun/kernel/kmath"

//athrun:kernel
func arithmetic(i int, out, in [][2]float32) {
	x, y := in[i][0], in[i][1]
	switch i % 8 {
	case 0:
		x, y = x*y+x, (x+y)-y
	case 1:
		x, y = x/3, 1/kmath.Sqrt(y)
	case 2:
		x, y = -x*0+0, y-y
	case 3:
		x, y = min(x, y), max(x, y)
	case 4:
		x, y = x*0x1p-130, float32(float64(y)*0.1)
	case 5:
		x, y = kmath.Exp(x), kmath.Log(y)
	case 6:
		x, y = kmath.Hypot(x, y), kmath.Tanh(y)
	default:
		x, y = x/y, x*y*y
	}
	out[i] = [2]float32{x, y}
}

//athrun:kernel
func complexProduct(i int, out, in [][2]float32) {
	p, q := in[i], in[i+1]
	out[i] = [2]float32{p[0]*q[0] - p[1]*q[1], p[0]*q[1] + p[1]*q[0]}
}
