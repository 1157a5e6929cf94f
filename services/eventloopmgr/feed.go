package eventloopmgr

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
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
	// boundariesHeard means that there are listeners to runs or files.
	boundariesHeard bool
	threads         int
	// retractor is the scheduler, or nil if events cannot be retracted because it could not uncount them.
	retractor    slot.Retractor
	reservations []reservation // for each slot
	// pipeline is the source's, or nil.
	pipeline wiring.InputPipeline
	_        cacheline.Pad

	// mu guards the rest. It is not held while the input, a listener or the scheduler is called, except
	// to poll the pipeline.
	mu sync.Mutex
	// changes counts the signals of changed, which tell of anything that the waiting slots may wait for.
	changed sync.Cond
	changes uint64
	waiting int
	// Events before claimed have been put in spans, and those before retired have all ended.
	claimed, retired int64
	spans            spanQueue
	returned         []*span // in input order
	// working counts the slots that have a span, and open those of them whose reservation is.
	working, open int
	// fetching is set while one goroutine asks the source for what will be ahead, or awaits the pipeline.
	fetching bool
	ahead    *fetched
	// paused stops new spans while one goroutine calls listeners or takes a checkpoint. That goroutine
	// may use position, and read claimed, without mu.
	paused   bool
	position position
	// announcing is set while one goroutine tells listeners of a retired span. That goroutine may use
	// retiring, retiredID and progress without mu.
	announcing  bool
	retiring    retirement
	retiredID   interfaces.EventID
	progress    progress
	checkpoints checkpoints
	// exhausted means that the input has no more events, and closing that a slot has been told so.
	exhausted, closing bool
	// stopAt is the entry from which events need not be begun, once the job has failed.
	stopAt       int64
	interruption interruption
	// pinned is the entry before which no event can be retracted.
	pinned   int64
	counts   interfaces.EventSummary
	failures failures
	err      error   // of the input or a listener
	fatal    failure // the earliest that ends the job whatever MaxFailedEvents says
}

func newFeed(ctx context.Context, loop *service) *feed {
	f := &feed{loop: loop, ctx: ctx, sourceName: loop.source.Name(), began: time.Now(), claimed: loop.first, retired: loop.first, stopAt: math.MaxInt64}
	f.reservations, f.threads = make([]reservation, wiring.EventsInFlight(loop.EventDataSvc, loop.ApplicationMgr)), max(1, loop.Scheduler.Threads())
	f.retractor, _ = loop.Scheduler.(slot.Retractor)
	if source, ok := loop.source.(wiring.InputPipeliner); ok {
		f.pipeline = source.Pipeline()
	}
	if loop.checkpointer != nil {
		interval := loop.checkpointer.Interval()
		f.checkpoints = checkpoints{interval: interval, next: interval, saved: loop.first}
	}
	f.changed.L = &f.mu
	for kind := range f.heard {
		f.heard[kind] = loop.IncidentSvc.Heard(interfaces.IncidentKind(kind))
	}
	f.boundariesHeard = f.heard[interfaces.BeginFile] || f.heard[interfaces.EndFile] || f.heard[interfaces.BeginRun] || f.heard[interfaces.EndRun]
	return f
}

// signal wakes one of the slots that wait to claim events. If it cannot go on, nor could the others; if it
// can, it wakes more. The caller holds mu.
func (f *feed) signal() {
	if f.waiting > 0 {
		f.changes++
		f.changed.Signal()
	}
}

// wakeOthers is for a slot that could go on. The caller holds mu.
func (f *feed) wakeOthers() {
	f.signal()
	f.signal()
}

// awaitChange returns at the next signal, or at once if changes is past the value seen. The caller has
// counted itself as waiting.
func (f *feed) awaitChange(seen uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changes == seen {
		f.changed.Wait()
	}
	f.waiting--
}

func (f *feed) Next(evt *interfaces.Event) bool {
	r := &f.reservations[evt.Slot()]
	for {
		if r.unbegun.Add(-1) < 0 {
			renewed := f.renew(evt, r)
			if !renewed {
				return false
			}
		}
		entry, row := r.next, r.row
		r.next++
		r.row++
		if r.rows != nil {
			r.store.BeginRow(entry, r.rows, row)
			return true
		}
		err := interfaces.SlotOf(evt).Load(entry, f.sourceName, r.block, row)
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
	id, _, unreadable := twin.Cursor(evt).Slot().Numbers()
	if unreadable != nil {
		return unreadable
	}
	return f.loop.IncidentSvc.Fire(interfaces.Incident{Kind: kind, ID: interfaces.EventID(id), Entry: evt.Entry(), Event: evt, Err: err})
}

func (f *feed) Done(evt *interfaces.Event, err error) {
	if err == nil && !f.heard[interfaces.EndEvent] && !twin.Cursor(evt).Slot().HasArena() {
		return
	}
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
	text := err.Error()
	log := f.record(failure{evt.Entry(), fmt.Errorf("%v: %w", evt, err)}, kindOf(text))
	if log {
		f.loop.Log(evt).Error().Msg(text)
	}
}

// record counts a failure, and reports whether to log it.
func (f *feed) record(failed failure, kind string) (log bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	log = f.failures.add(failed, kind)
	// Earlier events go on, so the failure that ends the job is the same at any thread count.
	allowed := f.loop.mayFail
	if f.failures.count() > allowed {
		f.stopFrom(f.failures.at(allowed).entry)
	}
	if errors.Is(failed.err, interfaces.ErrFatal) && (f.fatal.err == nil || failed.entry < f.fatal.entry) {
		f.fatal = failed
		if errors.Is(failed.err, slot.ErrUnreadable) {
			f.stopFrom(failed.entry)
		} else {
			f.stopFrom(0)
		}
	}
	return log
}

// stopFrom has no event begun from an entry on. The caller holds mu.
func (f *feed) stopFrom(entry int64) {
	if entry < f.stopAt {
		f.stopAt = entry
		f.reclaimAll()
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
		f.stopFrom(0)
	}
}

// close ends the last run and file once no event is in flight, and returns the loop's outcome.
func (f *feed) close() error {
	defer f.releaseBlocks()
	err := errors.Join(f.fatal.err, f.err, f.position.close(f))
	allowed := f.loop.mayFail
	if f.failures.count() > allowed && !errors.Is(err, interfaces.ErrFatal) {
		failed := f.failures.at(allowed).err
		if f.loop.MaxFailedEvents > 0 {
			failed = fmt.Errorf("more than %d events failed (MaxFailedEvents); %w", f.loop.MaxFailedEvents, failed)
		}
		err = errors.Join(failed, err)
	}
	if !f.complete() {
		err = errors.Join(err, context.Cause(f.ctx))
	}
	return err
}

func (f *feed) summary() interfaces.EventSummary {
	f.mu.Lock()
	defer f.mu.Unlock()
	counts := f.failures.summary()
	counts.Read, counts.Processed = f.counts.Read, max(0, f.counts.Processed-counts.Failed)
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
