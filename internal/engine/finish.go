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
	f.stream().EndBatch(f.record.name, f.tasks)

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
	e.chainsInFlight -= max(1, len(f.batch.Chains))
	e.finishing++

	if f.handWritten != nil {
		e.countLaunch(f.record, 1)
	}
	for _, step := range f.batch.Steps() {
		e.countLaunch(e.records.ofKernel(step.Tasks[0].Kernel()), len(step.Tasks))
	}
	if len(e.waiting) > 0 {
		gpu.Signal(e.wake)
	}
}

// countLaunch adds a launch to the summary. The caller holds mu.
func (e *engine) countLaunch(rec *record, tasks int) {
	u := e.usage[rec]
	if u == nil {
		u = new(usage)
		e.usage[rec] = u
	}
	u.launches++
	u.tasks += int64(tasks)
}

// recycle keeps a finished flight for another launch.
func (e *engine) recycle(f *flight) {
	f.handWritten, f.err = nil, nil
	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, f)
	e.finishing--
	e.announceRoom()
	if len(e.held) > 0 {
		gpu.Signal(e.wake)
	}
}
