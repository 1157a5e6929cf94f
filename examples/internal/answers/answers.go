// Package answers gives the examples' tests the results that the public data files should have.
package answers

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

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

// Check fails the test unless every bin is the same.
func (want Histogram) Check(t testing.TB, name string, got interfaces.HistogramSummary) {
	t.Helper()
	if len(want.Counts) == 0 || !slices.Equal(got.Counts, want.Counts) || got.Underflow != want.Underflow || got.Overflow != want.Overflow {
		t.Errorf("%s: got %v, want %v", name, got, want)
	}
}
