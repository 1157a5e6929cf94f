package device_test

import (
	"errors"
	"fmt"
	"runtime/pprof"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// closing returns a function that takes what a constructor returns, and closes it after the test.
func closing[T interface{ Close() error }](t *testing.T) func(T, error) T {
	return func(made T, err error) T {
		t.Helper()
		check(t, err)
		t.Cleanup(func() { check(t, made.Close()) })
		return made
	}
}

func newStream(t *testing.T, d *interfaces.Device) *interfaces.Stream {
	return closing[*interfaces.Stream](t)(d.NewStream())
}

func openGPU(t *testing.T, limits device.Limits) *interfaces.Device {
	if _, err := device.GPUs(); err != nil {
		testenv.NoGPU(t, err)
	}
	return closing[*interfaces.Device](t)(device.OpenGPU(0, limits))
}

func onBoth(t *testing.T, limits device.Limits, test func(*testing.T, *interfaces.Device)) {
	t.Run("host", func(t *testing.T) { test(t, closing[*interfaces.Device](t)(device.OpenHost(0, limits))) })
	t.Run("GPU", func(t *testing.T) { test(t, openGPU(t, limits)) })
}

func TestACallbackRunsBetweenItsNeighbours(t *testing.T) {
	onBoth(t, device.Limits{}, func(t *testing.T, d *interfaces.Device) {
		const n, rounds = 1 << 16, 50
		stream, other := newStream(t, d), newStream(t, d)
		buffer, noBuffer := device.Alloc[int32](d, n)
		pinned, noPinned := device.AllocPinned[int32](d, n)
		check(t, noBuffer, noPinned)
		values := pinned.Slice()
		clear(values)
		for range rounds {
			check(t, buffer.CopyIn(stream, values), stream.Call(func() error { values[n-1] = -1; return nil }), buffer.CopyOut(stream, values),
				stream.Call(func() error {
					values[n-1]++
					// A callback may use the device, and wait for other streams.
					scratch, err := device.Alloc[int32](d, 1)
					if err != nil {
						return err
					}
					defer scratch.Free()
					return errors.Join(scratch.CopyIn(other, values[:1]), other.Synchronize())
				}))
		}
		if check(t, stream.Synchronize()); values[n-1] != rounds {
			t.Errorf("the count is %d after %d rounds", values[n-1], rounds)
		}
	})
}

func TestACallbacksFailureIsReportedOnce(t *testing.T) {
	onBoth(t, device.Limits{}, func(t *testing.T, d *interfaces.Device) {
		stream := newStream(t, d)
		check(t, stream.Call(func() error { panic("broken") }))
		if err := stream.Synchronize(); err == nil || !strings.Contains(err.Error(), "panic: broken") {
			t.Errorf("got %v", err)
		}
		check(t, stream.Synchronize())
	})
}

func TestTheSynchronousStreamCallsAtOnce(t *testing.T) {
	var stream *interfaces.Stream
	if err := stream.Call(func() error { panic("here") }); err == nil || !strings.Contains(err.Error(), "here") {
		t.Errorf("got %v", err)
	}
	check(t, stream.Synchronize(), stream.Close())
}

func TestEventsOrderStreams(t *testing.T) {
	onBoth(t, device.Limits{}, func(t *testing.T, d *interfaces.Device) {
		first, second, event := newStream(t, d), newStream(t, d), closing[*interfaces.StreamEvent](t)(d.NewEvent())
		if done, err := event.Query(); !done || err != nil {
			t.Errorf("an event that was never recorded: %v, %v", done, err)
		}
		buffer, noBuffer := device.Alloc[int32](d, 1<<22)
		pinned, noPinned := device.AllocPinned[int32](d, 1<<22)
		check(t, noBuffer, noPinned)
		values, got, open := pinned.Slice(), make([]int32, 1<<22), make(chan struct{})
		check(t, first.Call(func() error { <-open; values[len(values)-1] = 42; return nil }), buffer.CopyIn(first, values), first.Record(event),
			second.WaitFor(event), buffer.CopyOut(second, got))
		if done, _ := event.Query(); done {
			t.Error("the event was reached before the work ahead of it")
		}
		close(open)
		if check(t, second.Synchronize(), event.Wait()); got[len(got)-1] != 42 {
			t.Error("the second stream did not wait")
		}
	})
}

func TestPendingCallbacksTakeNoThreads(t *testing.T) {
	onBoth(t, device.Limits{Callbacks: 3}, func(t *testing.T, d *interfaces.Device) {
		var streams []*interfaces.Stream
		for range 150 {
			streams = append(streams, newStream(t, d))
		}
		var running, calls atomic.Int64
		round := func() {
			for _, stream := range slices.Repeat(streams, 2) {
				check(t, stream.Call(func() error {
					defer running.Add(-1)
					if n := running.Add(1); n > 3 {
						return fmt.Errorf("%d callbacks run at once", n)
					}
					calls.Add(1)
					time.Sleep(10 * time.Microsecond)
					return nil
				}))
			}
			for _, stream := range streams {
				check(t, stream.Synchronize())
			}
		}
		round()
		before := pprof.Lookup("threadcreate").Count()
		for range 6 {
			round()
		}
		// Go itself may add a few; one for each pending callback would be over a hundred.
		if grown := pprof.Lookup("threadcreate").Count() - before; grown > 16 || calls.Load() != 2100 {
			t.Errorf("%d more threads after %d callbacks", grown, calls.Load())
		}
	})
}

func TestBudgets(t *testing.T) {
	onBoth(t, device.Limits{DeviceMemory: 1 << 20, PinnedMemory: 1 << 10}, func(t *testing.T, d *interfaces.Device) {
		small, err := device.Alloc[byte](d, 1000)
		check(t, err)
		if _, err := device.Alloc[byte](d, 1<<20); !errors.Is(err, device.ErrOutOfMemory) {
			t.Errorf("over the budget: %v", err)
		}
		small.Free()
		whole, err := device.Alloc[byte](d, 1<<20)
		check(t, err)
		if _, err := device.AllocPinned[int64](d, 129); !errors.Is(err, device.ErrOutOfMemory) {
			t.Errorf("over the pinned budget: %v", err)
		}
		_, negative := device.Alloc[byte](d, -1)
		_, huge := device.Alloc[int64](d, 1<<62)
		_, pointers := device.Alloc[*int](d, 1)
		for i, err := range []error{negative, huge, pointers, whole.CopyIn(nil, nil), whole.CopyIn(newStream(t, d), make([]byte, 1<<20+1))} {
			if err == nil {
				t.Errorf("misuse %d was accepted", i)
			}
		}
	})
}

func TestGPUHandWrittenKernel(t *testing.T) {
	d := openGPU(t, device.Limits{})
	if _, err := device.Compile(d, "nonsense", "f"); err == nil || !strings.Contains(err.Error(), "error") {
		t.Errorf("bad source: %v", err)
	}
	const source = `struct P { char c; double d; };
		extern "C" __global__ void f(float by, P p, double* out) { out[threadIdx.x] = by * p.d + p.c + threadIdx.x; }`
	if _, err := device.Compile(d, source, "g"); err == nil || !strings.Contains(err.Error(), "function g") {
		t.Errorf("a missing function: %v", err)
	}
	f, noFunction := device.Compile(d, source, "f")
	out, noOut := device.AllocPinned[float64](d, 2)
	check(t, noFunction, noOut)
	type params struct {
		c int8
		d float64
	}
	stream := newStream(t, d)
	check(t, f.Launch(stream, device.Dim{X: 1}, device.Dim{X: 2}, device.Value(float32(2)), device.Value(params{3, 0.25}), out.Arg()), stream.Synchronize())
	if !slices.Equal(out.Slice(), []float64{3.5, 4.5}) {
		t.Errorf("got %v", out.Slice())
	}
}
