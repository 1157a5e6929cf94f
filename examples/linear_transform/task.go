// Package lineartransform is the smallest job with a kernel: each event fills an array, multiplies
// it on the GPU or the CPU, and checks the result.
package lineartransform

import (
	"errors"
	"fmt"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/atomic"
)

//go:generate go run github.com/athrun/athrun/kernel/gen

func init() {
	core.Declare("LinearTransformTaskExampleAlg", func() *taskAlg { return &taskAlg{sum: defaultSum} })
}

// sum is the work of one event, which both algorithms of this package do.
type sum struct {
	ArraySize  int     `doc:"values in each event"`
	Multiplier float32 `doc:"factor applied to each value"`
}

const startValue float32 = 3.141592

var defaultSum = sum{ArraySize: 10000, Multiplier: 1.23}

func (s *sum) Validate() error {
	if s.ArraySize < 1 || s.ArraySize > 1<<30 || s.Multiplier != s.Multiplier {
		return errors.New("ArraySize must be from 1 to 2^30, and Multiplier a number")
	}
	return nil
}

// check needs no tolerance: every device gives the same bits.
func (s *sum) check(values []float32) error {
	var wrong [1]int32
	if err := countOthersCPU(len(values), wrong[:], values, startValue*s.Multiplier); err != nil || wrong[0] == 0 {
		return err
	}
	return fmt.Errorf("%d of %d values are not %v", wrong[0], len(values), startValue*s.Multiplier)
}

// taskAlg leaves it to the kernel runner where the multiplication happens.
type taskAlg struct {
	core.Algorithm `doc:"fills an array, multiplies it in a kernel task and checks it"`

	sum
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *taskAlg) Execute(evt *core.Event) error {
	array := kernel.MakeUnzeroed[float32](evt, a.ArraySize)
	values, err := array.Host(evt)
	if err != nil {
		return err
	}
	if err := fillCPU(len(values), values, startValue); err != nil {
		return err
	}
	if err := a.KernelRunnerSvc.Execute(evt, multiplyTask(array.Len(), array, a.Multiplier)); err != nil {
		return err
	}
	if values, err = array.Host(evt); err != nil { // waits for the task
		return err
	}
	return a.check(values)
}

//athrun:kernel
func multiply(i int, values []float32, by float32) { values[i] *= by }

//athrun:kernel
func fill(i int, values []float32, with float32) { values[i] = with }

//athrun:kernel
func countOthers(i int, count []int32, values []float32, want float32) {
	if values[i] != want {
		atomic.Add(&count[0], 1)
	}
}
