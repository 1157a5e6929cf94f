package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

const scale = "sample.Scale"

func TestEveryPlacementAndCompletion(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const events = 300
		r.first = scaleOnce
		for _, placement := range []string{"overflow", "gpu", "cpu", "adaptive"} {
			for _, completion := range []string{"poll", "blocking", "callback"} {
				for _, mapped := range []int{0, 4096} {
					s := r.run(t, events, "KernelRunnerSvc.Placement="+placement, "KernelRunnerSvc.Completion="+completion,
						fmt.Sprint("KernelRunnerSvc.MaxMappedBytes=", mapped), "KernelRunnerSvc.PoisonMemory=true")
					tasks := s.Kernels[scale].Tasks
					device, cpu := tasks[r.label()], tasks["cpu"]
					if device+cpu != events || s.Tasks.All != events || (device == 0) != (placement == "cpu") ||
						placement == "gpu" && cpu != 0 || placement == "adaptive" && cpu == 0 {
						t.Errorf("%s, %s: the tasks ran on %v", placement, completion, tasks)
					}
					if s.Tasks.GPU != tasks["gpu0"] {
						t.Errorf("%d tasks count as a GPU's, of %v", s.Tasks.GPU, tasks)
					}
				}
			}
		}
	})
}

// submitAll gives the runner one task from each event while the device is held up.
func submitAll(r *rig, events int64, task func(*core.Event) *kernel.Task) {
	g := newGate()
	var submitted atomic.Int64
	r.start = func(s *script) error { s.inject(gpu.Faults{Run: g.hold}); return nil }
	r.first = func(s *script, evt *core.Event) error {
		err := s.run(evt, task(evt))
		if submitted.Add(1) == events {
			g.open()
		}
		return err
	}
}

func scaleZeros(evt *core.Event) *kernel.Task {
	n := 1 + int(evt.Entry())
	return sample.ScaleTask(n, kernel.Make[int64](evt, n), 2)
}

func TestWaitingTasksShareALaunch(t *testing.T) {
	r := onHost()
	submitAll(r, 16, scaleZeros)
	k := r.run(t, 16, "KernelRunnerSvc.NParallelKernels=1", "AvalancheSchedulerSvc.ThreadPoolSize=1").Kernels[scale]
	// Mostly the first goes alone and the rest together, but the last may still be on their way to the queue.
	if k.Launches > 4 || k.MeanBatch < 4 {
		t.Errorf("want 16 tasks in a few launches, got %+v", k)
	}
	submitAll(r, 16, scaleZeros)
	k = r.run(t, 16, "KernelRunnerSvc.NParallelKernels=1", "KernelRunnerSvc.MaxBatchTasks=5", "AvalancheSchedulerSvc.ThreadPoolSize=1").Kernels[scale]
	if k.Launches < 4 || k.Launches > 7 {
		t.Errorf("16 waiting tasks in batches of 5: %+v", k)
	}
}

// A task outside any event is in the queue when Execute returns, so its launches can be counted exactly.
func TestQueuedTasksTakeTheFewestLaunches(t *testing.T) {
	const tasks = 16
	for mostTasks, launches := range map[int]int64{64: 2, 5: 4} {
		r := onHost()
		r.first = func(*script, *core.Event) error { return nil }
		r.start = func(s *script) (err error) {
			launched, g := newGate(), newGate()
			s.inject(gpu.Faults{Run: func(op gpu.Op) error {
				launched.open()
				return g.hold(op)
			}})
			defer g.open()
			for n := 1; n <= tasks && err == nil; n++ {
				err = s.run(nil, sample.ScaleTask(n, kernel.Make[int64](nil, n), 2))
				if err == nil {
					<-launched.opened
				}
			}
			return err
		}
		k := r.run(t, 1, "KernelRunnerSvc.NParallelKernels=1", fmt.Sprint("KernelRunnerSvc.MaxBatchTasks=", mostTasks)).Kernels[scale]
		if k.Launches != launches || k.MeanBatch != tasks/float64(launches) {
			t.Errorf("want the first task alone and the rest in batches of %d, got %+v", mostTasks, k)
		}
	}
}

