package kernelrunnersvc_test

import (
	"errors"
	"regexp"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

func TestGroupsOfSeveralEventsShareALaunch(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const width = 100
		r.first = func(s *script, evt *core.Event) error {
			rows := int(evt.Entry() % 7)
			values, sums := kernel.MakeUnzeroed[int64](evt, rows*width), kernel.MakeUnzeroed[int64](evt, rows)
			err := s.run(evt, sample.RampTask(rows*width, values, evt.Entry()), sample.RowSumsTask(rows, sums, values, width))
			return errors.Join(err, expect(evt, sums, func(row int64) int64 { return width*(evt.Entry()+row*width) + width*(width-1)/2 }))
		}
		s := r.run(t, 500, "KernelRunnerSvc.NParallelKernels=1", "EventDataSvc.EventSlots=64")
		if k := s.Kernels["sample.RowSums"]; k.MeanBatch <= 1 {
			t.Errorf("%+v", k)
		}
	})
}

func TestAFaultNamesTheSubmitterToTheReader(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = func(s *script, evt *core.Event) error {
			sums := kernel.Make[int64](evt, 3)
			s.Product.Put(evt, sums)
			return s.run(evt, sample.RowSumsTask(3, sums, kernel.Make[int64](evt, 25), 10))
		}
		r.second = func(_ *script, evt *core.Event, sums kernel.Array[int64]) error {
			_, err := sums.Host(evt)
			return err
		}
		_, err := r.try(t, 1)
		want := `^event 0: First: kernel sample.RowSums in group 2: kernels.go:\d+: slice bounds out of range: .*\[:10\] with capacity 5`
		if err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("got %v", err)
		}
	})
}
