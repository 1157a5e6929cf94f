package kernelrunnersvc_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

const viewsOfAnEvent = 12

// inViews runs the rig's second step in a view for each element of the first's product.
var inViews = []string{"ApplicationMgr.TopAlg=[First, EventViews]", "EventViews.ForEach=Product", "EventViews.As=Element", "EventViews.Run=Second"}

func putRamp(s *script, evt *core.Event) error {
	table := kernel.MakeUnzeroed[int64](evt, viewsOfAnEvent)
	s.Product.Put(evt, table)
	return s.run(evt, sample.RampTask(table.Len(), table, evt.Entry()))
}

// readTable has a task of the view read the event's table at a position.
func readTable(s *script, evt *core.Event, table kernel.Array[int64], position int) (kernel.Array[int64], error) {
	at, out := kernel.MakeUnzeroed[int64](evt, 1), kernel.MakeUnzeroed[int64](evt, 1)
	return out, s.run(evt, sample.RampTask(1, at, int64(position)), sample.GatherTask(1, out, table, at))
}

func TestViewsThatWaitShareLaunches(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = putRamp
		r.second = func(s *script, evt *core.Event, table kernel.Array[int64]) error {
			position, _ := evt.View()
			out, err := readTable(s, evt, table, position)
			if err != nil {
				return err
			}
			got, err := out.Host(evt)
			if err == nil && got[0] != evt.Entry()+int64(position) {
				return fmt.Errorf("it got %d", got[0])
			}
			return err
		}
		r.run(t, 40, inViews...)
		if r.backend != "host" {
			return
		}
		// While one view's launch keeps the device busy, those of the others gather.
		r.start = func(s *script) error {
			s.inject(gpu.Faults{Run: func(gpu.Op) error { time.Sleep(2 * time.Millisecond); return nil }})
			return nil
		}
		const events = 4
		alone := r.run(t, events, append(inViews, "EventDataSvc.EventSlots=1", "KernelRunnerSvc.NParallelKernels=1")...)
		if k := alone.Kernels["sample.Gather"]; k.Tasks["host0"] != events*viewsOfAnEvent || k.MeanBatch < 2 {
			t.Errorf("with one event at a time: %+v", k)
		}
	})
}

func TestATasksFaultNamesItsView(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.first = putRamp
		r.second = func(s *script, evt *core.Event, table kernel.Array[int64]) error {
			position, _ := evt.View()
			if position == 7 {
				position = viewsOfAnEvent
			}
			_, err := readTable(s, evt, table, position)
			return err
		}
		for _, placement := range []string{"gpu", "cpu"} {
			_, err := r.try(t, 1, append(inViews, "KernelRunnerSvc.Placement="+placement)...)
			if want := "event 0: Second in view 7 of EventViews: kernel sample.Gather"; !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("on the %s: got %v, want %q", placement, err, want)
			}
		}
	})
}
