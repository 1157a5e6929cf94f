package adl

import "testing"

func TestNearestTrijet(t *testing.T) {
	// At rest, masses add: 50 + 60 + 62 is the nearest to 172.5, and the first of two such.
	jets := []p4{{e: 10}, {e: 50}, {e: 60}, {e: 62}, {e: 62}}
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
