// Package corpus holds kernels that use each part of the kernel subset, for the
// tests that compare all their forms.
package corpus

import (
	"math"
	"math/bits"

	"github.com/athrun/athrun/kernel/atomic"
	"github.com/athrun/athrun/kernel/kmath"
	"github.com/athrun/athrun/kernel/testdata/corpus/geometry"
)

//athrun:kernel
func scale(i int, out, in []float32, by float32) { out[i] = in[i] * by }

//athrun:kernel
func countOutside(i int, bad []int32, x []float32, low, high float32) {
	if !(x[i] >= low && x[i] <= high) {
		atomic.Add(&bad[0], 1)
	}
}

type integers struct {
	sum, product     int8
	square           uint16
	quotient, rest   int32
	left, right      int64
	negated, rotated uint32
	high, counts     uint64
}

//athrun:kernel
func wrapAround(i int, out []integers, a, b []int64) {
	x, y := a[i], b[i]
	high, low := bits.Mul64(uint64(x), uint64(y))
	high32, low32 := bits.Mul32(uint32(x), uint32(y))
	out[i] = integers{
		int8(x) + int8(y), int8(x) * int8(y), uint16(x) * uint16(x),
		int32(x>>32) / (int32(y) | 1), int32(x>>32) % (int32(y) | 1),
		1 << uint8(y), x >> uint8(y), -uint32(x) &^ high32, bits.RotateLeft32(low32, int(y)), high ^ bits.RotateLeft64(low, int(x)),
		uint64(bits.LeadingZeros32(uint32(x))<<16 | bits.LeadingZeros64(uint64(y))<<8 | bits.OnesCount64(uint64(x))),
	}
}

type converted struct {
	i8  int8
	u16 uint16
	i32 int32
	u32 uint32
	i64 int64
	u64 uint64
}

//athrun:kernel
func saturate(i int, out []converted, x []float64) {
	v := x[i]
	out[i] = converted{int8(v), uint16(float32(v)), int32(float32(v)), uint32(v), int64(v), uint64(v)}
}

func next(counter *int) int {
	*counter++
	return *counter
}

func twice(x int) int { return 2 * x }

func divide(a, b int) (quotient, rest int) {
	quotient = a / b
	return quotient, a - quotient*b
}

// order depends on the order in which Go evaluates and assigns.
//
//athrun:kernel
func order(i int, out [][8]int) {
	o, n := &out[i], i%3
	o[0] = twice(next(&n)) - 10*twice(next(&n)) + 100*next(&n)
	j := 1 //nolint:ineffassign // the subscript below reads it
	j, o[j] = 2, 7
	o[j], o[j+1] = divide(divide(o[0], 7))
	o[2], o[3] = o[3], o[2]
	if i%2 == 0 && next(&n) > 4 || next(&n) > 5 {
		o[4] = n
	}
	list := [...]int{1, 2, 4: 5}
	for k, v := range list { // over a copy
		list[(k+1)%len(list)] += v
	}
	for k, v := range &list { // in place
		list[(k+1)%len(list)] += v
	}
	if other := list; other == list && other != [5]int{} {
		o[5] = list[0]
	}
rows:
	for k := range 5 {
		switch k++; {
		case k == i%7:
			break rows
		case k%2 == 0:
			continue rows
		default:
			o[6]++
			fallthrough
		case k > 9:
			if k == 3 {
				break
			}
			o[7] += k
		}
	}
}

// overlap is called with slices that share memory.
//
//athrun:kernel
func overlap(i int, a, b []int32) {
	a[i] = b[i] + 1
	b[i] *= 3
	a[i] -= b[i] >> 1
}

//athrun:kernel
func leading(i int, sums, best []float32, values []float32, offsets []int32) {
	row := geometry.Row(values, offsets, i)
	sums[i], best[i] = 0, float32(math.Inf(-1))
	for len(row) > 0 {
		sums[i] += row[0]
		best[i], row = max(best[i], row[0]), row[1:]
	}
}

//athrun:kernel
func difference(i int, out, in []float64) {
	if i > 0 && i+1 < len(in) {
		out[i] = in[i+1] - in[i-1]
	}
}

