// Package eventloopmgr declares EventLoopMgr, which opens the input, feeds its events to the
// scheduler, retires them in input order and decides what a failed event means for the job.
package eventloopmgr

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/amount"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/wiring"
)

func init() { core.Declare("EventLoopMgr", func() *service { return &service{MaxLead: 1 << 20} }) }

type service struct {
	core.Service `doc:"feeds events to the scheduler, and decides what a failed one means for the job"`

	EventPrintoutInterval int64 `provenance:"-" doc:"events between progress messages; 0: a message every ten seconds"`
	MaxFailedEvents       int   `doc:"failed events to skip and list before the job fails"`
	MaxLead               int64 `provenance:"-" doc:"how many events the loop may run ahead of the oldest unfinished one"`

	ApplicationMgr interfaces.IApplicationMgr
	EventSelector  interfaces.IEventSelector
	EventDataSvc   interfaces.IEventDataSvc
	PrecedenceSvc  interfaces.IPrecedenceSvc
	IncidentSvc    interfaces.IIncidentSvc
	OutputSvc      interfaces.IOutputSvc
	Scheduler      interfaces.IScheduler `use:"AvalancheSchedulerSvc"`

	// Start sets the fields from here to expected, and then they are only read.
	checkpointer interfaces.ICheckpointer // nil if OutputSvc is not one
	// mayFail is what earlier runs have left of MaxFailedEvents.
	mayFail int
	source  source
	// The events are those from first up to end, or to the end of the input.
	first, end int64
	// expected is how many there are; -1 if not known.
	expected int64

	feed *feed // set by Run
	// elapsed is written while no event is in flight: for a checkpoint, and at the end.
	elapsed time.Duration
}

func (s *service) Validate() error {
	if s.EventPrintoutInterval < 0 || s.MaxFailedEvents < 0 || s.MaxLead < 1 {
		return errors.New("EventPrintoutInterval and MaxFailedEvents cannot be negative, and MaxLead must be at least 1")
	}
	return nil
}

// Start opens the input, so that a missing file or column refuses the job.
func (s *service) Start() error {
	settings := s.ApplicationMgr.Settings()
	var failed int64
	s.checkpointer, _ = s.OutputSvc.(interfaces.ICheckpointer)
	if s.checkpointer != nil {
		settings.SkipEvents, settings.EvtMax, failed = s.checkpointer.Remaining()
	}
	s.mayFail = s.MaxFailedEvents - int(failed)
	if s.mayFail < 0 {
		return fmt.Errorf("%d events have failed already, and MaxFailedEvents is %d", failed, s.MaxFailedEvents)
	}
	s.first, s.end, s.expected = settings.SkipEvents, math.MaxInt64, settings.EvtMax
	if settings.EvtMax >= 0 {
		s.end = s.first + min(settings.EvtMax, math.MaxInt64-s.first)
	}
	request := interfaces.InputRequest{Columns: columnsOf(s.ApplicationMgr.Graph()), Skip: settings.SkipEvents, Max: settings.EvtMax}
	entries, err := int64(0), interfaces.ErrNoInput
	if s.EventSelector != nil {
		s.source = s.EventSelector
		entries, err = s.EventSelector.Open(request)
	}
	switch {
	case errors.Is(err, interfaces.ErrNoInput):
		if err := s.PrecedenceSvc.Unmet(); err != nil {
			return err
		}
		if settings.EvtMax < 0 {
			return errors.New("the job has no input and would never end; give --input or --evt-max")
		}
		s.source, request.Columns = emptyEvents{}, nil
	case err != nil:
		return err
	case entries >= 0:
		s.expected = max(0, min(entries, s.end)-s.first)
	}
	var names []string
	for _, column := range request.Columns {
		names = append(names, column.Name)
	}
	const shown = 20 // a stream may copy thousands
	if len(names) > shown {
		s.Log(nil).Debug().Msgf("Inputs: %s", strings.Join(names, ", "))
		names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
	}
	if len(names) > 0 {
		s.Log(nil).Info().Msgf("Inputs taken from %s: %s", s.source.Name(), strings.Join(names, ", "))
	}
	s.Log(nil).Info().Msg("No unmet inputs")
	if s.checkpointer != nil {
		return s.checkpointer.InputOpened()
	}
	return nil
}

