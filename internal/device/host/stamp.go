package host

import (
	"errors"
	"time"

	"github.com/athrun/athrun/internal/device/gpu"
)

// NewStamp implements gpu.Stamper.
func (d *driver) NewStamp() (gpu.RawEvent, error) {
	e := &event{driver: d, stamped: true}
	e.changed.L = &e.mu
	return e, nil
}

func (d *driver) Between(from, to gpu.RawEvent) (time.Duration, error) {
	begin, beginErr := from.(*event).when()
	end, endErr := to.(*event).when()
	return end.Sub(begin), errors.Join(d.err(), beginErr, endErr)
}

func (e *event) when() (time.Time, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.unreached) > 0 {
		return e.reachedAt, errors.New("the stamp has not been reached")
	}
	return e.reachedAt, nil
}
