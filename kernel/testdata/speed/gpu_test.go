package speed

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/testdata/speed/internal/handwritten"
)

// result is a line of timing.cu's output.
type result struct {
	ns       float64
	checksum uint32
}

func checksum[T any](b *testing.B, array kernel.Array[T]) (sum uint32) {
	const words = 1 << 20
	values, err := array.Slice(0, words).Host(nil)
	if err != nil {
		b.Fatal(err)
	}
	for _, bits := range unsafe.Slice((*uint32)(unsafe.Pointer(&values[0])), words) {
		sum += bits
	}
	return sum
}

// resident returns an array that stays on the device. A wrapped slice would not, as its owner may change
// it between tasks. The group fills it.
func resident[T any](group *errgroup.Group, n int, values func() []T) kernel.Array[T] {
	array := kernel.MakeUnzeroed[T](nil, n)
	group.Go(func() error {
		memory, err := array.Host(nil)
		copy(memory, values())
		return err
	})
	return array
}

// buildBaseline has the group build the hand-written CUDA, and returns where the program will be.
func buildBaseline(b *testing.B, group *errgroup.Group, flags ...string) string {
	dir := b.TempDir()
	if err := os.CopyFS(dir, handwritten.CUDA); err != nil {
		b.Fatal(err)
	}
	build := exec.Command(testenv.Program(b, "nvcc"), append(flags, "-O3", "-arch=native", "timing.cu", "-o", "timing")...)
	build.Dir = dir
	group.Go(func() error {
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
		return nil
	})
	return dir + "/timing"
}

// baseline builds and runs it.
func baseline(b *testing.B, flags ...string) map[string]result {
	var group errgroup.Group
	program := buildBaseline(b, &group, flags...)
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	return runBaseline(b, program)
}

func runBaseline(b *testing.B, program string) map[string]result {
	out, err := exec.Command(program).CombinedOutput()
	if err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	results := map[string]result{}
	for line := range strings.Lines(string(out)) {
		var name string
		var r result
		if _, err := fmt.Sscan(line, &name, &r.ns, &r.checksum); err != nil {
			b.Fatal(err)
		}
		results[name] = r
	}
	return results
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

	const floats, pairs, states = 1 << 28, 1 << 26, 1 << 23
	var group errgroup.Group
	exactProgram, usualProgram := buildBaseline(b, &group, "--fmad=false"), buildBaseline(b, &group, "-DLIBRARY_MATHS")
	in := resident(&group, floats, func() []float32 { return spread(floats, -1, 1) })
	var m [6]kernel.Array[float32]
	for i := range m {
		m[i] = resident(&group, pairs, func() []float32 { return muonColumn(pairs, i) })
	}
	before := resident(&group, states, func() []track { return tracks(spread(20*states, 0.5, 1)) })
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	exact, usual := runBaseline(b, exactProgram), runBaseline(b, usualProgram)

	out, masses, after := kernel.MakeUnzeroed[float32](nil, floats), kernel.MakeUnzeroed[float32](nil, pairs), kernel.MakeUnzeroed[track](nil, states)
	ofOut := func(b *testing.B) uint32 { return checksum(b, out) }
	ofMasses := func(b *testing.B) uint32 { return checksum(b, masses) }
	ofAfter := func(b *testing.B) uint32 { return checksum(b, after) }

	for _, c := range []struct {
		name string
		task func() *kernel.Task
		sum  func(*testing.B) uint32
	}{
		{"multiply", func() *kernel.Task { return multiplyTask(floats, out, in, 1.23) }, ofOut},
		{"polynomial", func() *kernel.Task { return polynomialTask(floats, out, in, coefficients) }, ofOut},
		{"pairMass", func() *kernel.Task { return pairMassTask(pairs, masses, m[0], m[1], m[2], m[3], m[4], m[5]) }, ofMasses},
		{"kalman", func() *kernel.Task { return kalmanTask(states, after, before, in, projection, variance) }, ofAfter},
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
			if c.sum(b) != exact[c.name].checksum {
				b.Error("the hand-written CUDA gives other bits")
			}
			ours := median(times)
			b.ReportMetric(ours, "ns/op")
			b.ReportMetric(ours/exact[c.name].ns, "x-time-of-CUDA")
			b.ReportMetric(ours/usual[c.name].ns, "x-time-of-default-nvcc")
			if c.name == "multiply" {
				b.ReportMetric(100*exact["copy"].ns/ours, "%-of-copy")
			}
		})
	}
}
