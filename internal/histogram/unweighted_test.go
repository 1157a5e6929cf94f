package histogram

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/athrun/athrun/internal/event/slot"
)

func TestUnweightedFillsSumAsOthersDo(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for round := range 120 {
		scale := math.Ldexp(1, rng.IntN(60)-30)
		axis := Axis{Bins: 1 + rng.IntN(600), Low: -scale * float64(rng.IntN(3)), High: scale * []float64{0.1, 1, 1.999, 2}[rng.IntN(4)]}
		edges := edgesOf(axis)
		draws := []func() float64{
			func() float64 { return axis.High * (1 - rng.Float64()/1000) },
			func() float64 { return math.Ldexp(axis.High*rng.Float64(), -rng.IntN(20)) },
			func() float64 { return math.Ldexp(axis.Low*rng.Float64(), -rng.IntN(100)) },
			func() float64 { return anyCoordinate(rng, edges) },
			func() float64 { return math.Nextafter(edges[rng.IntN(len(edges))], math.Inf(-1)) },
		}[:1+rng.IntN(5)]
		fills := make([]fill, rng.IntN(5000))
		for i := range fills {
			fills[i] = fill{x: draws[rng.IntN(len(draws))](), weight: 1}
		}

		got, want := filledBins(t, []Axis{axis}, nil), filledBins(t, []Axis{axis}, fills)
		switch round % 6 {
		case 0:
			got.book.tallyBytes = rng.IntN(10_000)
		case 1:
			add(got, []fill{{weight: 3}})
			add(want, []fill{{weight: 3}})
		}
		layout := new(slot.Layout)
		journal := got.NewUnweightedJournal(layout, false)
		s := slot.New(0, layout)
		s.Begin(0)
		for _, f := range fills {
			journal.Add(s, f.x)
		}
		journal.Flush()
		if got, want := savedBins(t, got), savedBins(t, want); got != want {
			t.Fatalf("on %+v they are saved as\n%s, want\n%s", axis, got, want)
		}
	}
}
