package reduce_test

import (
	"slices"
	"testing"

	"github.com/athrun/athrun/kernel/reduce"
)

func TestCountPutsEachIntegerInItsOwnBin(t *testing.T) {
	for bins := 1; bins <= 200; bins++ {
		counts := make([]int32, bins+2)
		for x := -1; x <= bins; x++ {
			reduce.Count(counts, float64(x), 0, float64(bins))
		}
		if !slices.Equal(counts, slices.Repeat([]int32{1}, bins+2)) {
			t.Fatalf("%d bins hold %v", bins, counts)
		}
	}
}
