package avalancheschedulersvc

import (
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
)

func TestWorkingTimes(t *testing.T) {
	exact := counts{decisions: decisions{decided: 10}, timed: 10, worked: 1000, samples: 10, sampled: 1000}
	sampled := func(each int64) counts {
		return counts{decisions: decisions{decided: 310}, timed: 310, worked: 310 * each, samples: 10, sampled: 10 * each}
	}
	for name, c := range map[string]struct {
		nodes               []counts
		clockCost, capacity int64
		want                []float64
	}{
		"in proportion":           {[]counts{exact, sampled(50), {}}, 0, 1e6, []float64{1000, 15500, 0}},
		"without the clock":       {[]counts{exact, sampled(50)}, 40, 1e6, []float64{1000, 3500}},
		"no more than there was":  {[]counts{exact, sampled(50)}, 0, 9000, []float64{1000, 8000}},
		"measurements are intact": {[]counts{exact, sampled(50)}, 0, 100, []float64{1000, 500}},
	} {
		if got := workingTimes(c.nodes, c.clockCost, c.capacity); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestEstimatesOfUnevenShortAlgorithmsSeldomChange(t *testing.T) {
	var estimate atomic.Int64
	var m measurement
	estimate.Store(unknownCost)
	random, changes := rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		before := estimate.Load()
		m.add(&estimate, int64(400*random.ExpFloat64()))
		if estimate.Load() != before {
			changes++
		}
	}
	if cost := estimate.Load(); changes > 100 || cost < 100 || cost > 800 {
		t.Errorf("after %d changes the estimate is %d ns", changes, cost)
	}
	m.add(&estimate, 4*veryLongAlgorithm)
	if estimate.Load() >= longAlgorithm {
		t.Errorf("after one long execution it is %d ns", estimate.Load())
	}
	for range 3 {
		m.add(&estimate, 4*veryLongAlgorithm)
	}
	if estimate.Load() < veryLongAlgorithm {
		t.Errorf("after four it is %d ns", estimate.Load())
	}
}
