package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/reduce"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

// everyPlacement has the settings that decide where tasks run.
var everyPlacement = []string{
	"KernelRunnerSvc.Placement=gpu", "KernelRunnerSvc.Placement=cpu", "KernelRunnerSvc.Placement=adaptive",
	"KernelRunnerSvc.Placement=overflow", "ApplicationMgr.CompareDevices=true",
}

// multiples returns those of a number among 1 to n, without waiting for how many they are.
func multiples(s *script, evt *core.Event, n int, of int64) (kernel.Array[int64], error) {
	values, keep := kernel.MakeUnzeroed[int64](evt, n), kernel.MakeUnzeroed[bool](evt, n)
	if err := s.run(evt, sample.RampTask(n, values, 1), sample.MultiplesTask(n, keep, values, of)); err != nil {
		return values, err
	}
	positions, count, err := reduce.Compact(evt, s.KernelRunnerSvc, keep)
	if err != nil {
		return values, err
	}
	return reduce.Gather(evt, s.KernelRunnerSvc, values, positions.First(count))
}

// deviceCount returns a count that a task writes.
func deviceCount(s *script, evt *core.Event, n int32) (kernel.Array[int32], error) {
	count := kernel.MakeUnzeroed[int32](evt, 1)
	return count, s.run(evt, sample.SetCountTask(1, count, n))
}

func expectLength(evt *core.Event, array kernel.Array[int64], n int, want func(i int64) int64) error {
	if err := expect(evt, array, want); err != nil {
		return err
	}
	if values, _ := array.Host(evt); len(values) != n || array.Len() != n {
		return fmt.Errorf("Host has %d elements and Len is %d, not %d", len(values), array.Len(), n)
	}
	return nil
}

func TestTasksSeeOnlyTheElementsThatCount(t *testing.T) {
	const n = 20_000
	onBoth(t, func(t *testing.T, r *rig) {
		of := func(evt *core.Event) int64 { return []int64{1, 2, 777, n, n + 1}[evt.Entry()%5] }
		r.first = func(s *script, evt *core.Event) error {
			live, err := multiples(s, evt, n, of(evt))
			s.Product.Put(evt, live)
			return errors.Join(err, s.run(evt, sample.ScaleTask(live.Cap(), live, 3).First(live.Count())))
		}
		r.second = func(s *script, evt *core.Event, live kernel.Array[int64]) error {
			kept, count := int(n/of(evt)), live.Count()
			lengths, sums := kernel.Make[int64](evt, n), kernel.MakeUnzeroed[int64](evt, n).First(count)
			err := s.run(evt, sample.LengthsTask(n, lengths.First(count)).First(count), sample.RowSumsTask(n, sums, live, 1).First(count))
			tripled := func(i int64) int64 { return 3 * (i + 1) * of(evt) }
			return errors.Join(err, expectLength(evt, sums, kept, tripled), expectLength(evt, live, kept, tripled),
				expectLength(evt, lengths, n, func(i int64) int64 { return int64(kept) * min(1, max(0, int64(kept)-i)) }))
		}
		for _, placement := range everyPlacement {
			r.run(t, 20, placement, "KernelRunnerSvc.PoisonMemory=true")
		}
	})
}

func TestOnlyTheElementsThatCountAreLaunchedAndMoved(t *testing.T) {
	const n, events = 1_000_000, 4
	onBoth(t, func(t *testing.T, r *rig) {
		var threads atomic.Int64
		if r.backend == "host" {
			r.start = func(s *script) error {
				s.inject(gpu.Faults{Enqueue: func(op gpu.Op) error {
					if op.Label == "sample.Scale" {
						threads.Store(int64(op.Grid[0] * op.Block[0] / s.device().Info().Multiprocessors))
					}
					return nil
				}})
				return nil
			}
		}
		r.first = func(s *script, evt *core.Event) error {
			live, err := multiples(s, evt, n, 1000)
			err = errors.Join(err, s.run(evt, sample.ScaleTask(n, live, 2).First(live.Count())))
			return errors.Join(err, expectLength(evt, live, n/1000, func(i int64) int64 { return 2000 * (i + 1) }))
		}
		var bytes int64
		for _, k := range r.run(t, events).Kernels {
			bytes += k.BytesIn + k.BytesOut
		}
		if bytes > events*2*8*n/1000 || threads.Load() > 4096 {
			t.Errorf("%d bytes crossed the bus, and a launch had %d threads for each multiprocessor", bytes, threads.Load())
		}
	})
}

// withoutWaiting runs an event in which the device does nothing until submit has returned.
func withoutWaiting(t *testing.T, submit func(*script, *core.Event) (check func() error, err error)) {
	t.Helper()
	r, g := onHost(), newGate()
	r.start = func(s *script) error { s.inject(gpu.Faults{Run: g.hold}); return nil }
	r.first = func(s *script, evt *core.Event) error {
		check, err := submit(s, evt)
		g.open()
		if err != nil {
			return err
		}
		return check()
	}
	r.run(t, 1)
}

