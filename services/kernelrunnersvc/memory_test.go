package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

func TestAChainStaysOnTheDevice(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const events, n = 50, 1000
		squares := make([]int64, 2*n)
		for i := range squares {
			squares[i] = int64(i * i)
		}
		table := kernel.Constant(squares)
		r.first = func(s *script, evt *core.Event) error {
			positions := kernel.MakeUnzeroed[int64](evt, n)
			s.Product.Put(evt, positions)
			return s.run(evt, sample.RampTask(n, positions, 0), sample.ScaleTask(n, positions, 2))
		}
		r.second = func(s *script, evt *core.Event, positions kernel.Array[int64]) error {
			out := kernel.MakeUnzeroed[int64](evt, n)
			if err := s.run(evt, sample.GatherTask(n, out, table, positions)); err != nil {
				return err
			}
			return expect(evt, out, func(i int64) int64 { return 4 * i * i })
		}
		got := map[string][2]int64{}
		for name, k := range r.run(t, events).Kernels {
			got[name] = [2]int64{k.BytesIn, k.BytesOut}
		}
		want := map[string][2]int64{"sample.Ramp": {}, scale: {}, "sample.Gather": {8 * 2 * n, events * 8 * n}}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("the bytes in and out are %v, want %v", got, want)
		}
	})
}

// randomSteps applies random tasks and host accesses to parts of some arrays, and the same to slices.
func randomSteps(s *script, evt *core.Event) error {
	rng := rand.New(rand.NewPCG(1, uint64(evt.Entry())))
	n := 1 + rng.IntN(1<<rng.IntN(12))
	if evt.Entry()%100 == 7 {
		n = 140_000 // too large for the move kernel
	}
	arrays := []kernel.Array[int64]{kernel.Make[int64](evt, n), kernel.Make[int64](evt, n), kernel.Wrap(evt, make([]int64, n))}
	models := [][]int64{make([]int64, n), make([]int64, n), make([]int64, n)}
	for step := range int64(12) {
		which, from, to := rng.IntN(3), 0, n
		if rng.IntN(3) == 0 {
			from = rng.IntN(n)
			to = from + rng.IntN(n-from+1)
		}
		array, model, m := arrays[which].Slice(from, to), models[which][from:to], to-from
		var err error
		switch rng.IntN(6) {
		case 0:
			err = s.run(evt, sample.RampTask(m, array, step))
			_ = sample.RampCPU(m, model, step)
		case 1:
			err = s.run(evt, sample.ScaleTask(m, array, step+2))
			_ = sample.ScaleCPU(m, model, step+2)
		case 2:
			err = s.run(evt, sample.EvensTask(m, array))
			_ = sample.EvensCPU(m, model)
		case 3:
			other, positions := (which+1)%3, make([]int64, m)
			for i := range positions {
				positions[i] = rng.Int64N(int64(n))
			}
			err = s.run(evt, sample.GatherTask(m, array, arrays[other], kernel.Wrap(evt, slices.Clone(positions))))
			_ = sample.GatherCPU(m, model, models[other], positions)
		case 4:
			var values []int64
			if values, err = array.Host(evt); len(values) > 0 {
				values[0], model[0] = -step, -step
			}
		default:
			err = expect(evt, array, func(i int64) int64 { return model[i] })
		}
		if err != nil {
			return fmt.Errorf("step %d: %w", step, err)
		}
	}
	for which, array := range arrays {
		if err := expect(evt, array, func(i int64) int64 { return models[which][i] }); err != nil {
			return err
		}
	}
	return nil
}

func TestArraysBehaveAsSlices(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = randomSteps
		for _, settings := range [][]string{
			nil,
			{"KernelRunnerSvc.MaxMappedBytes=0"},
			{"KernelRunnerSvc.Placement=overflow", "KernelRunnerSvc.NParallelKernels=1"},
			{"KernelRunnerSvc.Placement=adaptive"},
			{"KernelRunnerSvc.Placement=overflow", "StreamPoolSvc.DeviceMemory=20000"},
			{"StreamPoolSvc.DeviceMemory=40000"},
			{"StreamPoolSvc.PinnedMemory=20000"},
			{"ApplicationMgr.CompareDevices=true"},
		} {
			r.run(t, 200, append(settings, "KernelRunnerSvc.PoisonMemory=true")...)
		}
	})
}

func TestAWrappedSliceMayBeChangedBetweenTasks(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = func(s *script, evt *core.Event) error {
			values := []int64{1}
			array := kernel.Wrap(evt, values)
			for range 2 {
				task := sample.ScaleTask(1, array, 10)
				if err := errors.Join(s.run(evt, task), task.Wait(evt)); err != nil {
					return err
				}
				values[0]++
			}
			return expect(evt, array, func(int64) int64 { return 111 })
		}
		for _, placement := range []string{"cpu", "gpu"} {
			r.run(t, 20, "KernelRunnerSvc.Placement="+placement)
		}
	})
}