//athrun:kernel 2d
func transpose(x, y int, out, in []uint16, width, height int32) {
	out[x*int(height)+y] = in[y*int(width)+x]
}

type point struct{ x, y float32 }

// turn has the shape of a complex product, which some C compilers like to fuse.
//
//athrun:kernel
func turn(i int, out, in, by []point) {
	p, q := in[i], by[i]
	out[i] = point{p.x*q.x - p.y*q.y, p.x*q.y + p.y*q.x}
}

// head reads its array only where the loop's counter allows.
//
//athrun:kernel
func head(i int, out []int32, in [][3]int32, pairs []int32) {
	out[i] = 0
	for k := range 10 {
		if k < len(in[i]) {
			out[i] += in[i][k]
		}
		if k < 2 {
			out[i] ^= pairs[2*i+k]
		}
	}
}

type layer uint8

type hit struct {
	geometry.Vector[float32]
	layer layer
	good  bool
	η     float64
}

// calibration is a functor too large for the arguments of a launch.
type calibration struct {
	axis  geometry.Vector[float32]
	gains [1200]float32
}

func (c *calibration) gain(l layer) float32 { return c.gains[int(l)*4] }

//athrun:kernel
func (c *calibration) apply(i int, hits []hit) {
	h := &hits[i]
	length := h.Normalise()
	h.η, h.good = float64(h.Dot(c.axis)*c.gain(h.layer)), h.good && length > 1
}

// field is too large even for the memory that a GPU's threads share.
type field [100][100]float32

//athrun:kernel
func probe(i int, out []float32, at []uint16, f field) { out[i] = f[at[i]%100][at[i]/100%100] }

// wave stores, and then may meet a cold call.
//
//athrun:kernel
func wave(i int, twice, out, phase []float32) {
	twice[i] = 2 * phase[i]
	out[i] = kmath.Sin(twice[i])
}

type negate struct{}

// Apply has names that mean something in C, or in generated code.
//
//athrun:kernel
func (negate) Apply(n int, float, block []int, flat int, errno bool) {
	if flat += n; errno {
		float[n] = -block[n] + flat
	}
}

//athrun:kernel
func gather(i int, out, table []int32, at []int32, divisor []int32, shift []int8) {
	v := table[at[i]]
	v /= divisor[i]
	v <<= shift[i]
	out[i] = geometry.Row(table, at, 0)[0] + v
	if v == 12345 {
		panic("the forbidden value")
	}
}

//athrun:kernel
func scatter(i int, out []int32, at []int32, stride int) { out[int(at[i])+i*stride] = int32(i) }

//athrun:kernel
func strided(i int, out []int32, stride int) { out[i*stride] = 1 }

//athrun:kernel
func shiftLeft(i int, x []int32) { x[i] = x[i+1] }

//athrun:kernel
func mixAtomics(i int, x []int64) {
	if i%2 == 0 {
		atomic.Add(&x[0], 1)
	} else {
		atomic.Max(&x[0], 5)
	}
}

//athrun:kernel
func halves(i int, pairs [][2]int8) { pairs[i/2][i%2] = int8(i) }

//athrun:kernel
func fused(i int, single, a, b []float32, double []float64) {
	single[i] = kmath.FMA(a[i], b[i], -(a[i]*b[i])) + kmath.FMA(a[i], 3, single[i])
	double[i] = kmath.FMA(double[i], double[i], float64(a[i]))
}

func squareLessOne(x float32) float32 { return kmath.FMA(x, x, -1) }

func opposite(v [1]float32, sign float32) float32 { return sign * v[0] }

// negatedFMA has several ways to change the sign of a result. Each has its own operands, as a compiler only
// takes liberties with a result that is used once.
//
//athrun:kernel
func negatedFMA(i int, a, b, c, d []float32, e []float64) {
	a[i] = -kmath.FMA(a[i], a[i], -1)
	b[i] = squareLessOne(b[i]) / -1
	c[i] = opposite([1]float32{kmath.FMA(c[i], c[i], -1)}, -1)
	d[i] = kmath.FMA(d[i], d[i], -1)
	d[i] = -d[i]
	var zero float64
	e[i] = -zero - kmath.FMA(e[i], e[i], -1)
}
