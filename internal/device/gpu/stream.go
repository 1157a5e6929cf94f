package gpu

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/athrun/athrun/internal/guard"
)

// Stream adds callbacks to a driver's stream. While one is pending, later operations wait here and
// not in the driver, so a callback may call the driver freely and holds none of its threads.
// interfaces.Stream is this type under another name, which is why it exports no field.
type Stream struct {
	device *Device
	raw    RawStream
	watch  *stopwatch // nil unless the job is being observed

	// Owned by the goroutine that drains held.
	reached *Event
	signal  chan struct{}
	timer   *time.Timer

	// mu guards the five fields below and the stopwatch, and orders the calls to the driver.
	mu       sync.Mutex
	held     []step
	draining bool
	err      error // of a callback or held operation, until a record or Synchronize takes it
	closed   bool
	end      end

	syncMu sync.Mutex
	synced *Event // guarded by syncMu

	drainers sync.WaitGroup
}

// step is an operation or a callback.
type step struct {
	op       Op
	event    *Event // for OpRecord and OpWait
	record   uint64
	callback func() error
	caught   *error // for Catch
}

var errClosed = errors.New("the stream is closed")

// NewStream makes a stream.
func (d *Device) NewStream() (*Stream, error) {
	raw, err := d.driver.NewStream()
	if err != nil {
		return nil, err
	}
	s := &Stream{device: d, raw: raw, watch: d.newStopwatch(raw), signal: make(chan struct{}, 1), timer: time.NewTimer(0)}
	s.timer.Stop()
	s.reached, err = d.NewEvent(false)
	if err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	s.synced, err = d.NewEvent(false)
	if err != nil {
		return nil, errors.Join(err, s.reached.Close(), raw.Close())
	}
	return s, nil
}

// Device is the stream's device.
func (s *Stream) Device() *Device { return s.device }

// Enqueue adds an operation other than OpRecord and OpWait.
func (s *Stream) Enqueue(op Op) error { return s.add(step{op: op}) }

// Record marks the stream's present end with the event.
func (s *Stream) Record(e *Event) error {
	return s.add(step{op: Op{Kind: OpRecord, Event: e.raw}, event: e})
}

// WaitFor makes later work wait for the event's latest record.
func (s *Stream) WaitFor(e *Event) error {
	return s.add(step{op: Op{Kind: OpWait, Event: e.raw}, event: e, record: e.latest()})
}

// Call runs f after the earlier work and before the later. It is skipped if the device has failed.
func (s *Stream) Call(f func() error) error { return s.add(step{callback: f}) }

// Catch takes the error of a callback that has been enqueued so far, which then reaches no event. If there
// is one, the stream also does the operation, unless that has no Bytes.
func (s *Stream) Catch(caught *error, op Op) error { return s.add(step{op: op, caught: caught}) }

// Synchronize waits for everything enqueued so far.
func (s *Stream) Synchronize() error {
	s.syncMu.Lock()
	defer s.syncMu.Unlock()
	if err := s.Record(s.synced); err != nil {
		return err
	}
	return s.synced.Wait()
}

// Close waits for the stream's work and destroys it.
func (s *Stream) Close() error {
	err := s.Synchronize()
	if errors.Is(err, errClosed) {
		return nil
	}
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.drainers.Wait()
	closing := errors.Join(s.watch.close(), s.reached.Close(), s.synced.Close(), s.raw.Close())
	if err != nil {
		return err
	}
	return closing
}

func (s *Stream) add(st step) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	if st.op.Kind == OpRecord {
		st.record = st.event.ask(s)
	}
	s.end.note(&st)
	if !s.draining && st.callback == nil && (st.op.Kind != OpWait || st.event.isIssued(st.record)) {
		return s.issue(&st)
	}
	held := step{op: st.op, event: st.event, record: st.record, callback: st.callback, caught: st.caught}
	held.op.Params = slices.Clone(st.op.Params)
	s.held = append(s.held, held)
	if !s.draining {
		s.draining = true
		s.drainers.Go(s.drain)
	}
	return nil
}

// issue passes a step to the driver. The caller holds mu.
func (s *Stream) issue(st *step) (err error) {
	if st.caught != nil {
		if s.err == nil || errors.Is(s.err, ErrDevice) {
			return nil
		}
		*st.caught, s.err = s.err, nil
		if st.op.Bytes == 0 {
			return nil
		}
	}
	if s.watch != nil {
		err = s.watch.enqueue(&st.op)
	} else {
		err = s.raw.Enqueue(st.op)
	}
	if st.op.Kind == OpRecord {
		st.event.issue(st.record, errors.Join(s.err, err))
		s.err = nil
	}
	return err
}

func (s *Stream) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.held) > 0 {
		st := s.held[0]
		s.held[0] = step{}
		s.held = s.held[1:]
		var err error
		switch {
		case st.callback != nil:
			s.mu.Unlock()
			err = s.call(st.callback)
			s.mu.Lock()
		case st.op.Kind == OpWait:
			s.mu.Unlock()
			_ = st.event.awaitIssue(st.record) // its error goes to those who wait on the host
			s.mu.Lock()
			err = s.issue(&st)
			if err != nil {
				// What was enqueued behind the wait cannot be withdrawn, and must not overtake the event.
				s.mu.Unlock()
				_ = st.event.raw.Synchronize()
				s.mu.Lock()
			}
		default:
			err = s.issue(&st)
		}
		if s.err == nil {
			s.err = err
		}
	}
	s.draining = false
}

func (s *Stream) call(f func() error) error {
	if err := s.raw.Enqueue(Op{Kind: OpRecord, Event: s.reached.raw}); err != nil {
		return err
	}
	done, err := s.reached.Query()
	if !done {
		err = s.raw.Enqueue(Op{Kind: OpSignal, Signal: s.signal})
		if err == nil {
			err = s.reached.WaitSignal(s.signal, s.timer)
		}
	}
	if err != nil {
		return err
	}
	s.device.callbacks <- struct{}{}
	defer func() { <-s.device.callbacks }()
	if err := guard.Isolate(f); err != nil {
		return fmt.Errorf("stream callback: %w", err)
	}
	return nil
}
