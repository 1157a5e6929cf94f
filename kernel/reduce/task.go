package reduce

import (
	"fmt"
	"math"
	"reflect"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin/tasktwin"
)

// Number is a type that can be sorted and reduced.
type Number interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64 | ~float32 | ~float64
}

// numberType describes a Number to a kernel.
type numberType struct{ class, bytes int32 }

// The classes of numberType, as in the CUDA. A group number is an int32 that Group sorts by.
const (
	unsigned = iota
	signed
	float
	groupNumber
)

func typeOf[T Number]() numberType {
	t := reflect.TypeFor[T]()
	switch t.Kind() {
	case reflect.Float32, reflect.Float64:
		return numberType{float, int32(t.Size())}
	case reflect.Int, reflect.Int32, reflect.Int64:
		return numberType{signed, int32(t.Size())}
	}
	return numberType{unsigned, int32(t.Size())}
}

// checkLength refuses an array whose positions do not fit an int32.
func checkLength(verb string, n int) error {
	if n > math.MaxInt32 {
		return fmt.Errorf("cannot %s %d elements: the limit is 2^31-1", verb, n)
	}
	return nil
}

func submit(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, task *launch.Task) error {
	return runner.Execute(evt, tasktwin.PublicTask(task))
}
