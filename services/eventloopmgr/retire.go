package eventloopmgr

import (
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
)

// retirement is a span that has left the queue, but is not retired until it has been announced.
type retirement struct {
	span
	// tell is whether listeners and the progress message are to hear of it. Otherwise there is only its
	// block to release.
	tell bool
}

func (f *feed) Pause(evt *interfaces.Event) bool {
	r := &f.reservations[evt.Slot()]
	if r.next < r.end {
		return false
	}
	now := time.Since(f.began)
	f.mu.Lock()
	mustAnnounce := f.handIn(r, now)
	f.mu.Unlock()
	if mustAnnounce {
		f.announceAll(now)
	}
	return true
}

// handIn ends the slot's span, if it has one. The caller holds mu. If the result is true, it has to call
// announceAll once it has released that.
func (f *feed) handIn(r *reservation, now time.Duration) (mustAnnounce bool) {
	if r.span == nil {
		return false
	}
	f.counts.Read -= r.end - r.next
	f.counts.Processed += r.next - r.span.first
	f.working--
	r.span.done = true
	r.span, r.end = nil, r.next
	f.checkpoints.check(now, f.claimed)
	if f.announcing {
		return false // whoever announces will come to this span too
	}
	f.retireFinished(now)
	return f.announcing
}

// retireFinished retires the finished spans at the head of the queue. It stops at one that must be
// announced first, and sets announcing to whether there is one. The caller holds mu.
func (f *feed) retireFinished(now time.Duration) {
	for f.spans.head != nil && f.spans.head.done {
		s := f.spans.pop()
		whole := s.end <= f.stopAt.Load()
		tell := whole && (f.heard[interfaces.EventsRetired] || f.progress.due(f.loop, s.end, now))
		if tell || s.last {
			f.announcing, f.retiring = true, retirement{s, tell}
			return
		}
		f.retired = s.end
	}
	f.announcing = false
	f.signal()
}

// announceAll announces and retires spans in input order, for all slots, until the oldest is unfinished.
func (f *feed) announceAll(now time.Duration) {
	for more := true; more; {
		err := guard.Call(func() error { return f.announce(&f.retiring, now) })

		f.mu.Lock()
		f.abortLocked(err)
		f.retired = f.retiring.end
		f.retiring = retirement{} // lets go of the block
		f.retireFinished(now)
		more = f.announcing
		f.mu.Unlock()
	}
}

func (f *feed) announce(r *retirement, now time.Duration) error {
	if r.last {
		defer r.block.Release()
	}
	if !r.tell {
		return nil
	}
	f.progress.print(f.loop, r.end, now)
	id, _ := idOf(r.block, r.indexOf(r.end-1), r.end-1)
	return f.loop.IncidentSvc.Fire(interfaces.Incident{Kind: interfaces.EventsRetired, ID: id, Entry: r.end})
}
