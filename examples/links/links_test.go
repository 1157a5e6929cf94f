package links

import (
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/internal/testenv"
)

func product[T any](t *testing.T, algorithm, key, input string) (values []T) {
	athruntest.Run(t, athruntest.Algorithm(algorithm), athruntest.Output(key, &values),
		athruntest.Set("EventSelector.Input="+input, "ApplicationMgr.EvtMax=-1"))
	return values
}

// skims gives a file's tree and a copy of all of it in each format.
func skims(t *testing.T, input string) []string {
	inputs := []string{input}
	for _, format := range [][2]string{{"TTree", "skim.root"}, {"RNTuple", "skim.root"}, {"Parquet", "skim.parquet"}} {
		path := filepath.Join(t.TempDir(), format[1])
		athruntest.Run(t, athruntest.File(testenv.Shared(t, "faults", "copy.yaml")),
			athruntest.Set("EventSelector.Input="+input, "Skim.Format="+format[0], "Skim.File="+path))
		inputs = append(inputs, path)
	}
	return inputs
}

// The right answers are from uproot.
func checkSum(t *testing.T, input string, values []float64, n int, want float64) {
	t.Helper()
	sum := 0.0
	for _, x := range values {
		sum += math.Abs(x)
	}
	if len(values) != n || !(math.Abs(sum-want) < 1e-9) {
		t.Errorf("%s: got %d values that sum to %v, want %d and %v", input, len(values), sum, n, want)
	}
}

func TestElectronTracks(t *testing.T) {
	for _, input := range skims(t, testenv.Shared(t, "data", "PHYSLITE_example.root")) {
		checkSum(t, input, slices.Concat(product[[]float64](t, "PHYSLITEExample", "Electron_d0Significance", input)...), 134, 121.18417361111585)
	}
}

func TestTrackErrors(t *testing.T) {
	for _, input := range skims(t, testenv.Shared(t, "formats", "ttree", "edm4hep.root")+":events") {
		first := product[[][]float64](t, "EDM4hepExample", "Track_omegaErrors", input)[0]
		checkSum(t, input, slices.Concat(first...), 5, math.Sqrt(47)*(1.0/50+1.0/62+1.0/74+1.0/86+1.0/98))
	}
}

func TestChargedFraction(t *testing.T) {
	for _, input := range skims(t, testenv.Shared(t, "formats", "ttree", "uproot-issue513.root")) {
		checkSum(t, input, slices.Concat(product[[]float64](t, "DelphesExample", "Jet_chargedFraction", input)...), 60, 25.48037308600939)
	}
}