func columnsOf(graph *interfaces.Graph) (columns []interfaces.Column) {
	required := map[int]string{}
	// A stream only copies a column, so it is the reader only if no algorithm needs the column.
	for _, streams := range []bool{false, true} {
		for _, node := range graph.Nodes {
			if wiring.IsCollector(node) != streams {
				continue
			}
			for _, in := range node.Inputs {
				if !in.Optional && required[in.Key] == "" {
					required[in.Key] = node.Name
				}
			}
		}
	}
	for k, key := range graph.Keys {
		if len(key.Producers) == 0 && len(key.Consumers) > 0 { // the source knows of the keys that only it reads
			column := interfaces.Column{Name: key.Name, Type: key.Type, Key: k, Reader: required[k]}
			if column.Reader == "" {
				column.Reader, column.Optional = graph.Nodes[key.Consumers[0]].Name, true
			}
			columns = append(columns, column)
		}
	}
	return columns
}

func (s *service) Run(ctx context.Context) error {
	s.feed = newFeed(ctx, s)
	recorder := timeline.Of(s.ApplicationMgr)
	s.feed.progress.shown = recorder.ShowsProgress()
	unwatch := recorder.BeginLoop(timeline.Loop{Threads: s.feed.threads, Slots: len(s.feed.reservations), Expected: s.expected, Ended: s.feed.ended})
	err := s.schedule(ctx)
	s.elapsed = time.Since(s.feed.began)
	unwatch()
	if errors.Is(err, interfaces.ErrAbandoned) {
		s.feed.abort(err)
		return err
	}
	s.feed.retract()
	if err == nil && s.checkpointer != nil && s.feed.interrupted() && s.ApplicationMgr.Err() == nil {
		err = s.checkpointer.Checkpoint()
	}
	err = errors.Join(err, s.feed.close())
	events := s.feed.summary()
	s.Log(nil).Info().Msgf("Event loop: %d event(s) in %.3f s (%s events/s)", events.Processed, s.elapsed.Seconds(), amount.PlainRate(float64(events.Read)/s.elapsed.Seconds()))
	s.reportFailures(events, err == nil)
	return err
}

func (s *service) Report(summary *interfaces.Summary) {
	if s.feed != nil {
		summary.Events, summary.LoopSeconds = s.feed.summary(), s.elapsed.Seconds()
	}
}

// source is the part of a selector that the loop uses.
type source interface {
	Name() string
	Next(ctx context.Context) (interfaces.IEventBlock, error)
}

// emptyEvents is the source of a job without input, and its endless block.
type emptyEvents struct{}

func (emptyEvents) Name() string                                         { return "no input" }
func (emptyEvents) Next(context.Context) (interfaces.IEventBlock, error) { return emptyEvents{}, nil }
func (emptyEvents) Len() int                                             { return math.MaxInt }
func (emptyEvents) File() string                                         { return "" }
func (emptyEvents) ID(int) (interfaces.EventID, bool)                    { return interfaces.EventID{}, false }
func (emptyEvents) Load(int, *interfaces.Event) error                    { return nil }
func (emptyEvents) Release()                                             {}

var _ wiring.InputChecker = (*service)(nil)

// CheckInput serves "athrun check": it refuses what Start would, but asks for no events. Where there
// is no input and none need be, it returns the columns that one must have.
func (s *service) CheckInput(mayBeAbsent bool) ([]interfaces.Column, error) {
	columns, err := columnsOf(s.ApplicationMgr.Graph()), interfaces.ErrNoInput
	if s.EventSelector != nil {
		_, err = s.EventSelector.Open(interfaces.InputRequest{Columns: columns})
	}
	switch {
	case !errors.Is(err, interfaces.ErrNoInput):
		return nil, err
	case mayBeAbsent:
		return columns, nil
	}
	return nil, s.PrecedenceSvc.Unmet()
}

var _ wiring.EventForecaster = (*service)(nil)

// ExpectedEvents is how many events the started loop will process at most, or -1 if its source
// cannot tell. athrun submit divides them into shards.
func (s *service) ExpectedEvents() int64 { return s.expected }
