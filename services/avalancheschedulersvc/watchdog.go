package avalancheschedulersvc

import (
	"bytes"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
)

// checkPeriod is how often the pool is looked over. It bounds how long other work waits
// behind an algorithm that was expected to be short.
const checkPeriod = 50 * time.Millisecond

// leastTimeToReturn is how long an algorithm has at least, once its context has timed out.
const leastTimeToReturn = time.Second

var _ wiring.TimeLimiter = (*service)(nil)

// ExecutionTimeout implements wiring.TimeLimiter.
func (s *service) ExecutionTimeout() time.Duration { return s.Timeout }

// run processes all events, and keeps watch meanwhile.
func (p *pool) run() error {
	p.began = clock()
	defer func() { p.ended.Store(clock()) }()
	p.start()
	ticker := time.NewTicker(checkPeriod)
	defer ticker.Stop()
	seen := map[*worker]observation{}
	for {
		select {
		case <-p.done:
			p.stop()
			return nil
		case err := <-p.lost:
			return err
		case <-ticker.C:
			p.share()
			if err := p.watch(seen); err != nil {
				return err
			}
		}
	}
}

// share gives free permits the work that busy workers have kept for themselves.
func (p *pool) share() {
	for i := range p.permits {
		if p.permits[i].waiting.Load() > 0 {
			p.publish(&p.permits[i])
		}
	}
	if p.idle.Load() {
		p.each(func(e *event) {
			if e.hasReady() && len(e.running) > 0 {
				p.offer(e, inTurn)
			}
			for _, g := range e.groups {
				p.offerViews(g, inTurn)
			}
		})
	}
}

// observation is a worker's execution, and for how long the watchdog has seen it run. That is counted
// in checks, so that neither queuing nor a stopped process is held against an algorithm.
type observation struct {
	serial uint64
	ran    time.Duration
}

// watch returns an error for the oldest event with an execution that has outlasted the timeout.
func (p *pool) watch(seen map[*worker]observation) error {
	if p.timeout == 0 {
		return nil
	}
	var name string
	var goroutine uint64
	entry := int64(noEntry)
	p.each(func(e *event) {
		see := func(w *worker, doing string, limit time.Duration) {
			s := seen[w]
			if s.serial != w.serial {
				s = observation{serial: w.serial}
			} else if !w.queuing.Load() {
				s.ran += checkPeriod
			}
			seen[w] = s
			if s.ran >= limit && e.entry < entry {
				name, entry, goroutine = doing, e.entry, w.goroutine
			}
		}
		for _, w := range e.running {
			if w == inViews {
				continue
			}
			limit := p.timeout
			if e.nodes[w.node].TakesContext {
				limit += max(p.timeout, leastTimeToReturn)
			}
			see(w, e.nameOf(w), limit)
		}
		if e.ending != nil {
			see(e.ending, "a kernel task or EndEvent listener", p.timeout)
		}
	})
	if entry == noEntry {
		return nil
	}
	return fmt.Errorf("%w: %s has been stuck in event %d for over %v (Timeout):\n%s", interfaces.ErrAbandoned, name, entry, p.timeout, stackOf(goroutine))
}

// goroutineID reads the caller's number from the first line of its stack: "goroutine 7 [running]:".
func goroutineID() uint64 {
	var line [48]byte
	id, _ := strconv.ParseUint(string(bytes.Fields(line[:runtime.Stack(line[:], false)])[1]), 10, 64)
	return id
}

func stackOf(goroutine uint64) []byte {
	all := make([]byte, 1<<20)
	n := runtime.Stack(all, true)
	for n == len(all) && len(all) < 1<<28 {
		all = make([]byte, 4*len(all))
		n = runtime.Stack(all, true)
	}
	for stack := range bytes.SplitSeq(all[:n], []byte("\n\n")) {
		if bytes.HasPrefix(stack, fmt.Appendf(nil, "goroutine %d ", goroutine)) {
			return stack
		}
	}
	return []byte("its goroutine has just ended")
}
