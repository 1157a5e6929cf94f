package shadow

import "github.com/athrun/athrun/kernel/atomic"

const max = 100 // want max | rename this one

//athrun:kernel
func greatest(i int, out []int) { atomic.Max(&out[0], i) }
