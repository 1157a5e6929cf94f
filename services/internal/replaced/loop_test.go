package replaced_test

import (
	"context"
	"errors"
	"io"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
)

// loop is an EventLoopMgr that has one event in flight at a time, and skips those that fail.
type loop struct {
	core.Service
	// Careless makes it forget to call InputOpened.
	Careless bool

	ApplicationMgr interfaces.IApplicationMgr
	EventSelector  interfaces.IEventSelector
	IncidentSvc    interfaces.IIncidentSvc
	OutputSvc      interfaces.IOutputSvc
	Scheduler      interfaces.IScheduler `use:"AvalancheSchedulerSvc"`

	ctx   context.Context
	first int64
	// turn is full from Next until Done. Whoever filled it owns the fields below.
	turn   chan struct{}
	block  interfaces.IEventBlock
	index  int
	counts interfaces.EventSummary
	err    error // io.EOF at the end of the input
}

func (l *loop) Start() error {
	settings := l.ApplicationMgr.Settings()
	request := interfaces.InputRequest{Skip: settings.SkipEvents, Max: settings.EvtMax}
	checkpointer, checkpoints := l.OutputSvc.(interfaces.ICheckpointer)
	if checkpoints {
		request.Skip, request.Max, _ = checkpointer.Remaining()
	}
	l.first = request.Skip
	graph := l.ApplicationMgr.Graph()
	for k, key := range graph.Keys {
		if len(key.Producers) == 0 {
			reader := graph.Nodes[key.Consumers[0]].Name
			request.Columns = append(request.Columns, interfaces.Column{Name: key.Name, Type: key.Type, Key: k, Reader: reader})
		}
	}
	if _, err := l.EventSelector.Open(request); err != nil {
		return err
	}
	if checkpoints && !l.Careless {
		return checkpointer.InputOpened()
	}
	return nil
}

func (l *loop) Run(ctx context.Context) error {
	called(l)
	l.ctx, l.turn = ctx, make(chan struct{}, 1)
	if err := l.Scheduler.Run(l); err != nil {
		return err
	}
	if l.block != nil {
		l.block.Release()
	}
	if errors.Is(l.err, io.EOF) {
		return nil
	}
	return l.err
}

func (l *loop) Next(evt *interfaces.Event) bool {
	for {
		evt.Block(func() { l.turn <- struct{}{} })
		l.findEvent()
		if l.err != nil {
			<-l.turn
			return false
		}
		err := interfaces.SlotOf(evt).Load(l.first+l.counts.Read, l.EventSelector.Name(), l.block, l.index)
		l.counts.Read++
		l.index++
		if err == nil {
			return true
		}
		l.Done(evt, err)
	}
}

// findEvent moves on to a block with an event left, or sets err.
func (l *loop) findEvent() {
	if l.err == nil {
		l.err = context.Cause(l.ctx)
	}
	for l.err == nil && (l.block == nil || l.index == l.block.Len()) {
		if l.block != nil {
			l.block.Release()
		}
		l.block, l.err = l.EventSelector.Next(l.ctx)
		l.index = 0
	}
}

func (l *loop) Pause(*interfaces.Event) bool { return true }

func (l *loop) Done(evt *interfaces.Event, err error) {
	slot := interfaces.SlotOf(evt)
	err = slot.Settle(err)
	ending := l.IncidentSvc.Fire(interfaces.Incident{Kind: interfaces.EndEvent, ID: evt.ID(), Entry: evt.Entry(), Event: evt, Err: err})
	slot.End(err)
	if err == nil {
		l.counts.Processed++
	} else {
		l.counts.Failed++
	}
	retiring := l.IncidentSvc.Fire(interfaces.Incident{Kind: interfaces.EventsRetired, ID: evt.ID(), Entry: evt.Entry() + 1})
	l.err = errors.Join(ending, retiring)
	<-l.turn
}

func (l *loop) Report(summary *interfaces.Summary) { summary.Events = l.counts }
