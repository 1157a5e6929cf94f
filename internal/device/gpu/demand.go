package gpu

import (
	"sync"
	"sync/atomic"
)

// demand tells those who give streams back lazily that somebody is waiting for one.
type demand struct {
	waiting atomic.Int32

	mu        sync.Mutex
	borrowers []chan struct{} // guarded by mu
}

// NotifyDemand has the channel signalled whenever a wait for one of the device's streams begins.
func (d *Device) NotifyDemand(wake chan struct{}) {
	d.demand.mu.Lock()
	defer d.demand.mu.Unlock()
	d.demand.borrowers = append(d.demand.borrowers, wake)
}

// InDemand reports whether anybody is waiting for a stream.
func (d *Device) InDemand() bool { return d.demand.waiting.Load() > 0 }

// Demand runs a function that waits for a stream.
func (d *Device) Demand(wait func()) {
	d.demand.waiting.Add(1)
	defer d.demand.waiting.Add(-1)
	d.demand.mu.Lock()
	for _, wake := range d.demand.borrowers {
		Signal(wake)
	}
	d.demand.mu.Unlock()
	wait()
}
