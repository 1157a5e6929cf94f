package kernelrunnersvc_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

const (
	blockLen   = 1024
	blockBytes = 8 * blockLen
)

func blocks(n int) string { return fmt.Sprint("StreamPoolSvc.DeviceMemory=", n*blockBytes) }

// The task is within the budget, but not within what is left of it for good.
func TestTasksThatNeverFitDoNotKeepEachOtherWaiting(t *testing.T) {
	r := onHost()
	r.start = func(s *script) error {
		_, err := device.Alloc[int64](s.StreamPoolSvc.Opened()[0], blockLen)
		return err
	}
	r.first = func(s *script, evt *core.Event) error {
		out, zeros := kernel.MakeUnzeroed[int64](evt, blockLen), kernel.Make[int64](evt, blockLen)
		return errors.Join(s.run(evt, sample.GatherTask(blockLen, out, zeros, zeros)), expect(evt, out, func(int64) int64 { return 0 }))
	}
	r.run(t, 2000, blocks(2), "KernelRunnerSvc.MaxMappedBytes=0")
}

func TestAConstantThatDoesNotFitIsReadFromPinnedMemory(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		values := make([]int64, blockLen)
		for i := range values {
			values[i] = 7 * int64(i)
		}
		table := kernel.Constant(values)
		r.first = func(s *script, evt *core.Event) error {
			positions, out := kernel.MakeUnzeroed[int64](evt, blockLen), kernel.MakeUnzeroed[int64](evt, blockLen)
			err := s.run(evt, sample.RampTask(blockLen, positions, 0), sample.GatherTask(blockLen, out, table, positions))
			return errors.Join(err, expect(evt, out, func(i int64) int64 { return 7 * i }))
		}
		for n := 1; n <= 3; n++ {
			r.run(t, 50, blocks(n), "KernelRunnerSvc.MaxMappedBytes=0")
		}
	})
}
