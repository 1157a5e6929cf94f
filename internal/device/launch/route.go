package launch

import (
	"sync/atomic"
	"time"
)

// maxGrowth is how many times larger than the task that began a route another may be, and still follow it.
// What was measured for a small task says nothing about a far larger one.
const maxGrowth = 64

// Route is the tasks of one event that pass arrays to each other. A placement policy may start one with
// its first task, and then sees it again with each that follows. So it can keep them on one side, and
// weigh them as a whole, with the copies at their two ends.
//
// The plain fields are fixed by Start, before any other task can find the route.
type Route struct {
	started  bool
	onDevice bool
	threads  int64 // of the first task
	meter    Meter
	budget   time.Duration

	cpu, submit, wait, bytes atomic.Int64 // as in Cost
	abandoned                atomic.Bool
}

// Cost is what a route took.
type Cost struct {
	// OnDevice is the side on which it was started.
	OnDevice bool
	// Abandoned means that it ran past its budget on the CPU, and that a device did the rest.
	Abandoned bool
	// CPU is the time of its tasks on the CPU, and Submit a worker's time to give the others to a device.
	CPU, Submit time.Duration
	// Wait is the time from the closing of each of its chains to the end.
	Wait time.Duration
	// Bytes crossed the bus with those chains.
	Bytes int64
}

// Meter is told a route's cost once its event has ended. Any goroutine may call it.
type Meter interface{ Measured(Cost) }

// Start puts a new route on a side. meter may be nil. With one, a route on the CPU moves to the device
// once it has taken longer than the budget, unless that is 0.
func (r *Route) Start(onDevice bool, meter Meter, budget time.Duration) {
	r.started, r.onDevice, r.meter, r.budget = true, onDevice, meter, budget
}

// Started reports whether Start has been called.
func (r *Route) Started() bool { return r.started }

// NextOnDevice reports where the next task of a started route is to run.
func (r *Route) NextOnDevice() bool {
	if r.budget > 0 && !r.onDevice && r.cpu.Load() > int64(r.budget) {
		r.abandoned.Store(true)
		return true
	}
	return r.onDevice
}

// Now reads the clock for the three methods below. Unless the route has a meter, all four do nothing.
func (r *Route) Now() time.Duration {
	if r.meter == nil {
		return 0
	}
	return Clock()
}

// RanOnCPU adds the time that a task has taken on the CPU.
func (r *Route) RanOnCPU(since time.Duration) { r.add(&r.cpu, since) }

// Submitted adds the time that a task has taken to give to a device.
func (r *Route) Submitted(since time.Duration) { r.add(&r.submit, since) }

// Waited adds a time for which the route has waited for a device.
func (r *Route) Waited(since time.Duration) { r.add(&r.wait, since) }

func (r *Route) add(total *atomic.Int64, since time.Duration) {
	if r.meter != nil {
		total.Add(int64(Clock() - since))
	}
}

// End reports a started route to its meter, and makes it new again.
func (r *Route) End() {
	if r.meter != nil {
		r.meter.Measured(Cost{
			OnDevice: r.onDevice, Abandoned: r.abandoned.Load(), Bytes: r.bytes.Load(),
			CPU: time.Duration(r.cpu.Load()), Submit: time.Duration(r.submit.Load()), Wait: time.Duration(r.wait.Load()),
		})
		*r = Route{}
	}
	r.started = false
}

// origin makes reading the clock a single monotonic read.
var origin = time.Now()

// Clock is the time since the process began.
func Clock() time.Duration { return time.Since(origin) }
