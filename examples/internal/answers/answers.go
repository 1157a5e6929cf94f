// Package answers gives the examples' tests the results that the public data files should have.
package answers

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

// File is the part of ../shared/data/expected.json about one file's analyses.
type File struct {
	Dimuon struct {
		Selected int64     `json:"two_opposite_charge"`
		Mass     Histogram `json:"mass_0_120"`
	}
	// ADL has a Histogram for each query, and the name of the b-tag column.
	ADL map[string]json.RawMessage
}

// Histogram is a histogram as computed by uproot.
type Histogram struct {
	Counts              []float64
	Underflow, Overflow float64
	// EdgeDistance is how near, in bins, any value came to an edge.
	EdgeDistance *float64 `json:"min_edge_distance_bins"`
}

// Read gives the answers by file name.
func Read(t testing.TB) (answers map[string]File) {
	t.Helper()
	data, err := os.ReadFile(testenv.Shared(t, "data", "expected.json"))
	if err == nil {
		err = json.Unmarshal(data, &answers)
	}
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

// Check fails the test unless every bin is the same. The answers may have a value that lies on an
// edge one bin too low, so where there is one, only the totals of the bins are compared.
func (want Histogram) Check(t testing.TB, name string, got interfaces.HistogramSummary) {
	t.Helper()
	same := slices.Equal(got.Counts, want.Counts)
	if want.EdgeDistance != nil && *want.EdgeDistance == 0 {
		same = len(got.Counts) == len(want.Counts) && floats.Sum(got.Counts) == floats.Sum(want.Counts)
	}
	if len(want.Counts) == 0 || !same || got.Underflow != want.Underflow || got.Overflow != want.Overflow {
		t.Errorf("%s: got %v, want %v", name, got, want)
	}
}
