package histogram

import (
	"slices"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/exact"
)

// Fill is one entry for a total. Coordinates for which it has no axis are ignored, except that a
// profile takes the next as its value.
type Fill struct {
	To              *Total
	X, Y, Z, Weight float64
}

// Shape is what kind of histogram a total is.
type Shape struct {
	Axes       []interfaces.Axis
	Profile    bool
	ValueLabel string
}

// profileBlocks is how many times a profile stores each cell: for sums of weight, of weight × value, and of
// weight × value².
const profileBlocks = 3

// Total is the sums of one histogram. Only its book fills it, and it is read while nothing does.
type Total struct {
	book  *Book
	index int // among the book's totals
	axes  []interfaces.Axis
	cells int // stored, so in a profile profileBlocks times those of its axes

	profile    bool
	valueLabel string

	plain plainAxis
	pages []sharedPage

	makeEdges sync.Once
	edges     [2]launch.View // see edgeArrays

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
	// moments are those of x and x², then of y, y² and xy, then of z, z², xz and yz, as far as fills have them.
	moments []exact.Sum
}

func (t *Total) newStatistics() statistics {
	coordinates := len(t.axes)
	if t.profile {
		coordinates++
	}
	return statistics{moments: make([]exact.Sum, coordinates*(coordinates+3)/2)}
}

func (s *statistics) merge(other *statistics) {
	s.entries += other.entries
	for i := range s.moments {
		s.moments[i].Merge(&other.moments[i])
	}
}

// NewTotal checks the axes, which it keeps, and returns an empty total.
func (b *Book) NewTotal(shape Shape) (*Total, error) {
	cells, err := completeAxes(shape.Axes)
	if err != nil {
		return nil, err
	}
	if shape.Profile {
		cells *= profileBlocks
	}
	return b.newTotal(shape, cells), nil
}

// Like returns an empty total with the same axes. It may be called while events are in flight.
func (t *Total) Like() *Total {
	return t.book.newTotal(Shape{t.axes, t.profile, t.valueLabel}, t.cells)
}

func (b *Book) newTotal(shape Shape, cells int) *Total {
	t := &Total{book: b, axes: shape.Axes, cells: cells, profile: shape.Profile, valueLabel: shape.ValueLabel}
	t.statistics, t.plain = t.newStatistics(), plainAxisOf(shape)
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
	if len(t.axes) > 1 {
		row := findBin(&t.axes[1], f.Y)
		inside = inside && row >= 1 && row <= t.axes[1].Bins
		if len(t.axes) > 2 {
			layer := findBin(&t.axes[2], f.Z)
			inside = inside && layer >= 1 && layer <= t.axes[2].Bins
			row += layer * (t.axes[1].Bins + 2)
		}
		cell += row * (x.Bins + 2)
	}
	if !inside {
		return cell
	}
	m := s.moments
	m[0].Add(f.Weight * f.X)
	m[1].Add(f.Weight * f.X * f.X)
	if len(m) > 2 {
		m[2].Add(f.Weight * f.Y)
		m[3].Add(f.Weight * f.Y * f.Y)
		m[4].Add(f.Weight * f.X * f.Y)
	}
	if len(m) > 5 {
		m[5].Add(f.Weight * f.Z)
		m[6].Add(f.Weight * f.Z * f.Z)
		m[7].Add(f.Weight * f.X * f.Z)
		m[8].Add(f.Weight * f.Y * f.Z)
	}
	return cell
}

// fill adds a fill that no tally has room for.
func (t *Total) fill(f *Fill) {
	t.mu.Lock()
	cell := t.locate(f, &t.statistics)
	t.mu.Unlock()
	t.fillCell(cell, f.Weight)
	if t.profile {
		t.fillValue(cell, f, t.fillCell)
	}
}

// fillValue has add put a profile's value into the blocks after the first.
func (t *Total) fillValue(cell int, f *Fill, add func(cell int, term float64)) {
	value, block := f.Y, t.cells/profileBlocks
	if len(t.axes) == 2 {
		value = f.Z
	}
	add(cell+block, f.Weight*value)
	add(cell+2*block, f.Weight*value*value)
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
	for i, to := range []*float64{&c.SumWX, &c.SumWX2, &c.SumWY, &c.SumWY2, &c.SumWXY, &c.SumWZ, &c.SumWZ2, &c.SumWXZ, &c.SumWYZ}[:len(t.moments)] {
		*to = t.moments[i].Value()
	}
	for i := range t.pages {
		t.pages[i].round(c.SumW[i*pageCells:], c.SumW2[i*pageCells:])
	}
	if t.profile {
		n := t.cells / profileBlocks
		c.SumW, c.SumWV, c.SumWV2 = c.SumW[:n:n], c.SumW[n:2*n:2*n], c.SumW[2*n:]
		c.SumW2, c.ValueLabel = c.SumW2[:n:n], t.valueLabel
	}
	return c
}

// Mean is that of a profile's values in one cell, and 0 if it has none.
func Mean(c interfaces.HistogramContents, cell int) float64 {
	if c.SumW[cell] == 0 {
		return 0
	}
	return c.SumWV[cell] / c.SumW[cell]
}
