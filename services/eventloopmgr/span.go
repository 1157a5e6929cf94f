package eventloopmgr

import (
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
)

// A span is meant to take spanTime, or threadTime for each thread if that is longer, so that the feed's
// lock is taken no more often on many cores than on a few. Where many slots share the threads the time
// stretches, by at most maxStretch.
const (
	spanTime      = 200 * time.Microsecond
	threadTime    = 25 * time.Microsecond
	maxStretch    = 16
	maxSpanEvents = 8192
)

// span is consecutive events of one block. It belongs to one slot, or has been returned and waits for
// one, or is done. The feed's mu guards it.
type span struct {
	first, end int64
	block      interfaces.IEventBlock
	offset     int // of first in the block
	// last means that the block is to be released when the span retires.
	last bool
	done bool
	next *span
}

// indexOf is the place in the block of one of the span's events.
func (s *span) indexOf(entry int64) int { return s.offset + int(entry-s.first) }

// reservation is a slot's place in its span. It is padded to keep slots off each other's cache lines.
type reservation struct {
	// unbegun counts the span's events that the slot may still begin. The slot counts it down, and whoever
	// holds the feed's mu may take them all away.
	unbegun atomic.Int64

	// These are the slot's own. It begins the event next, which is the block's event row.
	next  int64
	row   int
	block interfaces.IEventBlock
	// rows is the block's, if events need no loading and no listener hears of their beginning.
	rows *slot.Input
	// size is how many events to claim next.
	size int64
	// task is the pipeline's, for the slot to run.
	task func()

	// These are written under the feed's mu.
	store *slot.Slot // nil until it has had a span
	span  *span      // nil if the slot has none
	// open means that the span may have unbegun events, and reclaimed that it was returned by a slot.
	open, reclaimed   bool
	claimedAt, target time.Duration
	_                 [88]byte
}

// resize fits the size of the next span to the time that the last one took for its events.
func (r *reservation) resize(events int64, now time.Duration) {
	fitting := events * int64(r.target) / max(int64(now-r.claimedAt), 1)
	r.size = max(1, min(fitting, 2*r.size, maxSpanEvents))
}

// spanQueue holds the unretired spans in input order, and reuses them.
type spanQueue struct{ head, tail, free *span }

// insert puts a span after another, which is nil only if the queue is empty.
func (q *spanQueue) insert(after *span, s span) *span {
	p := q.free
	if p == nil {
		p = new(span)
	}
	q.free, *p = p.next, s
	if after == nil {
		q.head = p
	} else {
		p.next, after.next = after.next, p
	}
	if q.tail == after {
		q.tail = p
	}
	return p
}

// split ends a span at an entry, and returns a new one with the rest of its events.
func (q *spanQueue) split(s *span, at int64) *span {
	rest := q.insert(s, span{first: at, end: s.end, block: s.block, offset: s.indexOf(at), last: s.last})
	s.end, s.last = at, false
	return rest
}

func (q *spanQueue) pop() span {
	p := q.head
	s := *p
	q.head, *p = p.next, span{next: q.free}
	q.free = p
	if q.head == nil {
		q.tail = nil
	}
	return s
}
