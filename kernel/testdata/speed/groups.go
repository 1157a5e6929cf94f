package speed

import (
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/atomic"
	"github.com/athrun/athrun/kernel/group"
)

const (
	bins         = 256
	valuesAGroup = 1 << 14
)

// histogram counts values from -1 to 1 in shared memory, and adds each group's counts to the total.
//
//athrun:kernel group=256
func histogram(g kernel.Group, counts []int32, values []float32) {
	var mine [bins]int32
	from := g.Index() * valuesAGroup
	part := values[from:min(from+valuesAGroup, len(values))]
	for k := range g.Range(len(part)) {
		if bin := int32((part[k] + 1) * (bins / 2)); bin >= 0 && bin < bins {
			atomic.Add(&mine[bin], 1)
		}
	}
	for bin := range g.Range(bins) {
		atomic.Add(&counts[bin], mine[bin])
	}
}

const tileSide = 32

// transpose goes through a tile, so that it reads and writes whole rows.
//
//athrun:kernel 2d group=256
func transpose(g kernel.Group, out, in []float32, width, height int) {
	var tile [tileSide][tileSide + 1]float32
	column, row := g.XY()
	for k := range g.Range(tileSide * tileSide) {
		if x, y := column*tileSide+k%tileSide, row*tileSide+k/tileSide; x < width && y < height {
			tile[k/tileSide][k%tileSide] = in[y*width+x]
		}
	}
	for k := range g.Range(tileSide * tileSide) {
		if x, y := column*tileSide+k/tileSide, row*tileSide+k%tileSide; x < width && y < height {
			out[x*height+y] = tile[k%tileSide][k/tileSide]
		}
	}
}

// line is the result of a fit.
type line struct{ intercept, slope, chi2, weight float32 }

// fit gives each track a straight line through its hits. It goes round three times, and each time
// gives less weight to the hits that lie far from the line.
//
//athrun:kernel group=32
func fit(g kernel.Group, lines []line, xs, ys []float32, offsets []int32) {
	from, to := offsets[g.Index()], offsets[g.Index()+1]
	x, y := xs[from:to], ys[from:to]
	var l line
	for range 3 {
		var w, wx, wy, wxx, wxy, chi2 [32]float32
		for t := range g.Threads() {
			for k := t; k < len(x); k += g.Size() {
				miss := y[k] - l.intercept - l.slope*x[k]
				weight := 1 / (1 + miss*miss)
				w[t] += weight
				wx[t] += weight * x[k]
				wy[t] += weight * y[k]
				wxx[t] += weight * x[k] * x[k]
				wxy[t] += weight * x[k] * y[k]
				chi2[t] += weight * miss * miss
			}
		}
		s, sx, sy := group.Sum(g, w[:]), group.Sum(g, wx[:]), group.Sum(g, wy[:])
		sxx, sxy := group.Sum(g, wxx[:]), group.Sum(g, wxy[:])
		slope := (s*sxy - sx*sy) / (s*sxx - sx*sx)
		l = line{(sy - slope*sx) / s, slope, group.Sum(g, chi2[:]), s}
	}
	lines[g.Index()] = l
}
