package kernelrunnersvc_test

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

var completions = []string{"poll", "blocking", "callback"}

func TestABoundsFaultFailsOnlyItsEvent(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = func(s *script, evt *core.Event) error {
			positions := make([]int64, 50)
			if evt.Entry()%100 == 5 {
				positions[17] = 1
			}
			// Nobody waits for the task, and still its event fails.
			return s.run(evt, sample.GatherTask(50, kernel.Make[int64](evt, 50), kernel.Make[int64](evt, 1), kernel.Wrap(evt, positions)))
		}
		for _, placement := range []string{"gpu", "cpu"} {
			s := r.run(t, 1000, "EventLoopMgr.MaxFailedEvents=10", "KernelRunnerSvc.NParallelKernels=1", "KernelRunnerSvc.Placement="+placement)
			if len(s.Events.Failures) != 10 {
				t.Fatalf("%s: %+v", placement, s.Events)
			}
			for i, f := range s.Events.Failures {
				if f.Entry != int64(100*i+5) || !regexp.MustCompile(`First.*sample.Gather at index 17.*kernels.go:\d+`).MatchString(f.Error) {
					t.Errorf("%s: %+v", placement, f)
				}
			}
		}
	})
}

// checkFatal runs a job that a fault of the device must end, however many failed events are allowed.
func checkFatal(t *testing.T, r *rig, want string, settings ...string) {
	t.Helper()
	s, err := r.try(t, 1e7, append(settings, "EventLoopMgr.MaxFailedEvents=1000000")...)
	if err == nil || errors.Is(err, app.ErrRefused) || errors.Is(err, interfaces.ErrAbandoned) || !strings.Contains(err.Error(), want) {
		t.Fatalf("%v: want %q, got %v", settings, want, err)
	}
	if s.Events.Read != s.Events.Processed+s.Events.Failed || s.Events.Failed == 0 || s.Events.Failed > 16 {
		t.Errorf("%v: %+v", settings, s.Events)
	}
	if !regexp.MustCompile(`In flight on ` + r.label() + `: \S+ for event\(s\) \d+`).Match(r.log.Bytes()) {
		t.Errorf("%v: the log does not say what was in flight:\n%s", settings, &r.log)
	}
}

func TestInjectedFaultsEndTheJob(t *testing.T) {
	for _, completion := range completions {
		for _, fault := range []string{"launch failure", "illegal address", "out of memory"} {
			r := onHost()
			var launches atomic.Int64
			fail := func(op gpu.Op) error {
				if op.Kind == gpu.OpLaunch && launches.Add(1) == 40 {
					return errors.New(fault)
				}
				return nil
			}
			r.first = scaleOnce
			r.start = func(s *script) error {
				s.inject(map[string]gpu.Faults{
					"launch failure":  {Enqueue: fail},
					"illegal address": {Run: fail},
					"out of memory":   {Alloc: func(int64, bool) bool { return true }},
				}[fault])
				return nil
			}
			checkFatal(t, r, fault, "KernelRunnerSvc.Completion="+completion)
		}
	}
}

func refuse(kind gpu.OpKind) func(gpu.Op) error {
	return func(op gpu.Op) error {
		if op.Kind == kind {
			return errors.New("the driver refuses")
		}
		return nil
	}
}

func TestAFaultEndsTheJobWhateverTheAlgorithmReturns(t *testing.T) {
	for _, events := range []int{1, 1000} {
		r := onHost()
		r.start = func(s *script) error {
			s.inject(gpu.Faults{Enqueue: refuse(gpu.OpLaunch)})
			return nil
		}
		r.first = func(s *script, evt *core.Event) error {
			_ = scaleOnce(s, evt)
			return errors.New("no result")
		}
		s, err := r.try(t, events, "EventLoopMgr.MaxFailedEvents=1000000")
		if err == nil || !strings.Contains(err.Error(), "the driver refuses") || s.Events.Failed > 16 {
			t.Errorf("%+v: %v", s.Events, err)
		}
	}
}

func TestAFaultInCopyingBackEndsTheJob(t *testing.T) {
	r := onHost()
	r.start = func(s *script) error {
		s.inject(gpu.Faults{Enqueue: refuse(gpu.OpCopy)})
		return nil
	}
	r.first = func(s *script, evt *core.Event) error {
		array := kernel.MakeUnzeroed[int64](evt, 10)
		task := sample.RampTask(10, array, 0)
		return errors.Join(s.run(evt, task), task.Wait(evt), expect(evt, array, func(i int64) int64 { return i }))
	}
	if s, err := r.try(t, 1000, "EventLoopMgr.MaxFailedEvents=1000000"); !errors.Is(err, interfaces.ErrFatal) || s.Events.Failed > 16 {
		t.Errorf("%+v: %v", s.Events, err)
	}
}

