package launch

import (
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/slot"
)

// Latch holds the outcome of a task. The zero value is unfinished.
type Latch struct {
	done atomic.Bool // set under mu, after err

	mu       sync.Mutex
	finished sync.Cond
	err      error
}

// Finish sets the outcome and wakes the waiters. Only the first call counts.
func (l *Latch) Finish(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.done.Load() {
		l.err = err
		l.done.Store(true)
		l.finished.Broadcast()
	}
}

// Done reports whether Finish has been called.
func (l *Latch) Done() bool { return l.done.Load() }

// Wait returns the outcome, freeing the cursor's worker if it has to sleep.
func (l *Latch) Wait(c *slot.Cursor) error {
	if !l.Done() {
		held := c.Suspend()
		l.sleep()
		c.Resume(held)
	}
	return l.err
}

func (l *Latch) sleep() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for !l.done.Load() {
		if l.finished.L == nil {
			l.finished.L = &l.mu
		}
		l.finished.Wait()
	}
}

// Reset makes the latch unfinished again. Nobody may be waiting.
func (l *Latch) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = nil
	l.done.Store(false)
}