func TestOverflowRunsOnTheCPUWhenThereIsNoRoom(t *testing.T) {
	for _, c := range []struct {
		setting string
		device  int64
	}{
		{"KernelRunnerSvc.NParallelKernels=3", 3},
		{"StreamPoolSvc.NStreams=8", 2},
		{"KernelRunnerSvc.NParallelKernels=-1", 8},
		{"StreamPoolSvc.NStreams=1", 1},
	} {
		r := onHost()
		submitAll(r, 16, scaleZeros)
		s := r.run(t, 16, "KernelRunnerSvc.Placement=overflow", "AvalancheSchedulerSvc.ThreadPoolSize=1", c.setting)
		if tasks := s.Kernels[scale].Tasks; tasks["host0"] != c.device || tasks["cpu"] != 16-c.device {
			t.Errorf("%s: the tasks ran on %v", c.setting, tasks)
		}
	}
}

func TestNoDeviceIsUsed(t *testing.T) {
	for _, setting := range []string{"KernelRunnerSvc.NParallelKernels=0", "StreamPoolSvc.NStreams=0", "ApplicationMgr.Device=cpu"} {
		r := onHost()
		r.first = scaleOnce
		if tasks := r.run(t, 20, setting).Kernels[scale].Tasks; tasks["cpu"] != 20 {
			t.Errorf("%s: the tasks ran on %v", setting, tasks)
		}
	}
}

func TestLaunchesAreLimited(t *testing.T) {
	r := onHost()
	var running atomic.Int64
	r.first = func(s *script, evt *core.Event) error { return s.run(evt, scaleZeros(evt)) }
	r.start = func(s *script) error {
		s.inject(gpu.Faults{
			Enqueue: func(op gpu.Op) error {
				if op.Kind == gpu.OpRecord && running.Add(1) > 2 {
					return errors.New("a third launch is in flight")
				}
				return nil
			},
			Run: func(op gpu.Op) error {
				if op.Kind == gpu.OpRecord {
					running.Add(-1)
				}
				return nil
			},
		})
		return nil
	}
	r.run(t, 2000, "KernelRunnerSvc.NParallelKernels=2", "KernelRunnerSvc.MaxQueuedTasks=3")
}

func TestAnEventStaysOnOneDevice(t *testing.T) {
	r := onHost()
	var mu sync.Mutex
	slots := map[int]bool{}
	r.first = func(s *script, evt *core.Event) error {
		mu.Lock()
		slots[evt.Slot()%3] = true
		mu.Unlock()
		array := kernel.MakeUnzeroed[int64](evt, 100)
		s.Product.Put(evt, array)
		return s.run(evt, sample.RampTask(100, array, 1), sample.ScaleTask(100, array, 3))
	}
	r.second = func(s *script, evt *core.Event, in kernel.Array[int64]) error {
		out := kernel.MakeUnzeroed[int64](evt, 30)
		if err := s.run(evt, sample.GatherTask(30, out, in, in)); err != nil {
			return err
		}
		return expect(evt, out, func(i int64) int64 { return 3 * (3*(i+1) + 1) })
	}
	s := r.run(t, 600, "StreamPoolSvc.Devices=[0, 2, 5]")
	if k := s.Kernels["sample.Gather"]; len(k.Tasks) != len(slots) || len(slots) < 2 || k.BytesIn != 0 {
		t.Errorf("the second algorithm found its input elsewhere, or one device did it all: %+v", k)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"KernelRunnerSvc.Placement=tpu":       "want overflow, gpu, cpu or adaptive",
		"KernelRunnerSvc.Completion=spin":     "want poll, blocking or callback",
		"KernelRunnerSvc.MaxBatchTasks=99999": "MaxBatchTasks",
		"StreamPoolSvc.NStreams=-1":           "NStreams is -1",
		"StreamPoolSvc.Devices=[1, 1]":        "distinct",
		"StreamPoolSvc.DeviceMemory=-1":       "negative",
		"ApplicationMgr.Device=gpu":           "the Backend is host",
	} {
		r := onHost()
		if _, err := r.try(t, 1, setting); !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", setting, err)
		}
	}
}
