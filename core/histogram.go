package core

import (
	"cmp"
	"math"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	sums "github.com/athrun/athrun/internal/histogram"
	"github.com/athrun/athrun/internal/twin"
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

// Histogram3D is a Histogram of three dimensions.
type Histogram3D struct {
	Name, Title string
	X, Y, Z     Axis

	histogram
}

type histogram struct {
	handleSeal
	ledger *histogramLedger
}

func (*histogram) handle() {}

// Fill adds x with weight 1, provided that the event succeeds.
func (h *Histogram) Fill(evt *Event, x float64) {
	if l := h.ledger; l != nil && l.unweighted != nil {
		l.unweighted.Add(twin.Cursor(evt).Slot(), x)
		return
	}
	h.fill(evt, x, 0, 0, 1)
}

// FillWeighted adds x with a weight, which must be finite.
func (h *Histogram) FillWeighted(evt *Event, x, weight float64) { h.fill(evt, x, 0, 0, weight) }

// Fill adds a point with weight 1, provided that the event succeeds.
func (h *Histogram2D) Fill(evt *Event, x, y float64) { h.fill(evt, x, y, 0, 1) }

// FillWeighted adds a point with a weight, which must be finite.
func (h *Histogram2D) FillWeighted(evt *Event, x, y, weight float64) { h.fill(evt, x, y, 0, weight) }

// Fill adds a point with weight 1, provided that the event succeeds.
func (h *Histogram3D) Fill(evt *Event, x, y, z float64) { h.fill(evt, x, y, z, 1) }

// FillWeighted adds a point with a weight, which must be finite.
func (h *Histogram3D) FillWeighted(evt *Event, x, y, z, weight float64) { h.fill(evt, x, y, z, weight) }

func (h *histogram) fill(evt *Event, x, y, z, weight float64) {
	l := h.ledger
	if l == nil {
		failUnconnectedAccumulator()
	}
	if !(math.Abs(weight) <= math.MaxFloat64) {
		guard.Fail("the histogram %q is filled with the weight %v", l.name, weight)
	}
	if l.split != nil {
		l.split.Fill(twin.Cursor(evt), sums.Fill{X: x, Y: y, Z: z, Weight: weight})
		return
	}
	if f := l.journal.Extend(twin.Cursor(evt).Slot()); f != nil {
		f.To, f.X, f.Y, f.Z, f.Weight = l.total, x, y, z, weight
		return
	}
	l.journal.Add(twin.Cursor(evt).Slot(), sums.Fill{To: l.total, X: x, Y: y, Z: z, Weight: weight})
}

// Contents returns a copy of the total. Call it while no event is in flight.
func (h *histogram) Contents() interfaces.HistogramContents {
	if h.ledger == nil {
		return interfaces.HistogramContents{}
	}
	return h.ledger.Contents()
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

// UnmarshalText sets the name.
func (h *Histogram3D) UnmarshalText(name []byte) error {
	h.Name = string(name)
	return nil
}

func (h *Histogram) connect(first wiring.Ledger, name string, owner *wiring.Owner) (wiring.Ledger, error) {
	return h.open(first, cmp.Or(h.Name, name), h.Title, sums.Shape{Axes: []Axis{h.X}}, owner)
}

func (h *Histogram2D) connect(first wiring.Ledger, name string, owner *wiring.Owner) (wiring.Ledger, error) {
	return h.open(first, cmp.Or(h.Name, name), h.Title, sums.Shape{Axes: []Axis{h.X, h.Y}}, owner)
}

func (h *Histogram3D) connect(first wiring.Ledger, name string, owner *wiring.Owner) (wiring.Ledger, error) {
	return h.open(first, cmp.Or(h.Name, name), h.Title, sums.Shape{Axes: []Axis{h.X, h.Y, h.Z}}, owner)
}

func (h *histogram) open(first wiring.Ledger, name, title string, shape sums.Shape, owner *wiring.Owner) (wiring.Ledger, error) {
	if first != nil {
		h.ledger = histogramLedgerOf(first)
		return first, nil
	}
	total, err := owner.Book.NewTotal(shape)
	if err != nil {
		return nil, err
	}
	journals := owner.Journals()
	h.ledger = &histogramLedger{name: name, title: title, total: total, journal: journals.Fills, summaries: journals.Summaries}
	if owner.Analysis == nil {
		h.ledger.unweighted = total.NewUnweightedJournal(owner.Layout, owner.Shared)
	}
	return h.ledger.ledgerFor(owner), nil
}

// histogramLedger is a histogram's total, and the journals that it shares with its component's others.
type histogramLedger struct {
	name, title string
	total       *sums.Total
	journal     *slot.Journal[sums.Fill]
	summaries   *slot.Journal[*sums.Summary]
	// unweighted, unless it is nil, is the histogram's own journal for Histogram.Fill.
	unweighted *slot.Journal[float64]
	// split takes the place of total, which stays empty, in a job with samples, weights or variations.
	split *analysis.Split
}

var _ interfaces.IHistogram = (*histogramLedger)(nil)

func (l *histogramLedger) Name() string                       { return l.name }
func (l *histogramLedger) Merge(saved []byte) error           { return l.total.Merge(saved) }
func (*histogramLedger) AddSums(map[string]interfaces.Number) {}
func (*histogramLedger) OnFailure(func(error))                {}

func (l *histogramLedger) Flush() {
	if l.unweighted != nil {
		l.unweighted.Flush()
	}
	l.journal.Flush()
	l.summaries.Flush()
}

func (l *histogramLedger) Save() ([]byte, error) {
	l.Flush()
	return l.total.Save()
}

func (l *histogramLedger) Contents() interfaces.HistogramContents {
	l.Flush()
	contents := l.total.Contents()
	if l.split != nil {
		contents = l.split.Contents()
	}
	contents.Name, contents.Title = l.name, l.title
	return contents
}
