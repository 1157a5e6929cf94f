package speed

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/internal/cpupath"
)

const radius, limit = 1.5, 14

// someTiles scatters n points over a square of the given width.
func someTiles(n int, width float32) tiles {
	r := rand.New(rand.NewPCG(1, 1))
	t := tiles{starts: make([]int32, side*side+1)}
	home := func(i int32) int { return cell(t.x[i])*side + cell(t.y[i]) }
	for i := range int32(n) {
		t.x, t.y, t.weight = append(t.x, width*r.Float32()), append(t.y, width*r.Float32()), append(t.weight, 2*r.Float32())
		t.members = append(t.members, i)
		t.starts[home(i)+1]++
	}
	slices.SortStableFunc(t.members, func(a, b int32) int { return home(a) - home(b) })
	for i := range side * side {
		t.starts[i+1] += t.starts[i]
	}
	return t
}

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheTwinsDoTheSameWork(t *testing.T) {
	const n = 1000
	p, got, want := someTiles(n, 16), make([]float32, n), make([]float32, n)
	succeed(t, iteratedCPU(n, got, p, radius, limit))
	succeed(t, pastedCPU(n, want, p.x, p.y, p.weight, p.starts, p.members, radius, limit))
	if !slices.Equal(got, want) || slices.Max(got) <= limit || slices.Min(got) >= limit {
		t.Errorf("the twins differ, or do not take both ways out: their sums are from %v to %v", slices.Min(got), slices.Max(got))
	}
}

// alternate runs the forms in turn, so that they share any disturbance, and returns their median times.
func alternate(b *testing.B, forms ...func()) (medians []float64) {
	times := make([][]time.Duration, len(forms))
	for b.Loop() {
		for i, form := range forms {
			start := time.Now()
			form()
			times[i] = append(times[i], time.Since(start))
		}
	}
	for _, list := range times {
		medians = append(medians, median(list))
	}
	b.ReportMetric(medians[0], "ns/op")
	return medians
}

func BenchmarkIteratorOnHost(b *testing.B) {
	const n = 1024
	p, out := someTiles(n, 16), make([]float32, n)
	times := alternate(b,
		func() { succeed(b, iteratedCPU(n, out, p, radius, limit)) },
		func() { succeed(b, pastedCPU(n, out, p.x, p.y, p.weight, p.starts, p.members, radius, limit)) })
	b.ReportMetric(times[0]/times[1], "x-time-of-pasted")
}

// BenchmarkVariableLoopsOnHost sets kernels with loops of variable length beside their scalar Go copies.
func BenchmarkVariableLoopsOnHost(b *testing.B) {
	const n = 4096
	out, in, offsets := make([]float32, n), spread(n, 0.1, 3), make([]int32, n+1)
	for i := range n {
		offsets[i+1] = offsets[i] + int32(i%5)
	}
	cells := spread(int(offsets[n]), 0, 1)
	for _, c := range []struct {
		name string
		run  func() error
	}{
		{"kepler", func() error { return keplerCPU(n, out, in) }},
		{"potential", func() error { return potentialCPU(n, out, in, in[:100]) }},
		{"corrected", func() error { return correctedCPU(n, out, in, cells, offsets) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			times := alternate(b, func() { succeed(b, c.run()) }, func() {
				defer cpupath.Set(cpupath.Set(cpupath.Go))
				succeed(b, c.run())
			})
			b.ReportMetric(times[1]/times[0], "x-faster-than-Go")
		})
	}
}

// BenchmarkFormsOnDevice times whole tasks, each waited for, on data that stays on a GPU.
func BenchmarkFormsOnDevice(b *testing.B) {
	gpu, err := device.OpenGPU(0, device.Limits{})
	if err != nil {
		testenv.NoGPU(b, err)
	}
	defer gpu.Close()
	stream, err := gpu.NewStream()
	succeed(b, err)
	defer stream.Close()
	// launcher makes a first launch, which compiles and uploads, and returns what makes the others.
	launcher := func(b *testing.B, newTask func() *kernel.Task) func() {
		run := func() {
			task := newTask()
			err := task.Execute(interfaces.HoldStream(stream, nil))
			if err == nil {
				err = stream.Synchronize()
			}
			task.Finished(err, false)
			succeed(b, task.Wait(nil))
		}
		run()
		return run
	}

	b.Run("iterator", func(b *testing.B) {
		const n = 1 << 20
		p, out := someTiles(n, side), kernel.MakeUnzeroed[float32](nil, n)
		t := tilesArrays{kernel.Constant(p.x), kernel.Constant(p.y), kernel.Constant(p.weight), kernel.Constant(p.starts), kernel.Constant(p.members)}
		times := alternate(b,
			launcher(b, func() *kernel.Task { return iteratedTask(n, out, t, radius, limit) }),
			launcher(b, func() *kernel.Task { return pastedTask(n, out, t.x, t.y, t.weight, t.starts, t.members, radius, limit) }))
		b.ReportMetric(times[0]/times[1], "x-time-of-pasted")
	})

	// internal/handwritten/groups.h repeats these.
	const height, width, trackCount = 1 << 13, 1 << 14, 1 << 20
	offsets := make([]int32, trackCount+1)
	for i := range trackCount {
		offsets[i+1] = offsets[i] + int32(20+i*7%61)
	}
	in, ys, starts := kernel.Constant(spread(width*height, -1, 1)), kernel.Constant(spread(int(offsets[trackCount]), 0, 3)), kernel.Constant(offsets)
	counts, out, lines := kernel.Make[int32](nil, bins), kernel.MakeUnzeroed[float32](nil, width*height), kernel.MakeUnzeroed[line](nil, trackCount)
	byHand := baseline(b, "--fmad=false", "-DGROUPS")
	for _, c := range []struct {
		name string
		task func() *kernel.Task
		sum  func(*testing.B) uint32
	}{
		{"histogram", func() *kernel.Task { return histogramTask(in.Len()/valuesAGroup, counts, in) }, nil},
		{"transpose", func() *kernel.Task { return transposeTask(width/tileSide, height/tileSide, out, in, width, height) }, func(b *testing.B) uint32 { return checksum(b, out) }},
		{"fit", func() *kernel.Task { return fitTask(trackCount, lines, in, ys, starts) }, func(b *testing.B) uint32 { return checksum(b, lines) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			ours := alternate(b, launcher(b, c.task))[0]
			b.ReportMetric(ours/byHand[c.name].ns, "x-time-of-CUDA")
			if c.sum != nil && c.sum(b) != byHand[c.name].checksum {
				b.Error("the hand-written CUDA gives other bits")
			}
		})
	}
}
