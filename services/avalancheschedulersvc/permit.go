package avalancheschedulersvc

import (
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/cacheline"
)

// permit is the right to compute, of which there are ThreadPoolSize. A worker whose wait has ended
// comes back, if all permits are held, through the inbox of the one that it gave up. Its event then stays
// in one core's cache, and short waits by the hundred thousand do not meet at the pool's lock.
type permit struct {
	index int
	// busyStreak counts its holders' waits since the permit last ran out of work. Only the holder uses it.
	busyStreak int
	_          cacheline.Pad
	// long is set by the holder while it runs an algorithm that the inbox should not wait for.
	long atomic.Bool
	_    cacheline.Pad

	// mu guards head and inbox. waiting, which is len(inbox) - head, is written under it and read without.
	mu      sync.Mutex
	waiting atomic.Int32
	head    int
	inbox   []*worker
	_       cacheline.Pad
}

func (p *permit) push(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.head > 0 && len(p.inbox) == cap(p.inbox) {
		kept := copy(p.inbox, p.inbox[p.head:])
		p.inbox, p.head = p.inbox[:kept], 0
	}
	p.inbox = append(p.inbox, w)
	p.waiting.Add(1)
}

// pop returns the goroutine that has been in the inbox longest, if its event is before the given
// entry; otherwise nil.
func (p *permit) pop(before int64) *worker {
	if p.waiting.Load() == 0 {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.head == len(p.inbox) || p.inbox[p.head].entry >= before {
		return nil
	}
	p.head++
	p.waiting.Add(-1)
	return p.inbox[p.head-1]
}

// setLong writes only a change, since other cores read the flag.
func (p *permit) setLong(long bool) {
	if p.long.Load() != long {
		p.long.Store(long)
	}
}