func TestZerosAreReadWhileTheDeviceIsStillWritingThem(t *testing.T) {
	r, g := onHost(), newGate()
	r.start = func(s *script) error { s.inject(gpu.Faults{Run: g.hold}); return nil }
	r.first = func(s *script, evt *core.Event) error {
		zeros := kernel.Make[int64](evt, 4)
		s.Product.Put(evt, zeros)
		return s.run(evt, sample.GatherTask(4, kernel.Make[int64](evt, 4), zeros, zeros))
	}
	r.second = func(_ *script, evt *core.Event, zeros kernel.Array[int64]) error {
		defer g.open()
		return expect(evt, zeros, func(int64) int64 { return 0 })
	}
	r.run(t, 1)
}

func TestTheDriverIsLeftAloneInSteadyState(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var early, late, lent int64
		allocations := func(s *script) (n int64) {
			memory, pinned := s.device().Tables()
			for _, usage := range []func() (int64, int64, int64){s.device().Memory().Usage, s.device().Pinned().Usage, memory.Usage, pinned.Usage} {
				_, _, made := usage()
				n += made
			}
			return n
		}
		r.first = func(s *script, evt *core.Event) error {
			if evt.Entry() == 200 {
				early = allocations(s)
			}
			return scaleN(s, evt, 500)
		}
		r.stop = func(s *script) error {
			late = allocations(s)
			lent, _, _ = s.device().Memory().Usage()
			return nil
		}
		r.run(t, 5000, "KernelRunnerSvc.MaxMappedBytes=0", "EventDataSvc.EventSlots=1")
		if early == 0 || late != early || lent != 0 {
			t.Errorf("%d allocations after 200 events and %d after 5000; %d bytes are still lent", early, late, lent)
		}
	})
}

func TestTheBudgetHolds(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const budget = 3 * 8192
		r.first = func(s *script, evt *core.Event) error {
			if _, held, _ := s.device().Memory().Usage(); held > budget {
				return fmt.Errorf("%d bytes are held", held)
			}
			return scaleN(s, evt, 1024)
		}
		s := r.run(t, 500, fmt.Sprint("StreamPoolSvc.DeviceMemory=", budget), "KernelRunnerSvc.MaxMappedBytes=0")
		if tasks := s.Kernels[scale].Tasks; tasks[r.label()] != 500 {
			t.Errorf("the tasks ran on %v", tasks)
		}
	})
}

func TestPoisonShowsAReadOfUnwrittenMemory(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = func(s *script, evt *core.Event) error {
			array := kernel.MakeUnzeroed[int64](evt, 64)
			if err := s.run(evt, sample.EvensTask(64, array)); err != nil {
				return err
			}
			return expect(evt, array, func(i int64) int64 { return 1 - 2*(i%2) })
		}
		for _, placement := range []string{"gpu", "cpu"} {
			r.run(t, 100, "KernelRunnerSvc.PoisonMemory=true", "KernelRunnerSvc.Placement="+placement)
		}
	})
}

func TestAnArrayLeftOnAClosedDeviceSaysSo(t *testing.T) {
	r, array := onHost(), kernel.Make[int64](nil, 10)
	r.start = func(s *script) error { return s.run(nil, sample.RampTask(10, array, 0)) }
	r.first = scaleOnce
	r.run(t, 1, "KernelRunnerSvc.MaxMappedBytes=0")
	if _, err := array.Host(nil); err == nil || !strings.Contains(err.Error(), "the device is closed") {
		t.Errorf("got %v", err)
	}
}

func TestMisuseOfArraysIsNamed(t *testing.T) {
	var kept kernel.Array[int64]
	var keptTask *kernel.Task
	for want, first := range map[string]func(*script, *core.Event) error{
		"an array cannot hold *int": func(_ *script, evt *core.Event) error { kernel.Make[*int](evt, 1); return nil },
		"an array of -1 elements":   func(_ *script, evt *core.Event) error { kernel.Make[int](evt, -1); return nil },
		"[2:9] is out of range":     func(_ *script, evt *core.Event) error { kernel.Make[int](evt, 4).Slice(2, 9); return nil },
		"an event that has ended": func(_ *script, evt *core.Event) error {
			if evt.Entry() == 0 {
				kept = kernel.Make[int64](evt, 4)
			}
			_, err := kept.Host(evt)
			return err
		},
		"which is read-only": func(s *script, evt *core.Event) error {
			return s.run(evt, sample.ScaleTask(1, kernel.Constant([]int64{1}), 2))
		},
		"was not made for this event": func(s *script, evt *core.Event) error {
			return s.run(evt, sample.ScaleTask(1, kernel.Make[int64](nil, 1), 2))
		},
		"already been executed": func(s *script, evt *core.Event) error {
			task := scaleZeros(evt)
			return s.run(evt, task, task)
		},
		"make a new one": func(s *script, evt *core.Event) error {
			if evt.Entry() == 0 {
				keptTask = scaleZeros(evt)
			}
			return s.run(evt, keptTask)
		},
		"has not been executed": func(_ *script, evt *core.Event) error { return scaleZeros(evt).Wait(evt) },
		"negative or over 2^48": func(s *script, evt *core.Event) error {
			return s.run(evt, sample.ScaleTask(-1, kernel.Make[int64](evt, 1), 2))
		},
	} {
		r := onHost()
		r.first = first
		if _, err := r.try(t, 2, "EventDataSvc.EventSlots=1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
