package eventloopmgr

import (
	"errors"
	"math"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
)

// action is what a slot that wants events has to do next. It is decided under the feed's mu, and done
// without it.
type action int

const (
	process action = iota // it has a new span
	stop                  // it will get no more events
	awaitChange
	announceRetired
	readInput
	takeCheckpoint
)

// renew hands in the slot's span and claims the next, and reports whether there is one. Whatever stands
// in the way is done by the slot that comes upon it.
func (f *feed) renew(evt *interfaces.Event, r *reservation) bool {
	now := time.Since(f.began)
	r.resize(now)
	for {
		f.mu.Lock()
		next := f.nextAction(r, now)
		seen := f.changes
		f.mu.Unlock()

		switch next {
		case process:
			return true
		case stop:
			return false
		case awaitChange:
			evt.Block(func() { f.awaitChange(seen) })
		case announceRetired:
			f.announceAll(now)
		case readInput:
			evt.Block(f.read)
		case takeCheckpoint:
			f.checkpoint()
		}
	}
}

// nextAction hands in the slot's span, if it has one, and gives it another if it can. It makes sure that
// only one slot at a time announces, reads or takes a checkpoint. The caller holds mu.
func (f *feed) nextAction(r *reservation, now time.Duration) action {
	mustAnnounce := f.handIn(r, now)
	inFlight := f.retired < f.claimed
	room := max(f.loop.MaxLead, int64(len(f.reservations))) - (f.claimed - f.retired)
	switch {
	case mustAnnounce:
		return announceRetired
	case f.claimed >= f.loop.end:
		f.exhausted = true
		return stop
	case f.exhausted || f.stopAt.Load() != math.MaxInt64 || f.ctx.Err() != nil:
		return stop
	case f.paused || room <= 0:
		return awaitChange
	case inFlight && (f.position.boundary || f.checkpoints.draining || f.congested()):
		// Whatever is waited for is in flight, and will end with a signal.
		return awaitChange
	case f.checkpoints.draining:
		f.paused = true
		return takeCheckpoint
	case f.position.offset == f.position.limit:
		f.paused = true
		return readInput
	}
	f.claim(r, min(r.size, room))
	return process
}

// claim gives the slot a span of at least one event, and at most the given number. The caller holds mu.
func (f *feed) claim(r *reservation, most int64) {
	p := &f.position
	n := min(most, int64(p.limit-p.offset), f.loop.end-f.claimed)
	r.span = f.spans.push(span{first: f.claimed, end: f.claimed + n, block: p.block, offset: p.offset})
	r.span.last = p.take(int(n))
	r.next, r.end = r.span.first, r.span.end
	f.working++
	r.short = shortSpan * time.Duration(min(max(f.working/f.threads, 1), maxStretch))
	f.claimed += n
	f.counts.Read += n
}

// read moves position on, which may wait for input and call listeners. The caller has paused the feed,
// and this ends the pause.
func (f *feed) read() {
	var more bool
	err := guard.Call(func() (err error) {
		more, err = f.position.step(f, f.claimed)
		return err
	})

	f.mu.Lock()
	defer f.mu.Unlock()
	f.paused = false
	if f.ctx.Err() == nil {
		// Events already claimed are whole, and still run.
		f.exhausted = !more
		f.err = errors.Join(f.err, err)
	}
	f.signal()
}
