package kernelrunnersvc_test

import (
	"testing"

	"github.com/athrun/athrun/core"
)

// BenchmarkTask runs events of one small task on the host device, so it measures the runtime alone.
func BenchmarkTask(b *testing.B) {
	for _, c := range []struct{ name, placement, slots string }{
		{"cpu", "cpu", "16"},
		{"alone", "gpu", "1"},
		{"batched", "gpu", "256"},
		{"overflow", "overflow", "16"},
		{"adaptive", "adaptive", "16"},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			r := onHost()
			r.first = func(s *script, evt *core.Event) error { return scaleN(s, evt, 16) }
			r.run(b, b.N, "KernelRunnerSvc.Placement="+c.placement, "EventDataSvc.EventSlots="+c.slots)
		})
	}
}