func TestACountIsUsedWithoutAWait(t *testing.T) {
	withoutWaiting(t, func(s *script, evt *core.Event) (func() error, error) {
		live, err := multiples(s, evt, 100, 10)
		order, sortErr := reduce.SortBy(evt, s.KernelRunnerSvc, live)
		offsets, scanErr := reduce.Offsets(evt, s.KernelRunnerSvc, order)
		sums, sumErr := reduce.Sums(evt, s.KernelRunnerSvc, kernel.Wrap(evt, slices.Repeat([]int64{2}, 45)), offsets)
		return func() error { return expectLength(evt, sums, 10, func(i int64) int64 { return 2 * i }) }, errors.Join(err, sortErr, scanErr, sumErr)
	})
}

func TestACountOutOfRangeFailsItsEventAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		for _, placement := range everyPlacement {
			for want, task := range map[string]func(a kernel.Array[int64], count kernel.Array[int32]) *kernel.Task{
				"the count of its indices is 11; want 0 to 10": func(a kernel.Array[int64], count kernel.Array[int32]) *kernel.Task {
					return sample.RampTask(10, a, 0).First(count)
				},
				"the count of out is 11; want 0 to 10": func(a kernel.Array[int64], count kernel.Array[int32]) *kernel.Task {
					return sample.RampTask(10, a.First(count), 0)
				},
			} {
				var told atomic.Int64
				r.first = func(s *script, evt *core.Event) error {
					count, err := deviceCount(s, evt, 10+int32(evt.Entry()%2))
					next, steps := kernel.MakeUnzeroed[int64](evt, 10), kernel.Make[int64](evt, 10)
					if err := errors.Join(err, s.run(evt, sample.RampTask(10, next, 0))); err != nil {
						return err
					}
					// The walk would never end if it ran after the failure.
					err = s.run(evt, task(steps, count), sample.GatherTask(10, next, kernel.Make[int64](evt, 10), steps), sample.WalkTask(10, steps, next))
					if err == nil {
						err = expect(evt, steps, func(i int64) int64 { return min(i, 1) })
					}
					if err != nil && strings.Contains(err.Error(), "kernel sample.Ramp: "+want) {
						told.Add(1)
					}
					return err
				}
				s, _ := r.try(t, 8, placement, "EventLoopMgr.MaxFailedEvents=4")
				if s == nil || s.Events.Failed != 4 || told.Load() != 4 {
					t.Fatalf("%s: %d events were told %q:\n%s", placement, told.Load(), want, &r.log)
				}
			}
		}
	})
}

func TestMisusedCountsAreRefused(t *testing.T) {
	var kept kernel.Array[int64]
	for want, use := range map[string]func(*script, *core.Event, kernel.Array[int64]) error{
		"just one element": func(_ *script, evt *core.Event, a kernel.Array[int64]) error {
			a.First(kernel.Make[int32](evt, 2))
			return nil
		},
		"the count of an array is -1; want 0 to 10": func(_ *script, evt *core.Event, a kernel.Array[int64]) error {
			_, err := a.First(kernel.Wrap(evt, []int32{-1})).Host(evt)
			return err
		},
		"a count was not made for this event": func(s *script, evt *core.Event, a kernel.Array[int64]) error {
			return s.run(evt, sample.RampTask(10, a, 0).First(kernel.Wrap(nil, []int32{1})))
		},
		"an event that has ended": func(_ *script, evt *core.Event, a kernel.Array[int64]) error {
			if evt.Entry() == 0 {
				kept = a.First(kernel.Make[int32](evt, 1))
			}
			_, err := kept.Host(evt)
			return err
		},
	} {
		r := onHost()
		r.first = func(s *script, evt *core.Event) error { return use(s, evt, kernel.Make[int64](evt, 10)) }
		if _, err := r.try(t, 2, "EventDataSvc.EventSlots=1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// countDown is a loop over a shrinking list, in which element i lasts for i%rounds+1 rounds. tripled triples in each.
func countDown(s *script, evt *core.Event, n, rounds, most int) (values, tripled kernel.Array[int64], ran int, err error) {
	start := make([]int64, n)
	for i := range start {
		start[i] = int64(i%rounds + 1)
	}
	values, tripled = kernel.Wrap(evt, start), kernel.MakeUnzeroed[int64](evt, 1)
	if err := s.run(evt, sample.RampTask(1, tripled, 1)); err != nil {
		return values, tripled, 0, err
	}
	ran, err = kernel.Repeat(evt, s.KernelRunnerSvc, most, func(runner interfaces.IKernelRunnerSvc, again kernel.Array[int32]) error {
		keep := kernel.MakeUnzeroed[bool](evt, n)
		markErr := runner.Execute(evt, sample.PositiveTask(n, keep, values))
		positions, count, err := reduce.Compact(evt, runner, keep)
		return errors.Join(markErr, err,
			runner.Execute(evt, sample.CountDownTask(n, again, values, positions.First(count)).First(count)),
			runner.Execute(evt, sample.RowSumsTask(1, kernel.Make[int64](evt, 1), tripled, 1)),
			runner.Execute(evt, sample.ScaleTask(1, tripled, 3)))
	})
	return values, tripled, ran, err
}

func powerOfThree(exponent int) func(int64) int64 {
	power := int64(1)
	for range exponent {
		power *= 3
	}
	return func(int64) int64 { return power }
}

func TestALoopRunsJustTheRoundsThatAreAskedFor(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = func(s *script, evt *core.Event) error {
			rounds, most := []int{1, 4, 5, 2, 70, 17}[evt.Entry()%6], []int{100, 5}[evt.Entry()/6%2]
			values, tripled, ran, err := countDown(s, evt, 9000, rounds, most)
			if ran != min(rounds, most) || errors.Is(err, kernel.ErrUnfinished) != (rounds > most) || rounds <= most && err != nil {
				return fmt.Errorf("%d rounds of %d with at most %d: %w", ran, rounds, most, err)
			}
			return errors.Join(expect(evt, tripled, powerOfThree(ran)),
				expect(evt, values, func(i int64) int64 { return max(0, i%int64(rounds)+1-int64(ran)) }))
		}
		for _, placement := range everyPlacement {
			r.run(t, 12, placement, "KernelRunnerSvc.PoisonMemory=true")
		}
	})
}

// Results after the loop are those of its last round, although the inputs have changed since.
func TestSkippedRoundsChangeNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = func(s *script, evt *core.Event) error {
			values, first := kernel.Wrap(evt, []int64{2}), kernel.Wrap(evt, []int32{0})
			var before kernel.Array[int64]
			_, err := kernel.Repeat(evt, s.KernelRunnerSvc, 10, func(runner interfaces.IKernelRunnerSvc, again kernel.Array[int32]) (err error) {
				before, err = reduce.Gather(evt, runner, values, first)
				return errors.Join(err, runner.Execute(evt, sample.CountDownTask(1, again, values, first)))
			})
			return errors.Join(err, expect(evt, before, func(int64) int64 { return 1 }))
		}
		r.run(t, 10)
	})
}

