// Package cuda has what a CUDA programmer tries first.
package cuda

import (
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/atomic"
	"github.com/athrun/athrun/kernel/group"
)

//athrun:kernel
func ranks(i int, rank, counts []int32) { rank[i] = atomic.Add(&counts[0], 1) } // want atomic.Add | for a rank in a bin reduce.Group

//athrun:kernel
func appends(i int, list, count []int32) {
	at := atomic.Add(&count[0], 1) // want atomic.Add | use reduce.Compact
	list[at] = int32(i)
}

//athrun:kernel
func floatSum(i int, sum, x []float32) { atomic.Add(&sum[0], x[i]) } // want atomic.Add | add to a reduce.Sum

//athrun:kernel
func swaps(i int, owner []int32) { atomic.CompareAndSwap(&owner[0], 0, 1) } // want CompareAndSwap | choose one with atomic.Min

//athrun:kernel
func ownIndex(i int, x []int) { x[threadIdx.x] = 0 } // want threadIdx | the kernel's first parameter is its index

//athrun:kernel group=64
func barrier(g kernel.Group) { __syncthreads() } // want __sync | ends in a barrier

//athrun:kernel group=64
func method(g kernel.Group, x []int) { x[0] = g.Sum(x) } // want Sum | as in group.Sum(g, values)

//athrun:kernel
func sizeless(g kernel.Group) {} // want sizeless | write //athrun:kernel group=256

//athrun:kernel group=64
func groupless(i int) {} // want (i | write groupless(g kernel.Group, ...)

//athrun:kernel group=100
func ragged(g kernel.Group) {} // want ragged | a multiple of 32 up to 1024

//athrun:kernel 2d group=64
func flat(g kernel.Group) { _ = g.Index() } // want g.Index | call XY

//athrun:kernel group=64
func leaves(g kernel.Group, n int) {
	for t := range g.Threads() { // want g.Threads | use continue
		if t >= n {
			return
		}
	}
}

//athrun:kernel group=64
func nests(g kernel.Group, x []int) {
	for t := range g.Threads() {
		x[t] = group.Sum(g, x[64:]) // want group.Sum | end the loop over threads first
	}
}

//athrun:kernel group=64
func accumulates(g kernel.Group, x []int) {
	sum := 0
	for t := range g.Threads() { // want g.Threads | every thread of this phase assigns to sum
		sum += x[t]
	}
	x[0] = sum
}
