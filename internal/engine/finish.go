package engine

import (
	"cmp"
	"slices"

	"github.com/athrun/athrun/internal/device/gpu"
)

// finish ends a flight whose stream has drained, and its tasks. Only the flight's watcher calls it.
func (e *engine) finish(f *flight, streamErr error) {
	err := cmp.Or(f.err, streamErr)
	if err != nil {
		err = e.escalate(err, nil)
	}
	for _, measure := range f.trials {
		measure.ranOnDevice()
	}
	f.stream().EndBatch(f.record.name, f.size())

	// The stream and the launch are given back first: whoever is woken below may submit again at once.
	f.holder.Release()
	e.releaseLaunch(f)

	if f.handWritten != nil {
		f.handWritten.finish(err)
	} else {
		f.batch.Complete(err)
	}
	e.recycle(f)
}

// releaseLaunch takes an ended flight off the list, and counts it for the summary.
func (e *engine) releaseLaunch(f *flight) {
	e.mu.Lock()
	defer e.mu.Unlock()
	at := slices.Index(e.flights, f)
	e.flights = slices.Delete(e.flights, at, at+1)
	e.launches--
	e.tasksInFlight -= f.size()
	e.finishing++

	u := e.usage[f.record]
	if u == nil {
		u = new(usage)
		e.usage[f.record] = u
	}
	u.launches++
	u.tasks += int64(f.size())

	if len(e.waiting) > 0 {
		gpu.Signal(e.wake)
	}
}

// recycle keeps a finished flight for another launch.
func (e *engine) recycle(f *flight) {
	f.handWritten, f.err, f.trials = nil, nil, f.trials[:0]
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, f)
	e.finishing--
	e.announceRoom()
}
