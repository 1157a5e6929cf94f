package kernelrunnersvc_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

const negateCUDA = `extern "C" __global__ void negate(long long n, long long* out, const long long* in) {
  const long long i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = -in[i];
}`

// negate is hand-written work. function is nil on a host device.
func negate(function *device.Function, to, from kernel.Array[int64]) *kernel.Task {
	out, in := device.Writes(to), device.Reads(from)
	return device.Work{
		Name: "negate", Arrays: []device.Use{out, in},
		GPU: func(stream *interfaces.Stream) error {
			return function.Launch(stream, device.Dim{X: in.Len()/256 + 1}, device.Dim{X: 256}, device.Value(in.Len()), out.Arg(), in.Arg())
		},
		CPU: func() error {
			for i, x := range in.Slice() {
				out.Slice()[i] = -x
			}
			return nil
		},
	}.Task()
}

func (r *rig) compileNegate(function **device.Function) {
	r.start = func(s *script) (err error) {
		if r.backend != "host" {
			*function, err = device.Compile(s.StreamPoolSvc.Opened()[0], negateCUDA, "negate")
		}
		return err
	}
}

func TestWorkFindsArraysWhereTheyLie(t *testing.T) {
	const n, events = 5000, 20
	onBoth(t, func(t *testing.T, r *rig) {
		var function *device.Function
		r.compileNegate(&function)
		r.first = func(s *script, evt *core.Event) error {
			in, out := kernel.MakeUnzeroed[int64](evt, n), kernel.MakeUnzeroed[int64](evt, n)
			err := s.run(evt, sample.RampTask(n, in, evt.Entry()), negate(function, out, in), sample.ScaleTask(n, out, 2))
			return errors.Join(err, expect(evt, out.Slice(n-1, n), func(int64) int64 { return -2 * (n - 1 + evt.Entry()) }))
		}
		for _, placement := range everyPlacement[1:] {
			r.run(t, events, placement)
		}
		summary := r.run(t, events)
		var bytes int64
		for _, k := range summary.Kernels {
			bytes += k.BytesIn + k.BytesOut
		}
		if tasks := summary.Kernels["negate"].Tasks; bytes != 8*events || tasks[r.label()] != events {
			t.Errorf("%d bytes crossed the bus, and the work ran %v", bytes, tasks)
		}
	})
}

func TestWorkTakesCountedArraysAndRepeats(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var function *device.Function
		r.compileNegate(&function)
		r.first = func(s *script, evt *core.Event) error {
			live, err := multiples(s, evt, 100, 10)
			if err != nil {
				return err
			}
			left, first := kernel.Wrap(evt, []int64{3}), kernel.Wrap(evt, []int32{0})
			_, err = kernel.Repeat(evt, s.KernelRunnerSvc, 10, func(runner interfaces.IKernelRunnerSvc, again kernel.Array[int32]) error {
				return errors.Join(runner.Execute(evt, negate(function, live, live)), runner.Execute(evt, sample.CountDownTask(1, again, left, first)))
			})
			return errors.Join(err, expectLength(evt, live, 10, func(i int64) int64 { return -10 * (i + 1) }))
		}
		for _, placement := range everyPlacement {
			r.run(t, 5, placement)
		}
	})
}

func TestALibraryEnqueuesInStreamOrder(t *testing.T) {
	withoutWaiting(t, func(s *script, evt *core.Event) (func() error, error) {
		array := kernel.MakeUnzeroed[int64](evt, 4)
		values := device.Writes(array)
		work := device.Work{Name: "library", Arrays: []device.Use{values}, GPU: func(stream *interfaces.Stream) error {
			return device.Enqueue(stream, "library", func(uintptr) error {
				gpu.Addr(values.Address()).Bytes(8)[0] += 7
				return nil
			})
		}}
		err := s.run(evt, sample.RampTask(4, array, 1), work.Task(), sample.ScaleTask(4, array, 2))
		return func() error { return expect(evt, array, func(i int64) int64 { return []int64{16, 4, 6, 8}[i] }) }, err
	})
}

func TestFailedWorkFailsItsEventAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for i, fail := range []func(*interfaces.Stream) error{
			func(*interfaces.Stream) error { return errors.New("broken") },
			func(*interfaces.Stream) error { panic("broken") },
			func(stream *interfaces.Stream) error {
				return stream.Call(func() error { return errors.New("broken") })
			},
		} {
			r.first = func(s *script, evt *core.Event) error {
				next, steps := kernel.MakeUnzeroed[int64](evt, 10), kernel.Make[int64](evt, 10)
				work := device.Work{Name: "fails", Arrays: []device.Use{device.Writes(next)}, GPU: func(*interfaces.Stream) error { return nil }}
				from := int64(-1)
				if evt.Entry()%2 == 1 {
					work.GPU, from = fail, 0 // the walk would never end
				}
				err := s.run(evt, sample.RampTask(10, next, from), work.Task(), sample.WalkTask(10, steps, next))
				return errors.Join(err, expect(evt, steps, func(i int64) int64 { return i }))
			}
			s, _ := r.try(t, 16, "EventLoopMgr.MaxFailedEvents=8", "KernelRunnerSvc.NParallelKernels=1")
			if s == nil || s.Events.Failed != 8 || s.Events.Read != 16 || !strings.Contains(r.log.String(), "kernel fails: ") {
				t.Errorf("failure %d:\n%s", i, &r.log)
			}
		}
	})
}

