//go:build cuda

package kernelrunnersvc_test

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/cub"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

func TestCUBSortsBetweenTwoKernels(t *testing.T) {
	const n, events = 100_000, 30
	r, path := onGPU(t), filepath.Join(t.TempDir(), "sort.so")
	build := exec.Command(testenv.Program(t, "nvcc"), "-arch=native", "-shared", "-Xcompiler=-fPIC", "internal/cub/sort.cu", "-o", path)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	library, err := cub.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	needed, err := library.SortKeys(0, 0, 0, 0, n, 0)
	if err != nil {
		t.Fatal(err)
	}
	r.first = func(s *script, evt *core.Event) error {
		keys, sorted := kernel.MakeUnzeroed[int64](evt, n), kernel.MakeUnzeroed[int64](evt, n)
		in, out, temporary := device.Reads(keys), device.Writes(sorted), device.Scratch(kernel.MakeUnzeroed[byte](evt, needed))
		work := device.Work{
			Name: "cub.SortKeys", Arrays: []device.Use{in, out, temporary},
			GPU: func(stream *interfaces.Stream) error {
				return device.Enqueue(stream, "cub.SortKeys", func(cudaStream uintptr) error {
					_, err := library.SortKeys(temporary.Address(), temporary.Len(), in.Address(), out.Address(), in.Len(), cudaStream)
					return err
				})
			},
			CPU: func() error {
				copy(out.Slice(), in.Slice())
				slices.Sort(out.Slice())
				return nil
			},
		}
		err := s.run(evt, sample.RampTask(n, keys, evt.Entry()), sample.ScaleTask(n, keys, -1), work.Task(), sample.ScaleTask(n, sorted, 2))
		return errors.Join(err, expect(evt, sorted.Slice(0, 4), func(i int64) int64 { return -2 * (n - 1 - i + evt.Entry()) }))
	}
	var bytes int64
	for _, k := range r.run(t, events).Kernels {
		bytes += k.BytesIn + k.BytesOut
	}
	if bytes != events*4*8 {
		t.Errorf("%d bytes crossed the bus", bytes)
	}
	r.run(t, 3, "ApplicationMgr.CompareDevices=true")
}
