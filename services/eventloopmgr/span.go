package eventloopmgr

import (
	"time"

	"github.com/athrun/athrun/interfaces"
)

// A slot's spans double or halve in length until they take between shortSpan and four times that.
// Where many slots share the threads the times stretch, by at most maxStretch.
const (
	shortSpan     = 100 * time.Microsecond
	maxStretch    = 16
	maxSpanEvents = 256
)

// span is consecutive events of one block, which one slot processes. The feed's mu guards done
// and next; the rest does not change until the span retires.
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
	span *span // nil if the slot has none
	// The events from next up to end have not been begun.
	next, end int64
	// size is how many events to claim next. It grows if the span takes less than short from claimedAt.
	size             int64
	claimedAt, short time.Duration
	_                [80]byte
}

// resize fits the size of the next span to the time that the last one took.
func (r *reservation) resize(now time.Duration) {
	took, long := now-r.claimedAt, 4*r.short
	switch {
	case r.span == nil:
		r.size = 1
	case took < r.short:
		r.size = min(2*r.size, maxSpanEvents)
	case took > long:
		r.size = max(1, min(r.size/2, r.size*int64(long)/int64(took)))
	}
	r.claimedAt = now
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
