package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

func nothing() *handWritten {
	return &handWritten{execute: func(*interfaces.Stream) error { return nil }}
}

func TestALaunchNobodyWaitsForGivesItsStreamBack(t *testing.T) {
	r := onHost()
	r.first = func(s *script, evt *core.Event) error {
		err := s.run(evt, scaleZeros(evt))
		holder := s.StreamPoolSvc.Get(evt, s.StreamPoolSvc.Opened()[0])
		holder.Release()
		return err
	}
	for _, slots := range []int{1, 16} {
		r.run(t, 200, "StreamPoolSvc.NStreams=1", fmt.Sprint("EventDataSvc.EventSlots=", slots))
	}
}

func TestTasksRunWhileUsersHoldEveryStream(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = func(s *script, evt *core.Event) error {
			holder := s.StreamPoolSvc.Get(evt, s.StreamPoolSvc.Opened()[0])
			defer holder.Release()
			task := nothing()
			return errors.Join(scaleOnce(s, evt), s.run(evt, task), task.Wait(evt))
		}
		for _, placement := range []string{"gpu", "adaptive", "overflow"} {
			for _, completion := range completions {
				r.run(t, 100, "StreamPoolSvc.NStreams=2", "KernelRunnerSvc.Placement="+placement, "KernelRunnerSvc.Completion="+completion)
			}
		}
	})
}

// TestConcurrentAlgorithmsShareAnArray has four algorithms read one product at once: on the host,
// and in tasks of runners that differ in pool and placement.
func TestConcurrentAlgorithmsShareAnArray(t *testing.T) {
	r := onHost()
	const n = 300
	r.first = func(s *script, evt *core.Event) error {
		array := kernel.Make[int64](evt, n)
		s.Product.Put(evt, array)
		switch evt.Entry() % 3 {
		case 1:
			return s.run(evt, sample.RampTask(n, array, 0))
		case 2:
			values, err := array.Host(evt)
			return errors.Join(err, sample.RampCPU(n, values, 0))
		}
		return nil
	}
	r.second = func(s *script, evt *core.Event, in kernel.Array[int64]) error {
		want := func(i int64) int64 { return i * min(evt.Entry()%3, 1) }
		out := kernel.MakeUnzeroed[int64](evt, n)
		if err := s.run(evt, sample.GatherTask(n, out, in, in)); err != nil {
			return err
		}
		if (evt.Entry()/3+int64(s.Name()[0]))%4 == 0 {
			if err := expect(evt, in, want); err != nil {
				return err
			}
		}
		return expect(evt, out, want)
	}
	for _, slots := range []int{1, 16} {
		for _, placement := range []string{"gpu", "overflow"} {
			r.run(t, 300, "ApplicationMgr.TopAlg=[First, Second, Second/A, Second/B, Second/C]", "A.Product=A", "B.Product=B", "C.Product=C",
				"ApplicationMgr.ExtSvc=[StreamPoolSvc, KernelRunnerSvc, StreamPoolSvc/Pool, KernelRunnerSvc/Beside, KernelRunnerSvc/Apart, KernelRunnerSvc/Here]",
				"First.KernelRunnerSvc=KernelRunnerSvc", "Second.KernelRunnerSvc=KernelRunnerSvc",
				"A.KernelRunnerSvc=Beside", "Beside.Placement="+placement,
				"B.KernelRunnerSvc=Apart", "Apart.Placement="+placement, "Apart.StreamPoolSvc=Pool", "Pool.Backend=host",
				"C.KernelRunnerSvc=Here", "Here.Placement=cpu",
				"StreamPoolSvc.NStreams=1", "KernelRunnerSvc.PoisonMemory=true", fmt.Sprint("EventDataSvc.EventSlots=", slots))
		}
	}
}

func TestTwoRunnersShareOneStream(t *testing.T) {
	r := onHost()
	r.first = func(s *script, evt *core.Event) error {
		s.Product.Put(evt, kernel.Array[int64]{})
		return s.run(evt, scaleZeros(evt))
	}
	r.second = func(s *script, evt *core.Event, _ kernel.Array[int64]) error { return scaleOnce(s, evt) }
	r.run(t, 100, "ApplicationMgr.ExtSvc=[KernelRunnerSvc, KernelRunnerSvc/Other]", "Second.KernelRunnerSvc=Other", "Other.Placement=gpu",
		"StreamPoolSvc.NStreams=1", "EventDataSvc.EventSlots=1")
}
