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

// run processes all events, and keeps watch meanwhile.
func (p *pool) run() error {
	p.began = clock()
	defer func() { p.ended.Store(clock()) }()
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
		case <-patrol.C:
			p.share()
			if err := p.watch(seen); err != nil {
				return err
			}
		}
	}
}

// share gives free seats the work that a busy one has kept for itself.
func (p *pool) share() {
	for i := range p.seats {
		if p.seats[i].waiting.Load() > 0 {
			p.publish(&p.seats[i])
		}
	}
	if p.idle.Load() {
		p.each(func(e *event) {
			if e.ready.count > 0 && e.err == nil && len(e.running) > 0 {
				p.offer(e, inTurn)
			}
		})
	}
}

// sighting is a worker's execution, and for how long the watchdog has seen it run. That is counted
// in patrols, so that neither queuing nor a stopped process is held against an algorithm.
type sighting struct {
	serial uint64
	ran    time.Duration
}

// watch returns an error for the oldest event with an execution that has outlasted the timeout.
func (p *pool) watch(seen map[*worker]sighting) error {
	if p.timeout == 0 {
		return nil
	}
	var name string
	var goroutine uint64
	entry := int64(noEntry)
	p.each(func(e *event) {
		see := func(w *worker, doing string) {
			s := seen[w]
			if s.serial != w.serial {
				s = sighting{serial: w.serial}
			} else if !w.queuing.Load() {
				s.ran += patrolPeriod
			}
			if seen[w] = s; s.ran >= p.timeout && e.entry < entry {
				name, entry, goroutine = doing, e.entry, w.goroutine
			}
		}
		for _, w := range e.running {
			see(w, p.program.nodes[w.node].Name)
		}
		if e.ending != nil {
			see(e.ending, "a kernel task or EndEvent listener")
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
