package launch

import (
	"slices"
	"sync/atomic"
)

// Stack collects chains from many goroutines without a lock. The zero value is empty.
type Stack struct{ top atomic.Pointer[Chain] }

// Push adds a chain.
func (s *Stack) Push(ch *Chain) {
	for {
		ch.below = s.top.Load()
		if s.top.CompareAndSwap(ch.below, ch) {
			return
		}
	}
}

// Drain appends all the chains to a list, in the order they were pushed.
func (s *Stack) Drain(list []*Chain) []*Chain {
	if s.top.Load() == nil {
		return list
	}
	start := len(list)
	for ch := s.top.Swap(nil); ch != nil; ch = ch.below {
		list = append(list, ch)
	}
	slices.Reverse(list[start:])
	return list
}
