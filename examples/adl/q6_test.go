package adl

import (
	"testing"

	"github.com/athrun/athrun/physics"
)

func TestNearestTrijet(t *testing.T) {
	// At rest, masses add: 50 + 60 + 62 is the nearest to 172.5, and the first of two such.
	jets := []physics.Vector{{E: 10}, {E: 50}, {E: 60}, {E: 62}, {E: 62}}
	var plain, compiled [3]trijet
	for i := range plain {
		nearestTrijet(i, plain[:], jets, 172.5)
	}
	if err := nearestTrijetCPU(len(compiled), compiled[:], jets, 172.5); err != nil {
		t.Fatal(err)
	}
	if want := (trijet{distance: 0.5, i: 1, j: 2, k: 3}); plain[1] != want || compiled != plain {
		t.Errorf("got %v and, compiled, %v; want %v in the middle", plain, compiled, want)
	}
}
