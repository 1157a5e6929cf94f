package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/reduce"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

func medianTime(times int, f func()) time.Duration {
	var all []time.Duration
	for range times {
		began := time.Now()
		f()
		all = append(all, time.Since(began))
	}
	slices.Sort(all)
	return all[times/2]
}

// BenchmarkSharing times one task of a million indices in a job with one thread, and in one with a thread for
// each processor. What the machine can give is shown by as many goroutines that each take an equal part.
func BenchmarkSharing(b *testing.B) {
	const n, times = 1_000_000, 5
	processors, in, out := runtime.GOMAXPROCS(0), seeds(n), make([]int64, n)
	for _, steps := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(steps, "steps"), func(b *testing.B) {
			var took time.Duration
			var tally []sample.Tally
			r := onHost()
			r.first = func(s *script, evt *core.Event) (err error) {
				tally = make([]sample.Tally, 1)
				took = medianTime(times, func() {
					err = errors.Join(err, s.run(evt, sample.StirTask(n, kernel.Wrap(evt, out), kernel.Wrap(evt, in), kernel.Wrap(evt, tally), steps)))
				})
				return err
			}
			r.run(b, 1, "KernelRunnerSvc.Placement=cpu", "AvalancheSchedulerSvc.ThreadPoolSize=1")
			alone, want, wantTally := took, slices.Clone(out), tally[0]
			clear(out)
			r.run(b, 1, "KernelRunnerSvc.Placement=cpu", fmt.Sprint("AvalancheSchedulerSvc.ThreadPoolSize=", processors))
			if !slices.Equal(out, want) || tally[0] != wantTally {
				b.Error("the results differ")
			}
			split := medianTime(times, func() {
				var all sync.WaitGroup
				for i := range processors {
					from, to := i*n/processors, (i+1)*n/processors
					all.Go(func() { _ = sample.StirCPU(to-from, out[from:to], in[from:to], make([]sample.Tally, 1), steps) })
				}
				all.Wait()
			})
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(processors), "threads")
			b.ReportMetric(alone.Seconds()*1e3, "ms-alone")
			b.ReportMetric(float64(alone)/float64(took), "speed-up")
			b.ReportMetric(float64(alone)/float64(split), "by-hand")
		})
	}
}

// compareOnGPU reports the time of an event in each form, with one event in flight and with many.
func compareOnGPU(b *testing.B, events int, forms []string, event func(s *script, evt *core.Event, form string) error) {
	r := onGPU(b)
	for _, slots := range []int{1, 32} {
		b.Run(fmt.Sprint(slots, "slots"), func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			for _, form := range forms {
				warmUp := events / 2
				var began time.Time
				r.first = func(s *script, evt *core.Event) error {
					if evt.Entry() == int64(warmUp) {
						began = time.Now()
					}
					return event(s, evt, form)
				}
				r.stop = func(*script) error {
					b.ReportMetric(time.Since(began).Seconds()*1e6/float64(events), "us-"+form)
					return nil
				}
				r.run(b, warmUp+events, fmt.Sprint("EventDataSvc.EventSlots=", slots))
			}
		})
	}
}

// BenchmarkCounts compacts a million values to a thousand, and works on and reads those: in arrays of
// the full length, after waiting for the count, and with the count left on the device.
func BenchmarkCounts(b *testing.B) {
	const n = 1_000_000
	compareOnGPU(b, 3000, []string{"whole", "waiting", "First"}, func(s *script, evt *core.Event, form string) error {
		values, keep := kernel.MakeUnzeroed[int64](evt, n), kernel.MakeUnzeroed[bool](evt, n)
		markErr := s.run(evt, sample.RampTask(n, values, 1), sample.MultiplesTask(n, keep, values, 1000))
		positions, count, err := reduce.Compact(evt, s.KernelRunnerSvc, keep)
		switch form {
		case "waiting":
			kept, err := count.Host(evt)
			if err != nil {
				return err
			}
			positions = positions.Slice(0, int(kept[0]))
		case "First":
			positions = positions.First(count)
		}
		live, gatherErr := reduce.Gather(evt, s.KernelRunnerSvc, values, positions)
		scaleErr := s.run(evt, sample.ScaleTask(live.Cap(), live, 2).First(live.Count()))
		results, hostErr := live.Host(evt)
		if err := errors.Join(markErr, err, gatherErr, scaleErr, hostErr); err != nil {
			return err
		}
		if results[999] != 2*n {
			return fmt.Errorf("the last result is %d", results[999])
		}
		return nil
	})
}

// BenchmarkRepeat runs 30 rounds of a small task, with a wait for the flag in each and as one loop.
func BenchmarkRepeat(b *testing.B) {
	const rounds = 30
	first := kernel.Constant([]int32{0})
	compareOnGPU(b, 600, []string{"waiting", "Repeat"}, func(s *script, evt *core.Event, form string) (err error) {
		left, ran := kernel.MakeUnzeroed[int64](evt, 1), 0
		if err := s.run(evt, sample.RampTask(1, left, rounds)); err != nil {
			return err
		}
		round := func(runner interfaces.IKernelRunnerSvc, again kernel.Array[int32]) error {
			return runner.Execute(evt, sample.CountDownTask(1, again, left, first))
		}
		if form == "Repeat" {
			ran, err = kernel.Repeat(evt, s.KernelRunnerSvc, 100, round)
		}
		for more := form == "waiting"; more && err == nil; ran++ {
			again := kernel.Make[int32](evt, 1)
			submitErr := round(s.KernelRunnerSvc, again)
			flag, hostErr := again.Host(evt)
			err = errors.Join(submitErr, hostErr)
			more = err == nil && flag[0] != 0
		}
		if ran != rounds {
			return errors.Join(err, fmt.Errorf("%d rounds", ran))
		}
		return err
	})
}
