package gemm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/twin"
)

// BenchmarkGPUMultiply is the product of bench/baselines/gemm.cu. Run it with -benchtime 3x.
func BenchmarkGPUMultiply(b *testing.B) {
	benchmark(b, openGPU(b, device.Limits{}), 20000, 2<<30)
}

// BenchmarkMultiply is the same on the CPU, where the library is gonum.
func BenchmarkMultiply(b *testing.B) { benchmark(b, openHost(b, device.Limits{}), 1024, 6<<20) }

// A GPU at its power limit is slower the more bits of the numbers are random, so the library is timed
// on each kind of data. The baseline's have 31.
const baselineBits, allBits = 31, 53

func benchmark(b *testing.B, d *interfaces.Device, n int, budget int64) {
	pinned := newOperands(b, d, n, baselineBits)
	var library time.Duration
	report := func(b *testing.B, took time.Duration) {
		b.ReportMetric(2e-12*math.Pow(float64(n), 3)/took.Seconds(), "TFLOP/s")
		if library > 0 {
			b.ReportMetric(library.Seconds()/took.Seconds(), "of-library")
		}
	}
	reference := func(b *testing.B) {
		library = median(b, onDevice(b, open(b, d, Options{}), pinned.a, pinned.b))
		report(b, library)
	}
	tiled := func(b *testing.B, o operands, options Options) {
		m := open(b, d, options)
		o.spoil()
		report(b, median(b, func() { o.multiply(b, m, nil) }))
		o.verify(b)
	}
	b.Run("library", reference)
	b.Run("default", func(b *testing.B) { tiled(b, pinned, Options{}) })
	b.Run("budget", func(b *testing.B) { tiled(b, pinned, Options{Memory: budget}) })
	b.Run("unpinned", func(b *testing.B) { tiled(b, newOperands(b, nil, n, baselineBits), Options{}) })
	b.Run("callbacks", func(b *testing.B) {
		m := open(b, d, Options{})
		alone := medianOf(3, func() { pinned.multiply(b, m, nil) })
		both := median(b, func() {
			pinned.multiply(b, m, func(t Tile[float64]) error {
				share := float64(t.Values.Rows*t.Values.Cols) / float64(n*n)
				for start := time.Now(); time.Since(start).Seconds() < share*alone.Seconds(); {
					continue // sleeping would overshoot
				}
				return nil
			})
		})
		b.ReportMetric(both.Seconds()/alone.Seconds(), "of-product-alone")
	})
	pinned.fill(allBits)
	library = 0
	b.Run("53bits/library", reference)
	b.Run("53bits/default", func(b *testing.B) { tiled(b, pinned, Options{}) })
	b.Run("53bits/budget", func(b *testing.B) { tiled(b, pinned, Options{Memory: budget}) })
}

// warmUp rests first. A GPU exceeds its power limit for a moment, which would favour the first case
// and the baseline, whose products follow idle time.
func warmUp(f func()) {
	time.Sleep(time.Second)
	f()
}

// median times the benchmark's iterations.
func median(b *testing.B, f func()) time.Duration {
	warmUp(f)
	var times []time.Duration
	for b.Loop() {
		times = append(times, timed(f))
	}
	return middle(times)
}

func medianOf(runs int, f func()) time.Duration {
	warmUp(f)
	times := make([]time.Duration, runs)
	for i := range times {
		times[i] = timed(f)
	}
	return middle(times)
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func middle(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

type operands struct{ a, b, c Matrix[float64] }

func newOperands(t testing.TB, pinned *interfaces.Device, n, bits int) operands {
	o := operands{square[float64](t, pinned, n), square[float64](t, pinned, n), square[float64](t, pinned, n)}
	o.fill(bits)
	return o
}

// fill makes A and B uniform from -1 to 1, with so many random bits.
func (o operands) fill(bits int) {
	unit := math.Ldexp(2, -bits)
	eachRow(o.a.Rows, func(i int) {
		r := rand.NewPCG(13, uint64(i))
		for _, row := range [][]float64{o.a.Row(i), o.b.Row(i)} {
			for j := range row {
				row[j] = float64(int64(r.Uint64()>>(64-bits)))*unit - 1
			}
		}
	})
}

func (o operands) multiply(t testing.TB, m *Multiplier, onTile func(Tile[float64]) error) {
	must(t, Multiply(t.Context(), m, blas.NoTrans, blas.NoTrans, 1, o.a, o.b, 0, o.c, onTile))
}

func (o operands) spoil() { eachRow(o.c.Rows, func(i int) { floats.AddConst(math.NaN(), o.c.Row(i)) }) }

// verify compares C·x with A·(B·x), to which every element contributes.
func (o operands) verify(t testing.TB) {
	times := func(m Matrix[float64], x []float64) []float64 {
		y := make([]float64, m.Rows)
		eachRow(m.Rows, func(i int) { y[i] = floats.Dot(m.Row(i), x) })
		return y
	}
	x := o.a.Row(0)
	if off := floats.Distance(times(o.c, x), times(o.a, times(o.b, x)), 2); !(off < 1e-5) {
		t.Fatalf("C·x is %g away from A·B·x", off)
	}
}

// onDevice multiplies square matrices that are in device memory already, in one call of the library.
func onDevice(t testing.TB, m *Multiplier, a, b Matrix[float64]) (multiply func()) {
	stream := m.compute[0]
	var addrs [3]gpu.Addr
	for i, values := range [][]float64{a.Data, b.Data, nil} {
		buffer, err := device.Alloc[float64](m.Device(), len(a.Data))
		must(t, err)
		t.Cleanup(buffer.Free)
		must(t, buffer.CopyIn(twin.PublicStream(stream), values))
		addrs[i] = gpu.Addr(buffer.Address())
	}
	n := a.Rows
	g := gpu.Gemm{
		Scalar: gpu.Float64, TransA: 'N', TransB: 'N', M: n, N: n, K: n, Alpha: 1,
		A: addrs[0], B: addrs[1], C: addrs[2], StrideA: n, StrideB: n, StrideC: n,
	}
	return func() {
		must(t, stream.Enqueue(gpu.Op{Kind: gpu.OpNative, Native: func(s uintptr) error { return m.blas[0].Gemm(s, &g) }}))
		must(t, stream.Synchronize())
	}
}
