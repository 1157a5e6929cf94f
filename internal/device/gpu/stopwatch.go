package gpu

import (
	"cmp"
	"errors"
	"time"

	"github.com/athrun/athrun/internal/event/timeline"
)

// The usual values of Op.Label.
const (
	CopyIn  = "copy in"
	CopyOut = "copy out"
)

// Stamper is a driver that can read the device's clock.
type Stamper interface {
	// NewStamp makes an event that notes when its stream reached it.
	NewStamp() (RawEvent, error)
	// Between returns the time from one reached stamp to another.
	Between(from, to RawEvent) (time.Duration, error)
}

// maxPending bounds the stamps of a stream that runs far behind. Work past it goes untimed.
const maxPending = 1024

// Observe has the recorder, which may be nil, follow the streams made from now on.
func (d *Device) Observe(r *timeline.Recorder) {
	if _, ok := d.driver.(Stamper); ok {
		d.observer = r.NewDevice(timeline.DeviceInfo{Label: d.info.Label(), Name: d.info.Name, GPU: d.info.GPU})
	}
}

// stopwatch times a stream's work by the device's clock, between two stamps. The stream's mu guards
// it. It gives up silently when the driver fails, as the work itself then reports the failure.
type stopwatch struct {
	observer *timeline.Stream
	stamper  Stamper
	raw      RawStream

	pending []timing
	spare   []RawEvent
	// last is the stamp after the latest work that has been read, and lastAt its time on the host.
	last   RawEvent
	lastAt time.Duration
	// batchAt is when the present batch took the stream, if that was during a trace.
	batchAt time.Duration
}

type timing struct {
	work          timeline.Work
	weight        int64
	before, after RawEvent
	enqueued      time.Duration
}

func (d *Device) newStopwatch(raw RawStream) *stopwatch {
	if d.observer == nil {
		return nil
	}
	return &stopwatch{observer: d.observer.NewStream(), stamper: d.driver.(Stamper), raw: raw}
}

// workOf describes an operation that takes time on the device.
func workOf(op *Op) (timeline.Work, bool) {
	switch op.Kind {
	case OpCopy:
		return timeline.Work{Name: cmp.Or(op.Label, "copy"), Copy: true, Bytes: op.Bytes}, true
	case OpCopy2D:
		return timeline.Work{Name: cmp.Or(op.Label, "copy"), Copy: true, Bytes: op.Bytes * op.Rows}, true
	case OpFill:
		return timeline.Work{Name: "fill", Copy: true, Bytes: op.Bytes}, true
	case OpLaunch, OpNative:
		return timeline.Work{Name: cmp.Or(op.Label, "kernel"), Copy: op.Bytes > 0, Bytes: op.Bytes}, true
	}
	return timeline.Work{}, false
}

// enqueue passes an operation to the driver, between stamps if the observer wants it timed.
func (w *stopwatch) enqueue(op *Op) error {
	var t timing
	var isWork bool
	t.work, isWork = workOf(op)
	if isWork {
		t.weight = w.observer.Count(t.work)
	}
	if t.weight > 0 && len(w.pending) >= maxPending/16 {
		w.read(0)
	}
	if t.weight == 0 || len(w.pending) >= maxPending {
		return w.raw.Enqueue(*op)
	}
	t.enqueued = w.observer.Now()
	t.before = w.stamp()
	err := w.raw.Enqueue(*op)
	t.after = w.stamp()
	if err == nil && t.before != nil && t.after != nil {
		w.pending = append(w.pending, t)
	} else {
		w.recycle(t.before, t.after)
	}
	return err
}

// stamp records a stamp on the stream; nil if it cannot.
func (w *stopwatch) stamp() (e RawEvent) {
	var err error
	if last := len(w.spare) - 1; last >= 0 {
		e, w.spare = w.spare[last], w.spare[:last]
	} else {
		e, err = w.stamper.NewStamp()
	}
	if err != nil {
		return nil
	}
	if err := w.raw.Enqueue(Op{Kind: OpRecord, Event: e}); err != nil {
		w.recycle(e)
		return nil
	}
	return e
}

func (w *stopwatch) recycle(stamps ...RawEvent) {
	for _, e := range stamps {
		if e != nil {
			w.spare = append(w.spare, e)
		}
	}
}

// read reports the work that has ended. drained is a time by which all of it had, or 0.
func (w *stopwatch) read(drained time.Duration) {
	n := 0
	for ; n < len(w.pending); n++ {
		t, seen := &w.pending[n], drained
		if drained <= 0 {
			done, err := t.after.Query()
			if !done && err == nil {
				break
			}
			seen = w.observer.Now()
		}
		w.place(t, seen)
	}
	w.pending = w.pending[:copy(w.pending, w.pending[n:])]
}

// place puts work on the host's clock, at the device's distance from the work before it. The clocks
// drift, so it is moved to lie after it was enqueued and before it was seen to have ended.
func (w *stopwatch) place(t *timing, seen time.Duration) {
	took, err := w.stamper.Between(t.before, t.after)
	var gap time.Duration
	if err == nil && w.last != nil {
		gap, err = w.stamper.Between(w.last, t.before)
	}
	if err != nil {
		w.recycle(t.before, t.after)
		return
	}
	took = max(0, took)
	begin := max(min(w.lastAt+gap, seen-took), t.enqueued, w.lastAt)
	end := max(begin, min(begin+took, seen))
	w.observer.Timed(t.work, t.weight, begin, end)
	w.recycle(w.last, t.before)
	w.last, w.lastAt = t.after, end
}

// close follows a Synchronize.
func (w *stopwatch) close() (err error) {
	if w == nil {
		return nil
	}
	w.read(w.observer.Now())
	w.recycle(w.last)
	for _, e := range w.spare {
		err = errors.Join(err, e.Close())
	}
	w.spare, w.last = nil, nil
	return err
}

// BeginBatch says that some tasks have taken the stream for themselves.
func (s *Stream) BeginBatch() {
	if s.watch != nil {
		s.beginBatch()
	}
}

// EndBatch says that those tasks, of the named kernel, have ended and the stream has drained.
func (s *Stream) EndBatch(name string, tasks int) {
	if s.watch != nil {
		s.endBatch(name, tasks)
	}
}

func (s *Stream) beginBatch() {
	if w := s.watch; w.observer.Tracing() {
		s.mu.Lock()
		defer s.mu.Unlock()
		w.batchAt = w.observer.Now()
	}
}

func (s *Stream) endBatch(name string, tasks int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := s.watch
	if w.batchAt == 0 && len(w.pending) == 0 {
		return
	}
	now := w.observer.Now()
	w.read(now)
	if w.batchAt > 0 {
		w.observer.Batch(name, tasks, w.batchAt, now)
	}
	w.batchAt = 0
}
