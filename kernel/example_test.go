package kernel_test

import (
	"fmt"

	"github.com/athrun/athrun/kernel"
)

// In an algorithm, the event takes the place of nil and owns the memory.
func ExampleMake() {
	array := kernel.Make[float32](nil, 5)
	middle, _ := array.Slice(1, 3).Host(nil)
	copy(middle, []float32{7, 8})
	fmt.Println(array.Host(nil))
	// Output: [0 7 8 0 0] <nil>
}
