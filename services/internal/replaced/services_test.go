package replaced_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/rs/zerolog"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
)

func init() {
	core.Declare("MyEventLoopMgr", func() *loop { return new(loop) })
	core.Declare("MyAvalancheSchedulerSvc", func() *scheduler { return new(scheduler) })
	core.Declare("MyEventDataSvc", func() *store { return new(store) })
	core.Declare("MyPrecedenceSvc", func() *precedence { return new(precedence) })
	core.Declare("MyIncidentSvc", func() *incidents { return new(incidents) })
	core.Declare("MyMessageSvc", func() *messages { return new(messages) })
	core.Declare("MyEventSelector", func() *selector { return new(selector) })
	core.Declare("MyHistogramSvc", func() *histograms { return new(histograms) })
	core.Declare("MyKernelRunnerSvc", func() *runner { return new(runner) })
	core.Declare("MyStreamPoolSvc", func() *streams { return new(streams) })
	core.Declare("MyCPUCrunchSvc", func() *crunch { return new(crunch) })
}

// scheduler runs one algorithm at a time, for a graph without sequences.
type scheduler struct {
	core.Service
	ApplicationMgr interfaces.IApplicationMgr
	EventDataSvc   interfaces.IEventDataSvc
	PrecedenceSvc  interfaces.IPrecedenceSvc
}

func (s *scheduler) Threads() int { return 1 }

func (s *scheduler) Run(feed interfaces.IEventFeed) error {
	called(s)
	evt := s.EventDataSvc.Slot(0)
	for feed.Next(evt) {
		feed.Done(evt, s.execute(evt))
	}
	return nil
}

func (s *scheduler) execute(evt *interfaces.Event) error {
	for _, i := range s.PrecedenceSvc.Order() {
		if _, err := s.ApplicationMgr.Graph().Nodes[i].Execute(0, evt); err != nil {
			return err
		}
	}
	return nil
}

type store struct {
	core.Service
	ApplicationMgr interfaces.IApplicationMgr

	slots [3]*interfaces.Event
}

func (s *store) Slots() int { return len(s.slots) }

func (s *store) Slot(index int) *interfaces.Event {
	called(s)
	if s.slots[index] == nil {
		s.slots[index] = s.ApplicationMgr.NewSlot(index)
	}
	return s.slots[index]
}

// precedence wants the job to list producers before their consumers.
type precedence struct {
	core.Service
	ApplicationMgr interfaces.IApplicationMgr

	order []int
}

func (s *precedence) Check() error {
	called(s)
	graph := s.ApplicationMgr.Graph()
	for i, node := range graph.Nodes {
		for _, in := range node.Inputs {
			if slices.ContainsFunc(graph.Keys[in.Key].Producers, func(p int) bool { return p >= i }) {
				return fmt.Errorf("%s comes before its producer", node.Name)
			}
		}
		s.order = append(s.order, i)
	}
	return nil
}

func (s *precedence) Unmet() error { return nil }
func (s *precedence) Order() []int { return s.order }

type incidents struct {
	core.Service

	listeners [interfaces.EventsRetired + 1][]func(interfaces.Incident) error
}

func (s *incidents) Listen(kind interfaces.IncidentKind, listener func(interfaces.Incident) error) {
	s.listeners[kind] = append(s.listeners[kind], listener)
}

func (s *incidents) Heard(kind interfaces.IncidentKind) bool { return len(s.listeners[kind]) > 0 }

func (s *incidents) Fire(incident interfaces.Incident) (err error) {
	called(s)
	for _, listener := range s.listeners[incident.Kind] {
		err = errors.Join(err, listener(incident))
	}
	return err
}

type messages struct{ core.Service }

func (s *messages) Logger(string, interfaces.Level) zerolog.Logger { return zerolog.New(s) }

func (s *messages) Write(line []byte) (int, error) {
	called(s)
	return len(line), nil
}

// selector gives the events of the test's input file, as one block.
type selector struct {
	core.Service

	x     *core.Out[float64]
	given bool
}

func (s *selector) Open(request interfaces.InputRequest) (int64, error) {
	x, ok := core.ColumnOut[float64](request.Columns[0])
	if !ok {
		return 0, errors.New("the one column is a float64")
	}
	s.x = x
	return events, nil
}

func (s *selector) Next(context.Context) (interfaces.IEventBlock, error) {
	called(s)
	if s.given {
		return nil, io.EOF
	}
	s.given = true
	return s, nil
}

func (*selector) Len() int                          { return events }
func (*selector) File() string                      { return "" }
func (*selector) ID(int) (interfaces.EventID, bool) { return interfaces.EventID{}, false }
func (*selector) Release()                          {}

func (s *selector) Load(i int, evt *interfaces.Event) error {
	s.x.Put(evt, xOf(i))
	return nil
}

// histograms writes each as text.
type histograms struct {
	core.Service
	ApplicationMgr interfaces.IApplicationMgr
	OutputSvc      interfaces.IOutputSvc
}

func (s *histograms) Initialize() error {
	for _, a := range s.ApplicationMgr.Accumulators() {
		if h, ok := a.(interfaces.IHistogram); ok {
			s.OutputSvc.AddFile(s, h.Name()+".txt", func(file *os.File) error {
				called(s)
				_, err := fmt.Fprintln(file, h.Contents().SumW)
				return err
			})
		}
	}
	return nil
}

// runner runs every task in the caller.
type runner struct{ core.Service }

func (s *runner) Execute(_ *interfaces.Event, task interfaces.IKernelTask) error {
	called(s)
	err := task.Execute(interfaces.StreamHolder{})
	task.Finished(err, true)
	return err
}

// streams lends the one stream of a host device.
type streams struct {
	core.Service

	device *interfaces.Device
	free   chan *interfaces.Stream
}

func (s *streams) Initialize() (err error) {
	s.device, err = device.OpenHost(0, device.Limits{})
	if err != nil {
		return err
	}
	stream, err := s.device.NewStream()
	s.free = make(chan *interfaces.Stream, 1)
	s.free <- stream
	return err
}

func (s *streams) Finalize() error {
	stream := <-s.free
	return errors.Join(stream.Close(), s.device.Close())
}

func (s *streams) Opened() []*interfaces.Device { return []*interfaces.Device{s.device} }
func (s *streams) Empty() bool                  { return len(s.free) == 0 }

func (s *streams) Get(evt *interfaces.Event, _ *interfaces.Device) (holder interfaces.StreamHolder) {
	evt.Block(func() { holder = s.lend(<-s.free) })
	return holder
}

func (s *streams) TryGet(*interfaces.Device) interfaces.StreamHolder {
	select {
	case stream := <-s.free:
		return s.lend(stream)
	default:
		return interfaces.StreamHolder{}
	}
}

func (s *streams) lend(stream *interfaces.Stream) interfaces.StreamHolder {
	called(s)
	return interfaces.HoldStream(stream, func(stream *interfaces.Stream) { s.free <- stream })
}

type crunch struct{ core.Service }

func (s *crunch) Scale() float64 {
	called(s)
	return 0
}
