package launch

import (
	"slices"
	"sync/atomic"
)

// Stack collects tasks from many goroutines without a lock. The zero value is empty.
type Stack struct{ top atomic.Pointer[Task] }

// Push adds a task.
func (s *Stack) Push(t *Task) {
	for {
		t.below = s.top.Load()
		if s.top.CompareAndSwap(t.below, t) {
			return
		}
	}
}

// Drain appends all the tasks to a list, in the order they were pushed.
func (s *Stack) Drain(list []*Task) []*Task {
	if s.top.Load() == nil {
		return list
	}
	start := len(list)
	for t := s.top.Swap(nil); t != nil; t = t.below {
		list = append(list, t)
	}
	slices.Reverse(list[start:])
	return list
}
