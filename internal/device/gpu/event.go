package gpu

import (
	"sync"
	"sync/atomic"
	"time"
)

// Event marks a point in a stream. A stream that is waiting for a callback holds its later
// operations back, so a record may reach the driver long after it was asked for.
type Event struct {
	raw RawEvent

	// mu guards the fields below.
	mu      sync.Mutex
	changed sync.Cond
	asked   uint64  // records asked for
	issued  uint64  // the latest that has reached the driver
	err     error   // of a callback before that record
	on      *Stream // of the latest record asked for, or nil

	// seen is a record that somebody has found to be reached.
	seen atomic.Uint64
}

// NewEvent makes an event. Its Wait sleeps if sleepy, and may spin otherwise.
func (d *Device) NewEvent(sleepy bool) (*Event, error) {
	raw, err := d.driver.NewEvent(sleepy)
	if err != nil {
		return nil, err
	}
	e := &Event{raw: raw}
	e.changed.L = &e.mu
	return e, nil
}

// RecordLater makes a new event stand for work that is driven from the host and not all enqueued yet.
// The event is reached, with the given error, when reach is called.
func (e *Event) RecordLater() (reach func(error)) {
	record := e.ask(nil)
	return func(err error) { e.issue(record, err) }
}

// Query reports whether the work before the latest record has ended, and its error.
func (e *Event) Query() (bool, error) {
	e.mu.Lock()
	issued, asked, failed := e.issued, e.asked, e.err
	e.mu.Unlock()
	if issued != asked {
		return false, nil
	}
	if done, err := e.raw.Query(); !done || err != nil {
		return err != nil, err
	}
	e.seen.Store(asked)
	return true, failed
}

// Wait returns when that work has ended.
func (e *Event) Wait() error {
	record := e.latest()
	failed := e.awaitIssue(record)
	if err := e.raw.Synchronize(); err != nil {
		return err
	}
	e.seen.Store(record)
	return failed
}

// faultCheckPeriod is how long a failed device, which sends no signals, goes unnoticed.
const faultCheckPeriod = 20 * time.Millisecond

// WaitSignal is Wait for an event that is followed by an OpSignal. It holds no thread. The timer is
// for its own use.
func (e *Event) WaitSignal(signal chan struct{}, timer *time.Timer) error {
	defer timer.Stop()
	for {
		timer.Reset(faultCheckPeriod)
		select {
		case <-signal:
		case <-timer.C:
		}
		if done, err := e.Query(); done {
			return err
		}
	}
}

// Close destroys the event.
func (e *Event) Close() error {
	_ = e.awaitIssue(e.latest()) // a callback's error belongs to Wait and Query
	e.seen.Store(e.latest())     // nobody can ask any more
	return e.raw.Close()
}

func (e *Event) latest() uint64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.asked
}

func (e *Event) ask(on *Stream) uint64 {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.on = on
	e.asked++
	return e.asked
}

func (e *Event) issue(record uint64, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if record > e.issued {
		e.issued, e.err = record, err
		e.changed.Broadcast()
	}
}

func (e *Event) isIssued(record uint64) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.issued >= record
}

func (e *Event) awaitIssue(record uint64) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.issued < record {
		e.changed.Wait()
	}
	return e.err
}
