package launch

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/athrun/athrun/internal/event/slot"
)

// peak follows a rising size at once, and a falling one slowly. It is seldom written, as all workers read it.
type peak struct{ atomic.Int64 }

// note takes the size of an event, which may still grow unless it has ended.
func (p *peak) note(size int64, ended bool) {
	known := p.Load()
	switch {
	case size > known:
		p.Store(size)
	case ended && size < known/2:
		p.Store(known - (known+15)/16) // rounded up, so that it comes to rest
	}
}

// noteEvent takes the measure of an event. The caller holds the arena's lock, unless the event has ended.
func (g *Target) noteEvent(a *Arena, ended bool) {
	g.eventBytes.note(a.bytes, ended)
	g.deviceBytes.note(a.deviceBytes, ended)
}

// EventBytes is the size of the arrays of a recent large event, or 0 if none has come to the target.
func (g *Target) EventBytes() int64 { return g.eventBytes.Load() }

// admissionTimeout is how long an event waits to be admitted while none ends. Those that have been may be
// waiting for something that it holds.
const admissionTimeout = time.Second

// admission is device memory that has been set aside for an event: as much as earlier ones came to need.
// Without it, many events would each take a part of what they need, and none could finish on the device.
type admission struct {
	target *Target // nil if there is none
	bytes  int64
}

// budget returns the semaphore that counts the device's memory, as far as it is not set aside.
func (g *Target) budget() *semaphore.Weighted {
	g.makeBudget.Do(func() { g.unadmitted = semaphore.NewWeighted(g.Device.Memory().Budget()) })
	return g.unadmitted
}

// admit waits until there is memory to set aside for the arena's event, unless that already has some.
func (g *Target) admit(c *slot.Cursor, a *Arena, route *Route) {
	const manyEvents = 1 << 12
	budget := g.Device.Memory().Budget()
	granted := admission{g, min(g.deviceBytes.Load(), budget)}
	if a == &loose || granted.bytes <= budget/manyEvents || !a.applyForAdmission() {
		return
	}
	if !g.budget().TryAcquire(granted.bytes) && !g.awaitBudget(c, granted.bytes, route) {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.admission = granted
}

// awaitBudget reports whether it got the bytes. It gives up if no admitted event ends for a long time.
func (g *Target) awaitBudget(c *slot.Cursor, bytes int64, route *Route) bool {
	defer route.Waited(route.Now())
	held := c.Suspend()
	defer c.Resume(held)
	for ended := int64(-1); ended != g.admissionsEnded.Load(); {
		ended = g.admissionsEnded.Load()
		ctx, cancel := context.WithTimeout(context.Background(), admissionTimeout)
		err := g.budget().Acquire(ctx, bytes)
		cancel()
		if err == nil {
			return true
		}
	}
	return false
}

// applyForAdmission reports whether the caller is the first to ask for an event without device memory.
func (a *Arena) applyForAdmission() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	first := !a.applied && !a.hasDeviceMemory
	a.applied = true
	return first
}

func (a *admission) end() {
	if a.target != nil {
		a.target.admissionsEnded.Add(1)
		a.target.budget().Release(a.bytes)
		*a = admission{}
	}
}