func TestALoopSeldomWaits(t *testing.T) {
	const events, rounds = 5, 40
	r := onHost()
	var flights atomic.Int64
	r.start = func(s *script) error {
		s.inject(gpu.Faults{Enqueue: func(op gpu.Op) error {
			if op.Kind == gpu.OpRecord {
				flights.Add(1)
			}
			return nil
		}})
		return nil
	}
	r.first = func(s *script, evt *core.Event) error {
		_, _, _, err := countDown(s, evt, 100, rounds, 100)
		return err
	}
	r.run(t, events, "EventDataSvc.EventSlots=1")
	if flights.Load() > events*rounds/4 {
		t.Errorf("the host waited %d times in %d rounds", flights.Load(), events*rounds)
	}
}

func TestMisusedLoopsAreRefused(t *testing.T) {
	type runner = interfaces.IKernelRunnerSvc
	for want, body := range map[string]func(s *script, evt *core.Event, inner runner, again kernel.Array[int32]) error{
		"has given its runner no task": func(*script, *core.Event, runner, kernel.Array[int32]) error { return nil },
		"give every task to the body's own runner": func(s *script, evt *core.Event, _ runner, again kernel.Array[int32]) error {
			return s.run(evt, sample.SetCountTask(1, again, 0))
		},
		"call Host after the loop": func(_ *script, evt *core.Event, inner runner, _ kernel.Array[int32]) error {
			a := kernel.Make[int64](evt, 1)
			return errors.Join(inner.Execute(evt, sample.RampTask(1, a, 0)), expect(evt, a, func(int64) int64 { return 0 }))
		},
		"cannot repeat a *kernelrunnersvc_test.handWritten": func(_ *script, evt *core.Event, inner runner, _ kernel.Array[int32]) error {
			return inner.Execute(evt, &handWritten{})
		},
		"cannot have another loop": func(_ *script, evt *core.Event, inner runner, _ kernel.Array[int32]) error {
			_, err := kernel.Repeat(evt, inner, 1, nil)
			return err
		},
		"has not ended after 9 rounds": func(_ *script, evt *core.Event, inner runner, again kernel.Array[int32]) error {
			return inner.Execute(evt, sample.SetCountTask(1, again, 1))
		},
		"table[3] with length 1": func(_ *script, evt *core.Event, inner runner, again kernel.Array[int32]) error {
			out, at := kernel.Make[int64](evt, 1), kernel.Wrap(evt, []int64{0})
			return errors.Join(inner.Execute(evt, sample.SetCountTask(1, again, 1)),
				inner.Execute(evt, sample.GatherTask(1, out, kernel.Wrap(evt, []int64{3}), at)),
				inner.Execute(evt, sample.GatherTask(1, at, out, kernel.Make[int64](evt, 1))))
		},
	} {
		r := onHost()
		r.first = func(s *script, evt *core.Event) error {
			_, err := kernel.Repeat(evt, s.KernelRunnerSvc, 9, func(inner runner, again kernel.Array[int32]) error { return body(s, evt, inner, again) })
			return err
		}
		if _, err := r.try(t, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
