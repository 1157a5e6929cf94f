package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

// TestAnySettingsGiveTheSameResults mixes every kind of work under seeded combinations of tight limits.
func TestAnySettingsGiveTheSameResults(t *testing.T) {
	r, table := onHost(), kernel.Constant([]int64{3, 5, 7})
	r.start = func(s *script) error {
		s.inject(gpu.Faults{Run: func(gpu.Op) error { runtime.Gosched(); return nil }})
		return nil
	}
	r.first = func(s *script, evt *core.Event) error {
		positions := kernel.MakeUnzeroed[int64](evt, 3)
		s.Product.Put(evt, positions)
		if evt.Entry()%5 == 0 {
			holder := s.StreamPoolSvc.Get(evt, s.StreamPoolSvc.Opened()[0])
			defer holder.Release()
		}
		if evt.Entry()%3 == 0 {
			return errors.Join(s.run(evt, sample.RampTask(3, positions, 0), nothing()), scaleOnce(s, evt))
		}
		if evt.Entry()%100 != 7 { // which is a large one
			if err := randomSteps(s, evt); err != nil {
				return err
			}
		}
		return s.run(evt, sample.RampTask(3, positions, 0))
	}
	r.second = func(s *script, evt *core.Event, positions kernel.Array[int64]) error {
		out := kernel.MakeUnzeroed[int64](evt, 3)
		return errors.Join(s.run(evt, sample.GatherTask(3, out, table, positions)), expect(evt, out, func(i int64) int64 { return 3 + 2*i }))
	}
	seeds := uint64(25)
	if testing.Short() {
		seeds = 5
	}
	for seed := range seeds {
		rng := rand.New(rand.NewPCG(3, seed))
		pick := func(property string, values ...any) string {
			return fmt.Sprint(property, "=", values[rng.IntN(len(values))])
		}
		r.run(t, 80, "ApplicationMgr.TopAlg=[First, Second, Second/Third]", "Third.Product=Third", "KernelRunnerSvc.PoisonMemory=true",
			"AvalancheSchedulerSvc.PreemptiveBlockingTasks=true", pick("First.Blocking", true, false),
			pick("AvalancheSchedulerSvc.ThreadPoolSize", 1, 2, 4), pick("EventDataSvc.EventSlots", 1, 3, 40),
			pick("KernelRunnerSvc.Placement", "gpu", "gpu", "overflow", "adaptive"), pick("KernelRunnerSvc.Completion", "poll", "poll", "blocking", "callback"),
			pick("KernelRunnerSvc.NParallelKernels", 1, 2, -1), pick("KernelRunnerSvc.MaxQueuedTasks", 1, 3, 4096),
			pick("KernelRunnerSvc.MaxBatchTasks", 1, 3, 64), pick("KernelRunnerSvc.MaxMappedBytes", 0, 4096),
			pick("StreamPoolSvc.NStreams", 1, 2, 8), pick("StreamPoolSvc.Devices", "[0]", "[0, 1]"), pick("StreamPoolSvc.DeviceMemory", 0, 0, 1, 3000, 40000))
	}
}
