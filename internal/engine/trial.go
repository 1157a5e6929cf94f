package engine

import (
	"time"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/engine/placement"
)

// origin makes reading the clock a single monotonic read.
var origin = time.Now()

func clock() time.Duration { return time.Since(origin) }

// trial times one task for a placement policy. The zero value measures nothing.
type trial struct {
	meter          placement.Meter
	task           *launch.Task // set once it is queued
	began, staging time.Duration
}

func startTrial(meter placement.Meter) trial {
	if meter == nil {
		return trial{}
	}
	return trial{meter: meter, began: clock()}
}

func (t *trial) active() bool { return t.meter != nil }

func (t *trial) staged() {
	if t.active() {
		t.staging = clock() - t.began
	}
}

func (t *trial) ranOnCPU() {
	if t.active() {
		t.meter.RanOnCPU(clock() - t.began)
	}
}

func (t *trial) ranOnDevice() { t.meter.RanOnDevice(t.staging, clock()-t.began-t.staging) }
