package avalancheschedulersvc

import (
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/twin"
)

// Most jobs have no variations, views, trace or timeout, and then nothing stands between one event's last
// algorithm and the next one's first but the feed. Going back to work for that would cost more than a short
// algorithm, so the worker stays in one loop for as long as the events keep to the trail.

// mostEndings is how many of a trail's endings a slot counts by themselves.
const mostEndings = 64

// arrivals is the number of events that have ended at a step.
type arrivals struct {
	at     *step
	events int64
}

// These stand for a step where walkOn has ended its last event: the next is loaded, or the feed has none.
var atUnbegun, atExhausted = new(step), new(step)

func (w *worker) mayWalkOn(e *event) bool {
	return e.lane == nil && e.passes == nil && e.subslots == nil && w.trace == nil && w.pool.timeout == 0
}

// walkOn is walk for one event after another, with all that work would do between them.
func (w *worker) walkOn(e *event, first *step) (s *step, pass bool, err error) {
	defer w.catch(&err)
	c, f := &w.cursor, &e.follower
	for {
		s = first
		w.beginWalk(f, s)
		var next *step
		for {
			c.SetNode(s.place)
			c.Enter(s.name)
			err = s.algorithm.Execute(twin.Event(c))
			next = s.after(!c.Rejected()).Load()
			if err != nil || next == nil || next.algorithm == nil || !w.mayTake(next) {
				break
			}
			advanced := f.advance(s, next)
			if !advanced {
				break
			}
			s = next
		}
		pass = c.Leave()
		c.SetNode(-1)
		if err != nil || next == nil || next.algorithm != nil || w.shouldPause() {
			return s, pass, err
		}

		e.mu.Lock()
		undisturbed := f.left != f.serial
		if undisturbed {
			f.left = f.serial
			if next.ending < uint(len(f.arrivals)) && f.arrivals[next.ending].at != nil {
				f.arrivals[next.ending].events++
			} else {
				e.arriveFirst(next)
			}
		}
		e.mu.Unlock()
		if !undisturbed {
			return s, pass, nil
		}

		w.pool.feed.Done(twin.Event(c), nil)
		w.feeding = true
		loaded := w.pool.feed.Next(twin.Event(c))
		w.feeding = false
		if !loaded {
			return atExhausted, false, nil
		}
		w.entry = e.store.Entry
		if e.isMarked() || !w.mayTake(first) {
			return atUnbegun, false, nil
		}
		e.serial++
	}
}

// arriveFirst counts an event that has come to an ending with no place in arrivals, and makes one if it may.
func (e *event) arriveFirst(end *step) {
	e.count(end, 1)
	f := &e.follower
	if end.ending >= mostEndings {
		return
	}
	if end.ending >= uint(len(f.arrivals)) {
		more := cacheline.Slice[arrivals](int(end.ending) + 1)
		copy(more, f.arrivals)
		f.arrivals = more
	}
	f.arrivals[end.ending].at = end
}

// countArrivals brings the counts up to date.
func (e *event) countArrivals() {
	for i, a := range e.follower.arrivals {
		if a.events > 0 {
			e.count(a.at, a.events)
			e.follower.arrivals[i].events = 0
		}
	}
}
