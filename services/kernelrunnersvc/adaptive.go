package kernelrunnersvc

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/internal/device/launch"
)

// Adaptive placement compares, for each kernel and power of two of its size, what a task costs the
// job on either side, in a worker's time. On the CPU that is its run time. On a device it is the time
// to submit it, plus its latency shared out over the slots that can wait at once for each worker.
const (
	// warmUp is the trials of each side before a choice is made; the first ones allocate.
	warmUp = 12
	// The chosen side is measured again every recheck tasks, and the other so rarely that trying it
	// costs about 1/probeThrift of the time.
	recheck     = 64
	probeThrift = 100
	// switchCost is about what parking and resuming an event's goroutine costs a worker.
	switchCost = 1500 * time.Nanosecond
)

// estimate is what is known of one kernel at one size.
type estimate struct {
	// plan is 0 while warming up, and then the tasks between probes: positive if the device is chosen.
	plan atomic.Int64

	mu     sync.Mutex
	trials [2]int // by side: CPU, device
	cost   [2]time.Duration
}

// trial is a measurement in progress; the zero value measures nothing.
type trial struct {
	estimate      *estimate
	task          *launch.Task
	began, submit time.Duration
	// share is the workers for each slot, in 1/1024ths.
	share time.Duration
}

// choose reports whether a task is to go to the device, and whether to measure it.
func (s *service) choose(r *record, indices int64, slot int) (device bool, t trial) {
	size := bits.Len64(uint64(indices))
	e, n := &r.estimates[size], r.shards[slot%len(r.shards)].choices[size%4].Add(1)
	switch plan := e.plan.Load(); {
	case plan == 0:
		e.mu.Lock()
		device = e.trials[0] >= warmUp || e.trials[0] > e.trials[1]
		e.mu.Unlock()
	case n%max(plan, -plan) == 0:
		device = plan < 0
	case n%recheck == 1:
		device = plan > 0
	default:
		return plan > 0, trial{}
	}
	share := min(1024, 1024*s.Scheduler.Threads()/s.EventDataSvc.Slots())
	return device, trial{estimate: e, began: clock(), share: time.Duration(share)}
}

func (t *trial) staged() {
	if t.estimate != nil {
		t.submit = clock() - t.began
	}
}

func (t *trial) ranOnCPU() {
	if t.estimate != nil {
		t.estimate.add(0, clock()-t.began)
	}
}

func (t *trial) ranOnDevice() {
	t.estimate.add(1, switchCost+t.submit+(clock()-t.began-t.submit)*t.share/1024)
}

// add follows a falling cost at once and a rising one slowly, since noise only ever adds time.
func (e *estimate) add(side int, cost time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if old := e.cost[side]; e.trials[side] > 0 && cost > old {
		cost = old + (min(cost, 2*old)-old)/4
	}
	e.cost[side] = max(cost, 1)
	if e.trials[side]++; min(e.trials[0], e.trials[1]) < warmUp {
		return
	}
	cpu, device := e.cost[0], e.cost[1]
	// Rounded to a power of two, so that noise seldom changes what all workers read.
	plan := int64(1) << bits.Len64(uint64(probeThrift*max(cpu, device)/min(cpu, device)))
	if cpu <= device {
		plan = -plan
	}
	if e.plan.Load() != plan {
		e.plan.Store(plan)
	}
}
