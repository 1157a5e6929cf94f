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
	if launch.HoldsLaunch() {
		return launch.ErrHoldsLaunch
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
	if err := begin(c, t); err != nil {
		return err
	}
	rec := r.records.ofKernel(t.Kernel())
	onCPU, onDevice := t.Sides()
	if r.config.Compare && onCPU && onDevice {
		err := e.compareGenerated(c, rec, t)
		t.Finish(err)
		return err
	}

	route := t.Route()
	where := rec.policy.Place(placement.Task{Threads: t.Threads(), Serial: serialOf(c), Route: route})
	switch {
	case !onDevice:
		where = placement.CPU
	case !onCPU && e != nil:
		where = placement.Device
	}
	if where != placement.CPU {
		taken, err := e.submit(c, rec, t, where)
		if taken {
			return err
		}
	}
	rec.countCPU(slotIndex, t.Threads())
	began := route.Now()
	err := t.RunCPU(c)
	route.RanOnCPU(began)
	t.Finish(err)
	return err
}

// serialOf numbers a slot's events, and differently for each slot.
func serialOf(c *slot.Cursor) uint64 {
	if c == nil {
		return 0
	}
	return c.Slot().Event().Epoch + uint64(c.Slot().Index)
}

// begin joins a task to its event, and finishes it if that fails.
func begin(c *slot.Cursor, t *launch.Task) error {
	err := t.Begin(c)
	if err != nil && !errors.Is(err, launch.ErrResubmitted) {
		t.Finish(err)
	}
	return err
}

// submit gives a begun task to the device. A task that is taken will be finished, or has been if there is
// an error. One that is not taken is to run on the CPU.
func (e *engine) submit(c *slot.Cursor, rec *record, t *launch.Task, where placement.Where) (taken bool, err error) {
	err = e.failed()
	switch {
	case err != nil:
	case where == placement.DeviceIfFree:
		taken, err = e.submitIfFree(c, rec, t)
	default:
		taken, err = true, e.submitToChain(c, t, where)
	}
	if err == nil {
		return taken, nil
	}
	if where != placement.Device && errors.Is(err, gpu.ErrOutOfMemory) && !errors.Is(err, interfaces.ErrFatal) {
		rec.didNotFit.Add(1)
		return false, nil
	}
	err = e.escalate(err, t)
	t.Finish(err)
	return true, err
}

// submitToChain adds a task to its event's chain.
func (e *engine) submitToChain(c *slot.Cursor, t *launch.Task, where placement.Where) error {
	how := launch.Staging{Shortage: launch.AwaitMemory}
	if where == placement.Device {
		how.Shortage = launch.UsePinned
	}
	e.awaitQueue(c)
	if err := guard.Call(func() error { return t.Stage(c, &e.target, how) }); err != nil {
		return err
	}
	if !e.sweeping.Load() {
		gpu.Signal(e.sweep)
	}
	return nil
}

// submitIfFree launches a task by itself, if the device has room for it once its inputs are ready.
func (e *engine) submitIfFree(c *slot.Cursor, rec *record, t *launch.Task) (taken bool, err error) {
	t.AwaitInputs(c)
	admitted, reserved := e.admitIfFree(rec)
	if !admitted {
		return false, nil
	}
	err = guard.Call(func() error { return t.Stage(c, &e.target, launch.Staging{Alone: true}) })
	if err == nil {
		e.enqueue(t.Chain(), true, reserved)
	} else if reserved {
		e.cancelReservation()
	}
	return true, err
}
