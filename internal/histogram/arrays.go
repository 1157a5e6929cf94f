package histogram

import (
	"sync"

	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
)

// MaxArrayFills is the most fills in Arrays, which keeps the limbs of their sums from overflowing.
const MaxArrayFills = 1 << 30

// Column is an array of numbers. The zero Column is absent.
type Column struct {
	launch.View
	Type builtin.NumberType
}

// Arrays is many fills of one total with one or two axes. Columns that are present have the length of X.
type Arrays struct {
	X, Y, Weight Column
	// Keep, unless it is empty, has a bool for each fill that says whether it counts.
	Keep launch.View
}

// Each brings the arrays to the host, and calls fill for each element that is kept.
func (a *Arrays) Each(c *slot.Cursor, fill func(x, y, weight float64)) error {
	var columns [3]builtin.Numbers
	for i, column := range [...]Column{a.X, a.Y, a.Weight} {
		numbers, err := builtin.HostNumbers(c, column.View, column.Type)
		if err != nil {
			return err
		}
		columns[i] = numbers
	}
	keep, err := launch.Host[bool](c, a.Keep)
	if err != nil {
		return err
	}
	var run fillRun
	for from, n := 0, a.X.Len(); from < n; from += runFills {
		for i := range run.load(&columns, keep, from, min(from+runFills, n)) {
			fill(run.x[i], run.y[i], run.weight[i])
		}
	}
	return nil
}

// WorthSumming reports whether the arrays are long enough to be summed where they lie. If not, their
// sums would take longer to fetch and read than they do.
func (t *Total) WorthSumming(a *Arrays) bool {
	const wordsPerFill, modestWords = 8, 1 << 20
	n, words := int64(a.X.Cap()), t.summaryShape(a).words()
	return words <= wordsPerFill*n && words <= modestWords+n
}

// SumTask returns a task that sums the arrays, and the array of its result.
func (t *Total) SumTask(c *slot.Cursor, a *Arrays) (task *launch.Task, summary launch.View) {
	shape := t.summaryShape(a)
	summary = launch.Make[int32](c, int(shape.words()), false)
	var work launch.View
	if shape.weighted() || shape.counts > sharedCounts || a.X.Cap() > fewFills {
		work = launch.Make[int64](c, int(shape.words())+1, true)
	}
	edges := t.edgeArrays()
	task, args := sumKernel.NewTask(a.X.Cap(), summary, a.X.View, a.Y.View, a.Weight.View, a.Keep, edges[0], edges[1], work)
	task.First(a.X.Count())
	args.types = [...]builtin.NumberType{a.X.Type, a.Y.Type, a.Weight.Type}
	args.shape = shape
	for i, axis := range t.axes {
		args.axes[i] = equalBins{axis.Low, axis.High, int64(axis.Bins)}
	}
	return task, summary
}

// edgeArrays returns the Edges of each axis as a constant array.
func (t *Total) edgeArrays() *[2]launch.View {
	t.makeEdges.Do(func() {
		for i, axis := range t.axes {
			t.edges[i] = launch.Constant(axis.Edges)
		}
	})
	return &t.edges
}

// Collect has the event put the result of a submitted SumTask in the journal when it ends.
func (t *Total) Collect(c *slot.Cursor, a *Arrays, summary launch.View, journal *slot.Journal[*Summary]) {
	p := pendingSummaries.Get().(*pendingSummary)
	*p = pendingSummary{t, t.summaryShape(a), summary, journal, c.Slot()}
	launch.ArenaOf(c).Track(p)
}

type pendingSummary struct {
	to      *Total
	shape   summaryShape
	words   launch.View
	journal *slot.Journal[*Summary]
	slot    *slot.Slot
}

var _ launch.Pending = (*pendingSummary)(nil)

var pendingSummaries = sync.Pool{New: func() any { return new(pendingSummary) }}

func (p *pendingSummary) Settle(c *slot.Cursor) error {
	words, err := launch.Host[int32](c, p.words)
	if err != nil || p.journal == nil {
		return err
	}
	p.journal.Add(p.slot, newSummary(p.to, p.shape, words))
	p.journal = nil // an event may be settled twice
	return nil
}

func (p *pendingSummary) Recycle() {
	*p = pendingSummary{}
	pendingSummaries.Put(p)
}
