package eventloopmgr

import (
	"runtime"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
)

// retirement is finished events of one block that have left the queue, but are not retired until they
// have been announced.
type retirement struct {
	span
	// tell is whether listeners and the progress message are to hear of it.
	tell bool
}

func (f *feed) Pause(evt *interfaces.Event) bool {
	r := &f.reservations[evt.Slot()]
	if r.unbegun.Load() > 0 {
		return false
	}
	now := time.Since(f.began)
	f.mu.Lock()
	mustAnnounce := f.handIn(r, now)
	// The other slots may be gone for good, or waiting for this one's block to be released.
	needed := f.closing || f.fetching
	if f.open == 0 {
		f.signal() // to those that wait to be told of the end
	}
	f.mu.Unlock()
	if mustAnnounce {
		f.announceAll(now)
	}
	return !needed
}

// handIn ends the slot's span, if it has one; it has no unbegun events. The caller holds mu. If the result is
// true, it has to call announceAll once it has released that.
func (f *feed) handIn(r *reservation, now time.Duration) (mustAnnounce bool) {
	s := r.span
	if s == nil {
		return false
	}
	f.reclaim(r)
	r.resize(s.end-s.first, now)
	r.span, r.block, r.rows = nil, nil, nil
	s.done = true
	f.counts.Processed += s.end - s.first
	f.working--
	f.pinned = max(f.pinned, r.store.Pinned())
	f.checkpoints.check(now, f.claimed)
	if f.announcing || s != f.spans.head {
		return false // whoever announces, or hands in the oldest, will come to this span too
	}
	f.retireFinished(now)
	return f.announcing
}

// retireFinished retires the finished spans at the head of the queue. It stops at those that must be
// announced first, and sets announcing to whether there are any. The caller holds mu.
func (f *feed) retireFinished(now time.Duration) {
	f.announcing = false
	for !f.announcing && f.spans.head != nil && f.spans.head.done {
		s := f.spans.pop()
		for !s.last && f.spans.head != nil && f.spans.head.done && f.spans.head.end <= f.stopAt {
			next := f.spans.pop()
			s.end, s.last = next.end, next.last
		}
		tell := s.end <= f.stopAt && (f.heard[interfaces.EventsRetired] || f.progress.due(f.loop, s.end, now))
		if tell || s.last || f.boundariesHeard {
			f.announcing, f.retiring = true, retirement{s, tell}
		} else {
			f.retireTo(s.end)
		}
	}
}

// retireTo needs mu held.
func (f *feed) retireTo(end int64) {
	f.retired = end
	if len(f.failures.pending) > 0 {
		f.failures.retire(end, f.loop.mayFail)
	}
	f.signal()
}

// announceAll announces and retires spans in input order, for all slots, until the oldest is unfinished.
func (f *feed) announceAll(now time.Duration) {
	released := false
	for more := true; more; {
		released = released || f.retiring.last
		err := guard.Call(func() error { return f.announce(&f.retiring, now) })

		f.mu.Lock()
		f.abortLocked(err)
		f.retireTo(f.retiring.end)
		f.retiring = retirement{} // lets go of the block
		f.retireFinished(now)
		more = f.announcing
		f.mu.Unlock()
	}
	if released {
		// The input may now read on. Workers do not otherwise yield, so on a full machine it would run only once
		// they all waited for it. This one has no span, so nothing waits for it meanwhile.
		runtime.Gosched()
	}
}

func (f *feed) announce(r *retirement, now time.Duration) error {
	if r.last {
		defer r.block.Release()
	}
	if r.tell {
		f.progress.print(f.loop, r.end, now)
	}
	heard := r.tell && f.heard[interfaces.EventsRetired]
	if heard || f.boundariesHeard {
		f.retiredID, _ = idOf(r.block, r.indexOf(r.end-1), r.end-1)
	}
	if !heard {
		return nil
	}
	return f.loop.IncidentSvc.Fire(interfaces.Incident{Kind: interfaces.EventsRetired, ID: f.retiredID, Entry: r.end})
}
