package atomic_test

import (
	"fmt"

	"github.com/athrun/athrun/kernel/atomic"
)

func Example() {
	// The body of a kernel: every index may update the same elements.
	occupancy := func(i int, hits, latest []int32, layer []uint8, time []int32) {
		atomic.Add(&hits[layer[i]], 1)
		atomic.Max(&latest[layer[i]], time[i])
	}

	hits, latest := make([]int32, 2), make([]int32, 2)
	for i := range 3 {
		occupancy(i, hits, latest, []uint8{1, 0, 1}, []int32{40, 7, 25})
	}
	fmt.Println(hits, latest)
	// Output: [1 2] [7 40]
}
