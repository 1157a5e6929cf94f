package interfaces

import (
	"slices"

	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/suggest"
)

// Axis is the binning of one dimension: Bins equal bins from Low to High, the given Edges, or a bin for
// each of the BinLabels. A bin includes its lower edge.
type Axis struct {
	Label     string    `json:",omitempty"`
	Bins      int       `json:",omitempty"`
	Low, High float64   `json:",omitempty"`
	Edges     []float64 `json:",omitempty"`
	// BinLabels replace the other binnings. The first label's bin goes from 0 to 1, and so on.
	BinLabels []string `json:",omitempty"`
}

// At returns the value that fills a labelled bin. A label that the axis lacks fails the event.
func (a *Axis) At(label string) float64 {
	i := slices.Index(a.BinLabels, label)
	if i < 0 {
		guard.Fail("%q is not among the histogram's BinLabels %.500q%s", label, a.BinLabels[:min(len(a.BinLabels), 20)], suggest.Nearest(label, a.BinLabels))
	}
	return float64(i)
}

// HistogramContents is a copy of a histogram's total. Sums are exact until rounded here.
type HistogramContents struct {
	Name, Title string
	// Axes has one to three elements. Bins, Low and High are set also where there are Edges or BinLabels.
	Axes []Axis
	// Entries counts all fills.
	Entries int64
	// SumW and SumW2 hold the weights and their squares for each cell, in ROOT's order: along an
	// axis come the underflow, the bins and the overflow, and x varies fastest.
	SumW, SumW2 []float64
	// The moments of the fills that are inside all axes. A profile's value counts as the coordinate
	// after its last axis.
	SumWX, SumWX2, SumWY, SumWY2, SumWXY float64
	SumWZ, SumWZ2, SumWXZ, SumWYZ        float64

	// SumWV and SumWV2 are nil except in a profile. They hold each cell's sums of weight × value and of
	// weight × value², so its mean is SumWV / SumW. ValueLabel says what the value is.
	SumWV, SumWV2 []float64
	ValueLabel    string
}