func TestAFaultOutsideEventsFailsTheJob(t *testing.T) {
	r := onHost()
	r.first = scaleOnce
	r.stop = func(s *script) error {
		s.inject(gpu.Faults{Enqueue: refuse(gpu.OpLaunch)})
		return s.run(nil, sample.RampTask(10, kernel.Make[int64](nil, 10), 0))
	}
	if _, err := r.try(t, 1); !errors.Is(err, interfaces.ErrFatal) {
		t.Errorf("got %v", err)
	}
}

func TestEventsThatEndEarlyWaitForTheirTasks(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = func(s *script, evt *core.Event) error {
			if evt.Entry() == 300 {
				r.interrupt()
			}
			if evt.Entry()%3 != 0 {
				return scaleN(s, evt, 500)
			}
			if err := s.run(evt, sample.RampTask(500, kernel.MakeUnzeroed[int64](evt, 500), -1)); err != nil || evt.Entry()%2 == 0 {
				return errors.Join(err, errors.New("given up"))
			}
			panic("given up")
		}
		r.stop = func(s *script) error {
			if lent, _, _ := s.device().Memory().Usage(); lent != 0 {
				t.Errorf("%d bytes are still lent", lent)
			}
			return nil
		}
		for _, completion := range completions {
			s, err := r.try(t, 1e7, "EventLoopMgr.MaxFailedEvents=10000000", "KernelRunnerSvc.PoisonMemory=true", "KernelRunnerSvc.Completion="+completion)
			if n := s.Events; err == nil || n.Read == 1e7 || n.Read != n.Processed+n.Failed || s.Tasks.All != n.Read {
				t.Errorf("%s: %d read, %d processed, %d failed, %d tasks: %v", completion, n.Read, n.Processed, n.Failed, s.Tasks.All, err)
			}
			for _, f := range s.Events.Failures {
				if f.Entry%3 != 0 {
					t.Errorf("%s: %+v", completion, f)
				}
			}
		}
	})
}

func TestOverflowSurvivesWithoutDeviceMemory(t *testing.T) {
	r := onHost()
	r.first = scaleOnce
	r.start = func(s *script) error {
		s.inject(gpu.Faults{Alloc: func(_ int64, pinned bool) bool { return !pinned }})
		return nil
	}
	if tasks := r.run(t, 50, "KernelRunnerSvc.Placement=overflow", "KernelRunnerSvc.MaxMappedBytes=0").Kernels[scale].Tasks; tasks["cpu"] != 50 {
		t.Errorf("the tasks ran on %v", tasks)
	}
}

// TestGPURealFaults runs each case in a process of its own, as an illegal address breaks CUDA for
// the whole process.
func TestGPURealFaults(t *testing.T) {
	const variable = "ATHRUN_TEST_FAULT"
	r := onGPU(t)
	fault, completion, chosen := strings.Cut(os.Getenv(variable), ",")
	if !chosen {
		for _, c := range []string{"illegal,poll", "illegal,blocking", "illegal,callback", "invalid argument,poll", "out of memory,poll"} {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestGPURealFaults$", "-test.timeout=20s")
			child.Env = append(os.Environ(), variable+"="+c)
			if out, err := child.CombinedOutput(); err != nil {
				t.Errorf("%s: %v\n%s", c, err, out)
			}
		}
		return
	}
	var poke *device.Function
	r.start = func(s *script) (err error) {
		poke, err = device.Compile(s.StreamPoolSvc.Opened()[0], `extern "C" __global__ void poke(int* p) { *p = 1; }`, "poke")
		return err
	}
	r.first = func(s *script, evt *core.Event) error {
		if evt.Entry() != 500 {
			return scaleOnce(s, evt)
		}
		return s.run(evt, &handWritten{execute: func(stream *interfaces.Stream) error {
			block := device.Dim{X: 1}
			switch fault {
			case "out of memory":
				_, err := device.Alloc[byte](stream.Device(), 1<<40)
				return err
			case "invalid argument":
				block.X = 1 << 20
			}
			return poke.Launch(stream, device.Dim{X: 1}, block, device.Value(uint64(8)))
		}})
	}
	checkFatal(t, r, fault, "KernelRunnerSvc.Completion="+completion, "StreamPoolSvc.DeviceMemory=4000000000000")
}
