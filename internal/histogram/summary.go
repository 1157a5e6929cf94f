package histogram

import (
	"math"
	"sync"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/exact"
)

// A sum in a summary is so many limbs, of which limb i counts units of 2^(32i-1074), and then its
// flags. Limbs are signed, so a sum has just one form, and most of its limbs are 0.
const (
	sumLimbs = 67
	sumWords = sumLimbs + 1
)

// The flags of a sum. A NaN sets both.
const (
	plusInfinity = 1 << iota
	minusInfinity
)

// summaryShape lays out the int32 words that stand for an array of fills. First come sums: the moments
// and, if there are weights, the two of each cell. Counts follow: one of all the fills if there are
// weights, and otherwise one for each cell.
type summaryShape struct{ moments, sums, counts int64 }

func (t *Total) summaryShape(a *Arrays) summaryShape {
	moments, cells := int64(len(t.moments)), int64(t.cells)
	if a.Weight.Cap() > 0 {
		return summaryShape{moments, moments + 2*cells, 1}
	}
	return summaryShape{moments, moments, cells}
}

func (s summaryShape) weighted() bool { return s.sums > s.moments }
func (s summaryShape) words() int64   { return s.sums*sumWords + s.counts }

// Summary is the exact sums of an array of fills, on their way to a total.
type Summary struct {
	to    *Total
	shape summaryShape
	words []summaryWord // those that are not 0
}

type summaryWord struct{ index, value int32 }

var summaries = sync.Pool{New: func() any { return new(Summary) }}

func newSummary(to *Total, shape summaryShape, words []int32) *Summary {
	s := summaries.Get().(*Summary)
	s.to, s.shape, s.words = to, shape, s.words[:0]
	for i, value := range words {
		if value != 0 {
			s.words = append(s.words, summaryWord{int32(i), value})
		}
	}
	return s
}

// NewSummaryJournal returns a journal for the summaries of one component.
func NewSummaryJournal(layout *slot.Layout, shared bool) *slot.Journal[*Summary] {
	return slot.NewJournal[*Summary](layout, summarySink{}, shared)
}

type summarySink struct{}

func (summarySink) Batch() int { return 1 }

func (summarySink) Take(taken []*Summary) {
	for _, s := range taken {
		s.addCells()
		s.addStatistics()
		s.to = nil
		summaries.Put(s)
	}
}

func (s *Summary) addStatistics() {
	s.to.mu.Lock()
	defer s.to.mu.Unlock()
	for _, w := range s.words {
		switch index := int64(w.index); {
		case index < s.shape.moments*sumWords:
			w.addTo(&s.to.moments[index/sumWords])
		case index >= s.shape.sums*sumWords:
			s.to.entries += int64(w.value)
		}
	}
}

// cellOf says which cell a word belongs to, or -1.
func (s *Summary) cellOf(w summaryWord) int {
	sum := int64(w.index) / sumWords
	switch {
	case sum < s.shape.moments:
		return -1
	case !s.shape.weighted():
		return int(int64(w.index) - s.shape.sums*sumWords)
	case sum < s.shape.sums:
		return int(sum-s.shape.moments) / 2
	}
	return -1
}

func (s *Summary) addCells() {
	for words := s.words; len(words) > 0; {
		if cell := s.cellOf(words[0]); cell >= 0 {
			words = s.addPage(cell/pageCells, words)
		} else {
			words = words[1:]
		}
	}
}

// addPage adds the first of the words, as far as they belong to one page, and returns the rest.
func (s *Summary) addPage(number int, words []summaryWord) []summaryWord {
	const safeLimbs = 60 // these are below safeTerm
	p := &s.to.pages[number]
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, w := range words {
		cell := s.cellOf(w) - number*pageCells
		if cell < 0 || cell >= pageCells {
			return words[i:]
		}
		if !s.shape.weighted() {
			p.count(cell, int64(w.value))
			continue
		}
		p.weigh()
		which, limb := int(int64(w.index)/sumWords-s.shape.moments)%2, int(w.index%sumWords)
		if limb < safeLimbs {
			p.add(cell, which, math.Ldexp(float64(w.value), 32*limb-1074))
		} else {
			w.addTo(&p.rest(cell)[which])
		}
	}
	return nil
}

// addTo adds a word of a sum.
func (w summaryWord) addTo(sum *exact.Sum) {
	if limb := int(w.index % sumWords); limb < sumLimbs {
		sum.AddLimb(limb, w.value)
		return
	}
	if w.value&plusInfinity != 0 {
		sum.Add(math.Inf(1))
	}
	if w.value&minusInfinity != 0 {
		sum.Add(math.Inf(-1))
	}
}
