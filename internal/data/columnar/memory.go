package columnar

import "runtime/debug"

// LargeBytes is the size from which a buffer is not kept for reuse. Only a very large event needs one.
const LargeBytes = 16 << 20

// DropIfLarge lets go of a large buffer, and has its memory back at once if nothing else points to it. A
// large event passes through a row of buffers, and the collector would otherwise keep all of them.
func DropIfLarge[S ~[]T, T any](buffer *S, elementBytes int) {
	if cap(*buffer)*elementBytes >= LargeBytes {
		*buffer = nil
		debug.FreeOSMemory()
	}
}
