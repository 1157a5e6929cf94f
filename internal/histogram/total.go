package histogram

import (
	"slices"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/exact"
)

// Fill is one entry for a total. Coordinates for which it has no axis are ignored.
type Fill struct {
	To           *Total
	X, Y, Weight float64
}

// Total is the sums of one histogram. Only its book fills it, and it is read while nothing does.
type Total struct {
	book  *Book
	index int // among the book's totals
	axes  []interfaces.Axis
	cells int
	pages []sharedPage

	mu sync.Mutex // guards statistics
	statistics
}

type sharedPage struct {
	mu sync.Mutex
	page
}

// statistics is what a histogram knows besides its cells.
type statistics struct {
	entries int64
	// moments are those of x and x², and with two axes also of y, y² and xy.
	moments []exact.Sum
}

func newStatistics(axes int) statistics {
	return statistics{moments: make([]exact.Sum, axes*(axes+3)/2)}
}

func (s *statistics) merge(other *statistics) {
	s.entries += other.entries
	for i := range s.moments {
		s.moments[i].Merge(&other.moments[i])
	}
}

// NewTotal checks the axes, which it keeps, and returns an empty total.
func (b *Book) NewTotal(axes []interfaces.Axis) (*Total, error) {
	cells, err := completeAxes(axes)
	if err != nil {
		return nil, err
	}
	return b.newTotal(axes, cells), nil
}

// Like returns an empty total with the same axes. It may be called while events are in flight.
func (t *Total) Like() *Total { return t.book.newTotal(t.axes, t.cells) }

func (b *Book) newTotal(axes []interfaces.Axis, cells int) *Total {
	t := &Total{book: b, axes: axes, cells: cells, statistics: newStatistics(len(axes))}
	t.index = int(b.totals.Add(1) - 1)
	t.pages = make([]sharedPage, (cells+pageCells-1)/pageCells)
	for i := range t.pages {
		t.pages[i].size = min(pageCells, cells-i*pageCells)
	}
	return t
}

// locate returns the cell of a fill, and adds the fill to the statistics.
func (t *Total) locate(f *Fill, s *statistics) (cell int) {
	s.entries++
	x := &t.axes[0]
	cell = findBin(x, f.X)
	inside := cell >= 1 && cell <= x.Bins
	if len(t.axes) == 2 {
		row := findBin(&t.axes[1], f.Y)
		cell += row * (x.Bins + 2)
		inside = inside && row >= 1 && row <= t.axes[1].Bins
		if inside {
			s.moments[2].Add(f.Weight * f.Y)
			s.moments[3].Add(f.Weight * f.Y * f.Y)
			s.moments[4].Add(f.Weight * f.X * f.Y)
		}
	}
	if inside {
		s.moments[0].Add(f.Weight * f.X)
		s.moments[1].Add(f.Weight * f.X * f.X)
	}
	return cell
}

// fill adds a fill that no tally has room for.
func (t *Total) fill(f *Fill) {
	t.mu.Lock()
	cell := t.locate(f, &t.statistics)
	t.mu.Unlock()
	t.fillCell(cell, f.Weight)
}

func (t *Total) fillCell(cell int, weight float64) {
	p := &t.pages[cell/pageCells]
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fill(cell%pageCells, weight)
}

// AddCell adds sums of weights and of their squares to a cell. Any goroutine may call it.
func (t *Total) AddCell(cell int, weights, squares *exact.Sum) {
	p := &t.pages[cell/pageCells]
	p.mu.Lock()
	defer p.mu.Unlock()
	p.addSum(cell%pageCells, sumW, weights)
	p.addSum(cell%pageCells, sumW2, squares)
}

// AddCount adds n fills of weight 1 to a cell. Any goroutine may call it.
func (t *Total) AddCount(cell int, n int64) {
	p := &t.pages[cell/pageCells]
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count(cell%pageCells, n)
}

// AddStatistics adds the number of the fills behind AddCell and AddCount, and their moments: those of
// x and x², and with two axes also of y, y² and xy. Any goroutine may call it.
func (t *Total) AddStatistics(entries int64, moments []exact.Sum) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.merge(&statistics{entries, moments})
}

// Contents returns a rounded copy, without name and title.
func (t *Total) Contents() interfaces.HistogramContents {
	t.book.collect(t)
	c := interfaces.HistogramContents{
		Axes: slices.Clone(t.axes), Entries: t.entries,
		SumW: make([]float64, t.cells), SumW2: make([]float64, t.cells),
	}
	for i, to := range []*float64{&c.SumWX, &c.SumWX2, &c.SumWY, &c.SumWY2, &c.SumWXY}[:len(t.moments)] {
		*to = t.moments[i].Value()
	}
	for i := range t.pages {
		t.pages[i].round(c.SumW[i*pageCells:], c.SumW2[i*pageCells:])
	}
	return c
}
