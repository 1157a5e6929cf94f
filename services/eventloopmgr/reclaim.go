package eventloopmgr

import (
	"cmp"
	"slices"
	"time"
)

// A span is sized by the cost of earlier events, which says nothing when costly ones follow cheap ones. So
// every tick, the unbegun events of overdue spans are returned, and slots claim those before any others.

const (
	tickPeriod = 10 * time.Millisecond
	// A span is overdue after a tickPeriod, and after this many times what it was meant to take.
	overdueFactor = 4
)

// keepTime calls tick until ended is closed.
func (f *feed) keepTime(ended <-chan struct{}) {
	ticker := time.NewTicker(tickPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ended:
			return
		case <-ticker.C:
			f.tick(time.Since(f.began))
		}
	}
}

func (f *feed) tick(now time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.noticeInterruption()
	f.spendGrace()
	begun := f.claimed - 1 // as have all events before it
	for i := 0; i < len(f.reservations) && f.open > 0; i++ {
		r := &f.reservations[i]
		if r.open && now-r.claimedAt >= max(tickPeriod, overdueFactor*r.target) {
			f.reclaim(r)
			f.signal()
		}
		if r.open {
			begun = min(begun, r.span.first)
		}
	}
	if len(f.returned) > 0 {
		begun = min(begun, f.returned[0].first-1)
	}
	f.pinned = max(f.pinned, begun) // or the slots would hold their values back for as long as one slow event runs
}

// The methods below need mu held.

// reclaim returns the events that a slot has not begun.
func (f *feed) reclaim(r *reservation) {
	if !r.open {
		return
	}
	r.open = false
	f.open--
	unbegun := r.unbegun.Swap(0)
	if unbegun <= 0 {
		return
	}
	f.counts.Read -= unbegun
	rest := f.spans.split(r.span, r.span.end-unbegun)
	at, _ := slices.BinarySearchFunc(f.returned, rest.first, func(s *span, first int64) int { return cmp.Compare(s.first, first) })
	f.returned = slices.Insert(f.returned, at, rest)
}

// reclaimAll is for when the limit has been lowered.
func (f *feed) reclaimAll() {
	for i := 0; i < len(f.reservations) && f.open > 0; i++ {
		f.reclaim(&f.reservations[i])
	}
	f.signal()
}

// takeReturned takes the oldest returned events, of which the first must be before the limit.
func (f *feed) takeReturned(r *reservation) *span {
	if !r.reclaimed {
		r.size = 1 // what it has learnt from other events does not hold for these
	}
	r.reclaimed = true
	s := f.returned[0]
	end := s.first + min(r.size, f.limit()-s.first)
	if end < s.end {
		f.returned[0] = f.spans.split(s, end)
	} else {
		f.returned = slices.Delete(f.returned, 0, 1)
	}
	return s
}
