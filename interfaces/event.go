package interfaces

import (
	"fmt"
	"math/rand/v2"

	"github.com/athrun/athrun/internal/event/slot"
)

// EventID is an event's place in the data taking.
type EventID struct {
	Run, Lumi uint32
	Event     uint64
}

// Event is one algorithm's view of the event being processed. It is valid until the call that
// received it returns, and only on that goroutine.
type Event slot.Cursor

func (e *Event) cursor() *slot.Cursor { return (*slot.Cursor)(e) }

// Entry is the event's position in the job's input, from 0, counted over all files and including
// skipped events.
func (e *Event) Entry() int64 { return e.cursor().Slot().Entry }

// ID returns the event's numbers. Where the input has none, run and luminosity block are 1 and the
// event number is the entry.
func (e *Event) ID() EventID {
	id, _ := e.cursor().Slot().ID()
	return EventID(id)
}

// Slot is the number of the slot that stores the event, below IEventDataSvc.Slots. No two events in
// flight share one, and an event's variations have another than its nominal. Each view has one of its
// own until its event ends.
func (e *Event) Slot() int {
	s := e.cursor().Slot()
	return s.Index + s.Shift
}

// View reports whether the algorithm is running in an event view, and if so the position of the view's element
// in its list.
func (e *Event) View() (position int, inView bool) {
	s := e.cursor().Slot()
	return s.Position, s.Parent != nil
}

// Sample describes the sample that the event belongs to. In a job without samples it is the zero value.
func (e *Event) Sample() Sample {
	if sample := e.cursor().Slot().Sample; sample != nil {
		return Sample(sample.Identity)
	}
	return Sample{}
}

// Reject makes the running algorithm's filter decision false. It returns nil, so that a filter can
// end with "return evt.Reject()".
func (e *Event) Reject() error {
	e.cursor().Reject()
	return nil
}

// Random returns the running algorithm's random numbers for this event. They depend only on the
// job's seed, the algorithm's instance name, the sample, the event's numbers (or its entry) and a view's
// position, so they are the same at any thread count, in any shard and in every variation.
// Further calls continue the same sequence.
func (e *Event) Random() *rand.Rand { return e.cursor().Random() }

// Block runs wait, which must wait rather than compute, and lends the worker to other algorithms
// meanwhile.
func (e *Event) Block(wait func()) {
	c := e.cursor()
	defer c.Resume(c.Suspend())
	wait()
}

// String names the event, and any view, as error messages do.
func (e *Event) String() string {
	s := e.cursor().Slot()
	name := fmt.Sprint("event ", s.Entry)
	if s.Sample != nil {
		name = fmt.Sprintf("%s, entry %d of %s", name, s.Entry-s.Sample.Origin, s.Sample.Name)
	}
	id, numbered, _ := s.Numbers() // a name without them is better than none
	if numbered {
		name = fmt.Sprintf("%s (run %d, lumi %d, number %d)", name, id.Run, id.Lumi, id.Event)
	}
	if s.Parent != nil {
		name += ", " + s.ViewName()
	}
	return name
}
