package kernel

import (
	"iter"

	"github.com/athrun/athrun/kernel/internal/place"
)

// Group is the first parameter of a kernel marked //athrun:kernel group=SIZE. Such a kernel runs once
// for each group, and shares out its work in phases: loops over Threads or Range. On a GPU a phase is run
// by all the group's threads at once and ends in a barrier. On the CPU it is a vectorised loop.
//
// Variables declared outside the phases are shared by the threads. Within one phase no thread may touch
// what another writes, unless both make the same atomic operation; checking mode finds one that does.
// A phase cannot be left by break or return, and cannot hold another.
//
// An array whose element t is only ever used by thread t costs a register on a GPU, not shared memory.
type Group struct{ at place.Group }

// Index is the group's number, in a launch of one dimension.
func (g Group) Index() int { return g.at.X }

// XY is the group's position under the option 2d.
func (g Group) XY() (x, y int) { return g.at.X, g.at.Y }

// XYZ is the group's position under the option 3d.
func (g Group) XYZ() (x, y, z int) { return g.at.X, g.at.Y, g.at.Z }

// Size is the number of threads, as in the kernel's directive.
func (g Group) Size() int { return g.at.Size }

// Threads is a phase with one trip for each thread.
func (g Group) Threads() iter.Seq[int] { return g.Range(g.Size()) }

// Range is a phase with a trip for each number below n. The threads take them in turn, and each trip
// counts as a thread of its own.
func (g Group) Range(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for t := range n {
			if !yield(t) {
				return
			}
		}
	}
}
