package random_test

import (
	"fmt"

	"github.com/athrun/athrun/kernel/random"
)

func Example() {
	const seed = 2026
	// The numbers of an index do not depend on which indices ran before it.
	for _, index := range []int{0, 1, 0} {
		r := random.New(seed, index)
		fmt.Println(index, r.Float32(), r.Normal())
	}
	// Output:
	// 0 0.522335 -0.9074493845394686
	// 1 0.11822599 -0.26368877787244294
	// 0 0.522335 -0.9074493845394686
}
