package core

import (
	"cmp"
	"math"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/wiring"
)

// Axis is the binning of one dimension of a histogram.
type Axis = interfaces.Axis

// Histogram is an accumulator of one dimension, which the job writes and plots at its end. Its
// fields are properties: a job file may set any of them, or give just the name. NaN is an overflow.
type Histogram struct {
	// Name is unique in the job; by default it is "Component.Field".
	Name, Title string
	X           Axis

	histogram
}

// Histogram2D is a Histogram of two dimensions.
type Histogram2D struct {
	Name, Title string
	X, Y        Axis

	histogram
}

type histogram struct {
	handleSeal
	ledger *ledger[fill]
}

type fill struct{ x, y, weight float64 }

func (*histogram) handle() {}

// Fill adds x with weight 1, provided that the event succeeds.
func (h *Histogram) Fill(evt *Event, x float64) { h.ledger.add(evt, fill{x: x, weight: 1}) }

// FillWeighted adds x with a weight, which must be finite.
func (h *Histogram) FillWeighted(evt *Event, x, weight float64) {
	h.weighted(evt, fill{x: x, weight: weight})
}

// Fill adds a point with weight 1, provided that the event succeeds.
func (h *Histogram2D) Fill(evt *Event, x, y float64) { h.ledger.add(evt, fill{x, y, 1}) }

// FillWeighted adds a point with a weight, which must be finite.
func (h *Histogram2D) FillWeighted(evt *Event, x, y, weight float64) {
	h.weighted(evt, fill{x, y, weight})
}

func (h *histogram) weighted(evt *Event, f fill) {
	if !(math.Abs(f.weight) <= math.MaxFloat64) && h.ledger != nil {
		guard.Fail("the histogram %q is filled with the weight %v", h.ledger.name, f.weight)
	}
	h.ledger.add(evt, f)
}

// Contents returns a copy of the total. Call it while no event is in flight.
func (h *histogram) Contents() interfaces.HistogramContents {
	if h.ledger == nil {
		return interfaces.HistogramContents{}
	}
	return histogramLedger{h.ledger}.Contents()
}

// UnmarshalText sets the name.
func (h *Histogram) UnmarshalText(name []byte) error {
	h.Name = string(name)
	return nil
}

// UnmarshalText sets the name.
func (h *Histogram2D) UnmarshalText(name []byte) error {
	h.Name = string(name)
	return nil
}

func (h *Histogram) connect(first wiring.Ledger, name string, layout *slot.Layout, shared bool) (wiring.Ledger, error) {
	return h.open(first, cmp.Or(h.Name, name), h.Title, []Axis{h.X}, layout, shared)
}

func (h *Histogram2D) connect(first wiring.Ledger, name string, layout *slot.Layout, shared bool) (wiring.Ledger, error) {
	return h.open(first, cmp.Or(h.Name, name), h.Title, []Axis{h.X, h.Y}, layout, shared)
}

func (h *histogram) open(first wiring.Ledger, name, title string, axes []Axis, layout *slot.Layout, shared bool) (wiring.Ledger, error) {
	if first != nil {
		h.ledger = first.(histogramLedger).ledger
		return first, nil
	}
	total, err := newBins(title, axes)
	if err != nil {
		return nil, err
	}
	h.ledger = newLedger[fill](name, total, layout, shared)
	return histogramLedger{h.ledger}, nil
}

// histogramLedger is the ledger that is also an interfaces.IHistogram.
type histogramLedger struct{ *ledger[fill] }

func (l histogramLedger) Contents() interfaces.HistogramContents {
	l.Flush()
	contents := l.total.(*bins).contents()
	contents.Name = l.name
	return contents
}
