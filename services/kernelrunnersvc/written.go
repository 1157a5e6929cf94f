package kernelrunnersvc

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// written is a hand-written task on a device, which its event waits for.
type written struct {
	task      interfaces.IKernelTask
	record    *record
	algorithm *string
	entry     int64
	latch     launch.Latch
}

func (w *written) Settle(c *slot.Cursor) error { return launch.Blame(w.algorithm, w.latch.Wait(c)) }
func (w *written) Recycle()                    {}

func (w *written) finish(err error) { w.latch.Finish(finish(w.task, w.record, err, false)) }

// finish tells a task its outcome, and returns that with any panic of Finished.
func finish(task interfaces.IKernelTask, r *record, err error, synchronous bool) error {
	if err != nil {
		err = fmt.Errorf("task %s: %w", r.name, err)
	}
	call := guard.Call
	if !synchronous {
		call = guard.Isolate // the caller may be the goroutine that attends a device, which must not end
	}
	if failed := call(func() error { task.Finished(err, synchronous); return nil }); failed != nil {
		return errors.Join(err, fmt.Errorf("task %s: Finished: %w", r.name, failed))
	}
	return err
}

func execute(task interfaces.IKernelTask, stream *interfaces.Stream) error {
	return guard.Call(func() error { return task.Execute(interfaces.HoldStream(stream, nil)) })
}

func executeOnCPU(c *slot.Cursor, task interfaces.IKernelTask) error {
	defer c.Vacate(c.Occupy())
	return execute(task, nil)
}

func (s *service) executeWritten(c *slot.Cursor, index int, e *engine, task interfaces.IKernelTask) error {
	r := s.records.ofType(task)
	if s.compare {
		return s.finishHere(c, task, r, e.compareWritten(c, r, task))
	}
	var measure trial
	if s.Placement == adaptive && e != nil {
		var device bool
		if device, measure = s.choose(r, 0, index); !device {
			e = nil
		}
	}
	if e != nil {
		if f, err := e.takeFlight(c); err != nil {
			return s.finishHere(c, task, r, err)
		} else if f != nil {
			w := &written{task: task, record: r, algorithm: c.Algorithm(), entry: -1}
			if c != nil {
				w.entry = c.Slot().Entry
			}
			launch.ArenaOf(c).Track(w)
			return e.launchWritten(f, w, measure)
		}
		measure = trial{}
	}
	r.countCPU(index)
	err := executeOnCPU(c, task)
	measure.ranOnCPU()
	return s.finishHere(c, task, r, err)
}

// finishHere ends a task in the caller. A failure is left with the event, which fails even if the
// algorithm ignores it.
func (s *service) finishHere(c *slot.Cursor, task interfaces.IKernelTask, r *record, err error) error {
	if err = finish(task, r, err, true); err != nil {
		w := &written{algorithm: c.Algorithm()}
		w.latch.Finish(err)
		launch.ArenaOf(c).Track(w)
	}
	return err
}

// compareWritten runs a task on the device, puts its results back as they were, and runs it on the CPU.
func (e *engine) compareWritten(c *slot.Cursor, r *record, task interfaces.IKernelTask) error {
	checked, ok := task.(interfaces.IComparableTask)
	if !ok {
		return errors.New("it cannot be compared: give it the method Results of interfaces.IComparableTask")
	}
	results := checked.Results()
	snapshot := func() (copies [][]byte, err error) {
		for _, result := range results {
			memory, _, err := launch.SliceBytes(result.Slice)
			if err != nil {
				return nil, fmt.Errorf("result %s: %w", result.Name, err)
			}
			copies = append(copies, bytes.Clone(memory))
		}
		return copies, nil
	}
	before, err := snapshot()
	if err != nil {
		return err
	}
	f, err := e.takeFlight(c)
	if err != nil {
		return err
	}
	w := &written{task: unfinished{task}, record: r}
	_ = e.launchWritten(f, w, trial{}) // the latch has it too
	if err := w.latch.Wait(c); err != nil {
		return err
	}
	onDevice, _ := snapshot()
	for i, result := range results {
		memory, _, _ := launch.SliceBytes(result.Slice)
		copy(memory, before[i])
	}
	if err := executeOnCPU(c, task); err != nil {
		return err
	}
	for i, result := range results {
		memory, elem, _ := launch.SliceBytes(result.Slice)
		if err := launch.FirstDifference(elem, memory, onDevice[i]); err != nil {
			return fmt.Errorf("it differs: argument %s, %w", result.Name, err)
		}
	}
	return nil
}

// unfinished keeps a task from hearing of the first of its two runs.
type unfinished struct{ interfaces.IKernelTask }

func (unfinished) Finished(error, bool) {}
