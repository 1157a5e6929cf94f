package eventloopmgr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

// feed implements interfaces.IEventFeed. A slot takes a span of consecutive events at a time, long
// enough that mu is not worth fighting over, and works through it without touching shared memory.
type feed struct {
	loop       *service
	ctx        context.Context
	sourceName string
	began      time.Time
	heard      [interfaces.EventsRetired + 1]bool
	lanes      []lane
	threads    int
	// stopAt is the entry from which events need not be begun, once the job has failed.
	stopAt atomic.Int64

	mu      sync.Mutex
	changed sync.Cond // of anything that a claim waits for
	// Events before claimed have been given to slots, and those before retired have all ended.
	claimed, retired int64
	spans            spanQueue
	working          int // lanes that have a span
	// reading is set while one goroutine, without mu, uses position; retiring likewise for progress.
	reading, retiring bool
	position          position
	progress          progress
	checkpoints       checkpoints
	exhausted         bool
	counts            interfaces.EventSummary
	failures          []failure // in input order
	err               error     // of the input or a listener
}

// lane is a slot's place in its span. It belongs to whoever is loading or ending the slot's event.
type lane struct {
	span             *span
	next, end        int64
	size             int64
	claimedAt, short time.Duration
	_                [80]byte
}

type failure struct {
	entry int64
	err   error
}

func newFeed(ctx context.Context, loop *service) *feed {
	f := &feed{loop: loop, ctx: ctx, sourceName: loop.source.Name(), began: time.Now(), claimed: loop.first, retired: loop.first}
	f.lanes, f.threads = make([]lane, loop.EventDataSvc.Slots()), max(1, loop.Scheduler.Threads())
	if loop.checkpointer != nil {
		interval := loop.checkpointer.Interval()
		f.checkpoints = checkpoints{interval: interval, next: interval, saved: loop.first}
	}
	f.changed.L = &f.mu
	f.stopAt.Store(math.MaxInt64)
	for kind := range f.heard {
		f.heard[kind] = loop.IncidentSvc.Heard(interfaces.IncidentKind(kind))
	}
	return f
}

func (f *feed) Next(evt *interfaces.Event) bool {
	c := twin.Cursor(evt)
	l := &f.lanes[c.Slot().Index]
	for {
		if (l.next == l.end || l.next >= f.stopAt.Load()) && !f.advance(c, l) {
			return false
		}
		l.next++
		err := f.load(evt, l.span, l.next-1)
		if err == nil && f.heard[interfaces.BeginEvent] {
			err = f.fireEvent(interfaces.BeginEvent, evt, nil)
		}
		if err == nil {
			return true
		}
		f.Done(evt, err)
	}
}

func (f *feed) load(evt *interfaces.Event, s *span, entry int64) (err error) {
	c, i := twin.Cursor(evt), s.offset+int(entry-s.first)
	begun := false
	defer func() {
		if value := recover(); value != nil {
			if err = guard.Recovered(value); !begun {
				c.Slot().Begin(entry, slot.ID{}, false)
			}
		}
		if c.Leave(); err != nil {
			err = fmt.Errorf("%s: %w", f.sourceName, err)
		}
	}()
	id, numbered := idOf(s.block, i, entry)
	c.Slot().Begin(entry, slot.ID(id), numbered)
	begun = true
	c.Enter(&f.sourceName)
	return s.block.Load(i, evt)
}

func idOf(block interfaces.IEventBlock, i int, entry int64) (interfaces.EventID, bool) {
	if id, ok := block.ID(i); ok {
		return id, true
	}
	return interfaces.EventID{Run: 1, Lumi: 1, Event: uint64(entry)}, false
}

func (f *feed) fireEvent(kind interfaces.IncidentKind, evt *interfaces.Event, err error) error {
	return f.loop.IncidentSvc.Fire(interfaces.Incident{Kind: kind, ID: evt.ID(), Entry: evt.Entry(), Event: evt, Err: err})
}

func (f *feed) Done(evt *interfaces.Event, err error) {
	c := twin.Cursor(evt)
	s := c.Slot()
	if failed := s.Settle(c); err == nil {
		err = failed
	} else if errors.Is(failed, interfaces.ErrFatal) && !errors.Is(err, interfaces.ErrFatal) {
		err = errors.Join(err, failed)
	}
	if f.heard[interfaces.EndEvent] {
		// The listeners may have started tasks of their own.
		if failed := errors.Join(f.fireEvent(interfaces.EndEvent, evt, err), s.Settle(c)); err == nil {
			err = failed
		}
	}
	s.Recycle()
	if err != nil {
		s.Discard()
		f.fail(evt, err)
	}
}

func (f *feed) fail(evt *interfaces.Event, err error) {
	f.loop.Log(evt).Error().Msg(err.Error())
	failed := failure{evt.Entry(), fmt.Errorf("%v: %w", evt, err)}
	f.mu.Lock()
	defer f.mu.Unlock()
	at, _ := slices.BinarySearchFunc(f.failures, failed, func(a, b failure) int { return cmp.Compare(a.entry, b.entry) })
	f.failures = slices.Insert(f.failures, at, failed)
	// Earlier events go on, so the failure that ends the job is the same at any thread count.
	if allowed := f.loop.mayFail; len(f.failures) > allowed {
		f.stopAt.Store(min(f.stopAt.Load(), f.failures[allowed].entry))
		f.changed.Broadcast()
	}
	if errors.Is(err, interfaces.ErrFatal) && f.err == nil {
		f.abortLocked(failed.err)
	}
}

// abort fails the job, whatever MaxFailedEvents says, and begins no more events.
func (f *feed) abort(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.abortLocked(err)
}

func (f *feed) abortLocked(err error) {
	if err != nil {
		f.err = errors.Join(f.err, err)
		f.stopAt.Store(0)
		f.changed.Broadcast()
	}
}

// close ends the last run and file once no event is in flight, and returns the loop's outcome.
func (f *feed) close() error {
	err := errors.Join(f.err, f.position.close(f, f.retired))
	if allowed := f.loop.mayFail; len(f.failures) > allowed && !errors.Is(err, interfaces.ErrFatal) {
		failed := f.failures[allowed].err
		if f.loop.MaxFailedEvents > 0 {
			failed = fmt.Errorf("more than %d events failed (MaxFailedEvents); %w", f.loop.MaxFailedEvents, failed)
		}
		err = errors.Join(failed, err)
	}
	if !f.exhausted {
		err = errors.Join(err, context.Cause(f.ctx))
	}
	return err
}

func (f *feed) summary() interfaces.EventSummary {
	f.mu.Lock()
	defer f.mu.Unlock()
	counts := f.counts
	counts.Failed = int64(len(f.failures))
	counts.Processed = max(0, counts.Processed-counts.Failed)
	for _, failed := range f.failures {
		counts.Failures = append(counts.Failures, interfaces.EventFailure{Entry: failed.entry, Error: failed.err.Error()})
	}
	return counts
}
