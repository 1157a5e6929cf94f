package kernels

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/athrun/athrun/bench/kernels/handwritten"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
)

// baseline builds and runs the hand-written CUDA, and returns its times by name.
func baseline(b *testing.B, flags ...string) map[string]float64 {
	dir := b.TempDir()
	if err := os.CopyFS(dir, handwritten.CUDA); err != nil {
		b.Fatal(err)
	}
	build := exec.Command(testenv.Program(b, "nvcc"), append(flags, "-O3", "-arch=native", "timing.cu", "-o", "timing")...)
	build.Dir = dir
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	out, err := exec.Command(dir + "/timing").CombinedOutput()
	if err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	times := map[string]float64{}
	for line := range strings.Lines(string(out)) {
		var name string
		var ns float64
		if _, err := fmt.Sscan(line, &name, &ns); err != nil {
			b.Fatal(err)
		}
		times[name] = ns
	}
	return times
}

// BenchmarkGPU times whole tasks, each waited for, on data that stays on the device.
func BenchmarkGPU(b *testing.B) {
	gpu, err := device.OpenGPU(0, device.Limits{})
	if err != nil {
		testenv.NoGPU(b, err)
	}
	defer gpu.Close()
	stream, err := gpu.NewStream()
	if err != nil {
		b.Fatal(err)
	}
	defer stream.Close()
	exact, usual := baseline(b, "--fmad=false"), baseline(b, "-DLIBRARY_MATHS")

	const floats, pairs, states = 1 << 28, 1 << 26, 1 << 23
	in, out := kernel.Wrap(nil, spread(floats, -1, 1)), kernel.MakeUnzeroed[float32](nil, floats)
	var m [6]kernel.Array[float32]
	for i, column := range muons(pairs) {
		m[i] = kernel.Wrap(nil, column)
	}
	masses := kernel.MakeUnzeroed[float32](nil, pairs)
	before, after := kernel.Wrap(nil, tracks(spread(20*states, 0.5, 1))), kernel.MakeUnzeroed[track](nil, states)

	for _, c := range []struct {
		name string
		task func() *kernel.Task
	}{
		{"multiply", func() *kernel.Task { return multiplyTask(floats, out, in, 1.23) }},
		{"polynomial", func() *kernel.Task { return polynomialTask(floats, out, in, coefficients) }},
		{"pairMass", func() *kernel.Task { return pairMassTask(pairs, masses, m[0], m[1], m[2], m[3], m[4], m[5]) }},
		{"kalman", func() *kernel.Task { return kalmanTask(states, after, before, in, projection, variance) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			run := func() time.Duration {
				start, task := time.Now(), c.task()
				err := task.Execute(interfaces.HoldStream(stream, nil))
				if err == nil {
					err = stream.Synchronize()
				}
				if task.Finished(err, false); task.Wait(nil) != nil {
					b.Fatal(task.Wait(nil))
				}
				return time.Since(start)
			}
			run() // compiles and uploads
			var times []time.Duration
			for b.Loop() {
				times = append(times, run())
			}
			ours := median(times)
			b.ReportMetric(ours, "ns/op")
			b.ReportMetric(ours/exact[c.name], "x-time-of-CUDA")
			b.ReportMetric(ours/usual[c.name], "x-time-of-default-nvcc")
			if c.name == "multiply" {
				b.ReportMetric(100*exact["copy"]/ours, "%-of-copy")
			}
		})
	}
}
