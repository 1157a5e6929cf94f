package eventloopmgr

import (
	"math"
	"slices"
)

// An interrupted loop must leave a prefix of the input. It first tries to process the events that lie before
// the latest one begun. If that takes more than graceTicks, it stops at the first of them, and what has
// ended beyond that is retracted.
const graceTicks = 15

// interruption is the feed's way to that prefix.
type interruption struct {
	noticed bool
	// goal is the entry after the latest one that had been begun by then.
	goal  int64
	ticks int // since then
}

// The methods from here to retract need mu held.

// limit is the entry from which no event is to be begun.
func (f *feed) limit() int64 {
	switch i := &f.interruption; {
	case !i.noticed:
		return f.stopAt
	case i.ticks < graceTicks:
		return min(f.stopAt, i.goal)
	}
	return min(f.stopAt, f.pinned)
}

func (f *feed) noticeInterruption() {
	i := &f.interruption
	if i.noticed || f.ctx.Err() == nil {
		return
	}
	f.reclaimAll()
	i.noticed, i.goal = true, f.claimed
	for _, s := range slices.Backward(f.returned) {
		if s.end == i.goal {
			i.goal = s.first
		}
	}
}

func (f *feed) spendGrace() {
	i := &f.interruption
	if !i.noticed || f.retractor == nil {
		return
	}
	i.ticks++
	if i.ticks == graceTicks {
		f.reclaimAll()
	}
}

// retract takes back the events that have ended but not retired, if an interruption is all that kept them from it.
// The scheduler has returned.
func (f *feed) retract() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.retractor == nil || f.stopAt != math.MaxInt64 || f.working > 0 || f.spans.head == nil {
		return
	}
	f.counts.Read = f.retired - f.loop.first
	f.counts.Processed = f.counts.Read
	f.failures.Retract(f.retired)
	f.retractor.Retract(f.retired)
	for i := range f.reservations {
		if store := f.reservations[i].store; store != nil {
			store.Retract(f.retired)
		}
	}
}

// complete reports, once the scheduler has returned, whether no event was left out.
func (f *feed) complete() bool { return f.exhausted && len(f.returned) == 0 }

// interrupted reports, once the scheduler has returned, whether nothing but a cancellation ended it.
func (f *feed) interrupted() bool {
	return !f.complete() && f.err == nil && f.stopAt == math.MaxInt64 && f.counts.Read == f.retired-f.loop.first
}
