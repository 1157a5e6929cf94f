package reduce

import (
	"fmt"
	"math"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin/tasktwin"
	"github.com/athrun/athrun/kernel"
)

// Number is a type that can be sorted and reduced.
type Number interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~float32 | ~float64
}

// checkLength refuses an array whose positions do not fit an int32.
func checkLength(verb string, n int) error {
	if n > math.MaxInt32 {
		return fmt.Errorf("cannot %s %d elements: the limit is 2^31-1", verb, n)
	}
	return nil
}

// submit executes a task. If there is a count, that is the size by which the runner judges it.
func submit(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, task *launch.Task, count kernel.Array[int32]) error {
	return runner.Execute(evt, tasktwin.PublicTask(task).First(count))
}
