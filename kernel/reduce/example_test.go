package reduce_test

import (
	"fmt"

	"github.com/athrun/athrun/kernel/reduce"
)

func ExampleSum() {
	var total reduce.Sum
	for _, x := range []float64{1e30, 0.25, -1e30} {
		total.Add(x)
	}
	fmt.Println(total.Value())
	// Output: 0.25
}

func ExampleCount() {
	counts := make([]int32, 1+4+1) // the underflow, four bins and the overflow
	for _, mass := range []float64{3.1, 91.2, 90.4, 125} {
		reduce.Count(counts, mass, 0, 100)
	}
	fmt.Println(counts)
	// Output: [0 1 0 0 2 1]
}
