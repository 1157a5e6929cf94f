package avalancheschedulersvc_test

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// BenchmarkAllocations counts them over the second half of a job with a real graph.
func BenchmarkAllocations(b *testing.B) {
	var before, after runtime.MemStats
	half := int64(max(b.N/2, 1))
	jobtest.Job{
		YAML: fmt.Sprintf("Include: [%q]\nApplicationMgr: {TopAlg: [Sequencer/Top, Probe]}", testenv.Shared(b, "gaudi", "atlas_q431.json")),
		Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			if evt.Entry() == half {
				runtime.ReadMemStats(&before)
			} else if evt.Entry() == 2*half {
				runtime.ReadMemStats(&after)
			}
			return nil
		},
	}.Run(b, jobtest.Events(int(2*half)+2000), jobtest.Threads(2), jobtest.Slots(4), "CPUCrunchSvc.TimeScale=0").Succeeded(b)
	b.ReportMetric(float64(int64(after.Mallocs-before.Mallocs))/float64(half), "allocs/event")
}

// BenchmarkWait is the cost of an event whose one algorithm gives up its worker and gets one back.
func BenchmarkWait(b *testing.B) {
	for _, slots := range []int{4, 256, 4096} {
		b.Run(fmt.Sprint(slots, "slots"), func(b *testing.B) {
			d := newDevice(b, 0)
			b.ReportAllocs()
			jobtest.Job{YAML: "ApplicationMgr: {TopAlg: [Probe]}", Execute: func(_ *jobtest.Probe, evt *core.Event) error { return d.wait(evt) }}.
				Run(b, jobtest.Events(b.N), jobtest.Threads(2), jobtest.Slots(slots)).Succeeded(b)
		})
	}
}

// BenchmarkFullSlots is the cost of an algorithm when every slot holds an event: in a chain of 100,
// the first waits until all the slots have come to it.
func BenchmarkFullSlots(b *testing.B) {
	job := "ApplicationMgr: {TopAlg: [Probe/A0"
	keys := "A0: {Writes: [k0]}\n"
	for i := 1; i < 100; i++ {
		job += fmt.Sprint(", CPUCruncher/A", i)
		keys += fmt.Sprintf("A%d: {inpKeys: [k%d], outKeys: [k%d]}\n", i, i-1, i)
	}
	for _, slots := range []int{4, 64, 4096} {
		b.Run(fmt.Sprint(slots, "slots"), func(b *testing.B) {
			d := newBarrier(b, slots)
			result := jobtest.Job{YAML: job + "]}\n" + keys, Execute: func(_ *jobtest.Probe, evt *core.Event) error { return d.wait(evt) }}.
				Run(b, jobtest.Events(b.N), jobtest.Threads(2), jobtest.Slots(slots), "EventLoopMgr.MaxLead=1000000000").Succeeded(b)
			b.ReportMetric(result.LoopSeconds*1e9/100/float64(b.N), "ns/algorithm")
		})
	}
}

// newBarrier returns a device that answers once n are waiting, or no more seem to come.
func newBarrier(b *testing.B, n int) *device {
	d := idleDevice(b)
	go func() {
		var held []*launch.Latch
		tick := time.NewTicker(time.Millisecond)
		defer tick.Stop()
		for quiet := false; ; {
			select {
			case l, open := <-d.waits:
				if !open {
					return
				}
				if held, quiet = append(held, l), false; len(held) < n {
					continue
				}
			case <-tick.C:
				if quiet = !quiet; quiet {
					continue
				}
			}
			for _, l := range held {
				l.Finish(nil)
			}
			held = held[:0]
		}
	}()
	return d
}
