package avalancheschedulersvc

import (
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/cacheline"
)

// seat is one of the ThreadPoolSize tokens. A goroutine whose wait has ended comes back, if all seats
// are busy, through the inbox of the one that it left. Its event then stays in one core's cache, and
// short waits by the hundred thousand do not meet at the pool's lock.
type seat struct {
	index int
	// These belong to the holder. backlog counts the waits since the seat last ran out of work.
	backlog int
	_       cacheline.Pad
	// long is set while the holder runs an algorithm that the inbox should not wait for.
	long atomic.Bool
	_    cacheline.Pad

	mu      sync.Mutex
	waiting atomic.Int32 // len(inbox) - head
	head    int
	inbox   []*worker
	_       cacheline.Pad
}

func (s *seat) push(w *worker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.head > 0 && len(s.inbox) == cap(s.inbox) {
		s.inbox, s.head = s.inbox[:copy(s.inbox, s.inbox[s.head:])], 0
	}
	s.inbox = append(s.inbox, w)
	s.waiting.Add(1)
}

// pop returns the goroutine that has been in the inbox longest, if its event is before the given
// entry; otherwise nil.
func (s *seat) pop(before int64) *worker {
	if s.waiting.Load() == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.head == len(s.inbox) || s.inbox[s.head].entry >= before {
		return nil
	}
	s.head++
	s.waiting.Add(-1)
	return s.inbox[s.head-1]
}

func (s *seat) mark(long bool) {
	if s.long.Load() != long {
		s.long.Store(long)
	}
}
