package placement

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// warmUp is the trials of each side before a choice is made; the first ones allocate.
	warmUp = 12
	// The chosen side is measured again every recheck tasks, and the other so rarely that trying it
	// costs about 1/probeRarity of the time.
	recheck     = 64
	probeRarity = 100
	// switchCost is about what parking and resuming an event's goroutine costs a worker.
	switchCost = 1500 * time.Nanosecond
)

// adaptive compares, for each power of two of a task's size, what a task costs the job on either side,
// in a worker's time. On the CPU that is its run time. On a device it is the time to submit it, plus
// its latency shared out over the slots that can wait at once for each worker.
type adaptive struct {
	// Tasks are counted by slot, so that workers seldom share a cache line, and roughly by size.
	counters [16]struct {
		tasks [4]atomic.Int64
		_     [96]byte
	}
	estimates [65]estimate // by the bit length of a task's size
}

func newAdaptive(job Job) Policy {
	a := new(adaptive)
	for i := range a.estimates {
		a.estimates[i].job = job
	}
	return a
}

func (a *adaptive) Place(task Task) Decision {
	size := bits.Len64(uint64(task.Indices))
	e := &a.estimates[size]
	n := a.counters[task.Slot%len(a.counters)].tasks[size%4].Add(1)
	plan := e.plan.Load()
	deviceChosen, probePeriod := plan > 0, max(plan, -plan)
	switch {
	case plan == 0:
		return Decision{Where: deviceIf(e.deviceIsNext()), Meter: e}
	case n%probePeriod == 0:
		return Decision{Where: deviceIf(!deviceChosen), Meter: e}
	case n%recheck == 1:
		return Decision{Where: deviceIf(deviceChosen), Meter: e}
	}
	return Decision{Where: deviceIf(deviceChosen)}
}

func deviceIf(device bool) Where {
	if device {
		return DeviceIfRoom
	}
	return CPU
}

// estimate is what is known of one kernel at one size.
type estimate struct {
	job Job // never changes
	// plan is 0 while warming up, and then the tasks between probes of the other side: positive if the
	// device is chosen, negative if the CPU is. It is written under mu.
	plan atomic.Int64

	mu          sync.Mutex
	cpu, device side // guarded by mu
}

// side is the measurements of the CPU or of the device.
type side struct {
	trials int
	cost   time.Duration
}

// deviceIsNext makes the two sides take turns while warming up.
func (e *estimate) deviceIsNext() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.cpu.trials >= warmUp || e.cpu.trials > e.device.trials
}

func (e *estimate) RanOnCPU(took time.Duration) { e.add(&e.cpu, took) }

func (e *estimate) RanOnDevice(staging, latency time.Duration) {
	const unit = 1024
	workersPerSlot := time.Duration(min(unit, unit*e.job.Threads()/e.job.Slots()))
	e.add(&e.device, switchCost+staging+latency*workersPerSlot/unit)
}

// add follows a falling cost at once and a rising one slowly, since noise only ever adds time.
func (e *estimate) add(s *side, cost time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if s.trials > 0 && cost > s.cost {
		cost = s.cost + (min(cost, 2*s.cost)-s.cost)/4
	}
	s.cost = max(cost, 1)
	s.trials++
	if min(e.cpu.trials, e.device.trials) < warmUp {
		return
	}
	cpu, device := e.cpu.cost, e.device.cost
	// Rounded to a power of two, so that noise seldom changes what all workers read.
	plan := int64(1) << bits.Len64(uint64(probeRarity*max(cpu, device)/min(cpu, device)))
	if cpu <= device {
		plan = -plan
	}
	if e.plan.Load() != plan {
		e.plan.Store(plan)
	}
}
