// Package avalancheschedulersvc declares AvalancheSchedulerSvc, which runs a job's algorithms over
// many events at once.
//
// There is no scheduler thread. The graph is compiled into arrays; the goroutine that finishes an
// algorithm updates its event under that event's lock and runs the next ready one. ThreadPoolSize
// is a number of permits, without one of which no goroutine computes. One that has to wait passes its
// permit on, so any number of events can be waiting on a few threads.
//
// A program is the compiled graph, and a flow its state in one event. A worker is a goroutine that runs
// algorithms. The pool decides which worker gets a permit next, and which slots are in use. Views run
// in lanes, which are to them what slots are to events; see views.go.
//
// Locks are taken in the order event.mu, pool.mu, permit.mu. None is held while an algorithm or the
// feed is called.
//
// An algorithm takes its instance, then its resources in order of name, then its place among the blocking algorithms.
// It holds no permit while it waits for them. The feed has one lock, and never holds it together with the
// scheduler's. Under it, the only other service that it calls is the output service, to ask whether it is Congested.
// A slot has no lock, because a product's writer runs before its readers.
//
// After a signal, events that ended beyond the first unbegun one are retracted. Each slot therefore holds fills,
// counts and rows until all earlier events have ended. A slot that would hold too much pins its events instead, and
// the loop then finishes everything before them.
//
// # Which worker runs what
//
// The scheduler learns each algorithm's run time. While one runs, the event's other ready algorithms go:
//
//   - if it takes under 5 µs, to the same worker afterwards, unless they add up to 20 µs and a worker is idle;
//   - if it takes up to 1 ms, to any worker that has nothing else to do;
//   - otherwise to any worker, which leaves a younger event for them.
//
// An algorithm that is far slower than usual holds back its event's others for at most 50 ms while a worker is idle.
// A slot reserves as many consecutive events as take it 0.2 to 6 ms. If they turn out to be costlier, other workers
// take them over after about 20 ms. Idle workers sleep; with fewer slots than threads, they first stay awake for 0.1
// ms while another is computing.
//
// # Timing
//
// An algorithm that takes under 10 µs and waits only briefly is timed in one event out of 31, later 251. Estimates
// leave out the cost of reading the clock, and are scaled down if they add up to more than the threads had time for.
// Timeout is checked every 50 ms.
package avalancheschedulersvc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
)

func init() {
	core.Declare("AvalancheSchedulerSvc", func() *service { return &service{SpareThreads: -1} })
}

const maxThreads = 4096

type service struct {
	core.Service `doc:"runs the algorithms of many events at once, as their control and data flow allow"`

	ThreadPoolSize           int            `doc:"most algorithms computing at once; 0 or -1: one for each processor"`
	SpareThreads             int            `doc:"processors that the process may use beyond ThreadPoolSize, for input, output and GPUs; -1: all"`
	PreemptiveBlockingTasks  bool           `doc:"run algorithms marked Blocking without a worker"`
	MaxBlockingAlgosInFlight int            `doc:"most of those running at once; 0: no limit"`
	Optimizer                string         `doc:"rank an event's ready algorithms: PCE by consumers, COD by paths downstream, DRE by longest chain downstream, T by run time"`
	AvailableResources       map[string]int `doc:"units of each resource that algorithms name in NeededResources"`
	Timeout                  time.Duration  `doc:"end the job if one execution of an algorithm takes longer; 0: never"`

	ApplicationMgr interfaces.IApplicationMgr
	EventDataSvc   interfaces.IEventDataSvc
	PrecedenceSvc  interfaces.IPrecedenceSvc

	program *program    // set by Initialize
	pool    *pool       // set by Run
	started atomic.Bool // publishes pool to Running
}

func (s *service) Validate() error {
	var errs []error
	if s.ThreadPoolSize < -1 || s.ThreadPoolSize > maxThreads {
		errs = append(errs, fmt.Errorf("ThreadPoolSize is %d; want 1 to %d, or 0 for one for each processor", s.ThreadPoolSize, maxThreads))
	} else if s.ThreadPoolSize <= 0 {
		s.ThreadPoolSize = processors.available()
	}
	if s.SpareThreads < -1 || s.SpareThreads > maxThreads {
		errs = append(errs, fmt.Errorf("SpareThreads is %d; want 0 to %d, or -1 for all processors", s.SpareThreads, maxThreads))
	}
	if s.MaxBlockingAlgosInFlight < 0 || s.Timeout < 0 {
		errs = append(errs, errors.New("MaxBlockingAlgosInFlight and Timeout cannot be negative"))
	}
	if !slices.Contains([]string{"", "PCE", "COD", "DRE", "T"}, s.Optimizer) {
		errs = append(errs, fmt.Errorf("the Optimizer is %q; want PCE, COD, DRE or T", s.Optimizer))
	}
	for _, name := range slices.Sorted(maps.Keys(s.AvailableResources)) {
		units := s.AvailableResources[name]
		if units < 1 {
			errs = append(errs, fmt.Errorf("AvailableResources has %d of %q; want at least 1", units, name))
		}
	}
	return errors.Join(errs...)
}

