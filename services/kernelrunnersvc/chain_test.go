package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

// doublings ramps an array and doubles it so many times, each task depending on the one before.
func doublings(s *script, evt *core.Event, n, times int) (kernel.Array[int64], error) {
	array := kernel.MakeUnzeroed[int64](evt, n)
	err := s.run(evt, sample.RampTask(n, array, evt.Entry()))
	for range times {
		err = errors.Join(err, s.run(evt, sample.ScaleTask(n, array, 2)))
	}
	return array, err
}

func TestAChainIsEnqueuedWhileItsFirstTaskRuns(t *testing.T) {
	const tasks = 20
	r, g := onHost(), newGate()
	var enqueued atomic.Int64
	r.start = func(s *script) error {
		s.inject(gpu.Faults{Run: g.hold, Enqueue: func(op gpu.Op) error {
			if strings.HasPrefix(op.Label, "sample.") && enqueued.Add(1) == tasks {
				g.open()
			}
			return nil
		}})
		return nil
	}
	var waited atomic.Bool
	r.first = func(s *script, evt *core.Event) error {
		timeout := time.AfterFunc(time.Second, func() { waited.Store(true); g.open() })
		defer timeout.Stop()
		array, err := doublings(s, evt, 100, tasks-1)
		return errors.Join(err, expect(evt, array, func(i int64) int64 { return i << (tasks - 1) }))
	}
	// On a busy machine the algorithm may be held up for so long that the runner launches what it has.
	for range 5 {
		g = newGate()
		enqueued.Store(0)
		waited.Store(false)
		r.run(t, 1)
		if !waited.Load() {
			return
		}
	}
	t.Error("the later tasks were not enqueued until the first had ended")
}

func TestChainsOfDifferentLengthsShareLaunches(t *testing.T) {
	const events = 16
	r, g := onHost(), newGate()
	var submitted atomic.Int64
	r.start = func(s *script) error { s.inject(gpu.Faults{Run: g.hold}); return nil }
	r.first = func(s *script, evt *core.Event) error {
		array, err := doublings(s, evt, 10, int(evt.Entry()%4))
		err = errors.Join(err, s.run(evt, sample.EvensTask(10, array)))
		if submitted.Add(1) == events {
			g.open()
		}
		return errors.Join(err, expect(evt, array, func(i int64) int64 { return max(1, i%2*(i+evt.Entry())<<(evt.Entry()%4)) }))
	}
	s := r.run(t, events, "KernelRunnerSvc.NParallelKernels=1", "AvalancheSchedulerSvc.ThreadPoolSize=1")
	if k := s.Kernels["sample.Evens"]; k.MeanBatch < 3 {
		t.Errorf("the chains' last tasks: %+v", k)
	}
}

func TestATaskThatNobodyAsksForIsLaunched(t *testing.T) {
	r, launched := onHost(), newGate()
	r.start = func(s *script) error {
		s.inject(gpu.Faults{Run: func(gpu.Op) error { launched.open(); return nil }})
		return nil
	}
	r.first = func(s *script, evt *core.Event) error {
		err := s.run(evt, scaleZeros(evt))
		<-launched.opened
		return err
	}
	r.run(t, 1)
}

func TestTasksBehindAFaultDoNotRun(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = func(s *script, evt *core.Event) error {
			// In a sound event every element leads to 0. In the others they are left leading to each other.
			next, positions := kernel.Wrap(evt, []int64{0, 2, 1}), []int64{0, 0, 0}
			if evt.Entry()%10 == 3 {
				positions = []int64{0, 7, 7}
			}
			s.Product.Put(evt, next)
			err := s.run(evt, sample.GatherTask(3, next, kernel.Make[int64](evt, 1), kernel.Wrap(evt, positions)))
			if evt.Entry()%20 == 3 {
				time.Sleep(5 * time.Millisecond) // so that the reader is in a chain of its own
			}
			return err
		}
		r.second = func(s *script, evt *core.Event, next kernel.Array[int64]) error {
			steps := kernel.MakeUnzeroed[int64](evt, 3)
			return errors.Join(s.run(evt, sample.WalkTask(3, steps, next)), expect(evt, steps, func(i int64) int64 { return min(i, 1) }))
		}
		s := r.run(t, 100, "EventLoopMgr.MaxFailedEvents=10")
		if s.Events.Failed != 10 {
			t.Fatalf("%+v", s.Events)
		}
		for _, f := range s.Events.Failures {
			if f.Entry%10 != 3 || !strings.Contains(f.Error, "sample.Gather at index") || !strings.Contains(f.Error, "First") {
				t.Errorf("%+v", f)
			}
		}
	})
}

