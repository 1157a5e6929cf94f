package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/athrun/athrun/internal/event/slot"
)

func begin(options Options, nodes ...string) (r *Recorder, end func()) {
	r = New(options)
	r.Describe(nodes)
	time.Sleep(time.Millisecond)
	return r, r.BeginLoop(Loop{Threads: 2})
}

func written(t *testing.T, r *Recorder) (string, Extent) {
	t.Helper()
	var out bytes.Buffer
	extent, err := r.WriteTrace(&out)
	if err != nil || !json.Valid(out.Bytes()) {
		t.Fatalf("%v\n%s", err, &out)
	}
	return out.String(), extent
}

func TestVersion1OfTheTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end := begin(Options{Spans: 100}, "Fit", `<"odd">`)
		thread, in := r.NewThread(), &slot.Slot{Index: 3, Entry: 42}
		gpu := r.NewDevice(DeviceInfo{Label: "gpu0", Name: "A model", GPU: true}).NewStream()
		host := r.NewDevice(DeviceInfo{Label: "host0", Name: "host"}).NewStream()
		for _, step := range []func(){
			func() { thread.Sit(0) }, func() { thread.Enter(LoadEvent, in) }, func() { thread.Enter(0, in) }, thread.Stand, func() { thread.Sit(1) },
			thread.Leave, func() { thread.Enter(1, in) }, func() { thread.Enter(EndEvent, in) }, thread.Leave,
		} {
			step()
			time.Sleep(1500 * time.Nanosecond)
		}
		for _, s := range []*Stream{gpu, host} {
			at, in, kernel := s.Now(), Work{Name: "copy in", Copy: true, Bytes: 4096}, Work{Name: "fit"}
			s.Timed(in, s.Count(in), at, at+100)
			s.Timed(kernel, s.Count(kernel), at+100, at+900)
			s.Batch("fit", 5, at, at+1000)
		}
		time.Sleep(time.Microsecond)
		end()
		got, extent := written(t, r)
		if want, err := os.ReadFile("testdata/trace1.json"); got != string(want) || extent != (Extent{Spans: 12}) {
			t.Errorf("%v: %+v\n%s", err, extent, got)
		}
	})
}

func TestATraceIsBoundedInSpansAndBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end := begin(Options{Spans: 1000}, strings.Repeat("é", 1e5))
		thread, stream := r.NewThread(), r.NewDevice(DeviceInfo{}).NewStream()
		thread.Sit(0)
		for range 10_000 {
			thread.Enter(0, new(slot.Slot))
			time.Sleep(time.Millisecond)
			thread.Leave()
			stream.Batch("k", 1, 1, 2)
		}
		end()
		text, extent := written(t, r)
		if extent != (Extent{Spans: 1000, Cut: 501 * time.Millisecond}) || len(text) > 250_000 || !strings.Contains(text, `"complete":false`) {
			t.Errorf("%+v in %d bytes", extent, len(text))
		}
	})
}

func TestALateTraceHoldsWhatWasRunningAtEitherEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, end := begin(Options{Spans: 10, TraceAfter: 3 * time.Second}, "Early", "Across", "Stuck")
		thread := r.NewThread()
		thread.Sit(0)
		for node := range int32(3) {
			thread.Enter(node, new(slot.Slot))
			time.Sleep(2 * time.Second)
		}
		end()
		text, _ := written(t, r)
		if strings.Contains(text, "Early") || !strings.Contains(text, `"Across","pid":2,"tid":20000,"ts":3001000.000,"dur":1000000.000`) ||
			!strings.Contains(text, `"Stuck","pid":2,"tid":20000,"ts":4001000.000,"dur":2000000.000`) {
			t.Error(text)
		}
	})
}

func TestSampledDeviceTimesAreNotBiasedByASlowStart(t *testing.T) {
	r := New(Options{DeviceTotals: true})
	stream, work, timed := r.NewDevice(DeviceInfo{}).NewStream(), Work{Name: "k", Bytes: 3}, 0
	const n = 320_000
	for i := range n {
		if weight, took := stream.Count(work), time.Microsecond; weight > 0 {
			if timed++; i < timedAtFirst {
				took *= 1000
			}
			stream.Timed(work, weight, 0, took)
		}
	}
	total, want := r.Devices()[0].Work[0], (n+999*timedAtFirst)*time.Microsecond
	if total.Count != n || total.Bytes != 3*n || math.Abs(float64(total.Time)/float64(want)-1) > 0.02 || timed > n/25 {
		t.Errorf("%+v from %d timings, want about %v", total, timed, want)
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, os.ErrInvalid }

func TestAFailedWriteIsReported(t *testing.T) {
	if _, err := New(Options{Spans: 1}).WriteTrace(fullDisk{}); !errors.Is(err, os.ErrInvalid) {
		t.Error(err)
	}
}

func execution(thread *Thread, in *slot.Slot) {
	thread.Enter(0, in)
	thread.Leave()
}

func TestHooksAreNilUnlessNeededAndAllocateOnlyForATrace(t *testing.T) {
	for _, r := range []*Recorder{Of("another manager"), New(Options{ShowsProgress: true})} {
		if r.NewThread() != nil || r.NewDevice(DeviceInfo{}).NewStream() != nil {
			t.Error("a job without a trace or a profile has a hook")
		}
	}
	r, end := begin(Options{Labels: true}, "A")
	defer end()
	in := new(slot.Slot)
	for _, thread := range []*Thread{nil, r.NewThread()} {
		if n := testing.AllocsPerRun(100, func() { thread.Sit(0); execution(thread, in); thread.Stand() }); n != 0 {
			t.Errorf("%v allocations", n)
		}
	}
}

// BenchmarkHooks is what the recorder adds to an algorithm's execution.
func BenchmarkHooks(b *testing.B) {
	for name, options := range map[string]Options{"off": {}, "labels": {Labels: true}, "trace": {Spans: math.MaxInt32}} {
		b.Run(name, func(b *testing.B) {
			r, end := begin(options, "A")
			defer end()
			thread, in := r.NewThread(), new(slot.Slot)
			for i := range b.N {
				thread.Enter(0, in)
				if thread.Leave(); i&0xFFFF == 0 && thread != nil {
					thread.filled = nil
				}
			}
		})
	}
}