func (s *service) Initialize() error {
	s.program = compile(s.ApplicationMgr.Graph())
	s.program.rank(s.Optimizer, s.PrecedenceSvc.Order())
	if table := wiring.AnalysisOf(s.ApplicationMgr); table != nil {
		s.program.routes = s.compileRoutes(table)
	}
	if s.eventsInFlight() < 1 {
		return fmt.Errorf("a job that varies products needs at least two slots, and %s has %d", s.EventDataSvc.Name(), s.EventDataSvc.Slots())
	}
	if err := s.attachLimits(); err != nil {
		return err
	}
	programs := []*program{s.program}
	if s.program.routes != nil {
		programs = s.program.routes.programs
	}
	for _, p := range programs {
		s.attachViews(p, p.graph, outsideViews(p.graph))
	}
	return nil
}

// attachLimits gives each algorithm the semaphores that it must hold. All take them in the same
// order (instance, resources by name, blocking limit), so none can deadlock.
func (s *service) attachLimits() error {
	resources := map[string]*semaphore{}
	for name, units := range s.AvailableResources {
		resources[name] = &semaphore{free: units}
	}
	var preempting []*node
	for i := range s.program.nodes {
		n := &s.program.nodes[i]
		if n.Exclusive {
			n.clones = newClonePool(len(n.Instances))
			n.limits = append(n.limits, &n.clones.semaphore)
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(n.Resources))) {
			if resources[name] == nil {
				return fmt.Errorf("%s needs the resource %q, which AvailableResources lacks%s", n.Name, name, suggest.Nearest(name, slices.Sorted(maps.Keys(resources))))
			}
			n.limits = append(n.limits, resources[name])
		}
		n.preempts = n.Blocking && s.PreemptiveBlockingTasks
		if n.preempts {
			preempting = append(preempting, n)
		}
	}
	// A limit that cannot be reached is not worth its lock.
	limit := s.MaxBlockingAlgosInFlight
	if limit > 0 && limit < len(preempting)*s.EventDataSvc.Slots() {
		blocking := &semaphore{free: limit}
		for _, n := range preempting {
			n.limits = append(n.limits, blocking)
		}
	}
	return nil
}

func (s *service) Start() error {
	blocking := "run on workers"
	if s.PreemptiveBlockingTasks && s.MaxBlockingAlgosInFlight > 0 {
		blocking = fmt.Sprintf("preemptive, at most %d in flight", s.MaxBlockingAlgosInFlight)
	} else if s.PreemptiveBlockingTasks {
		blocking = "preemptive, no limit"
	}
	log := s.Log(nil)
	log.Info().Msgf("Events in flight: %d", s.eventsInFlight())
	log.Info().Msgf("Thread pool size: %d", s.ThreadPoolSize)
	log.Info().Msgf("Blocking algorithms: %s", blocking)
	return nil
}

func (s *service) Threads() int { return s.ThreadPoolSize }

func (s *service) Run(feed interfaces.IEventFeed) error {
	// While Go has an idle processor, each passing of a permit wakes a thread to look for work.
	most := math.MaxInt
	if s.SpareThreads >= 0 {
		most = s.ThreadPoolSize + s.SpareThreads
	}
	processors.claim(most)
	defer processors.release(most)
	s.pool = newPool(s.program, feed, s.EventDataSvc, s.eventsInFlight(), s.ThreadPoolSize)
	s.pool.recorder, s.pool.timeout = timeline.Of(s.ApplicationMgr), s.Timeout
	if store, ok := s.EventDataSvc.(wiring.SlotLimiter); ok {
		s.pool.limit = store.SlotLimit()
	}
	switch {
	case s.Timeout > 0: // the watchdog counts executions under the event's lock
	case s.program.routes == nil:
		s.pool.trail = newTrail(s.program, s.program.nodes)
	case s.pool.blocks == nil: // passes keep the nominal's views under that lock
		s.program.routes.makeTrails(s.program.nodes)
	}
	s.started.Store(true)
	return s.pool.run()
}

var _ wiring.Overseer = (*service)(nil)

// Running implements wiring.Overseer. It leaves out what only queues for a worker or a resource.
func (s *service) Running() (running []wiring.Execution) {
	if !s.started.Load() {
		return nil
	}
	s.pool.each(func(e *event) {
		for _, w := range e.running {
			if !w.queuing.Load() {
				running = append(running, wiring.Execution{Algorithm: e.nameOf(w), Entry: e.entry})
			}
		}
	})
	slices.SortStableFunc(running, func(a, b wiring.Execution) int { return cmp.Compare(a.Entry, b.Entry) })
	return running
}