func TestTasksOnDisjointSlicesShareALaunch(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const events, parts, each = 20, 16, 7
		r.first = func(s *script, evt *core.Event) error {
			array := kernel.MakeUnzeroed[int64](evt, parts*each)
			var err error
			for from := 0; from < array.Len(); from += each {
				part := array.Slice(from, from+each)
				err = errors.Join(err, s.run(evt, sample.RampTask(each, part, int64(from)), sample.ScaleTask(each, part, 3)))
			}
			return errors.Join(err, expect(evt, array, func(i int64) int64 { return 3 * i }))
		}
		for name, k := range r.run(t, events, "EventDataSvc.EventSlots=1").Kernels {
			if k.MeanBatch < parts/2 {
				t.Errorf("%s: %+v", name, k)
			}
		}
	})
}

func TestTheDefaultPlacementKeepsAChainOnOneSide(t *testing.T) {
	const events, n = 40, 1 << 16
	r := onHost()
	r.first = func(s *script, evt *core.Event) error {
		array, err := doublings(s, evt, n, 4)
		return errors.Join(err, expect(evt, array.Slice(0, 1), func(int64) int64 { return evt.Entry() << 4 }))
	}
	for name, k := range r.run(t, events, "KernelRunnerSvc.Placement=adaptive", "KernelRunnerSvc.NParallelKernels=1").Kernels {
		if k.Tasks["cpu"] != 0 || k.BytesIn != 0 || k.BytesOut > events*8 {
			t.Errorf("%s: %+v", name, k)
		}
	}
}

// inFlight runs events on a slow device, and returns how many came to be in flight.
func inFlight(t *testing.T, events, n int, settings ...string) (most int64) {
	r := onHost()
	var now, peak atomic.Int64
	r.start = func(s *script) error {
		s.inject(gpu.Faults{Run: func(op gpu.Op) error {
			if op.Kind == gpu.OpRecord {
				time.Sleep(3 * time.Millisecond)
			}
			return nil
		}})
		return nil
	}
	r.first = func(s *script, evt *core.Event) error {
		count := now.Add(1)
		defer now.Add(-1)
		if evt.Entry() > int64(events/2) && count > peak.Load() {
			peak.Store(count)
		}
		if evt.Slot() >= s.EventDataSvc.Slots() {
			return fmt.Errorf("slot %d is beyond the bound", evt.Slot())
		}
		kernel.MakeUnzeroed[byte](evt, n) // counts, but takes no memory as it is never used
		return scaleN(s, evt, 1)
	}
	r.run(t, events, append([]string{"EventDataSvc.EventSlots=0", "KernelRunnerSvc.NParallelKernels=1"}, settings...)...)
	return peak.Load()
}

func TestEventsInFlightAreFoundFromTheirSize(t *testing.T) {
	if most := inFlight(t, 6000, 0); most <= 64 {
		t.Errorf("only %d small events were in flight", most)
	}
	if most := inFlight(t, 300, 100<<20); most > 7 {
		t.Errorf("%d large events were in flight", most)
	}
	if most := inFlight(t, 300, 100<<20, "EventDataSvc.EventSlots=12"); most != 12 {
		t.Errorf("%d events were in flight in 12 slots", most)
	}
}

func TestEventsWaitForAllTheMemoryThatTheyWillNeed(t *testing.T) {
	const events, arrays = 400, 4
	r := onHost()
	r.first = func(s *script, evt *core.Event) (err error) {
		for range arrays {
			task := sample.RampTask(blockLen, kernel.MakeUnzeroed[int64](evt, blockLen), 0)
			err = errors.Join(err, s.run(evt, task), task.Wait(evt))
		}
		return err
	}
	r.run(t, events, blocks(3*arrays))
	// The first events cannot know their need.
	var fellBack int
	if _, after, found := strings.Cut(r.log.String(), "sample.Ramp: "); found {
		_, line, _ := strings.Cut(after, "sample.Ramp: ")
		_, _ = fmt.Sscan(line, &fellBack) // no line means none
	}
	if fellBack > events/4 {
		t.Errorf("%d tasks found no device memory", fellBack)
	}
}
