package core

import (
	"math"

	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// Interval is an interval of validity. It includes both ends.
type Interval struct {
	FirstRun, FirstLumi uint32
	LastRun, LastLumi   uint32
}

// Runs is the interval of the whole runs from first to last.
func Runs(first, last uint32) Interval {
	return Interval{FirstRun: first, LastRun: last, LastLumi: math.MaxUint32}
}

// Condition writes a product that holds for an interval of runs and luminosity blocks; consumers
// read it with a plain In. An algorithm with such a handle runs on demand: once for each interval,
// when the first consumer needs it. It may read only other conditions, and what it puts is valid
// only where those are.
//
// A value is dropped once the input has moved past its interval, and closed if it is an io.Closer.
// It outlives the event, so a table for kernels must be a kernel.Constant, or a slice that consumers
// read as an array. Either is uploaded once, and leaves the device with the value.
type Condition[T any] struct{ link }

func (h *Condition[T]) port() wiring.Port {
	port := portOf[T](&h.link, wiring.WritesCondition)
	port.Copy = func(to, from any) { *to.(*T) = *from.(*T) }
	return port
}

// Put stores the value for an interval, which must include the event.
func (h *Condition[T]) Put(evt *Event, value T, valid Interval) {
	put(&h.link, evt, value)
	*twin.Cursor(evt).Slot().Cells[h.to.Interval].(*wiring.Interval) = wiring.Interval{
		First: uint64(valid.FirstRun)<<32 | uint64(valid.FirstLumi),
		Last:  uint64(valid.LastRun)<<32 | uint64(valid.LastLumi),
	}
}
