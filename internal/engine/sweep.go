package engine

import (
	"time"

	"github.com/athrun/athrun/internal/device/launch"
)

// sweepPeriod is about how long an open chain lies idle before it is launched unasked.
const sweepPeriod = time.Millisecond

// sweeper does what has to be done now and then while chains are about: it launches those that nobody has
// asked for, and lets the window adjust. It sleeps when there are none.
func (e *engine) sweeper() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-e.closing:
			return
		case <-e.sweep:
		}
		for again := true; again; {
			if !e.sweeping.Load() { // every submitter reads it
				e.sweeping.Store(true)
			}
			timer.Reset(sweepPeriod)
			select {
			case <-e.closing:
				return
			case <-timer.C:
			}
			again = e.sweepOnce()
		}
	}
}

// sweepOnce reports whether another sweep is needed.
func (e *engine) sweepOnce() (again bool) {
	e.window.adjust(e.load())
	if e.busy.Load() {
		return true // the device has other work
	}
	e.sweeping.Store(false) // a chain that is opened too late for this sweep then asks for another
	return e.target.Sweep()
}

// load is what a device has to do.
type load struct {
	chains int
	// oldest is the age of its oldest flight.
	oldest time.Duration
	// eventBytes is the size of an event's arrays.
	eventBytes int64
	// eventsThatFit in the budgets of device memory and pinned memory, both.
	eventsThatFit int64
}

func (e *engine) load() load {
	e.mu.Lock()
	defer e.mu.Unlock()
	l := load{chains: e.chainsInFlight, eventBytes: e.target.EventBytes()}
	device := e.target.Device
	l.eventsThatFit = min(device.Memory().Budget(), device.Pinned().Budget()) / max(l.eventBytes, 1)
	// The progress goroutine may be leaving arrivals where they are, so their tasks are counted.
	tasksInFlight := 0
	for _, f := range e.flights {
		l.oldest = max(l.oldest, launch.Clock()-f.began)
		tasksInFlight += f.tasks
	}
	if tasksInFlight > 0 {
		l.chains += int(e.queued.Load()) * e.chainsInFlight / tasksInFlight
	}
	return l
}
