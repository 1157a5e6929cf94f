package engine

import (
	"slices"
	"unsafe"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/launch"
)

// fewTasks is how many may be on a device before their submitters stop launching for themselves.
// Below it, handing over to the progress goroutine costs more than batching saves.
const fewTasks = 8

// group is the waiting tasks of one kernel. The engine's mu guards it.
type group struct {
	record *record
	tasks  []*launch.Task
}

// prefetchQueue starts to fetch the cache line that a submitter will write, when others contend for it.
func (e *engine) prefetchQueue() {
	if e.busy.Load() {
		cacheline.Claim(unsafe.Pointer(&e.queued), unsafe.Sizeof(e.queued)+unsafe.Sizeof(e.arrivals))
	}
}

// enqueue queues a staged task, and launches it if it is alone.
func (e *engine) enqueue(t *launch.Task, granted admission, measure trial) {
	needsLock := granted == queuePlaceAndLaunch || measure.active()
	if !needsLock {
		// The push comes first: the progress goroutine collects once more after it clears busy.
		e.arrivals.Push(t)
		if e.busy.Load() {
			return
		}
	}

	e.mu.Lock()
	if granted == queuePlaceAndLaunch {
		e.reservedLaunches--
	}
	if measure.active() {
		measure.task = t
		e.trials = append(e.trials, measure)
	}
	if needsLock {
		e.arrivals.Push(t)
	}
	e.collect()
	var f *flight
	if e.tasksInFlight < fewTasks && len(e.waiting) == 1 && len(e.waiting[0].tasks) == 1 {
		f = e.takeBatch()
	}
	if len(e.waiting) > 0 {
		e.watchAll()
	}
	e.mu.Unlock()

	if f != nil {
		e.launchBatch(f, unwatched)
	}
}

// collect sorts the arrivals into groups. The caller holds mu.
func (e *engine) collect() {
	e.collected = e.arrivals.Drain(e.collected[:0])
	var g *group
	for _, t := range e.collected {
		rec := e.records.ofKernel(t.Kernel())
		if g == nil || g.record != rec {
			g = e.groupOf(rec)
		}
		if len(g.tasks) == 0 {
			e.waiting = append(e.waiting, g)
		}
		g.tasks = append(g.tasks, t)
	}
}

// groupOf returns a kernel's group. The caller holds mu.
func (e *engine) groupOf(rec *record) *group {
	g := e.groups[rec]
	if g == nil {
		g = &group{record: rec}
		e.groups[rec] = g
	}
	return g
}

// takeBatch moves the oldest group's tasks to a flight, if one can start. Hand-written tasks that are
// waiting go first. The caller holds mu.
func (e *engine) takeBatch() *flight {
	if len(e.waiting) == 0 || e.launches+e.needLaunch >= e.maxLaunches || e.needStream > 0 {
		return nil
	}
	f := e.takeFlight()
	if f == nil {
		return nil
	}
	g := e.waiting[0]
	n := min(len(g.tasks), e.config.MaxBatchTasks)
	f.record = g.record
	f.batch.Tasks = append(f.batch.Tasks, g.tasks[:n]...)
	g.tasks = slices.Delete(g.tasks, 0, n)
	e.waiting = slices.Delete(e.waiting, 0, 1)
	if len(g.tasks) > 0 {
		e.waiting = append(e.waiting, g)
	}
	e.moveTrials(f)
	e.queued.Add(int64(-n))
	e.tasksInFlight += n
	e.announceRoom()
	return f
}

// moveTrials gives a flight the trials of its tasks. The caller holds mu.
func (e *engine) moveTrials(f *flight) {
	others := e.trials[:0]
	for _, measure := range e.trials {
		if slices.Contains(f.batch.Tasks, measure.task) {
			f.trials = append(f.trials, measure)
		} else {
			others = append(others, measure)
		}
	}
	e.trials = others
}
