package histogram

import (
	"math"

	"github.com/athrun/athrun/internal/exact"
)

const (
	pageCells = 256
	// safeTerm is so far below the largest number that no count of smaller terms can overflow.
	safeTerm = 0x1p900
)

// The two sums of a cell.
const (
	sumW = iota
	sumW2
)

// page holds consecutive cells. Each slice is nil until a cell needs it.
type page struct {
	size int
	// counts serves until there is a weight other than 1, and heads from then on.
	counts []int64
	// A sum is exactly its head, plus its tail, plus its rest.
	heads [][2]head
	tails [][2]float64
	rests map[int]*cellSums
}

// cellSums is by sumW and sumW2.
type cellSums [2]exact.Sum

type head struct{ high, low float64 }

func (p *page) fill(cell int, weight float64) {
	if weight == 1 && p.counts != nil {
		p.counts[cell]++
		return
	}
	p.fillSlowly(cell, weight)
}

func (p *page) fillSlowly(cell int, weight float64) {
	if p.heads == nil {
		if weight == 1 {
			p.count(cell, 1)
			return
		}
		p.weigh()
	}
	p.add(cell, sumW, weight)
	p.add(cell, sumW2, float64(weight*weight))
}

// count adds n fills of weight 1.
func (p *page) count(cell int, n int64) {
	if p.heads == nil {
		if p.counts == nil {
			p.counts = make([]int64, p.size)
		}
		p.counts[cell] += n
		return
	}
	low := n & math.MaxUint32
	for which := range 2 {
		p.add(cell, which, float64(n-low))
		p.add(cell, which, float64(low))
	}
}

// weigh prepares the page for weights other than 1.
func (p *page) weigh() {
	if p.heads != nil {
		return
	}
	counts := p.counts
	p.counts, p.heads = nil, make([][2]head, p.size)
	for cell, n := range counts {
		if n != 0 {
			p.count(cell, n)
		}
	}
}

// add adds x to one sum of a cell. The page must have heads.
func (p *page) add(cell, which int, x float64) {
	if !(math.Abs(x) < safeTerm) {
		p.rest(cell)[which].Add(x)
		return
	}
	if lost := p.heads[cell][which].add(x); lost != 0 {
		p.carry(cell, which, lost)
	}
}

// carry keeps what a head has lost.
func (p *page) carry(cell, which int, x float64) {
	h := &p.heads[cell][which]
	h.high, h.low = exact.TwoSum(h.high, h.low)
	h.low, x = exact.TwoSum(h.low, x)
	if x == 0 {
		return
	}
	if p.tails == nil {
		p.tails = make([][2]float64, p.size)
	}
	tail := &p.tails[cell][which]
	*tail, x = exact.TwoSum(*tail, x)
	if x != 0 {
		p.rest(cell)[which].Add(x)
	}
}

func (p *page) rest(cell int) *cellSums {
	if p.rests == nil {
		p.rests = map[int]*cellSums{}
	}
	if p.rests[cell] == nil {
		p.rests[cell] = new(cellSums)
	}
	return p.rests[cell]
}

// addSum adds a copy of s to one sum of a cell.
func (p *page) addSum(cell, which int, s *exact.Sum) {
	var left exact.Sum
	left.Merge(s)
	p.moveSum(cell, which, &left)
}

// moveSum is addSum for a sum that it may change.
func (p *page) moveSum(cell, which int, left *exact.Sum) {
	p.weigh()
	for x := left.Value(); x != 0; x = left.Value() {
		if !(math.Abs(x) < safeTerm) {
			p.rest(cell)[which].Merge(left)
			return
		}
		p.add(cell, which, x)
		left.Add(-x)
	}
}

// merge adds the same cells of another page.
func (p *page) merge(other *page) {
	for cell, n := range other.counts {
		if n != 0 {
			p.count(cell, n)
		}
	}
	if other.heads != nil {
		p.weigh()
	}
	for cell, heads := range other.heads {
		for which, h := range heads {
			p.add(cell, which, h.high)
			p.add(cell, which, h.low)
		}
	}
	for cell, tails := range other.tails {
		for which, x := range tails {
			p.add(cell, which, x)
		}
	}
	for cell, rests := range other.rests {
		for which := range rests {
			p.addSum(cell, which, &rests[which])
		}
	}
}

// sums sets to the sums of a cell. The page must have heads.
func (p *page) sums(cell int, to *cellSums) {
	for which := range to {
		s, h := &to[which], p.heads[cell][which]
		s.Reset()
		s.Add(h.low)
		s.Add(h.high)
		if p.tails != nil {
			s.Add(p.tails[cell][which])
		}
		if rests := p.rests[cell]; rests != nil {
			s.Merge(&rests[which])
		}
	}
}

// short reports whether the heads of a cell are all of its sums.
func (p *page) short(cell int) bool {
	return (p.tails == nil || p.tails[cell] == [2]float64{}) && p.rests[cell] == nil
}

// round writes the page's sums, each rounded once, over zeros.
func (p *page) round(weights, squares []float64) {
	for cell, n := range p.counts {
		weights[cell], squares[cell] = float64(n), float64(n)
	}
	var sums cellSums
	for cell, h := range p.heads {
		if p.short(cell) {
			weights[cell], squares[cell] = h[sumW].high+h[sumW].low, h[sumW2].high+h[sumW2].low
		} else {
			p.sums(cell, &sums)
			weights[cell], squares[cell] = sums[sumW].Value(), sums[sumW2].Value()
		}
	}
}
