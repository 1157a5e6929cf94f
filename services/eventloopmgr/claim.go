package eventloopmgr

import (
	"math"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/twin"
)

// firstLead is how far the loop may run ahead at its start. The lead then grows with the events that have
// retired, up to MaxLead, so a job that fails early has done little in vain.
const firstLead = 1 << 15

// action is what a slot that wants events has to do next. It is decided under the feed's mu, and done
// without it.
type action int

const (
	process action = iota // it has a new span
	stop                  // it will get no more events
	awaitChange
	announceRetired
	fetchBlock
	runInputTask
	awaitInput
	lookAgain
	crossBoundary
	takeCheckpoint
)

// renew hands in the slot's span and claims the next, and reports whether there is one. Whatever stands
// in the way is done by the slot that comes upon it.
func (f *feed) renew(evt *interfaces.Event, r *reservation) bool {
	for {
		now := time.Since(f.began)
		f.mu.Lock()
		next := f.nextAction(evt, r, now)
		if next == process || next == stop || next == runInputTask {
			f.wakeOthers()
		}
		seen := f.changes
		if next == awaitChange {
			f.waiting++
		}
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
		case fetchBlock:
			evt.Block(f.fetch)
		case runInputTask:
			evt.Block(r.task)
			r.task = nil
		case awaitInput:
			evt.Block(f.awaitInput)
		case lookAgain:
		case crossBoundary:
			evt.Block(f.cross)
		case takeCheckpoint:
			f.checkpoint()
		}
	}
}

// nextAction hands in the slot's span, if it has one, and gives it another if it can. It makes sure that
// only one slot at a time announces, reads or takes a checkpoint. The caller holds mu.
func (f *feed) nextAction(evt *interfaces.Event, r *reservation, now time.Duration) action {
	mustAnnounce := f.handIn(r, now)
	if mustAnnounce {
		return announceRetired
	}
	f.noticeInterruption()
	if len(f.returned) > 0 && f.returned[0].first < f.limit() {
		f.assign(evt, r, f.takeReturned(r), now)
		return process
	}
	if !f.paused {
		f.advance()
	}

	p := &f.position
	ending := f.exhausted || f.limit() != math.MaxInt64
	inFlight := f.retired < f.claimed
	lead := min(f.loop.MaxLead, firstLead+(f.retired-f.loop.first))
	room := max(lead, int64(len(f.reservations))) - (f.claimed - f.retired)
	switch {
	case ending && f.open > 0: // some of those events may be returned
		return awaitChange
	case ending:
		f.closing = true
		return stop
	case f.paused || room <= 0:
		return awaitChange
	case inFlight && (p.boundary || f.checkpoints.draining || f.congested()):
		// Whatever is waited for is in flight, and will end with a signal.
		return awaitChange
	case f.pipeline != nil && p.block == nil && !f.checkpoints.draining:
		return f.poll(r)
	case f.fetching && (p.block == nil || f.checkpoints.draining):
		return awaitChange
	case f.checkpoints.draining:
		f.paused = true
		return takeCheckpoint
	case p.block == nil || f.shouldFetchAhead(r):
		f.fetching = true
		return fetchBlock
	case p.offset == p.limit:
		f.paused = true
		return crossBoundary
	}
	f.assign(evt, r, f.takeNew(r, room), now)
	return process
}

// takeNew makes a span of at least one event that no slot has had. The caller holds mu.
func (f *feed) takeNew(r *reservation, room int64) *span {
	p := &f.position
	n := min(max(r.size, 1), room, int64(p.limit-p.offset))
	s := f.spans.insert(f.spans.tail, span{first: f.claimed, end: f.claimed + n, block: p.block, offset: p.offset})
	s.last = p.take(int(n))
	f.claimed += n
	r.reclaimed = false
	return s
}

// assign gives a slot a span, whose first event it begins at once. The caller holds mu.
func (f *feed) assign(evt *interfaces.Event, r *reservation, s *span, now time.Duration) {
	n := s.end - s.first
	r.span, r.next, r.block, r.row = s, s.first, s.block, s.offset
	r.rows = nil
	if source, ok := s.block.(slot.Source); ok && !f.heard[interfaces.BeginEvent] {
		r.rows = source.Rows()
	}
	r.unbegun.Store(n - 1)
	if f.open == 0 && len(f.returned) == 0 { // as among costly events: all before this one have begun
		f.pinned = max(f.pinned, s.first)
	}
	r.open = n > 1
	if r.open {
		f.open++
	}
	f.working++
	f.counts.Read += n
	stretch := min(max(f.working/f.threads, 1), maxStretch)
	r.claimedAt, r.target = now, max(spanTime*time.Duration(stretch), threadTime*time.Duration(f.threads))
	r.store = twin.Cursor(evt).Slot()
	r.store.Source = f.sourceName
	if f.retractor != nil {
		r.store.Secure = max(f.retired, f.pinned)
	}
}
