//go:build cuda

package cuda

import (
	"time"

	"gorgonia.org/cu"

	"github.com/athrun/athrun/internal/device/gpu"
)

// NewStamp implements gpu.Stamper with an event that has timing on.
func (d *driver) NewStamp() (gpu.RawEvent, error) {
	e := &event{driver: d}
	return e, d.with(func() (err error) {
		e.cu, err = cu.MakeEvent(cu.DefaultEvent)
		return check("making an event", err)
	})
}

func (d *driver) Between(from, to gpu.RawEvent) (time.Duration, error) {
	var milliseconds float64
	err := d.with(func() (err error) {
		milliseconds, err = from.(*event).cu.Elapsed(to.(*event).cu)
		return check("reading the GPU's clock", err)
	})
	return time.Duration(milliseconds * float64(time.Millisecond)), err
}
