// Package kernelrunnersvc declares KernelRunnerSvc, which runs each kernel task on a GPU or the CPU.
// Its properties and life cycle are here; internal/engine does the work.
package kernelrunnersvc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/engine"
	"github.com/athrun/athrun/internal/engine/placement"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

func init() {
	core.Declare("KernelRunnerSvc", func() *service {
		return &service{
			NParallelKernels: 8,
			Placement:        placement.Default,
			Completion:       string(engine.Poll),
			MaxQueuedTasks:   4096,
			MaxBatchTasks:    64,
			MaxMappedBytes:   launch.DefaultMappedBytes,
		}
	})
}

// overflowLaunches is the default of NParallelKernels under overflow, where it decides how much the CPU takes.
const overflowLaunches = 2

type service struct {
	core.Service `doc:"runs each kernel task on a GPU or the CPU, and batches those that wait"`

	NParallelKernels int    `doc:"most launches, or chains of them, in flight on each device; 0: CPU only; negative: no limit. With overflow the default is 2"`
	Placement        string `doc:"adaptive: whichever side is measured to be faster for a chain of tasks; gpu; cpu; overflow: GPU if there is room, else CPU"`
	Completion       string `doc:"how a launch's end is noticed: poll, blocking (sleeping waits) or callback"`
	MaxQueuedTasks   int    `doc:"most tasks waiting for a launch on each device"`
	MaxBatchTasks    int    `doc:"most tasks in one launch; unless it is set, most events, with up to 1,024 tasks"`
	MaxMappedBytes   int64  `doc:"largest array that a kernel may use in place, over the bus"`
	PoisonMemory     bool   `doc:"overwrite recycled and unzeroed arrays with 0xFF, to expose reads of them"`

	StreamPoolSvc  interfaces.IStreamPoolSvc
	ApplicationMgr interfaces.IApplicationMgr
	EventDataSvc   interfaces.IEventDataSvc
	Scheduler      interfaces.IScheduler `use:"AvalancheSchedulerSvc"`

	compare   bool
	slotLimit *slot.Limit    // nil unless the runner is to find the number of events in flight
	runner    *engine.Runner // made by Initialize
}

func (s *service) Validate() error {
	var errs []error
	if placement.Named(s.Placement) == nil {
		names := placement.Names()
		last := len(names) - 1
		errs = append(errs, fmt.Errorf("the Placement is %q; want %s or %s", s.Placement, strings.Join(names[:last], ", "), names[last]))
	}
	if !slices.Contains([]engine.Completion{engine.Poll, engine.Blocking, engine.Callback}, engine.Completion(s.Completion)) {
		errs = append(errs, fmt.Errorf("the Completion is %q; want poll, blocking or callback", s.Completion))
	}
	if s.MaxQueuedTasks < 1 || s.MaxBatchTasks < 1 || s.MaxBatchTasks > launch.MaxBatch || s.MaxMappedBytes < 0 {
		errs = append(errs, fmt.Errorf("MaxQueuedTasks must be at least 1, MaxBatchTasks 1 to %d, and MaxMappedBytes at least 0", launch.MaxBatch))
	}
	settings := s.ApplicationMgr.Settings()
	s.compare = settings.Compare
	switch {
	case settings.Device == "gpu" || s.compare:
		s.Placement = placement.AllGPU
		if s.NParallelKernels == 0 {
			s.NParallelKernels = -1
		}
	case settings.Device == "cpu" || s.NParallelKernels == 0:
		s.Placement = placement.AllCPU
	case s.Placement == placement.Overflow && !slices.Contains(wiring.BaseOf(s).Given, "NParallelKernels"):
		s.NParallelKernels = overflowLaunches
	}
	s.askForSlots()
	return errors.Join(errs...)
}

// askForSlots makes room for many events in flight, if their tasks may come to share launches.
func (s *service) askForSlots() {
	if s.Placement == placement.AllCPU || s.Placement == placement.Overflow || s.compare {
		return
	}
	store, limits := s.EventDataSvc.(wiring.SlotLimiter)
	pool, forecasts := s.StreamPoolSvc.(wiring.DeviceForecaster)
	if limits && (!forecasts || pool.ExpectsDevices()) {
		s.slotLimit = store.Widen()
	}
}

func (s *service) Initialize() error {
	devices := s.StreamPoolSvc.Opened()
	if s.compare && len(devices) == 0 {
		return errors.New("there is no device to compare the CPU with; 'athrun devices' says why")
	}
	if s.Placement == placement.AllCPU || len(devices) == 0 {
		if s.Placement == placement.AllGPU {
			s.Log(nil).Warn().Msg("Placement is gpu, but there is none; --device gpu would refuse to go on")
		}
		s.Placement = placement.AllCPU
		s.Log(nil).Info().Msg("All tasks will run on the CPU")
		return s.startRunner(nil)
	}
	if err := s.compile(devices); err != nil {
		return err
	}
	if err := s.startRunner(devices); err != nil {
		return err
	}
	limit := fmt.Sprint("up to ", s.NParallelKernels)
	if s.NParallelKernels < 0 {
		limit = "any number of"
	}
	s.Log(nil).Info().Msgf("Will run %s launch(es) in parallel on each of %d device(s); placement %s, completion %s", limit, len(devices), s.Placement, s.Completion)
	return nil
}

func (s *service) startRunner(devices []*interfaces.Device) (err error) {
	s.runner, err = engine.New(engine.Config{
		Job:            job{s},
		Streams:        s.StreamPoolSvc,
		Devices:        devices,
		Placement:      placement.Named(s.Placement),
		Completion:     engine.Completion(s.Completion),
		SlotLimit:      s.slotLimit,
		MaxLaunches:    s.NParallelKernels,
		MaxQueuedTasks: s.MaxQueuedTasks,
		MaxBatchChains: s.MaxBatchTasks,
		MaxBatchTasks:  s.tasksInALaunch(),
		MaxMappedBytes: s.MaxMappedBytes,
		Poison:         s.PoisonMemory,
		Compare:        s.compare,
	})
	return err
}

func (s *service) Execute(evt *interfaces.Event, task interfaces.IKernelTask) error {
	return s.runner.Execute(twin.Cursor(evt), task)
}

func (s *service) Finalize() error {
	defer s.printTotals()
	return s.runner.Close()
}

// job answers the runner's questions from the services that know.
type job struct{ service *service }

var _ engine.Job = job{}

func (j job) Threads() int { return j.service.Scheduler.Threads() }
func (j job) Slots() int {
	return wiring.EventsInFlight(j.service.EventDataSvc, j.service.ApplicationMgr)
}
func (j job) Log() core.Logger { return j.service.Log(nil) }
func (j job) Err() error       { return j.service.ApplicationMgr.Err() }

// tasksInALaunch lets events with many tasks of one kernel, as from views, fill launches as well as others do.
func (s *service) tasksInALaunch() int {
	if slices.Contains(wiring.BaseOf(s).Given, "MaxBatchTasks") {
		return s.MaxBatchTasks
	}
	return launch.MaxBatch
}
