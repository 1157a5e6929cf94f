package core

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/binning"
)

// maxCells is the most cells in a histogram, flow cells included.
const maxCells = 1 << 24

// bins is a histogram's total. Its exported fields are its saved form.
type bins struct {
	title string
	Axes  []Axis
	// Unit counts the fills of weight 1 in each cell; Weighted has the cells with any other.
	Unit     []int64
	Weighted map[int]*weights `json:",omitempty"`
	Entries  int64
	// Moments are those of x, x², y, y² and xy.
	Moments [5]Sum

	byCell []*weights // Weighted again, to spare each fill the hashing; nil until it is needed
}

type weights struct{ W, W2 Sum }

func newBins(title string, axes []Axis) (*bins, error) {
	cells := 1
	for i := range axes {
		if err := completeAxis(&axes[i]); err != nil {
			return nil, fmt.Errorf("axis %c %w", 'X'+i, err)
		}
		cells *= min(axes[i].Bins, maxCells) + 2
		if cells > maxCells {
			return nil, fmt.Errorf("it has more than %d cells", maxCells)
		}
	}
	return &bins{title: title, Axes: axes, Unit: make([]int64, cells), Weighted: map[int]*weights{}}, nil
}

// completeAxis checks an axis. Edges replace the equal bins, which may be the component's default.
func completeAxis(a *Axis) error {
	if len(a.Edges) > 0 {
		for i := 1; i < len(a.Edges); i++ {
			if !(a.Edges[i-1] < a.Edges[i]) {
				return fmt.Errorf("needs increasing Edges, but %v is followed by %v", a.Edges[i-1], a.Edges[i])
			}
		}
		a.Bins, a.Low, a.High = len(a.Edges)-1, a.Edges[0], a.Edges[len(a.Edges)-1]
	}
	if a.Bins < 1 {
		return errors.New("needs Bins of 1 or more, or at least two Edges")
	}
	if !(a.Low < a.High) || math.IsInf(a.High-a.Low, 0) {
		return fmt.Errorf("needs a finite range with Low below High, not %v to %v", a.Low, a.High)
	}
	return nil
}

// locate returns 0 for an underflow, Bins+1 for an overflow, and the bin from 1 otherwise.
func locate(a *Axis, x float64) int {
	if len(a.Edges) > 0 {
		return sort.Search(len(a.Edges), func(i int) bool { return a.Edges[i] > x })
	}
	return binning.Find(x, a.Low, a.High, a.Bins)
}

func (b *bins) Add(fills []fill) {
	b.Entries += int64(len(fills))
	x := &b.Axes[0]
	for _, f := range fills {
		cell := locate(x, f.x)
		inside := cell >= 1 && cell <= x.Bins
		if len(b.Axes) == 2 {
			row := locate(&b.Axes[1], f.y)
			cell += row * (x.Bins + 2)
			inside = inside && row >= 1 && row <= b.Axes[1].Bins
			if inside {
				b.Moments[2].Add(f.weight * f.y)
				b.Moments[3].Add(f.weight * f.y * f.y)
				b.Moments[4].Add(f.weight * f.x * f.y)
			}
		}
		if inside {
			b.Moments[0].Add(f.weight * f.x)
			b.Moments[1].Add(f.weight * f.x * f.x)
		}
		if f.weight == 1 {
			b.Unit[cell]++
			continue
		}
		w := b.weightsOf(cell)
		w.W.Add(f.weight)
		w.W2.Add(f.weight * f.weight)
	}
}

func (b *bins) weightsOf(cell int) *weights {
	if b.byCell == nil {
		b.byCell = make([]*weights, len(b.Unit))
	}
	w := b.byCell[cell]
	if w == nil {
		w = new(weights)
		b.byCell[cell], b.Weighted[cell] = w, w
	}
	return w
}

func (b *bins) Save() ([]byte, error) { return json.Marshal(b) }

func (b *bins) Merge(saved []byte) error {
	var other bins
	if err := decodeSaved(saved, &other); err != nil {
		return err
	}
	same := len(other.Unit) == len(b.Unit) && slices.EqualFunc(b.Axes, other.Axes, func(p, q Axis) bool {
		return p.Bins == q.Bins && p.Low == q.Low && p.High == q.High && slices.Equal(p.Edges, q.Edges)
	})
	for cell, w := range other.Weighted {
		same = same && w != nil && cell >= 0 && cell < len(b.Unit)
	}
	if !same {
		return errors.New("the saved histogram has other bins")
	}
	b.Entries += other.Entries
	for cell, n := range other.Unit {
		b.Unit[cell] += n
	}
	for cell, w := range other.Weighted {
		b.weightsOf(cell).W.Merge(&w.W)
		b.weightsOf(cell).W2.Merge(&w.W2)
	}
	for i := range b.Moments {
		b.Moments[i].Merge(&other.Moments[i])
	}
	return nil
}

func (b *bins) contents() interfaces.HistogramContents {
	c := interfaces.HistogramContents{
		Title: b.title, Axes: slices.Clone(b.Axes), Entries: b.Entries,
		SumW: make([]float64, len(b.Unit)), SumW2: make([]float64, len(b.Unit)),
		SumWX: b.Moments[0].Value(), SumWX2: b.Moments[1].Value(),
		SumWY: b.Moments[2].Value(), SumWY2: b.Moments[3].Value(), SumWXY: b.Moments[4].Value(),
	}
	for cell, n := range b.Unit {
		c.SumW[cell], c.SumW2[cell] = float64(n), float64(n)
	}
	for cell, w := range b.Weighted {
		var sum weights
		sum.W.Add(c.SumW[cell])
		sum.W2.Add(c.SumW[cell])
		sum.W.Merge(&w.W)
		sum.W2.Merge(&w.W2)
		c.SumW[cell], c.SumW2[cell] = sum.W.Value(), sum.W2.Value()
	}
	return c
}
