package interfaces

import (
	"context"
	"errors"
	"reflect"
)

// IEventLoopMgr takes the job's events from the input through the scheduler.
//
// In Start, a loop opens the selector. If the output service is an [ICheckpointer], the loop takes the
// range of events from Remaining before that, and calls InputOpened after it. While it runs, it fires
// the incidents that have listeners: output streams and conditions depend on [EventsRetired]. It is an
// [IReporter] if the summary is to count events.
type IEventLoopMgr interface {
	IService
	// Run processes the events. When ctx is cancelled it finishes those begun, makes sure that the events
	// that count are a prefix of the input, and returns the cause. It gives the scheduler an
	// [IEventFeed], which takes each event through the steps of [EventSlot].
	Run(ctx context.Context) error
}

// IEventDataSvc is the event store.
type IEventDataSvc interface {
	IService
	// Slots bounds [Event.Slot], and is the most events that may be in flight. If the job varies products,
	// the upper half of the numbers is for the variations of the events in the lower half. Event views add
	// further numbers, and count as no events.
	Slots() int
	// Slot returns a view of one slot, made on first use.
	Slot(index int) *Event
}

// IScheduler runs the graph's algorithms on events.
type IScheduler interface {
	IService
	// Threads is the most algorithms that compute at once.
	Threads() int
	// Run returns when the feed has no more events and none is in flight. Failed events go to the
	// feed; an error means that the scheduler itself gave up.
	Run(feed IEventFeed) error
}

// IEventFeed supplies a scheduler. Different slots may call it at once, and its methods may wait.
type IEventFeed interface {
	// Next loads an event into evt's slot. A slot that has been given one must be offered again
	// after Done until Next reports false or Pause true, as events are reserved for slots in runs.
	Next(evt *Event) bool
	// Pause reports whether the slot may be left empty for as long as the scheduler likes.
	Pause(evt *Event) bool
	// Done ends the event once none of its algorithms is running. err is why it failed, or nil.
	Done(evt *Event, err error)
}

// ErrFatal is wrapped by an event's error that must end the job even if failed events may be
// skipped, such as the fault of a device.
var ErrFatal = errors.New("fatal")

// ErrAbandoned is wrapped by an error after which algorithms may still be running. The job then
// ends without Stop and Finalize, which would pull resources from under them.
var ErrAbandoned = errors.New("the job was abandoned")

// IncidentKind is a kind of moment in the event loop.
type IncidentKind int

// Listeners to runs and files are called one at a time while no event is in flight, so having any
// costs a pause at each boundary. Listeners to events are called for several events at once.
const (
	BeginFile IncidentKind = iota
	EndFile
	BeginRun
	EndRun
	// BeginEvent comes after the event is loaded. A listener's error fails the event.
	BeginEvent
	// EndEvent comes after the event's algorithms and before its arrays are recycled.
	EndEvent
	// EventsRetired says that every event before Entry has ended. It comes in input order, one
	// call at a time, while later events run.
	EventsRetired
)

// Incident is one such moment.
type Incident struct {
	Kind IncidentKind
	// File is set for BeginFile and EndFile.
	File string
	// ID belongs to the first event at a beginning, and to the last at an end or a retirement.
	ID EventID
	// Entry is that of the event, or else of the next one to come.
	Entry int64
	// Event is set for BeginEvent and EndEvent, and Err for the end of an event that failed.
	Event *Event
	Err   error
}

// IIncidentSvc tells listeners of incidents.
type IIncidentSvc interface {
	IService
	// Listen adds a listener. Call it in Initialize.
	Listen(kind IncidentKind, listener func(Incident) error)
	// Heard reports whether the kind has listeners.
	Heard(kind IncidentKind) bool
	// Fire calls the listeners in the order they were added, and joins their errors.
	Fire(incident Incident) error
}

// IUserIncidentSvc is an incident service that also keeps the listeners to users' own kinds, each of which is
// a Go type. Components reach it through core.Listen and core.Fire.
type IUserIncidentSvc interface {
	IIncidentSvc
	// ListenTo adds a listener, which for the kind T is a func(T) error.
	ListenTo(kind reflect.Type, listener any)
	// ListenersTo returns them in the order in which they were added. Several events may call it at once.
	ListenersTo(kind reflect.Type) []any
}
