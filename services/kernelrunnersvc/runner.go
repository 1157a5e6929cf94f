// Package kernelrunnersvc declares KernelRunnerSvc, which decides where each kernel task runs, and
// drives the devices: it batches waiting tasks, launches them and notices their end.
package kernelrunnersvc

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/kernel"
)

func init() {
	core.Declare("KernelRunnerSvc", func() *service {
		return &service{NParallelKernels: 2, Placement: overflow, Completion: poll, MaxQueuedTasks: 4096, MaxBatchTasks: 64, MaxMappedBytes: launch.DefaultMappedBytes}
	})
}

// The values of Placement and Completion.
const (
	overflow = "overflow"
	onGPU    = "gpu"
	onCPU    = "cpu"
	adaptive = "adaptive"

	poll     = "poll"
	blocking = "blocking"
	callback = "callback"
)

type service struct {
	core.Service `doc:"runs each kernel task on a GPU or the CPU, and batches those that wait"`

	NParallelKernels int    `doc:"most launches in flight on each device; 0: CPU only; negative: no limit"`
	Placement        string `doc:"overflow: GPU if there is room, else CPU; gpu; cpu; adaptive: whichever is measured to be faster"`
	Completion       string `doc:"how a launch's end is noticed: poll, blocking (sleeping waits) or callback"`
	MaxQueuedTasks   int    `doc:"most tasks waiting for a launch on each device"`
	MaxBatchTasks    int    `doc:"most tasks in one launch"`
	MaxMappedBytes   int64  `doc:"largest array that a kernel may use in place, over the bus"`
	PoisonMemory     bool   `doc:"overwrite recycled and unzeroed arrays with 0xFF, to expose reads of them"`

	StreamPoolSvc  interfaces.IStreamPoolSvc
	ApplicationMgr interfaces.IApplicationMgr
	EventDataSvc   interfaces.IEventDataSvc
	Scheduler      interfaces.IScheduler `use:"AvalancheSchedulerSvc"`

	engines []*engine
	compare bool
	records records
}

func (s *service) Validate() error {
	var errs []error
	if !slices.Contains([]string{overflow, onGPU, onCPU, adaptive}, s.Placement) {
		errs = append(errs, fmt.Errorf("the Placement is %q; want overflow, gpu, cpu or adaptive", s.Placement))
	}
	if !slices.Contains([]string{poll, blocking, callback}, s.Completion) {
		errs = append(errs, fmt.Errorf("the Completion is %q; want poll, blocking or callback", s.Completion))
	}
	if s.MaxQueuedTasks < 1 || s.MaxBatchTasks < 1 || s.MaxBatchTasks > launch.MaxBatch || s.MaxMappedBytes < 0 {
		errs = append(errs, fmt.Errorf("MaxQueuedTasks must be at least 1, MaxBatchTasks 1 to %d, and MaxMappedBytes at least 0", launch.MaxBatch))
	}
	settings := s.ApplicationMgr.Settings()
	s.compare = settings.Compare
	switch {
	case settings.Device == "gpu" || s.compare:
		s.Placement = onGPU
		if s.NParallelKernels == 0 {
			s.NParallelKernels = -1
		}
	case settings.Device == "cpu" || s.NParallelKernels == 0:
		s.Placement = onCPU
	}
	return errors.Join(errs...)
}

func (s *service) Initialize() error {
	s.records.init()
	devices := s.StreamPoolSvc.Opened()
	if s.compare && len(devices) == 0 {
		return errors.New("there is no device to compare the CPU with; 'athrun devices' says why")
	}
	if s.Placement == onCPU || len(devices) == 0 {
		if s.Placement == onGPU {
			s.Log(nil).Warn().Msg("Placement is gpu, but there is none; --device gpu would refuse to go on")
		}
		s.Placement = onCPU
		s.Log(nil).Info().Msg("All tasks will run on the CPU")
		return nil
	}
	if err := s.compile(devices); err != nil {
		return err
	}
	for _, d := range devices {
		e, err := newEngine(s, d)
		if err != nil {
			return errors.Join(err, s.closeEngines())
		}
		s.engines = append(s.engines, e)
	}
	limit := fmt.Sprint("up to ", s.NParallelKernels)
	if s.NParallelKernels < 0 {
		limit = "any number of"
	}
	s.Log(nil).Info().Msgf("Will run %s launch(es) in parallel on each of %d device(s); placement %s, completion %s", limit, len(devices), s.Placement, s.Completion)
	return nil
}

func (s *service) Finalize() error {
	defer s.printTotals()
	return s.closeEngines()
}

func (s *service) closeEngines() (err error) {
	for _, e := range s.engines {
		err = errors.Join(err, e.close())
	}
	return err
}

func (s *service) Execute(evt *interfaces.Event, task interfaces.IKernelTask) error {
	if task == nil {
		return errors.New("the task is nil")
	}
	c, index := twin.Cursor(evt), 0
	if c != nil {
		if index = c.Slot().Index; s.PoisonMemory {
			launch.ArenaOf(c).Poison()
		}
	}
	var e *engine
	if s.Placement != onCPU {
		e = s.engines[index%len(s.engines)]
	}
	if generated, ok := task.(*kernel.Task); ok {
		return s.executeGenerated(c, index, e, (*launch.Task)(generated))
	}
	return s.executeWritten(c, index, e, task)
}

func (s *service) executeGenerated(c *slot.Cursor, index int, e *engine, t *launch.Task) error {
	if e != nil && e.busy.Load() {
		cacheline.Claim(unsafe.Pointer(&e.queued), unsafe.Sizeof(e.queued)+unsafe.Sizeof(e.arrivals))
	}
	err := t.Begin(c)
	if err != nil {
		if !errors.Is(err, launch.ErrResubmitted) {
			t.Finish(err)
		}
		return err
	}
	r := s.records.ofKernel(t.Kernel())
	if s.compare {
		err = t.Compare(c, func(double *launch.Task) error {
			if err := double.Begin(c); err != nil {
				double.Finish(err)
				return err
			}
			_, err := e.submit(c, r, double, trial{})
			return err
		})
		t.Finish(err)
		return err
	}
	var measure trial
	if s.Placement == adaptive && e != nil {
		var device bool
		if device, measure = s.choose(r, t.Indices(), index); !device {
			e = nil
		}
	}
	if e != nil {
		if taken, err := e.submit(c, r, t, measure); taken {
			return err
		}
		measure = trial{}
	}
	r.countCPU(index)
	err = t.RunCPU(c)
	measure.ranOnCPU()
	t.Finish(err)
	return err
}
