// Package atomic lets the indices of one kernel launch update the same integer.
//
// The operations return nothing, so the order of indices cannot show in a
// result. For the same reason a launch must use one kind of operation on an
// integer, and must not read it; checking mode finds either mistake.
//
// They are atomic among the indices of a launch, not among goroutines.
package atomic

// Integer is a type that every device can update atomically.
type Integer interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// Add adds x to *p, wrapping around.
func Add[T Integer](p *T, x T) { *p += x }

// Min lowers *p to x.
func Min[T Integer](p *T, x T) { *p = min(*p, x) }

// Max raises *p to x.
func Max[T Integer](p *T, x T) { *p = max(*p, x) }

// And clears the bits of *p that are clear in x.
func And[T Integer](p *T, x T) { *p &= x }

// Or sets the bits of *p that are set in x.
func Or[T Integer](p *T, x T) { *p |= x }

// Xor flips the bits of *p that are set in x.
func Xor[T Integer](p *T, x T) { *p ^= x }
