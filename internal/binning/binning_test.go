package binning

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sort"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/testenv"
)

func TestIntegersLandInTheirOwnBins(t *testing.T) {
	for bins := 1; bins <= 200; bins++ {
		for _, low := range []int{0, -7, 1010} {
			for _, width := range []int{1, 3, 10} {
				for x := range bins * width {
					if got := Find(float64(low+x), float64(low), float64(low+bins*width), bins); got != 1+x/width {
						t.Fatalf("%d is in bin %d of %d bins of width %d from %d", low+x, got, bins, width, low)
					}
				}
			}
		}
	}
}

type fill struct {
	x, low, high float64
	bins         int
}

func (f fill) edge(i int) float64 {
	return f.low + float64(float64(i)*((f.high-f.low)/float64(f.bins)))
}

// nearEdges gives values on and beside the edges of axes with decimal and with arbitrary limits.
func nearEdges() (fills []fill) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		f := fill{bins: 1 + rng.IntN(300), low: float64(rng.IntN(200)-100) / 10}
		f.high = f.low + float64(1+rng.IntN(1000))/10
		if rng.IntN(3) == 0 {
			scale := math.Ldexp(rng.Float64(), rng.IntN(80)-40)
			f.low, f.high = f.low*scale, f.high*scale
		}
		edge := f.edge(rng.IntN(f.bins + 1))
		for _, x := range []float64{edge, math.Round(edge*100) / 100, f.low, f.high, f.low + rng.Float64()*(f.high-f.low)} {
			for _, f.x = range []float64{math.Nextafter(x, math.Inf(-1)), x, math.Nextafter(x, math.Inf(1))} {
				fills = append(fills, f)
			}
		}
	}
	for _, x := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -1e-17} {
		fills = append(fills, fill{x, -1, 0, 1})
	}
	return append(fills, fill{math.Nextafter(0.1, 0), -1e6, 0.1, 3}, fill{math.Nextafter(1, 0), -1e10, 1, 3})
}

func TestABinIncludesItsLowerEdge(t *testing.T) {
	for _, f := range nearEdges() {
		want := sort.Search(f.bins+1, func(i int) bool { return f.x < min(f.edge(i), f.high) })
		if got := Find(f.x, f.low, f.high, f.bins); got != want {
			t.Fatalf("%+v is in bin %d, want %d", f, got, want)
		}
	}
}

func TestBinsTooNarrowToTellApartStayInRange(t *testing.T) {
	for _, f := range []fill{{0, 0, 1e-323, 100}, {5e-324, 0, 1e-323, 100}, {1e16, 1e16, 1e16 + 2, 100}} {
		if got := Find(f.x, f.low, f.high, f.bins); got < 1 || got > f.bins+1 {
			t.Errorf("%+v is in bin %d", f, got)
		}
	}
}

func TestAgreesWithROOT(t *testing.T) {
	const script = `
import sys, ROOT
for line in sys.stdin:
    bins, *numbers = line.split()
    low, high, x = map(float, numbers)
    print(ROOT.TAxis(int(bins), low, high).FindBin(x))
`
	fills := nearEdges()
	var input strings.Builder
	for _, f := range fills {
		fmt.Fprintln(&input, f.bins, f.low, f.high, f.x)
	}
	python := testenv.ROOT(t, "python", "-c", script)
	python.Stdin, python.Stderr = strings.NewReader(input.String()), t.Output()
	output, err := python.Output()
	answers := strings.Fields(string(output))
	if err != nil || len(answers) != len(fills) {
		t.Fatalf("%d answers for %d values: %v", len(answers), len(fills), err)
	}
	for i, f := range fills {
		if got := Find(f.x, f.low, f.high, f.bins); fmt.Sprint(got) != answers[i] {
			t.Fatalf("%+v is in bin %d, and in ROOT's bin %s", f, got, answers[i])
		}
	}
}
