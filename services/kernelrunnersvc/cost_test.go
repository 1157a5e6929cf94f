package kernelrunnersvc_test

import (
	"errors"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel/abi"
)

// probed is what the kernel probe does, on either side.
var probed func()

// A GPU's runner loads it with the rest, though it never runs there.
const probeCUDA = `extern "C" __global__ void athrun_one() {} extern "C" __global__ void athrun_many() {}`

var probe = abi.Register(abi.Spec{Version: 1, Name: "test.probe", CUDA: probeCUDA}, func(*abi.Header) { probed() })

func TestATaskOnTheCPUHoldsAWorker(t *testing.T) {
	for name, task := range map[string]func() interfaces.IKernelTask{
		"generated": func() interfaces.IKernelTask { task, _ := probe.NewTask(1, 1); return task },
		"hand-written": func() interfaces.IKernelTask {
			return &handWritten{execute: func(*interfaces.Stream) error { probed(); return nil }}
		},
	} {
		var running, crowded atomic.Int64
		probed = func() {
			if running.Add(1) > 2 {
				crowded.Add(1)
			}
			time.Sleep(100 * time.Microsecond)
			running.Add(-1)
		}
		r := onHost()
		r.first = func(s *script, evt *core.Event) error { return s.run(evt, task()) }
		r.run(t, 100, "KernelRunnerSvc.Placement=cpu", "First.Blocking=true", "AvalancheSchedulerSvc.PreemptiveBlockingTasks=true", "AvalancheSchedulerSvc.ThreadPoolSize=2")
		if crowded.Load() > 0 {
			t.Errorf("%s: %d tasks began while both workers had one", name, crowded.Load())
		}
	}
}

func TestAdaptivePlacementAvoidsTheSlowSide(t *testing.T) {
	for _, slow := range []string{"cpu", "host0"} {
		r := onHost()
		r.first = func(s *script, evt *core.Event) error {
			task := &handWritten{execute: func(stream *interfaces.Stream) error {
				if (stream == nil) == (slow == "cpu") {
					time.Sleep(20 * time.Millisecond)
				}
				return nil
			}}
			return errors.Join(s.run(evt, task), task.Wait(evt))
		}
		s := r.run(t, 200, "KernelRunnerSvc.Placement=adaptive", "EventDataSvc.EventSlots=1")
		if tasks := s.Kernels["kernelrunnersvc_test.handWritten"].Tasks; tasks[slow] > 100 {
			t.Errorf("%s is slow, and the tasks ran on %v", slow, tasks)
		}
	}
}

func TestAnIdleEngineSleeps(t *testing.T) {
	r := onHost()
	submitAll(r, 16, scaleZeros)
	r.stop = func(*script) error {
		stacks := make([]byte, 1<<20)
		for range 10_000 {
			for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
				if strings.Contains(stack, "(*engine).progress") && strings.Contains(stack, "[chan receive") {
					return nil
				}
			}
			time.Sleep(time.Millisecond)
		}
		return errors.New("the engine is still polling")
	}
	r.run(t, 16, "KernelRunnerSvc.NParallelKernels=-1")
}
