package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

// flight is one turn on a stream: a batch of chains with their copies, or a hand-written task.
//
// It belongs to the goroutine that took it until it is in the engine's flights, and then to its
// watcher. While it is in that list, others may read which tasks it has, under the engine's mu.
type flight struct {
	holder      interfaces.StreamHolder
	record      *record // of the first task
	tasks       int
	began       time.Duration
	batch       launch.Batch
	handWritten *handWritten
	// err is why enqueuing stopped; what came before it must still drain.
	err error
	// watcher is guarded by the engine's mu.
	watcher watcher

	event *gpu.Event
	// For the completions other than Poll, each flight has a goroutine that sleeps on it.
	started chan struct{}
	signal  chan struct{}
}

// watcher says who is looking for a flight's end, and will finish it.
type watcher int

const (
	// unwatched leaves the looking to the task's waiter, who is about to come.
	unwatched watcher = iota
	// byOneGoroutine is a task's waiter, the flight's own goroutine, or the launcher of a failed flight.
	byOneGoroutine
	byProgress
)

func (f *flight) stream() *gpu.Stream { return twin.Stream(f.holder.Stream()) }

func (f *flight) close() error {
	f.batch.Close()
	if f.started != nil {
		close(f.started)
	}
	if f.event == nil {
		return nil
	}
	return f.event.Close()
}

// takeFlight counts one more launch and returns its empty flight, or nil if there is no stream. The
// caller holds mu.
func (e *engine) takeFlight() *flight {
	holder := e.config.Streams.TryGet(e.device)
	if holder.Empty() {
		if e.launches > 0 {
			return nil
		}
		holder = interfaces.HoldStream(e.ownStream, nil)
	}
	e.launches++
	twin.Stream(holder.Stream()).BeginBatch()
	if len(e.idle) == 0 {
		e.idle = append(e.idle, &flight{batch: launch.Batch{MaxTasks: e.config.MaxBatchTasks}})
	}
	last := len(e.idle) - 1
	f := e.idle[last]
	e.idle = e.idle[:last]
	f.holder, f.tasks, f.began = holder, 0, launch.Clock()
	return f
}

// launchBatch enqueues a flight from takeBatch.
func (e *engine) launchBatch(f *flight, w watcher) {
	f.err = e.failed()
	if f.err == nil {
		f.err = guard.Call(func() error { return f.batch.Enqueue(f.stream()) })
	}
	e.track(f, w)
}

// track arranges for the end of an enqueued flight to be noticed. w is its watcher if it is polled.
func (e *engine) track(f *flight, w watcher) {
	err := e.markEnd(f)
	switch {
	case err != nil:
		e.list(f, byOneGoroutine)
		// With no event to go by, only a drained stream makes the tasks' memory safe to reuse.
		e.finish(f, cmp.Or(f.stream().Synchronize(), err))
	case e.config.Completion == Poll:
		e.list(f, w)
	default:
		e.list(f, byOneGoroutine)
		f.started <- struct{}{}
	}
}

// markEnd records the flight's event behind its work.
func (e *engine) markEnd(f *flight) error {
	completion := e.config.Completion
	if completion != Poll && f.started == nil {
		f.started, f.signal = make(chan struct{}, 1), make(chan struct{}, 1)
		e.goroutines.Go(func() { e.sleepOn(f) })
	}
	if f.event == nil {
		event, err := e.target.Device.NewEvent(completion == Blocking)
		if err != nil {
			return err
		}
		f.event = event
	}
	if err := f.stream().Record(f.event); err != nil {
		return err
	}
	if completion == Callback {
		return f.stream().Enqueue(gpu.Op{Kind: gpu.OpSignal, Signal: f.signal})
	}
	return nil
}

// list adds a flight to the engine's flights, and so hands it to its watcher.
func (e *engine) list(f *flight, w watcher) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if w == unwatched && e.endIsAwaited(f) {
		w = byProgress
	}
	f.watcher = w
	e.flights = append(e.flights, f)
	if w == byProgress {
		gpu.Signal(e.wake)
	}
}

// endIsAwaited reports whether anybody is already waiting for a flight's launch, stream or tasks. The
// caller holds mu.
func (e *engine) endIsAwaited(f *flight) bool {
	return e.room != nil || len(e.waiting)+len(e.held) > 0 || e.target.Device.InDemand() ||
		slices.ContainsFunc(f.batch.Chains, (*launch.Chain).Awaited)
}
