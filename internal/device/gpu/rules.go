package gpu

import (
	"fmt"
	"os"
	"sync"
)

// Two rules for users of streams and events are checked here. Breaking them mostly goes well, so it gets a warning.

// warnings gives each of a device's warnings once.
type warnings struct {
	warn                     func(string) // nil for the standard error; fixed before the first stream is made
	recorded, unsynchronised sync.Once
}

// WarnBy names the function that takes the device's warnings.
func (d *Device) WarnBy(warn func(string)) { d.warnings.warn = warn }

func (w *warnings) say(text string) {
	if w.warn == nil {
		fmt.Fprintln(os.Stderr, "athrun:", text)
		return
	}
	w.warn(text)
}

// CheckRecord is called before a user records an event on the stream.
func (s *Stream) CheckRecord(e *Event) {
	e.mu.Lock()
	last, record := e.on, e.asked
	e.mu.Unlock()
	if last == nil || last == s || e.isReached(record) {
		return
	}
	w := &s.device.warnings
	w.recorded.Do(func() {
		w.say("An event was recorded on another stream before its last record was reached, so those who wait for it may go on too early. " +
			"Call its Wait first, or use an event for each stream")
	})
}

// CheckRelease is called as the stream goes back to its pool.
func (s *Stream) CheckRelease() {
	s.mu.Lock()
	end := s.end
	s.mu.Unlock()
	if !end.unmarked && (end.event == nil || end.event.isReached(end.record)) {
		return
	}
	w := &s.device.warnings
	w.unsynchronised.Do(func() {
		w.say("A stream went back to its pool with work that nobody had waited for, whose errors would go to the next borrower. " +
			"Call Synchronize before Release")
	})
}

// end is what a stream was last given.
type end struct {
	// event and record are its last record, and unmarked is whether work has come after that.
	event    *Event
	record   uint64
	unmarked bool
}

func (e *end) note(st *step) {
	switch st.op.Kind {
	case OpRecord:
		*e = end{event: st.event, record: st.record}
	case OpSignal:
	default:
		e.unmarked = true
	}
}

// isReached is also true once the event has been recorded again, or the device has failed: it can no longer tell.
func (e *Event) isReached(record uint64) bool {
	if e.seen.Load() >= record || e.latest() > record {
		return true
	}
	done, _ := e.Query() // the error is for those who wait
	return done
}
