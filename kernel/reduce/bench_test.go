package reduce_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/internal/crosscheck"
	"github.com/athrun/athrun/kernel/reduce"
)

// timed calls eachEvent. Only within a job do arrays come from pools, as a user's do.
type timed struct{ core.Algorithm }

var eachEvent func(*core.Event) error

func init() { core.Declare("Timed", func() *timed { return new(timed) }) }

func (*timed) Execute(evt *core.Event) error { return eachEvent(evt) }

func scramble(i int) uint32 {
	x := uint64(i+1) * 0x9e3779b97f4a7c15
	return uint32((x ^ x>>32) * 0xd6e8feb86659fd93 >> 32)
}

func table[T any](n int, of func(uint32) T) kernel.Array[T] {
	values := make([]T, n)
	for i := range values {
		values[i] = of(scramble(i))
	}
	return kernel.Constant(values)
}

// BenchmarkGPU times whole calls, each waited for, on data that stays on the device. ATHRUN_TEST_CUB
// names a file with the output of bench/baselines/primitives.cu.
func BenchmarkGPU(b *testing.B) {
	runner := crosscheck.GPURunner(b)
	baseline, err := os.ReadFile(os.Getenv("ATHRUN_TEST_CUB"))
	if err != nil {
		testenv.Missing(b, "needs CUB's times: %v", err)
	}
	for line := range strings.Lines(string(baseline)) {
		var name string
		var n int
		var cub float64
		var checksum uint32
		if _, err := fmt.Sscan(line, &name, &n, &cub, &checksum); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
			ours, sum := measure(b, operation(name, n, runner))
			if sum != checksum {
				b.Error("CUB gives another result")
			}
			b.ReportMetric(ours, "ns/op")
			b.ReportMetric(ours/cub, "x-time-of-CUB")
		})
	}
}

type call func(*core.Event) (kernel.Array[int32], error)

func operation(name string, n int, runner interfaces.IKernelRunnerSvc) call {
	switch name {
	case "scan":
		counts := table(n, func(x uint32) int32 { return int32(x % 16) })
		return func(evt *core.Event) (kernel.Array[int32], error) { return reduce.Offsets(evt, runner, counts) }
	case "compact":
		keep := table(n, func(x uint32) bool { return x%2 == 1 })
		return func(evt *core.Event) (kernel.Array[int32], error) {
			positions, _, err := reduce.Compact(evt, runner, keep)
			return positions, err
		}
	}
	keys := table(n, func(x uint32) uint32 { return x })
	return func(evt *core.Event) (kernel.Array[int32], error) { return reduce.SortBy(evt, runner, keys) }
}

// measure returns the median time in ns, and the checksum of the last result.
func measure(b *testing.B, c call) (ns float64, checksum uint32) {
	const events = 201
	var times []time.Duration
	eachEvent = func(evt *core.Event) error {
		start := time.Now()
		result, err := c(evt)
		times = append(times, time.Since(start))
		if err != nil || len(times) < events {
			return err
		}
		values, err := result.Host(evt)
		for _, value := range values {
			checksum = checksum*31 + uint32(value)
		}
		return err
	}
	athruntest.Run(b, athruntest.Algorithm("Timed"), athruntest.Set(fmt.Sprint("ApplicationMgr.EvtMax=", events),
		"ApplicationMgr.Device=cpu", "EventDataSvc.EventSlots=1", "MessageSvc.OutputLevel=warning"))
	slices.Sort(times)
	return float64(times[events/2]), checksum
}
