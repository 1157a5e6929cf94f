package histogram

import (
	"math"
	"slices"
	"sync"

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
	to *Total
	// These are the words of the moments and of the cells' sums that are not 0, each numbered from its first.
	moments, weights []summaryWord
	counts           []int32
}

type summaryWord struct{ index, value int32 }

var summaries = sync.Pool{New: func() any { return new(Summary) }}

func newSummary(to *Total, shape summaryShape, words []int32) *Summary {
	s := summaries.Get().(*Summary)
	s.to = to
	s.moments = appendWords(s.moments[:0], words[:shape.moments*sumWords])
	s.weights = appendWords(s.weights[:0], words[shape.moments*sumWords:shape.sums*sumWords])
	s.counts = append(s.counts[:0], words[shape.sums*sumWords:]...)
	return s
}

func appendWords(to []summaryWord, words []int32) []summaryWord {
	const run = 4 // divides sumWords
	for first := 0; first+run <= len(words); first += run {
		w := (*[run]int32)(words[first:])
		if w[0]|w[1]|w[2]|w[3] == 0 {
			continue
		}
		for i, value := range w {
			if value != 0 {
				to = append(to, summaryWord{int32(first + i), value})
			}
		}
	}
	return to
}

type summarySink struct{ book *Book }

func (summarySink) Batch() int { return 1 }

func (k summarySink) Take(taken []*Summary) {
	t := k.book.lockTally()
	defer k.book.unlockTally(t)
	for _, s := range taken {
		t.addSummary(s)
		s.to = nil
		summaries.Put(s)
	}
}

func (t *tally) addSummary(s *Summary) {
	p := t.partOf(s.to)
	entries := t.addCounts(p, s)
	for weights := s.weights; len(weights) > 0; {
		number := weights[0].cell() / pageCells
		t.onPage(s.to, p, number, func(to *page) { weights = to.addWords(number, weights) })
	}
	if p != nil {
		p.entries += entries
		s.addMoments(p.moments)
		return
	}
	own := s.to.newStatistics()
	s.addMoments(own.moments)
	s.to.AddStatistics(entries, own.moments)
}

// addCounts adds the counts of the cells, if the summary has them, and returns the number of its fills.
func (t *tally) addCounts(p *part, s *Summary) (entries int64) {
	if len(s.counts) != s.to.cells {
		return int64(s.counts[0])
	}
	for number := range s.to.pages {
		counts := s.counts[number*pageCells:][:s.to.pages[number].size]
		if slices.ContainsFunc(counts, func(n int32) bool { return n != 0 }) {
			t.onPage(s.to, p, number, func(to *page) { entries += to.addCounts(counts) })
		}
	}
	return entries
}

// onPage calls add with a page of the tally's part, or with the total's own if there is no room for one.
func (t *tally) onPage(total *Total, p *part, number int, add func(*page)) {
	if p != nil && number < len(p.pages) && (p.pages[number] != nil || t.newPage(p, number)) {
		add(p.pages[number])
		return
	}
	shared := &total.pages[number]
	shared.mu.Lock()
	defer shared.mu.Unlock()
	add(&shared.page)
}

func (s *Summary) addMoments(to []exact.Sum) {
	for _, w := range s.moments {
		w.addTo(&to[w.index/sumWords])
	}
}

// addCounts returns their sum.
func (p *page) addCounts(counts []int32) (sum int64) {
	if len(p.counts) == len(counts) {
		own := p.counts
		for cell, n := range counts {
			own[cell] += int64(n)
			sum += int64(n)
		}
		return sum
	}
	for cell, n := range counts {
		if n != 0 {
			p.count(cell, int64(n))
			sum += int64(n)
		}
	}
	return sum
}

// addWords adds the first words of cells' sums, as far as they are for this page, and returns the rest.
func (p *page) addWords(number int, words []summaryWord) []summaryWord {
	const safeLimbs = 60 // these are below safeTerm
	p.weigh()
	for i, w := range words {
		if w.cell()/pageCells != number {
			return words[i:]
		}
		cell, which, limb := w.cell()%pageCells, int(w.index/sumWords%2), int(w.index%sumWords)
		if limb < safeLimbs {
			p.add(cell, which, math.Ldexp(float64(w.value), 32*limb-1074))
		} else {
			w.addTo(&p.rest(cell)[which])
		}
	}
	return nil
}

func (w summaryWord) cell() int { return int(w.index / (2 * sumWords)) }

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

// lockTally returns a tally for this thread to use until unlockTally.
func (b *Book) lockTally() *tally {
	t, _ := b.recent.Get().(*tally)
	if t == nil || !t.mu.TryLock() {
		t = b.tallies[b.next.Add(1)%uint64(len(b.tallies))]
		t.mu.Lock()
	}
	return t
}

func (b *Book) unlockTally(t *tally) {
	t.mu.Unlock()
	b.recent.Put(t)
}

// partOf returns what the tally has for a total, or nil if there is no room for that.
func (t *tally) partOf(total *Total) *part {
	if total.index < len(t.parts) && t.parts[total.index] != nil {
		return t.parts[total.index]
	}
	return t.newPart(total)
}
