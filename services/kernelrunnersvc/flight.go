package kernelrunnersvc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

// flight is one launch on one stream: a batch with its copies, or a hand-written task. It belongs to
// whoever took it until it is in the engine's list, and then to whoever attends it.
type flight struct {
	holder  interfaces.StreamHolder
	record  *record
	batch   launch.Batch
	written *written
	trials  []trial
	// err is why enqueuing stopped; what came before it must still drain.
	err error
	// attended says who is looking for the flight's end. It is guarded by the engine's mu.
	attended attendant

	event *gpu.Event
	// For the completions other than poll, each flight has a goroutine that sleeps on it.
	started chan struct{}
	signal  chan struct{}
}

type attendant int

const (
	// nobody needs to know yet. Looking is left to the task's waiter, who is about to come.
	nobody attendant = iota
	waiter
	background
)

// flightOn returns a flight for a launch that has been counted. The caller holds mu.
func (e *engine) flightOn(holder interfaces.StreamHolder) *flight {
	twin.Stream(holder.Stream()).BeginBatch()
	last := len(e.idle) - 1
	if last < 0 {
		return &flight{holder: holder}
	}
	f := e.idle[last]
	f.holder, e.idle = holder, e.idle[:last]
	return f
}

func (f *flight) stream() *gpu.Stream { return twin.Stream(f.holder.Stream()) }

func (f *flight) size() int { return max(1, len(f.batch.Tasks)) }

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

// launch enqueues a boarded flight. watch has the progress goroutine attend it from the start.
func (e *engine) launch(f *flight, watch bool) {
	if f.err = e.failed(); f.err == nil {
		f.err = guard.Call(func() error { return f.batch.Enqueue(f.stream()) })
	}
	e.depart(f, watch)
}

// launchWritten returns the error of the task's Execute. The task is finished in any case.
func (e *engine) launchWritten(f *flight, w *written, measure trial) error {
	err := execute(w.task, f.holder.Stream())
	f.record, f.written, f.err = w.record, w, err
	if measure.staged(); measure.estimate != nil {
		f.trials = append(f.trials, measure)
	}
	e.depart(f, true)
	if err != nil {
		return fmt.Errorf("task %s: %w", w.record.name, e.judge(err))
	}
	return nil
}

// depart marks the end of a flight's work on its stream, and arranges for that to be noticed.
func (e *engine) depart(f *flight, watch bool) {
	completion := e.service.Completion
	var err error
	if f.event == nil {
		f.event, err = e.target.Device.NewEvent(completion == blocking)
	}
	if completion != poll && f.started == nil {
		f.started, f.signal = make(chan struct{}, 1), make(chan struct{}, 1)
		e.goroutines.Go(func() { e.sleepOn(f) })
	}
	if err == nil {
		err = f.stream().Record(f.event)
	}
	if err == nil && completion == callback {
		err = f.stream().Enqueue(gpu.Op{Kind: gpu.OpSignal, Signal: f.signal})
	}
	e.mu.Lock()
	e.flights = append(e.flights, f)
	f.attended = nobody
	if err != nil || completion != poll {
		f.attended = waiter
	} else if watch || e.crowding > 0 || len(e.waiting) > 0 || e.target.Device.InDemand() || slices.ContainsFunc(f.batch.Tasks, (*launch.Task).Awaited) {
		f.attended = background
		gpu.Signal(e.wake)
	}
	e.mu.Unlock()
	if err != nil {
		// With no event to go by, only a drained stream makes the tasks' memory safe to reuse.
		e.land(f, cmp.Or(f.stream().Synchronize(), err))
	} else if completion != poll {
		f.started <- struct{}{}
	}
}

func (e *engine) sleepOn(f *flight) {
	guard := time.NewTimer(time.Hour)
	defer guard.Stop()
	for range f.started {
		if e.service.Completion == callback {
			e.land(f, f.event.WaitSignal(f.signal, guard))
		} else {
			e.land(f, f.event.Wait())
		}
	}
}

// land ends a flight whose stream has drained.
func (e *engine) land(f *flight, err error) {
	if err = cmp.Or(f.err, err); err != nil {
		err = e.judge(err)
	}
	for _, measure := range f.trials {
		measure.ranOnDevice()
	}
	f.stream().EndBatch(f.record.name, f.size())
	// The room is given back first: whoever is woken below may submit again at once.
	f.holder.Release()
	e.mu.Lock()
	at := slices.Index(e.flights, f)
	e.flights = slices.Delete(e.flights, at, at+1)
	e.launches--
	e.flying -= f.size()
	e.landing++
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
	e.mu.Unlock()

	if f.written != nil {
		f.written.finish(err)
	} else {
		f.batch.Complete(err)
	}
	f.written, f.err, f.trials = nil, nil, f.trials[:0]

	e.mu.Lock()
	defer e.mu.Unlock()
	e.idle = append(e.idle, f)
	e.landing--
	e.madeRoom()
}

// judge decides what an error means for the device. One from the driver ends its use: the log gets
// what was in flight or being staged, every waiting task fails, and so does the job.
func (e *engine) judge(err error, staging ...*launch.Task) error {
	if errors.Is(err, interfaces.ErrFatal) || !errors.Is(err, gpu.ErrDevice) && !errors.Is(err, gpu.ErrOutOfMemory) {
		return err
	}
	err = fmt.Errorf("%w on %s: %w", interfaces.ErrFatal, e.label, err)
	if !e.failure.CompareAndSwap(nil, new(err)) {
		return err
	}
	e.mu.Lock()
	e.collect()
	inFlight := map[string][]int64{}
	note := func(r *record, tasks []*launch.Task) {
		for _, t := range tasks {
			inFlight[r.name] = append(inFlight[r.name], t.Entry())
		}
	}
	for _, f := range e.flights {
		if note(f.record, f.batch.Tasks); f.written != nil {
			inFlight[f.record.name] = append(inFlight[f.record.name], f.written.entry)
		}
	}
	for _, g := range e.waiting {
		note(g.record, g.tasks)
	}
	for i, t := range staging {
		note(e.service.records.ofKernel(t.Kernel()), staging[i:i+1])
	}
	e.watchAll()
	e.mu.Unlock()

	log := e.service.Log(nil)
	log.Error().Msg(err.Error())
	for _, name := range slices.Sorted(maps.Keys(inFlight)) {
		slices.Sort(inFlight[name])
		log.Error().Msgf("In flight on %s: %s for event(s) %s", e.label, name, strings.Trim(fmt.Sprint(inFlight[name]), "[]"))
	}
	return err
}
