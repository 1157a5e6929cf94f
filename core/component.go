package core

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/rs/zerolog"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
)

// Event is one algorithm's view of the event being processed.
type Event = interfaces.Event

// Algorithm is embedded by a component that has a method Execute(*Event) error.
type Algorithm struct {
	component
	Blocking        bool     `provenance:"-" doc:"it mostly waits, so with PreemptiveBlockingTasks it runs without occupying a worker"`
	Cardinality     int      `provenance:"-" doc:"0: re-entrant; N: N instances, each running one event at a time"`
	NeededResources []string `provenance:"-" doc:"limited resources, of which it holds one unit each while it runs"`
	Samples         []string `provenance:"if set" doc:"run only for these samples or processes, or for simulation or collisions; empty: all"`
}

// Service is embedded by a component that serves the whole job.
type Service struct{ component }

// Tool is embedded by a configurable helper, which an algorithm or service owns or shares.
type Tool struct{ component }

func (*Algorithm) kind() wiring.Kind { return wiring.Algorithm }
func (*Service) kind() wiring.Kind   { return wiring.Service }
func (*Tool) kind() wiring.Kind      { return wiring.Tool }

func (a *Algorithm) wired() *wiring.Base { return a.wiredIn(a) }
func (s *Service) wired() *wiring.Base   { return s.wiredIn(s) }
func (t *Tool) wired() *wiring.Base      { return t.wiredIn(t) }

// Component is a pointer to a struct that embeds Algorithm, Service or Tool.
type Component interface {
	interfaces.IComponent
	kind() wiring.Kind
	wired() *wiring.Base
}

// Declare makes a type available to job files, usually from an init function. newComponent returns
// an instance with its default properties and has no other effect. A name declared twice panics.
func Declare[T Component](name string, newComponent func() T) {
	goType := reflect.TypeFor[T]()
	if name == "" || strings.ContainsAny(name, "/. \t") {
		panic(fmt.Sprintf("athrun: %q cannot be the name of %v: it is empty or has a slash, dot or space", name, goType))
	}
	declared := wiring.Type{Name: name, Go: goType, New: func() interfaces.IComponent { return newComponent() }}
	sample, _ := declared.Construct() // a faulty constructor refuses only the jobs that use it
	declared.Kind = sample.(Component).kind()
	_, executes := sample.(interfaces.IAlgorithm)
	_, takesContext := sample.(interfaces.IContextAlgorithm)
	if declared.Kind == wiring.Algorithm && !executes && !takesContext {
		panic(fmt.Sprintf("athrun: the algorithm %v needs the method Execute(evt *core.Event) error", goType))
	}
	wiring.Declare(declared)
}

type component struct {
	componentSeal

	OutputLevel interfaces.Level `provenance:"-" doc:"least severe level that it prints; by default that of MessageSvc"`

	base wiring.Base
}

func (c *component) wiredIn(embedded any) *wiring.Base {
	c.base.Level, c.base.Embedded = &c.OutputLevel, embedded
	return &c.base
}

// Name is the instance name.
func (c *component) Name() string { return c.base.Name }

// Use adds a handle or accumulator that is not an exported field, for a component that only knows
// from its properties which it needs. Call it in Validate.
func (c *component) Use(handle Handle) { c.base.Added = append(c.base.Added, handle) }

// Log returns the component's logger. evt fills the event and slot columns, and may be nil.
func (c *component) Log(evt *Event) Logger { return Logger{&c.base.Logger, evt} }

// Logger starts messages, which cost almost nothing when their level is off:
//
//	a.Log(evt).Debug().Msgf("found %d tracks", n)
type Logger struct {
	logger *zerolog.Logger
	evt    *Event
}

// Verbose starts a message at the level VERBOSE.
func (l Logger) Verbose() *zerolog.Event { return l.at(zerolog.TraceLevel) }

// Debug starts a message at the level DEBUG.
func (l Logger) Debug() *zerolog.Event { return l.at(zerolog.DebugLevel) }

// Info starts a message at the level INFO.
func (l Logger) Info() *zerolog.Event { return l.at(zerolog.InfoLevel) }

// Warn starts a message at the level WARNING.
func (l Logger) Warn() *zerolog.Event { return l.at(zerolog.WarnLevel) }

// Error starts a message at the level ERROR. It fails nothing; return an error for that.
func (l Logger) Error() *zerolog.Event { return l.at(zerolog.ErrorLevel) }

func (l Logger) at(level zerolog.Level) *zerolog.Event {
	message := l.logger.WithLevel(level)
	if message != nil && l.evt != nil {
		message.Int64("event", l.evt.Entry()).Int("slot", l.evt.Slot())
	}
	return message
}