func TestMisusedWorkIsRefused(t *testing.T) {
	nothing := func(*interfaces.Stream) error { return nil }
	for want, work := range map[string]func(a *device.Array[int64]) device.Work{
		"needs a Name": func(*device.Array[int64]) device.Work { return device.Work{GPU: nothing} },
		"been listed before": func(a *device.Array[int64]) device.Work {
			return device.Work{Name: "w", GPU: nothing, Arrays: []device.Use{a, a}}
		},
		"that lists it": func(a *device.Array[int64]) device.Work {
			return device.Work{Name: "w", CPU: func() error { a.Len(); return nil }}
		},
		"no form for the CPU": func(*device.Array[int64]) device.Work { return device.Work{Name: "w", GPU: nothing} },
	} {
		r := onHost()
		r.first = func(s *script, evt *core.Event) error {
			return s.run(evt, work(device.Reads(kernel.Make[int64](evt, 1))).Task())
		}
		if _, err := r.try(t, 1, "KernelRunnerSvc.Placement=cpu", "StreamPoolSvc.NStreams=0"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWaitingWhileHoldingALaunchIsAnError(t *testing.T) {
	for name, wait := range map[string]func(s *script, evt *core.Event, task *kernel.Task, a kernel.Array[int64]) error{
		"Host": func(_ *script, evt *core.Event, _ *kernel.Task, a kernel.Array[int64]) error {
			return expect(evt, a, nil)
		},
		"Host without event": func(_ *script, _ *core.Event, _ *kernel.Task, a kernel.Array[int64]) error {
			return expect(nil, a, nil)
		},
		"Wait": func(_ *script, evt *core.Event, task *kernel.Task, _ kernel.Array[int64]) error {
			return task.Wait(evt)
		},
		"Status": func(_ *script, evt *core.Event, _ *kernel.Task, _ kernel.Array[int64]) error {
			return new(kernel.Status).Wait(evt)
		},
		"Execute": func(s *script, evt *core.Event, _ *kernel.Task, _ kernel.Array[int64]) error {
			return s.run(evt, &handWritten{})
		},
	} {
		for _, isWork := range []bool{false, true} {
			r, g := onHost(), newGate()
			r.start = func(s *script) error { s.inject(gpu.Faults{Run: g.hold}); return nil }
			r.first = func(s *script, evt *core.Event) error {
				a := kernel.Make[int64](evt, 1)
				earlier := sample.RampTask(1, a, 0)
				execute := func(*interfaces.Stream) error {
					defer g.open()
					return wait(s, evt, earlier, a)
				}
				if isWork {
					task := device.Work{Name: "waits", GPU: execute}.Task()
					return errors.Join(s.run(evt, earlier, task), task.Wait(evt))
				}
				return s.run(evt, earlier, &handWritten{execute: execute})
			}
			if _, err := r.try(t, 1); err == nil || !strings.Contains(err.Error(), "since it holds a launch") {
				t.Errorf("%s, as work %v: %v", name, isWork, err)
			}
		}
	}
}

func TestMisusedStreamsGetOneWarning(t *testing.T) {
	const early, unsynchronised = "before its last record was reached", "Call Synchronize before Release"
	onBoth(t, func(t *testing.T, r *rig) {
		for _, broken := range []string{"", early, unsynchronised} {
			r.first = func(s *script, evt *core.Event) error {
				d := s.StreamPoolSvc.Opened()[0]
				event, err := d.NewEvent()
				if err != nil {
					return err
				}
				a, b, g := s.StreamPoolSvc.Get(evt, d), s.StreamPoolSvc.Get(evt, d), newGate()
				errs := []error{a.Stream().Call(func() error { <-g.opened; return nil }), a.Stream().Record(event), a.Stream().Record(event)}
				switch broken {
				case early:
					errs = append(errs, b.Stream().Record(event), b.Stream().Synchronize())
				case unsynchronised:
					a.Release()
				}
				g.open()
				errs = append(errs, event.Wait(), a.Stream().Synchronize(), b.Stream().Record(event), event.Wait(), event.Close())
				a.Release()
				b.Release()
				return errors.Join(errors.Join(errs...), scaleOnce(s, evt))
			}
			r.run(t, 3, "EventDataSvc.EventSlots=1")
			for _, warning := range []string{early, unsynchronised} {
				if n := strings.Count(r.log.String(), warning); n > 1 || (n == 1) != (warning == broken) {
					t.Errorf("%q was said %d times in a job that breaks %q", warning, n, broken)
				}
			}
		}
	})
}
