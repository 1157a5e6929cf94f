package launch

import (
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/event/slot"
)

// Latch holds the outcome of a task. The zero value is unfinished.
type Latch struct {
	done atomic.Bool // set under mu, after err

	// mu guards the fields below. Once done is set, err may be read without it.
	mu  sync.Mutex
	err error
	// The first sleeper, mostly the only one, is here so that waking it touches no other memory.
	asleep bool
	first  slot.Sleeper
	others []slot.Sleeper
}

// Finish sets the outcome and wakes the waiters. Only the first call counts.
func (l *Latch) Finish(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.done.Load() {
		return
	}
	l.err = err
	l.done.Store(true)
	if l.asleep {
		l.first.Wake()
		l.asleep = false
	}
	if l.others != nil {
		for _, s := range l.others {
			s.Wake()
		}
		l.others = nil
	}
}

// Done reports whether Finish has been called.
func (l *Latch) Done() bool { return l.done.Load() }

// Wait returns the outcome, freeing the cursor's worker if it has to sleep.
func (l *Latch) Wait(c *slot.Cursor) error {
	if !l.Done() {
		if HoldsLaunch() {
			return ErrHoldsLaunch
		}
		held := c.Suspend()
		l.sleep(c, held)
	}
	return l.err
}

// sleep waits on a suspended cursor, and resumes it.
func (l *Latch) sleep(c *slot.Cursor, held bool) {
	l.mu.Lock()
	if l.done.Load() {
		l.mu.Unlock()
		c.Resume(held)
		return
	}
	sleeper := c.Sleeper(held)
	if l.asleep {
		l.others = append(l.others, sleeper)
	} else {
		l.asleep, l.first = true, sleeper
	}
	l.mu.Unlock()
	sleeper.Sleep()
}

// Reset makes the latch unfinished again. Nobody may be waiting.
func (l *Latch) Reset() {
	l.mu.Lock() // Finish may still be on its way out
	defer l.mu.Unlock()
	l.err, l.done = nil, atomic.Bool{}
}
