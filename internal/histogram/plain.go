package histogram

import (
	"math"

	"github.com/athrun/athrun/internal/exact"
)

// plainAxis is the one axis of a histogram whose bins are equal, and far wider than the rounding of their edges.
// Most fills are of this kind, and a tally takes them in a loop without calls or divisions.
type plainAxis struct {
	low, high, width, perWidth float64
	bins                       int // 0 for any other histogram
}

func plainAxisOf(shape Shape) plainAxis {
	a := shape.Axes[0]
	width := (a.High - a.Low) / float64(a.Bins)
	if len(shape.Axes) > 1 || shape.Profile || len(a.Edges) > 0 || !(width > 0x1p-30*max(-a.Low, a.High, 0x1p-500)) {
		return plainAxis{}
	}
	return plainAxis{a.Low, a.High, width, 1 / width, a.Bins}
}

// fillPlain adds the first fills, as long as they are for the part's total, and returns how many.
func (t *tally) fillPlain(p *part, fills []Fill) (n int) {
	a, total := &p.of.plain, p.of
	for ; n < len(fills) && fills[n].To == total; n++ {
		x, weight := fills[n].X, fills[n].Weight
		// The bin is binning.Find's whenever the edges, which are rounded as there, confirm it.
		edge := min(int((x-a.low)*a.perWidth), a.bins-1)
		cell := edge + 1
		wx := float64(weight * x)
		wx2 := float64(wx * x)
		switch {
		case x < a.low:
			cell = 0
		case !(x < a.high):
			cell = a.bins + 1
		case x >= a.low+float64(float64(edge)*a.width) && x < a.low+float64(float64(edge+1)*a.width) && math.Abs(wx)+math.Abs(wx2) < safeTerm:
			p.addMoments(wx, wx2)
		default:
			cell = total.locate(&fills[n], &p.statistics)
			p.entries-- // it is counted below
		}
		if number := uint(cell) / pageCells; weight == 1 && number < uint(len(p.pages)) && p.pages[number] != nil && p.pages[number].counts != nil {
			p.pages[number].counts[uint(cell)%pageCells]++
		} else {
			t.fillCell(p, uint(cell), weight)
		}
	}
	p.entries += int64(n)
	return n
}

// addMoments adds to the first two, which must be below safeTerm.
func (p *part) addMoments(wx, wx2 float64) {
	if lost := p.heads[0].add(wx); lost != 0 {
		p.moments[0].Add(lost)
	}
	if lost := p.heads[1].add(wx2); lost != 0 {
		p.moments[1].Add(lost)
	}
}

// add adds x, and returns what the head cannot hold of the sum.
func (h *head) add(x float64) (lost float64) {
	h.high, x = exact.TwoSum(h.high, x)
	h.low, lost = exact.TwoSum(h.low, x)
	return lost
}
