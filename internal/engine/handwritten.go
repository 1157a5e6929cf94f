package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/engine/placement"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// handWritten is a hand-written task that its event waits for. Once it is launched only latch and route change.
type handWritten struct {
	task      interfaces.IKernelTask
	record    *record
	algorithm slot.Execution
	entry     int64
	latch     launch.Latch
	// route is the task's own. If it is timed, launched is when the task was enqueued.
	route    launch.Route
	launched time.Duration
}

var _ launch.Pending = (*handWritten)(nil)

func (h *handWritten) Settle(c *slot.Cursor) error { return launch.Blame(h.algorithm, h.latch.Wait(c)) }
func (h *handWritten) Recycle()                    {}

func (h *handWritten) finish(err error) {
	h.route.Waited(h.launched)
	h.route.End()
	h.latch.Finish(callFinished(h.task, h.record, err, false))
}

func (r *Runner) executeHandWritten(c *slot.Cursor, slotIndex int, task interfaces.IKernelTask) error {
	e, rec := r.engineOf(slotIndex), r.records.ofType(task)
	if r.config.Compare {
		return finishInCaller(c, task, rec, e.compareHandWritten(c, rec, task))
	}

	h := &handWritten{task: task, record: rec, algorithm: c.Execution(), entry: -1}
	where := rec.policy.Place(placement.Task{Serial: serialOf(c), Route: &h.route})
	if where != placement.CPU {
		f, err := e.admitHandWritten(c, where)
		if err != nil {
			return finishInCaller(c, task, rec, err)
		}
		if f != nil {
			if c != nil {
				h.entry = c.Slot().Entry
			}
			launch.ArenaOf(c).Track(h)
			return e.launchHandWritten(f, h)
		}
	}
	rec.countCPU(slotIndex, 0)
	began := h.route.Now()
	err := executeOnCPU(c, task)
	h.route.RanOnCPU(began)
	h.route.End()
	return finishInCaller(c, task, rec, err)
}

// launchHandWritten returns the error of the task's Execute. The task will be finished in any case.
func (e *engine) launchHandWritten(f *flight, h *handWritten) error {
	began := h.route.Now()
	err := launch.HoldLaunch(func() error { return callExecute(h.task, f.holder.Stream()) })
	f.record, f.tasks, f.handWritten, f.err = h.record, 1, h, err
	h.route.Submitted(began)
	h.launched = h.route.Now()
	e.track(f, byProgress)
	if err != nil {
		return fmt.Errorf("task %s: %w", h.record.name, e.escalate(err, nil))
	}
	return nil
}

func executeOnCPU(c *slot.Cursor, task interfaces.IKernelTask) error {
	taken := c.Occupy()
	defer c.Vacate(taken)
	return callExecute(task, nil)
}

// finishInCaller ends a task that is in no flight. A failure is left with the event, which fails even
// if the algorithm ignores it.
func finishInCaller(c *slot.Cursor, task interfaces.IKernelTask, rec *record, outcome error) error {
	err := callFinished(task, rec, outcome, true)
	if err != nil {
		h := &handWritten{algorithm: c.Execution()}
		h.latch.Finish(err)
		launch.ArenaOf(c).Track(h)
	}
	return err
}

func callExecute(task interfaces.IKernelTask, stream *interfaces.Stream) error {
	return guard.Call(func() error { return task.Execute(interfaces.HoldStream(stream, nil)) })
}

// callFinished tells a task its outcome, and returns that with any panic of Finished.
func callFinished(task interfaces.IKernelTask, rec *record, outcome error, synchronous bool) error {
	if outcome != nil {
		outcome = fmt.Errorf("task %s: %w", rec.name, outcome)
	}
	call := guard.Call
	if !synchronous {
		call = guard.Isolate // the caller may be the progress goroutine, which must not end
	}
	err := call(func() error {
		task.Finished(outcome, synchronous)
		return nil
	})
	if err != nil {
		return errors.Join(outcome, fmt.Errorf("task %s: Finished: %w", rec.name, err))
	}
	return outcome
}
