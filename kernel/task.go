package kernel

import (
	"errors"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin"
)

// Task is one call of a compiled kernel, as made by a generated function. Give it to a kernel
// runner once; it is recycled when the event ends.
type Task launch.Task

var _ interfaces.IKernelTask = (*Task)(nil)

// twin is what stands behind the task. Other packages use internal/twin/tasktwin.
func (t *Task) twin() *launch.Task { return (*launch.Task)(t) }

// First makes a task of one dimension run for only the first count[0] of its indices, as [Array.First] does
// for elements. It returns the task.
func (t *Task) First(count Array[int32]) *Task {
	t.twin().First(launch.ViewOf(count.ref))
	return t
}

// Execute implements interfaces.IKernelTask.
func (t *Task) Execute(stream interfaces.StreamHolder) error {
	task := t.twin()
	if err := task.Begin(nil); err != nil {
		return err
	}
	if stream.Empty() {
		return task.RunCPU(nil)
	}
	return task.ExecuteOn(twin.Stream(stream.Stream()))
}

// Finished implements interfaces.IKernelTask.
func (t *Task) Finished(err error, _ bool) {
	if !errors.Is(err, launch.ErrResubmitted) {
		t.twin().Finish(err)
	}
}

// Wait returns the task's outcome, freeing evt's worker meanwhile. Array.Host waits by itself.
func (t *Task) Wait(evt *interfaces.Event) error { return t.twin().Wait(twin.Cursor(evt)) }

// Status lets the caller wait for a hand-written task: embed it, and it is the task's Finished
// method. The zero value is ready for one execution.
type Status struct {
	latch       launch.Latch
	synchronous bool
}

// Finished implements that half of interfaces.IKernelTask.
func (s *Status) Finished(err error, synchronous bool) {
	s.synchronous = synchronous
	s.latch.Finish(err)
}

// Wait returns the task's outcome, freeing evt's worker meanwhile.
func (s *Status) Wait(evt *interfaces.Event) error { return s.latch.Wait(twin.Cursor(evt)) }

// Synchronous reports whether the task has ended and ran on the CPU, in the caller.
func (s *Status) Synchronous() bool { return s.latch.Done() && s.synchronous }
