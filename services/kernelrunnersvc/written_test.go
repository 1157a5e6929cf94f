package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

type handWritten struct {
	kernel.Status
	execute  func(*interfaces.Stream) error
	results  []int64
	finishes *atomic.Int64
}

func (h *handWritten) Execute(holder interfaces.StreamHolder) error {
	return h.execute(holder.Stream())
}

func (h *handWritten) Finished(err error, synchronous bool) {
	if h.finishes != nil {
		h.finishes.Add(1)
	}
	h.Status.Finished(err, synchronous)
}

func (h *handWritten) Results() []interfaces.TaskResult {
	return []interfaces.TaskResult{interfaces.ResultOf("results", h.results)}
}

func TestHandWrittenTasks(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for _, placement := range []string{"overflow", "gpu", "cpu", "adaptive"} {
			for _, completion := range completions {
				var finishes, onCPU atomic.Int64
				r.first = func(s *script, evt *core.Event) error {
					var ran, inCaller bool
					task := &handWritten{finishes: &finishes, execute: func(stream *interfaces.Stream) error {
						inCaller = stream == nil
						return stream.Call(func() error { ran = true; return nil })
					}}
					if err := errors.Join(s.run(evt, task), task.Wait(evt), scaleOnce(s, evt)); err != nil {
						return err
					}
					if !ran || task.Synchronous() != inCaller {
						return fmt.Errorf("ran %v, in the caller %v, synchronous %v", ran, inCaller, task.Synchronous())
					}
					if inCaller {
						onCPU.Add(1)
					}
					return nil
				}
				s := r.run(t, 100, "KernelRunnerSvc.Placement="+placement, "KernelRunnerSvc.Completion="+completion, "StreamPoolSvc.NStreams=2")
				if tasks := s.Kernels["kernelrunnersvc_test.handWritten"].Tasks; finishes.Load() != 100 || tasks["cpu"] != onCPU.Load() || tasks["cpu"]+tasks[r.label()] != 100 {
					t.Errorf("%s, %s: %d finished, %d in the caller; the summary says %v", placement, completion, finishes.Load(), onCPU.Load(), tasks)
				}
			}
		}
	})
}

func TestAnIgnoredFailureStillFailsTheEvent(t *testing.T) {
	for _, placement := range []string{"gpu", "cpu"} {
		for _, execute := range []func(*interfaces.Stream) error{
			func(*interfaces.Stream) error { return errors.New("broken") },
			func(*interfaces.Stream) error { panic("broken") },
			func(stream *interfaces.Stream) error { return stream.Call(func() error { panic("broken") }) },
		} {
			r := onHost()
			var finishes atomic.Int64
			r.first = func(s *script, evt *core.Event) error {
				_ = s.run(evt, &handWritten{finishes: &finishes, execute: execute})
				return nil
			}
			if _, err := r.try(t, 1, "KernelRunnerSvc.Placement="+placement); err == nil || !strings.Contains(err.Error(), "broken") || finishes.Load() != 1 {
				t.Errorf("%s: finished %d time(s), with %v", placement, finishes.Load(), err)
			}
		}
	}
}

func TestCompareNamesTheFirstDifference(t *testing.T) {
	r := onHost()
	r.first = func(s *script, evt *core.Event) error {
		task := &handWritten{results: make([]int64, 9)}
		task.execute = func(stream *interfaces.Stream) error {
			if stream != nil && evt.Entry() == 3 {
				task.results[4] = 7
			}
			return nil
		}
		return s.run(evt, task)
	}
	_, err := r.try(t, 10, "ApplicationMgr.CompareDevices=true")
	if err == nil || !strings.Contains(err.Error(), "event 3") || !strings.Contains(err.Error(), "argument results, index 4: 0 on the CPU, 7 on the device") {
		t.Errorf("a hand-written task: %v", err)
	}

	// Skipping the kernel's launch leaves the device's memory as it came.
	r.start = func(s *script) error {
		s.inject(gpu.Faults{Run: func(op gpu.Op) error {
			if op.Kind == gpu.OpLaunch && len(op.Params) > 8 {
				clear(op.Params[:8])
			}
			return nil
		}})
		return nil
	}
	r.first = func(s *script, evt *core.Event) error {
		return s.run(evt, sample.ScaleTask(3, kernel.Wrap(evt, []int64{0, 0, 5}), 2))
	}
	_, err = r.try(t, 1, "ApplicationMgr.CompareDevices=true")
	if err == nil || !strings.Contains(err.Error(), "kernel sample.Scale differs: argument values, index 2: 10 on the CPU, 5 on the device") {
		t.Errorf("a generated task: %v", err)
	}
}

func TestHoldersGoBackToThePool(t *testing.T) {
	r := onHost()
	r.first = func(s *script, evt *core.Event) error {
		pool, d := s.StreamPoolSvc, s.StreamPoolSvc.Opened()[0]
		a, b := pool.Get(evt, d), pool.TryGet(d)
		if a.Empty() || b.Empty() || a.Stream() == b.Stream() || !pool.Empty() || !pool.TryGet(d).Empty() || !pool.Get(evt, nil).Empty() {
			return errors.New("two streams do not empty a pool of two")
		}
		a.Release()
		a.Release()
		if !a.Empty() || pool.Empty() {
			return errors.New("a stream did not go back")
		}
		// A generated task also runs on a stream of the user's own.
		array := kernel.Make[int64](evt, 10)
		task := sample.RampTask(10, array, 5)
		task.Finished(errors.Join(task.Execute(b), b.Stream().Synchronize()), false)
		b.Release()
		return expect(evt, array, func(i int64) int64 { return i + 5 })
	}
	r.run(t, 5, "StreamPoolSvc.NStreams=2", "EventDataSvc.EventSlots=1")
}
