package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

// watchStir counts the most calls of the kernel's CPU form that overlap. Each lasts long enough for others to begin.
func watchStir(t *testing.T) *atomic.Int64 {
	kernels := launch.Kernels()
	k := kernels[slices.IndexFunc(kernels, func(k *launch.Kernel) bool { return k.Name == "sample.Stir" })]
	var now, most atomic.Int64
	cpu := k.CPU
	t.Cleanup(func() { k.CPU = cpu })
	k.CPU = func(block unsafe.Pointer) {
		for n, seen := now.Add(1), most.Load(); n > seen && !most.CompareAndSwap(seen, n); {
			seen = most.Load()
		}
		defer now.Add(-1)
		time.Sleep(20 * time.Microsecond)
		cpu(block)
	}
	return &most
}

func seeds(n int) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(i + 1)
	}
	return values
}

func TestIdleWorkersShareALargeTask(t *testing.T) {
	const n, steps = 10_001, 200
	before := sample.Tally{Least: 5, Odd: [2]int32{1, 2}}
	want, wantTally := make([]int64, n), []sample.Tally{before}
	if err := sample.StirCPU(n, want, seeds(n), wantTally, steps); err != nil {
		t.Fatal(err)
	}
	r, most := onHost(), watchStir(t)
	r.first = func(s *script, evt *core.Event) error {
		out, tally := kernel.Make[int64](evt, n), []sample.Tally{before}
		err := s.run(evt, sample.StirTask(n, out, kernel.Wrap(evt, seeds(n)), kernel.Wrap(evt, tally), steps))
		if tally[0] != wantTally[0] {
			return fmt.Errorf("the tally is %v, not %v", tally, wantTally)
		}
		return errors.Join(err, expect(evt, out, func(i int64) int64 { return want[i] }))
	}
	// With several events, helpers come and go. There are never more at work than the job has threads.
	for _, job := range []struct{ events, threads int }{{1, 4}, {5, 3}} {
		most.Store(0)
		r.run(t, job.events, "KernelRunnerSvc.Placement=cpu", fmt.Sprint("AvalancheSchedulerSvc.ThreadPoolSize=", job.threads))
		if most.Load() != int64(job.threads) {
			t.Errorf("%+v: %d threads ran the kernel at once", job, most.Load())
		}
	}
}

func TestASharedTaskNamesItsFirstFault(t *testing.T) {
	const n = 10_000
	r := onHost()
	watchStir(t)
	r.first = func(s *script, evt *core.Event) error {
		values := seeds(n)
		clear(values[5003:])
		return s.run(evt, sample.StirTask(n, kernel.Make[int64](evt, n), kernel.Wrap(evt, values), kernel.Make[sample.Tally](evt, 1), 200))
	}
	if _, err := r.try(t, 1, "KernelRunnerSvc.Placement=cpu"); err == nil || !strings.Contains(err.Error(), "sample.Stir at index 5003:") {
		t.Error(err)
	}
}
