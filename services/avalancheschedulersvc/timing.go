package avalancheschedulersvc

// Reading the clock would double the cost of an algorithm that does next to nothing. So after a
// slot's first few events, those below sampledCost nanoseconds are timed in one event out of
// samplePeriod, a prime.
const (
	sampledCost  = 10_000
	samplePeriod = 31
	timedEvents  = 16
	// waitDiscount is how many nanoseconds of waiting count as one of cost: enough that long waits
	// are always timed.
	waitDiscount = 2048
)

// sampleWeight is how many executions the time of a short one stands for in the given event of a
// slot; 0 if it is not to be timed.
func sampleWeight(serial uint64, entry int64) int64 {
	switch {
	case serial <= timedEvents:
		return 1
	case entry%samplePeriod == 0:
		return samplePeriod
	}
	return 0
}

// stopwatch splits an execution's time into that with a seat and that without.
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

func (s *stopwatch) stop(n *node) {
	if s.on {
		s.learn(n)
	}
}

// learn ends the timing and updates the algorithm's cost. All workers read that, so it is written
// only for a change that matters.
func (s *stopwatch) learn(n *node) {
	s.lap(false)
	s.on = false
	old, cost := n.cost.Load(), s.worked+s.waited/waitDiscount
	if old != unknownCost {
		cost = (old + cost) / 2
	}
	if change := max(cost-old, old-cost); change > old/8+overhead {
		n.cost.Store(cost)
	}
}

// counts are one slot's totals for one node.
type counts struct {
	decided, passed, failed int64
	// worked and waited are the nanoseconds of as many executions as timed says.
	timed, worked, waited int64
}

func (c *counts) add(pass bool) {
	if c.decided++; pass {
		c.passed++
	}
}

func (c *counts) time(s *stopwatch, weight int64) {
	c.timed += weight
	c.worked += weight * s.worked
	c.waited += weight * s.waited
}
