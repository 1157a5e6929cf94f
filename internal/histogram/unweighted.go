package histogram

import (
	"math"
	"slices"

	"github.com/athrun/athrun/internal/event/slot"
)

// The commonest fill has one axis of equal bins, and no weight. It is only a number, so a journal of such
// fills takes a fifth of the cache that others do, and the numbers can be summed in few operations.

const (
	// unweightedTotals is how many of a book's first totals may have such a journal, which takes room in every slot.
	unweightedTotals = 256
	// A run of at most 1<<runBits fills is summed at once.
	runBits = 10
)

// unweighted is the sink of a total's unweighted fills.
type unweighted struct {
	total *Total
	// Adding and subtracting one of these rounds an x or x² within the axis to so few bits that a run's sum is exact.
	rounders [2]float64
	// If no square is below this, the sums of what that rounding leaves are exact too.
	leastSquare float64
}

// NewUnweightedJournal returns a journal for the total's fills of weight 1, or nil if they must go with the others.
func (t *Total) NewUnweightedJournal(layout *slot.Layout, shared bool) *slot.Journal[float64] {
	_, e := math.Frexp(max(-t.plain.low, t.plain.high)) // no x on the axis is beyond 2^e
	if t.plain.bins == 0 || t.index >= unweightedTotals || max(e, -e) > 400 {
		return nil
	}
	// The rounded squares are multiples of 2^(2e+runBits-52), so the sum of the rests is at most 2^(2e+2runBits-53).
	// It is exact if they are multiples of 2^-53 of that. Those of x then have bits to spare.
	sink := &unweighted{t, [2]float64{math.Ldexp(1.5, e+runBits), math.Ldexp(1.5, 2*e+runBits)}, math.Ldexp(1, 2*e+2*runBits-53)}
	t.book.journals++
	return slot.NewJournal[float64](layout, sink, shared)
}

func (u *unweighted) Batch() int { return 4 * u.total.book.Batch() }

func (u *unweighted) Take(xs []float64) {
	b := u.total.book
	t := b.lockTally()
	defer b.unlockTally(t)
	p := t.partOf(u.total)
	for run := range slices.Chunk(xs, 1<<runBits) {
		for len(run) > 0 {
			n := 0
			if p != nil {
				n = u.count(p, run)
			}
			if n < len(run) { // this also makes the page, if there is room
				n += t.fill([]Fill{{To: u.total, X: run[n], Weight: 1}})
			}
			run = run[n:]
		}
	}
	t.emptyIfStale()
}

// count adds the first fills of a run, up to one that is not simple, and returns how many.
func (u *unweighted) count(p *part, xs []float64) (n int) {
	a := &u.total.plain
	var high, low, highSquares, lowSquares float64
fills:
	for ; n < len(xs); n++ {
		x, cell := xs[n], uint(0)
		rounded, rest, roundedSquare, restOfSquare := 0.0, 0.0, 0.0, 0.0
		switch {
		case x < a.low:
		case !(x < a.high):
			cell = uint(a.bins + 1)
		default:
			// As in fillPlain, the edges must confirm the bin.
			edge, square := int((x-a.low)*a.perWidth), float64(x*x)
			at := float64(edge)
			if edge >= a.bins || x < a.low+float64(at*a.width) || x >= a.low+float64((at+1)*a.width) || square < u.leastSquare && x != 0 {
				break fills
			}
			cell = uint(edge + 1)
			rounded, roundedSquare = (x+u.rounders[0])-u.rounders[0], (square+u.rounders[1])-u.rounders[1]
			rest, restOfSquare = x-rounded, square-roundedSquare
		}
		number := cell / pageCells
		if number >= uint(len(p.pages)) || p.pages[number] == nil || cell%pageCells >= uint(len(p.pages[number].counts)) {
			break
		}
		p.pages[number].counts[cell%pageCells]++
		high, low, highSquares, lowSquares = high+rounded, low+rest, highSquares+roundedSquare, lowSquares+restOfSquare
	}
	p.entries += int64(n)
	p.addMoments(high, highSquares)
	p.addMoments(low, lowSquares)
	return n
}
