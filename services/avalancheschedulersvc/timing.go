package avalancheschedulersvc

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

// origin makes reading the clock a single monotonic read.
var origin = time.Now()

func clock() int64 { return int64(time.Since(origin)) }

// Reading the clock would double the cost of an algorithm that does next to nothing. So after a
// slot's first few events, those below sampledCost nanoseconds are timed in one event out of
// samplePeriod, and after manyEvents in one out of longPeriod. Both are primes.
const (
	sampledCost  = 10_000
	samplePeriod = 31
	longPeriod   = 251
	timedEvents  = 16
	manyEvents   = 1 << 14
	// waitDivisor is how many nanoseconds of waiting count as one of cost: enough that long waits
	// are always timed.
	waitDivisor = 2048
)

// sampleWeight is how many executions the time of a short one stands for in the given event of a
// slot; 0 if it is not to be timed.
func sampleWeight(serial uint64, entry int64) int64 {
	switch {
	case serial > manyEvents:
		if uint64(entry)%longPeriod == 0 {
			return longPeriod
		}
	case serial <= timedEvents:
		return 1
	case entry%samplePeriod == 0:
		return samplePeriod
	}
	return 0
}

// stopwatch splits an execution's time into that with a permit and that without. It belongs
// to one worker.
type stopwatch struct {
	on, holding    bool
	since          int64
	worked, waited int64
}

func (s *stopwatch) start(weight int64, holding bool) {
	if weight > 0 {
		*s = stopwatch{on: true, holding: holding, since: clock()}
	}
}

func (s *stopwatch) pause()  { s.lap(false) }
func (s *stopwatch) resume() { s.lap(true) }

func (s *stopwatch) lap(holding bool) {
	if !s.on {
		return
	}
	now := clock()
	if s.holding {
		s.worked += now - s.since
	} else {
		s.waited += now - s.since
	}
	s.since, s.holding = now, holding
}

func (s *stopwatch) stop() {
	s.lap(false)
	s.on = false
}

// pooledCost is how many nanoseconds of an algorithm's executions make one measurement of its cost. Single short
// ones differ so much that all cores would keep writing the estimate, and fetching it from each other.
const pooledCost = 20_000

// mostRise is how many times its estimate a short algorithm's measurement counts for at most.
const mostRise = 8

// measurement is the timed executions that an estimate does not yet know of.
type measurement struct{ executions, cost int32 }

// add takes the cost of an execution, and updates the estimate if the measurement is complete.
func (m *measurement) add(estimate *atomic.Int64, cost int64) {
	old := min(estimate.Load(), pooledCost) + overhead
	executions, sum := int64(m.executions)+1, int64(m.cost)+cost
	if max(sum, executions*old) < pooledCost {
		*m = measurement{int32(executions), int32(sum)}
		return
	}
	*m = measurement{}
	if cost >= pooledCost { // the short ones before it may be out of date
		sum, executions = cost, 1
	}
	if old < longAlgorithm { // its thread may only have been descheduled
		sum = min(sum, mostRise*old*executions)
	}
	updateCost(estimate, sum/executions)
}

// updateCost moves an estimate towards a new measurement. All workers read it, so it is written only for a
// change that matters.
func updateCost(estimate *atomic.Int64, cost int64) {
	old := estimate.Load()
	if old < unknownCost {
		cost = (old + cost) / 2
	}
	change := max(cost-old, old-cost)
	if change > old/8+overhead {
		estimate.Store(min(cost, unknownCost))
	}
}

// counts are one slot's totals for one node, guarded by the event's lock.
type counts struct {
	decisions
	// repeated counts the executions for variations, which take time but are no part of the cut flow.
	repeated int64
	// worked and waited are the nanoseconds of as many executions as timed says.
	timed, worked, waited int64
	// samples is how many executions were really timed, and sampled the nanoseconds that they worked.
	samples, sampled int64
	latest           measurement
}

func (c *counts) add(pass bool) {
	c.decided++
	if pass {
		c.passed++
	}
}

func (c *counts) executions() int64 { return c.decided + c.failed + c.repeated }

func (c *counts) time(s *stopwatch, weight int64) {
	c.timed += weight
	c.worked += weight * s.worked
	c.waited += weight * s.waited
	c.samples++
	c.sampled += s.worked
}

func (c *counts) merge(other counts) {
	c.decided += other.decided
	c.passed += other.passed
	c.failed += other.failed
	c.repeated += other.repeated
	c.timed += other.timed
	c.worked += other.worked
	c.waited += other.waited
	c.samples += other.samples
	c.sampled += other.sampled
}

// clockCost is the least that a stopwatch shows for doing nothing, in nanoseconds.
var clockCost = sync.OnceValue(func() int64 {
	least := int64(math.MaxInt64)
	for range 100 {
		began := clock()
		least = min(least, clock()-began)
	}
	return least
})

// workingTimes returns the nanoseconds that each node worked: those measured, and an estimate for the
// executions that were not timed. These did not pay for the clock. One sample in which the thread was
// descheduled can inflate an estimate at will, so together they are cut to what the threads had left
// of their capacity.
func workingTimes(nodes []counts, clockCost, capacity int64) []float64 {
	times, estimated, left := make([]float64, len(nodes)), 0.0, float64(capacity)
	for i, c := range nodes {
		whole := float64(c.worked) * float64(c.executions()) / float64(max(c.timed, 1))
		untimed := c.executions() - c.samples
		times[i] = max(0, whole-float64(c.sampled)-float64(untimed*clockCost))
		if untimed == 0 {
			times[i] = 0
		}
		estimated += times[i]
		left -= float64(c.sampled)
	}
	for i, c := range nodes {
		if estimated > max(0, left) {
			times[i] *= max(0, left) / estimated
		}
		times[i] += float64(c.sampled)
	}
	return times
}
