package slot

import "sync/atomic"

// Worker is a goroutine's share of the scheduler's thread pool.
type Worker interface {
	// Release gives up the right to compute, and reports whether the goroutine had it.
	Release() bool
	// Acquire waits for the right to compute, and reports whether the goroutine lacked it.
	Acquire() bool
	// Spare reports whether the pool has threads with nothing to do.
	Spare() bool
	// Recruit runs help on one of those, and reports whether there was one. help should return soon
	// after needed reports that other work wants the thread.
	Recruit(help func(needed func() bool)) bool
	// Linger keeps the right to compute for a moment, unless done is set or other work wants it.
	Linger(done *atomic.Bool)
	// Sleep parks the goroutine until another calls Wake. With acquire, both bring it back with the
	// right to compute, which spares it waking only to queue for that.
	Sleep(acquire bool)
	Wake(acquire bool)
}

// Suspend frees the worker before a wait. Pass its result to Resume.
func (c *Cursor) Suspend() (held bool) { return c != nil && c.worker != nil && c.worker.Release() }

// Resume undoes Suspend.
func (c *Cursor) Resume(held bool) {
	if held {
		c.worker.Acquire()
	}
}

// Occupy takes a worker for code that computes inside a blocking algorithm. Pass its result to
// Vacate.
func (c *Cursor) Occupy() (taken bool) { return c != nil && c.worker != nil && c.worker.Acquire() }

// Vacate undoes Occupy.
func (c *Cursor) Vacate(taken bool) {
	if taken {
		c.worker.Release()
	}
}

// Spare reports whether polling would take no thread from other work.
func (c *Cursor) Spare() bool { return c == nil || c.worker == nil || c.worker.Spare() }

// HasWorker reports whether the cursor belongs to a thread pool, as Recruit requires.
func (c *Cursor) HasWorker() bool { return c != nil && c.worker != nil }

// Recruit is Worker.Recruit.
func (c *Cursor) Recruit(help func(needed func() bool)) bool { return c.worker.Recruit(help) }

// Linger may come before Suspend, when waits are ending all the time. It saves putting a thread to sleep
// that would be woken again at once.
func (c *Cursor) Linger(done *atomic.Bool) {
	if c != nil && c.worker != nil {
		c.worker.Linger(done)
	}
}

// Sleeper is a suspended cursor's goroutine, to be woken once.
type Sleeper struct {
	worker Worker
	held   bool
	plain  chan struct{} // without a worker
}

// Sleeper prepares to wait. held is the result of Suspend, which Sleep undoes.
func (c *Cursor) Sleeper(held bool) Sleeper {
	if c == nil || c.worker == nil {
		return Sleeper{plain: make(chan struct{})}
	}
	return Sleeper{worker: c.worker, held: held}
}

// Sleep returns after Wake, which may come first.
func (s Sleeper) Sleep() {
	if s.worker == nil {
		<-s.plain
	} else {
		s.worker.Sleep(s.held)
	}
}

// Wake never blocks.
func (s Sleeper) Wake() {
	if s.worker == nil {
		close(s.plain)
	} else {
		s.worker.Wake(s.held)
	}
}
