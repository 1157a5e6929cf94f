package eventloopmgr

import (
	"errors"
	"math"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// A slot's spans double or halve in length until they take between shortSpan and four times that.
// Where many slots share the threads the times stretch, by at most maxStretch.
const (
	shortSpan     = 100 * time.Microsecond
	maxStretch    = 16
	maxSpanEvents = 256
)

// span is consecutive events of one block, which one slot processes.
type span struct {
	first, end int64
	block      interfaces.IEventBlock
	offset     int // of first in the block
	// last means that the block is to be released when the span retires.
	last bool
	done bool
	next *span
}

// spanQueue holds the unretired spans in input order, and reuses them.
type spanQueue struct{ head, tail, free *span }

func (q *spanQueue) push(s span) *span {
	p := q.free
	if p == nil {
		p = new(span)
	}
	q.free, *p = p.next, s
	if q.head == nil {
		q.head = p
	} else {
		q.tail.next = p
	}
	q.tail = p
	return p
}

func (q *spanQueue) pop() span {
	p := q.head
	s := *p
	q.head, *p = p.next, span{next: q.free}
	q.free = p
	return s
}

// advance ends the lane's span and claims the next, and reports whether there is one.
func (f *feed) advance(c *slot.Cursor, l *lane) bool {
	now := time.Since(f.began)
	switch took, long := now-l.claimedAt, 4*l.short; {
	case l.span == nil:
		l.size = 1
	case took < l.short:
		l.size = min(2*l.size, maxSpanEvents)
	case took > long:
		l.size = max(1, min(l.size/2, l.size*int64(long)/int64(took)))
	}
	l.claimedAt = now

	f.mu.Lock()
	defer f.mu.Unlock()
	f.endSpan(l, now)
	f.checkpoints.check(now, f.claimed)
	for {
		p := &f.position
		inFlight := f.retired < f.claimed || f.retiring
		lead := max(f.loop.MaxLead, int64(len(f.lanes))) - (f.claimed - f.retired)
		switch {
		case f.claimed >= f.loop.end:
			f.exhausted = true
			return false
		case f.exhausted || f.stopAt.Load() != math.MaxInt64 || f.ctx.Err() != nil:
			return false
		case f.reading || lead <= 0 || inFlight && (p.boundary || f.checkpoints.draining || f.congested()):
			// Whatever is waited for is in flight, and will end with a broadcast.
			held := c.Suspend()
			f.changed.Wait()
			f.unlocked(func() { c.Resume(held) })
		case f.checkpoints.draining:
			f.checkpoint()
		case p.offset == p.limit:
			f.read(c)
		default:
			n := min(l.size, lead, int64(p.limit-p.offset), f.loop.end-f.claimed)
			l.span = f.spans.push(span{first: f.claimed, end: f.claimed + n, block: p.block, offset: p.offset})
			l.next, l.end = l.span.first, l.span.end
			l.span.last = p.take(int(n))
			f.working++
			l.short = shortSpan * time.Duration(min(max(f.working/f.threads, 1), maxStretch))
			f.claimed += n
			f.counts.Read += n
			return true
		}
	}
}

// endSpan hands in the lane's span, if it has one. The caller holds mu.
func (f *feed) endSpan(l *lane, now time.Duration) {
	if l.span != nil {
		f.counts.Read -= l.end - l.next
		f.counts.Processed += l.next - l.span.first
		l.span.done, l.span, l.end = true, nil, l.next
		f.working--
		f.retire(now)
	}
}

func (f *feed) Pause(evt *interfaces.Event) bool {
	l := &f.lanes[evt.Slot()]
	if l.next < l.end {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endSpan(l, time.Since(f.began))
	return true
}

func (f *feed) unlocked(do func()) {
	f.mu.Unlock()
	defer f.mu.Lock()
	do()
}

// read moves position on, which may wait for input and call listeners, so it lets go of mu.
func (f *feed) read(c *slot.Cursor) {
	f.reading = true
	p, entry := f.position, f.claimed
	var more, held bool
	var err error
	f.unlocked(func() {
		held = c.Suspend()
		err = guard.Call(func() (err error) {
			more, err = p.step(f, entry)
			return err
		})
	})
	f.position, f.reading = p, false
	if f.ctx.Err() == nil {
		// Events already claimed are whole, and still run.
		f.exhausted, f.err = !more, errors.Join(f.err, err)
	}
	f.changed.Broadcast()
	f.unlocked(func() { c.Resume(held) })
}

// retire takes finished spans off the head of the queue. One goroutine does so at a time, for all.
func (f *feed) retire(now time.Duration) {
	if f.retiring {
		return
	}
	f.retiring = true
	for f.spans.head != nil && f.spans.head.done {
		s := f.spans.pop()
		whole := s.end <= f.stopAt.Load()
		if tell := whole && (f.heard[interfaces.EventsRetired] || f.progress.due(f.loop, s.end, now)); tell || s.last {
			var err error
			f.unlocked(func() { err = guard.Call(func() error { return f.announce(&s, tell, now) }) })
			f.abortLocked(err)
		}
		f.retired = s.end
	}
	f.retiring = false
	f.changed.Broadcast()
}

func (f *feed) announce(s *span, tell bool, now time.Duration) error {
	if s.last {
		defer s.block.Release()
	}
	if !tell {
		return nil
	}
	f.progress.print(f.loop, s.end, now)
	id, _ := idOf(s.block, s.offset+int(s.end-1-s.first), s.end-1)
	return f.loop.IncidentSvc.Fire(interfaces.Incident{Kind: interfaces.EventsRetired, ID: id, Entry: s.end})
}
