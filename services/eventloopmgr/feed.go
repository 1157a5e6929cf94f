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
)

// feed implements interfaces.IEventFeed. A slot takes a span of consecutive events at a time, long
// enough that mu is not worth fighting over, and works through it without touching shared memory.
type feed struct {
	// These do not change while the loop runs.
	loop       *service
	ctx        context.Context
	sourceName string
	began      time.Time
	heard      [interfaces.EventsRetired + 1]bool
	threads    int
	// reservations has an element for each slot, which belongs to whoever loads or ends the slot's event.
	reservations []reservation
	// stopAt is the entry from which events need not be begun, once the job has failed. It is written
	// under mu, and read without.
	stopAt atomic.Int64

	// mu guards the rest. It is not held while the input, a listener or the scheduler is called.
	mu sync.Mutex
	// changes counts the broadcasts of changed, which tell of anything that a claim may wait for.
	changed sync.Cond
	changes uint64
	// Events before claimed have been given to slots, and those before retired have all ended.
	claimed, retired int64
	spans            spanQueue
	working          int // slots that have a span
	// paused stops all claims while one goroutine reads the input or takes a checkpoint. That goroutine
	// may use position, and read claimed, without mu.
	paused   bool
	position position
	// announcing is set while one goroutine tells listeners of a retired span. That goroutine may use
	// retiring and progress without mu.
	announcing  bool
	retiring    retirement
	progress    progress
	checkpoints checkpoints
	exhausted   bool
	counts      interfaces.EventSummary
	failures    []failure // in input order
	err         error     // of the input or a listener
}

type failure struct {
	entry int64
	err   error
}

func newFeed(ctx context.Context, loop *service) *feed {
	f := &feed{loop: loop, ctx: ctx, sourceName: loop.source.Name(), began: time.Now(), claimed: loop.first, retired: loop.first}
	f.reservations, f.threads = make([]reservation, loop.EventDataSvc.Slots()), max(1, loop.Scheduler.Threads())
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

// signal wakes the slots that wait to claim events. The caller holds mu.
func (f *feed) signal() {
	f.changes++
	f.changed.Broadcast()
}

// awaitChange returns once changes is past the value seen.
func (f *feed) awaitChange(seen uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.changes == seen {
		f.changed.Wait()
	}
}

func (f *feed) Next(evt *interfaces.Event) bool {
	r := &f.reservations[evt.Slot()]
	for {
		if r.next == r.end || r.next >= f.stopAt.Load() {
			renewed := f.renew(evt, r)
			if !renewed {
				return false
			}
		}
		entry := r.next
		r.next++
		err := interfaces.SlotOf(evt).Load(entry, f.sourceName, r.span.block, r.span.indexOf(entry))
		if err == nil && f.heard[interfaces.BeginEvent] {
			err = f.fireEvent(interfaces.BeginEvent, evt, nil)
		}
		if err == nil {
			return true
		}
		f.Done(evt, err)
	}
}

// idOf is the ID that event i of a block has, or will have, once it is loaded.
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
	slot := interfaces.SlotOf(evt)
	err = slot.Settle(err)
	if f.heard[interfaces.EndEvent] {
		listeners := f.fireEvent(interfaces.EndEvent, evt, err)
		tasks := slot.Settle(nil) // the listeners may have started some
		if err == nil {
			err = errors.Join(listeners, tasks)
		}
	}
	slot.End(err)
	if err != nil {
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
	allowed := f.loop.mayFail
	if len(f.failures) > allowed {
		f.stopAt.Store(min(f.stopAt.Load(), f.failures[allowed].entry))
		f.signal()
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
		f.signal()
	}
}

// close ends the last run and file once no event is in flight, and returns the loop's outcome.
func (f *feed) close() error {
	err := errors.Join(f.err, f.position.close(f, f.retired))
	allowed := f.loop.mayFail
	if len(f.failures) > allowed && !errors.Is(err, interfaces.ErrFatal) {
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

// oldest is the entry before which all events have been retired.
func (f *feed) oldest() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.retired
}

// ended counts the events that have ended, whether or not earlier ones have.
func (f *feed) ended() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.counts.Processed
}
