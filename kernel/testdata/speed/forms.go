package speed

import (
	"iter"

	"github.com/athrun/athrun/kernel/kmath"
)

// tiles is points sorted into a square grid of side cells, each 1 wide.
type tiles struct {
	x, y, weight    []float32
	starts, members []int32
}

const side = 512

func cell(v float32) int { return max(0, min(side-1, int(v))) }

// around yields each point within radius of point i, and its distance.
func (t tiles) around(i int, radius float32) iter.Seq2[int32, float32] {
	return func(yield func(int32, float32) bool) {
		x, y := t.x[i], t.y[i]
		first, last := cell(y-radius), cell(y+radius)
		for column, end := cell(x-radius), cell(x+radius); column <= end; column++ {
			for _, j := range t.members[t.starts[column*side+first]:t.starts[column*side+last+1]] {
				dx, dy := x-t.x[j], y-t.y[j]
				if d := kmath.Sqrt(dx*dx + dy*dy); d <= radius && !yield(j, d) {
					return
				}
			}
		}
	}
}

// iterated sums the weights near a point, until they reach a limit.
//
//athrun:kernel
func iterated(i int, out []float32, t tiles, radius, limit float32) {
	var sum float32
	for j, d := range t.around(i, radius) {
		sum += t.weight[j] * (radius - d)
		if sum > limit {
			break
		}
	}
	out[i] = sum
}

// pasted is iterated with the loops written out.
//
//athrun:kernel
func pasted(i int, out, xs, ys, weight []float32, starts, members []int32, radius, limit float32) {
	var sum float32
	x, y := xs[i], ys[i]
	first, last := cell(y-radius), cell(y+radius)
columns:
	for column, end := cell(x-radius), cell(x+radius); column <= end; column++ {
		for _, j := range members[starts[column*side+first]:starts[column*side+last+1]] {
			dx, dy := x-xs[j], y-ys[j]
			if d := kmath.Sqrt(dx*dx + dy*dy); d <= radius {
				sum += weight[j] * (radius - d)
				if sum > limit {
					break columns
				}
			}
		}
	}
	out[i] = sum
}

// kepler solves e = mean + 0.9 sin(e) by Newton's method, in as many trips as each index needs.
//
//athrun:kernel
func kepler(i int, out, mean []float32) {
	m := mean[i]
	e, step := m, float32(1)
	for kmath.Abs(step) > 1e-5 {
		step = (e - 0.9*kmath.Sin(e) - m) / (1 - 0.9*kmath.Cos(e))
		e -= max(-1, min(1, step))
	}
	out[i] = e
}

// potential has a loop whose length is the same for all indices.
//
//athrun:kernel
func potential(i int, out, at, sources []float32) {
	x, sum := at[i], float32(0)
	for _, s := range sources {
		sum += 1 / kmath.Sqrt((x-s)*(x-s)+0.01)
	}
	out[i] = sum
}

// corrected has heavy arithmetic on each side of a loop over a row of jagged data.
//
//athrun:kernel
func corrected(i int, out, eta, cells []float32, offsets []int32) {
	gain := kmath.Cosh(eta[i]) * kmath.Exp(-eta[i]*eta[i])
	sum := float32(1)
	for _, e := range cells[offsets[i]:offsets[i+1]] {
		sum += gain * e
	}
	out[i] = kmath.Log(sum) * kmath.Tanh(gain)
}
