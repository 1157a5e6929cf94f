//go:build !race

// The race detector makes a sync.Pool forget what it is given.

package correction_test

import (
	"testing"

	"github.com/athrun/athrun/physics/correction"
)

func TestEvalDoesNotAllocate(t *testing.T) {
	muon := correction.Func3[string, float64, float64]{Func: correction.Func{File: sampleFile, Name: "muon"}}
	twice := correction.Func2[float64, uint64]{Func: correction.Func{File: sampleFile, Name: "twice"}}
	if muon.Load() != nil || twice.Load() != nil {
		t.Fatal("cannot load")
	}
	x := 1000.0
	allocations := testing.AllocsPerRun(100, func() {
		x += muon.Eval("up", 1, x) + muon.Eval("nominal", 1, x) + twice.Eval(x, uint64(x))
		x = 1000 + twice.Func.Eval(correction.Value(x), correction.Value(7))
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
