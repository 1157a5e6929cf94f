package engine

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/engine/placement"
	"github.com/athrun/athrun/internal/event/slot"
)

// compareGenerated runs a duplicate of a begun task on the device, and the task itself on the CPU. It
// returns their first difference as an error.
func (e *engine) compareGenerated(c *slot.Cursor, rec *record, t *launch.Task) error {
	duplicate, err := t.Duplicate(c)
	if err != nil {
		return err
	}
	deviceErr := e.runAndWait(c, rec, duplicate)
	if err := t.RunCPU(c); err != nil {
		return err
	}
	if deviceErr != nil {
		return fmt.Errorf("only on the device: %w", deviceErr)
	}
	return t.Compare(duplicate)
}

func (e *engine) runAndWait(c *slot.Cursor, rec *record, t *launch.Task) error {
	if err := begin(c, t); err != nil {
		return err
	}
	if _, err := e.submit(c, rec, t, placement.Device); err != nil {
		return err
	}
	return t.Wait(c)
}

// compareHandWritten runs a task on the device, puts its results back as they were, and runs it on the
// CPU. It returns the first difference as an error.
func (e *engine) compareHandWritten(c *slot.Cursor, rec *record, task interfaces.IKernelTask) error {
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
	f, err := e.admitHandWritten(c, placement.Device)
	if err != nil {
		return err
	}
	h := &handWritten{task: withoutFinished{task}, record: rec}
	_ = e.launchHandWritten(f, h) // the latch has the error too
	if err := h.latch.Wait(c); err != nil {
		return err
	}
	onDevice, _ := snapshot() // the first snapshot has checked the slices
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

// withoutFinished keeps a task from hearing of the first of its two runs.
type withoutFinished struct{ interfaces.IKernelTask }

func (withoutFinished) Finished(error, bool) {}
