//go:build cgo

package speed

import (
	"math"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/athrun/athrun/kernel/testdata/speed/internal/handwritten"
)

// cpuCase is one computation in three forms, which all write out.
type cpuCase struct {
	name     string
	out      []float32
	compiled func() error
	plain, c func()
}

// plainMuon is muon as written with Go's math.
func plainMuon(pt, eta, phi float32) fourVector {
	sin, cos := math.Sincos(float64(phi))
	z := pt * float32(math.Sinh(float64(eta)))
	return fourVector{pt * float32(cos), pt * float32(sin), z, float32(math.Sqrt(float64(pt*pt + z*z + muonMass*muonMass)))}
}

//go:noinline
func plainMultiply(out, in []float32, by float32) {
	for i, x := range in[:len(out)] {
		out[i] = x * by
	}
}

// aligned puts values at the start of a cache line, as athrun's arrays are.
func aligned(values []float32) []float32 {
	room := make([]float32, len(values)+16)
	room = room[-uintptr(unsafe.Pointer(&room[0]))%64/4:][:len(values)]
	copy(room, values)
	return room
}

// cpuCases keep their data in cache: up to 32 KiB for the first two, and 170 KiB for the last.
func cpuCases() []cpuCase {
	const n, fewer = 4096, 1024
	in, out, outTracks := aligned(spread(n, -1, 1)), aligned(make([]float32, n)), make([]float32, 20*fewer)
	m, states := muons(n), spread(20*fewer, 0.5, 1)
	return []cpuCase{{
		"multiply", out,
		func() error { return multiplyCPU(n, out, in, 1.23) },
		func() { plainMultiply(out, in, 1.23) },
		func() { handwritten.Multiply(out, in, 1.23) },
	}, {
		"polynomial", out,
		func() error { return polynomialCPU(n, out, in, coefficients) },
		func() {
			for i := range out {
				polynomial(i, out, in, coefficients)
			}
		},
		func() { handwritten.Polynomial(out, in, coefficients) },
	}, {
		"pairMass", out,
		func() error { return pairMassCPU(n, out, m[0], m[1], m[2], m[3], m[4], m[5]) },
		func() {
			for i := range out {
				a, b := plainMuon(m[0][i], m[1][i], m[2][i]), plainMuon(m[3][i], m[4][i], m[5][i])
				x, y, z, e := a.x+b.x, a.y+b.y, a.z+b.z, a.e+b.e
				out[i] = float32(math.Sqrt(math.Abs(float64(e*e - x*x - y*y - z*z))))
			}
		},
		func() { handwritten.PairMass(out, m) },
	}, {
		"kalman", outTracks,
		func() error { return kalmanCPU(fewer, tracks(outTracks), tracks(states), in, projection, variance) },
		func() {
			for i := range fewer {
				kalman(i, tracks(outTracks), tracks(states), in, projection, variance)
			}
		},
		func() { handwritten.Kalman(outTracks, states, in[:fewer], projection, variance) },
	}}
}

func TestBaselinesDoTheSameWork(t *testing.T) {
	for _, c := range cpuCases() {
		if err := c.compiled(); err != nil {
			t.Fatal(err)
		}
		want := slices.Clone(c.out)
		clear(c.out)
		if c.c(); !slices.Equal(c.out, want) {
			t.Errorf("%s: the hand-written C gives other bits", c.name)
		}
		clear(c.out)
		c.plain()
		if !slices.EqualFunc(c.out, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.2 }) {
			t.Errorf("%s: the plain Go loop gives other values", c.name)
		}
	}
}

// BenchmarkCPU takes the three forms in turn, so that they share any disturbance,
// and compares their median times.
func BenchmarkCPU(b *testing.B) {
	for _, c := range cpuCases() {
		b.Run(c.name, func(b *testing.B) {
			compiled := func() {
				if err := c.compiled(); err != nil {
					b.Fatal(err)
				}
			}
			var times [3][]time.Duration
			for b.Loop() {
				for i, form := range []func(){compiled, c.plain, c.c} {
					const calls = 100
					start := time.Now()
					for range calls {
						form()
					}
					times[i] = append(times[i], time.Since(start)/calls)
				}
			}
			ours := median(times[0])
			b.ReportMetric(ours, "ns/op")
			b.ReportMetric(median(times[1])/ours, "x-faster-than-Go")
			b.ReportMetric(ours/median(times[2]), "x-time-of-C")
		})
	}
}
