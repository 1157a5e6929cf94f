package engine

import (
	"errors"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/engine/placement"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin/tasktwin"
	"github.com/athrun/athrun/kernel"
)

// Execute runs a task on the CPU or queues it for a device. The cursor is nil outside any event.
func (r *Runner) Execute(c *slot.Cursor, task interfaces.IKernelTask) error {
	if task == nil {
		return errors.New("the task is nil")
	}
	slotIndex := 0
	if c != nil {
		slotIndex = c.Slot().Index
		if r.config.Poison {
			launch.ArenaOf(c).Poison()
		}
	}
	if generated, ok := task.(*kernel.Task); ok {
		return r.executeGenerated(c, slotIndex, tasktwin.Task(generated))
	}
	return r.executeHandWritten(c, slotIndex, task)
}

func (r *Runner) executeGenerated(c *slot.Cursor, slotIndex int, t *launch.Task) error {
	e := r.engineOf(slotIndex)
	if e != nil {
		e.prefetchQueue()
	}
	if err := begin(c, t); err != nil {
		return err
	}
	rec := r.records.ofKernel(t.Kernel())
	if r.config.Compare {
		err := e.compareGenerated(c, rec, t)
		t.Finish(err)
		return err
	}

	decision := rec.policy.Place(placement.Task{Indices: t.Indices(), Slot: slotIndex})
	measure := startTrial(decision.Meter)
	if decision.Where != placement.CPU {
		taken, err := e.submit(c, rec, t, decision.Where, measure)
		if taken {
			return err
		}
		measure = trial{}
	}
	rec.countCPU(slotIndex)
	err := t.RunCPU(c)
	measure.ranOnCPU()
	t.Finish(err)
	return err
}

// begin joins a task to its event, and finishes it if that fails.
func begin(c *slot.Cursor, t *launch.Task) error {
	err := t.Begin(c)
	if err != nil && !errors.Is(err, launch.ErrResubmitted) {
		t.Finish(err)
	}
	return err
}

// submit admits, stages and queues a begun task. A task that is taken will be finished, or has been if
// there is an error. One that is not taken is to run on the CPU.
func (e *engine) submit(c *slot.Cursor, rec *record, t *launch.Task, where placement.Where, measure trial) (taken bool, err error) {
	if err := e.failed(); err != nil {
		t.Finish(err)
		return true, err
	}
	granted := e.admit(c, rec, where)
	if granted == turnedAway {
		return false, nil
	}
	mustRunHere := where == placement.Device
	err = guard.Call(func() error { return t.Stage(c, &e.target, mustRunHere) })
	if err != nil {
		e.withdraw(granted)
		if !mustRunHere && errors.Is(err, gpu.ErrOutOfMemory) {
			return false, nil
		}
		err = e.escalate(err, t)
		t.Finish(err)
		return true, err
	}
	measure.staged()
	e.enqueue(t, granted, measure)
	return true, nil
}
