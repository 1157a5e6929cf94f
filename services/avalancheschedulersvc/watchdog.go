package avalancheschedulersvc

import (
	"bytes"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"github.com/athrun/athrun/interfaces"
)

// patrolPeriod is how often the pool is looked over. It bounds how long other work waits
// behind an algorithm that was expected to be short.
const patrolPeriod = 50 * time.Millisecond

// sighting is a worker's execution, and since when the watchdog has seen it run.
type sighting struct {
	serial uint64
	since  time.Time
}

// run processes all events, and keeps watch meanwhile.
func (p *pool) run(timeout time.Duration) error {
	p.start()
	patrol := time.NewTicker(patrolPeriod)
	defer patrol.Stop()
	seen := map[*worker]sighting{}
	for {
		select {
		case <-p.done:
			p.stop()
			return nil
		case err := <-p.lost:
			return err
		case now := <-patrol.C:
			for i := range p.seats {
				p.publish(&p.seats[i])
			}
			if !p.idle.Load() && timeout == 0 {
				continue
			}
			var stuck *overrun
			p.each(func(e *event) {
				if p.idle.Load() && e.ready.count > 0 && e.err == nil && len(e.running) > 0 {
					p.offer(e)
				}
				for _, w := range e.running {
					// Time spent queuing for a seat or a resource is not the algorithm's.
					if was := seen[w]; timeout > 0 && (was.serial != w.serial || w.queuing.Load()) {
						seen[w] = sighting{w.serial, now}
					} else if timeout > 0 && now.Sub(was.since) >= timeout && (stuck == nil || e.entry < stuck.entry) {
						stuck = &overrun{p.program.nodes[w.node].Name, e.entry, w.goroutine}
					}
				}
			})
			if stuck != nil {
				return fmt.Errorf("%w: %s has been stuck in event %d for over %v (Timeout):\n%s",
					interfaces.ErrAbandoned, stuck.algorithm, stuck.entry, timeout, stackOf(stuck.goroutine))
			}
		}
	}
}

type overrun struct {
	algorithm string
	entry     int64
	goroutine uint64
}

// goroutineID reads the caller's number from the first line of its stack: "goroutine 7 [running]:".
func goroutineID() uint64 {
	var line [48]byte
	id, _ := strconv.ParseUint(string(bytes.Fields(line[:runtime.Stack(line[:], false)])[1]), 10, 64)
	return id
}

func stackOf(goroutine uint64) []byte {
	all := make([]byte, 1<<20)
	for runtime.Stack(all, true) == len(all) && len(all) < 1<<28 {
		all = make([]byte, 4*len(all))
	}
	for stack := range bytes.SplitSeq(bytes.TrimRight(all, "\x00"), []byte("\n\n")) {
		if bytes.HasPrefix(stack, fmt.Appendf(nil, "goroutine %d ", goroutine)) {
			return stack
		}
	}
	return []byte("its goroutine has just ended")
}
