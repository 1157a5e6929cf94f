package device_test

import (
	"errors"
	"testing"
	"time"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/twin"
)

func observedStream(t *testing.T, faults gpu.Faults) (*gpu.Stream, *timeline.Recorder) {
	opened, err := device.OpenHost(0, device.Limits{})
	check(t, err)
	d, recorder := twin.Device(opened), timeline.New(timeline.Options{Spans: 1e6})
	t.Cleanup(func() { _ = d.Close() }) // it may have been broken
	t.Cleanup(recorder.BeginLoop(timeline.Loop{}))
	d.Observe(recorder)
	d.Driver().(gpu.Injector).Inject(faults)
	stream, err := d.NewStream()
	check(t, err)
	return stream, recorder
}

func work(name string, do func() error) gpu.Op {
	return gpu.Op{Kind: gpu.OpNative, Label: name, Native: func(uintptr) error { return do() }}
}

func TestAStreamFarBehindIsCountedWholeAndTimedOnTheDevice(t *testing.T) {
	stream, recorder := observedStream(t, gpu.Faults{})
	entered, release := make(chan struct{}), make(chan struct{})
	check(t, stream.Enqueue(work("held", func() error { close(entered); <-release; return nil })))
	<-entered
	began := time.Now()
	for range 3000 {
		check(t, stream.Enqueue(work("queued", func() error { return nil })))
	}
	held := time.Since(began)
	close(release)
	check(t, stream.Close())
	totals := map[string]timeline.WorkTotal{}
	for _, total := range recorder.Devices()[0].Work {
		totals[total.Name] = total
	}
	if totals["held"].Time < held || totals["queued"].Count != 3000 {
		t.Errorf("after being held for %v: %+v", held, totals)
	}
}

func TestTimingNeitherHidesNorAddsAFault(t *testing.T) {
	broken := errors.New("broken")
	stream, _ := observedStream(t, gpu.Faults{})
	check(t, stream.Enqueue(work("fault", func() error { return broken })), stream.Enqueue(work("later", func() error { return nil })))
	if err := stream.Close(); !errors.Is(err, broken) {
		t.Errorf("closing a broken stream: %v", err)
	}

	refusing, ran := true, false
	stream, _ = observedStream(t, gpu.Faults{Enqueue: func(op gpu.Op) error {
		if refusing && op.Kind == gpu.OpRecord {
			return broken
		}
		return nil
	}})
	check(t, stream.Enqueue(work("untimed", func() error { ran = true; return nil })))
	refusing = false
	if check(t, stream.Close()); !ran {
		t.Error("work whose stamps were refused did not run")
	}
}
