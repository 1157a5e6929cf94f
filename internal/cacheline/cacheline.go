// Package cacheline keeps what one core writes for every event off the cache lines of the others.
// Fetching a line from another core takes as long as scheduling an algorithm.
package cacheline

import "unsafe"

const size = 64

// Pad separates fields that different cores write.
type Pad [size]byte

// New returns a T that shares no line with another object.
func New[T any]() *T {
	return &new(struct {
		_     Pad
		value T
		_     Pad
	}).value
}

// Slice returns n elements, with room for at least one more, that share no line with another object.
// It relies on Go's aligning an allocation of whole lines to a line.
func Slice[T any](n int) []T {
	each := unsafe.Sizeof(*(*T)(nil))
	step := int(size / min(size, each&-each))
	return make([]T, n, (n+step)&^(step-1))
}

// Claim starts taking the lines of some memory for this core to write. Issued together, their
// transfers overlap with each other and with what follows; left to locks, each would be waited for.
func Claim(p unsafe.Pointer, bytes uintptr) { claim(p, bytes) }
