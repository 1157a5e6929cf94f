package gemm

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
)

func TestAgainstGonum(t *testing.T) {
	d := openHost(t, device.Limits{Callbacks: 2})
	inject(d, gpu.Faults{Run: func(gpu.Op) error {
		if n := rand.IntN(200); n == 0 {
			time.Sleep(200 * time.Microsecond)
		} else if n < 40 {
			runtime.Gosched()
		}
		return nil
	}})
	cases := 144
	if testing.Short() {
		cases = 36
	}
	sweep(t, d, cases)
}

func TestGPUAgainstGonum(t *testing.T) { sweep(t, openGPU(t, device.Limits{}), 72) }

func sweep(t *testing.T, d *interfaces.Device, cases int) {
	for i := range cases {
		t.Run(fmt.Sprint("float32/", i), func(t *testing.T) { randomProduct[float32](t, d, i, 1) })
		t.Run(fmt.Sprint("float64/", i), func(t *testing.T) { randomProduct[float64](t, d, i, 2) })
		t.Run(fmt.Sprint("complex64/", i), func(t *testing.T) { randomProduct[complex64](t, d, i, 3) })
		t.Run(fmt.Sprint("complex128/", i), func(t *testing.T) { randomProduct[complex128](t, d, i, 4) })
	}
}

// randomProduct covers each pair of transposes with each stream count in 72 cases, and draws the rest.
func randomProduct[T Number](t *testing.T, d *interfaces.Device, i int, seed uint64) {
	r := rand.New(rand.NewPCG(seed, uint64(i)))
	scale := []int{12, 12, 30, 30, 30, 150}[r.IntN(6)] // the last has tiles whose rows are padded
	dimension := func() int { return []int{0, 1, 1 + r.IntN(scale)}[min(r.IntN(16), 2)] }
	tile := func() int { return scale/12 + r.IntN(scale/2) }
	scalar := func() complex128 { return []complex128{0, 1, -0.75 + 0.5i}[min(r.IntN(4), 2)] }
	transposes := []blas.Transpose{blas.NoTrans, blas.Trans, blas.ConjTrans}

	l := layout{gap: r.IntN(3)}
	for j, pins := 0, []int{0, 7, r.IntN(8)}[r.IntN(3)]; j < 3; j++ {
		if pins>>j&1 != 0 {
			l.pinned[j] = d
		}
	}
	m, n, k, alpha := dimension(), dimension(), dimension(), scalar()
	if alpha == 0 {
		alpha = scalar()
	}
	p := newProblem[T](t, r, transposes[i%3], transposes[i/3%3], m, n, k, alpha, scalar(), l)
	o := Options{TileRows: tile(), TileCols: tile(), TileDepth: tile(), Streams: 1 + i%8}
	resident := r.IntN(4) == 0
	if !resident && r.IntN(4) != 0 { // from one tile of each matrix to a dozen
		one := plan{shape: shape{size: sizeOf[T]()}, rows: o.TileRows, cols: o.TileCols, depth: o.TileDepth}
		_, o.Memory = gpu.Class(one.bytes(1, 1, 1) * int64([]int{1, 2, 3, 5, 12}[r.IntN(5)]))
	}
	t.Logf("%d×%d×%d, %c%c, alpha %v, beta %v, %+v, resident %v", m, n, k, p.tA, p.tB, p.alpha, p.beta, o, resident)

	multiplier := open(t, d, o)
	multiplier.stageBytes = int64(1 + r.IntN(4*scale*scale))
	must(t, multiplier.growCompute(o.Streams))
	if r.IntN(3) != 0 {
		defer stall(multiplier.streams(), r.Uint64())()
	}
	tiles := &recorder[T]{problem: p}
	onTile := tiles.onTile
	if r.IntN(4) == 0 {
		onTile = nil
	}
	got := p.c
	if resident {
		before := fmt.Sprint(p.c.Data)
		result, err := p.start(t, multiplier, onTile)
		must(t, err)
		got = fetch(t, multiplier, result)
		if fmt.Sprint(p.c.Data) != before {
			t.Error("the host's C was written")
		}
	} else {
		must(t, p.multiply(t, multiplier, onTile))
	}
	if got.Rows != m || got.Cols != n {
		t.Fatalf("the result is %d×%d", got.Rows, got.Cols)
	}
	must(t, p.compare(got, 0, 0))
	p.checkGaps(t)
	if onTile != nil {
		tiles.check(t, o.TileRows, o.TileCols)
	}
}

// Each kind of operation in turn is far slower than the others, which exposes any missing wait.
func TestSlowStages(t *testing.T) {
	for name, slow := range map[string]func(op gpu.Op, c region) bool{
		"loads":      func(op gpu.Op, c region) bool { return op.Kind == gpu.OpCopy2D && !within(op.Dst, c) },
		"arithmetic": func(op gpu.Op, _ region) bool { return op.Kind == gpu.OpNative },
		"stores":     func(op gpu.Op, c region) bool { return op.Kind == gpu.OpCopy2D && within(op.Dst, c) },
	} {
		for _, beta := range []complex128{0, 2} {
			for _, memory := range []int64{768, 2048, 4096} {
				t.Run(fmt.Sprint(name, beta, memory), func(t *testing.T) {
					d := openHost(t, device.Limits{})
					p := newProblem[float64](t, rand.New(rand.NewPCG(3, 4)), blas.NoTrans, blas.NoTrans, 9, 11, 14, 1, beta, allPinned(d))
					m := open(t, d, Options{Memory: memory, TileRows: 4, TileCols: 4, TileDepth: 4, Streams: 2})
					inject(d, gpu.Faults{Run: func(op gpu.Op) error {
						if slow(op, p.c.region()) {
							time.Sleep(500 * time.Microsecond)
						}
						return nil
					}})
					must(t, p.multiply(t, m, (&recorder[float64]{problem: p}).onTile))
				})
			}
		}
	}
}

func within(addr gpu.Addr, r region) bool {
	return r.addr <= addr && addr < r.addr+gpu.Addr(r.extent())
}

func allPinned(d *interfaces.Device) layout { return layout{pinned: [3]*interfaces.Device{d, d, d}} }

func TestDefaultsOnTheCPU(t *testing.T) { defaults(t, nil, 530) }

func TestGPUDefaults(t *testing.T) { defaults(t, openGPU(t, device.Limits{}), 4300) }

// defaults runs products of several types and shapes through one Multiplier.
func defaults(t *testing.T, d *interfaces.Device, n int) {
	m := open(t, d, Options{})
	r := rand.New(rand.NewPCG(5, 6))
	checkDefaults(t, m, newProblem[float32](t, r, blas.Trans, blas.NoTrans, n, n/2+3, 19, 2, 0, layout{}))
	checkDefaults(t, m, newProblem[complex128](t, r, blas.NoTrans, blas.ConjTrans, 7, n, 65, 1i, 1, layout{gap: 1}))
	checkDefaults(t, m, newProblem[float64](t, r, blas.Trans, blas.NoTrans, 1, 2, 100*n, 1, 0, layout{gap: 1, pinned: [3]*interfaces.Device{d}}))
}

func checkDefaults[T Number](t *testing.T, m *Multiplier, p *problem[T]) {
	_, k := oriented(p.tA, p.a.Rows, p.a.Cols)
	chosen, err := Choose[T](m, p.c.Rows, p.c.Cols, k)
	must(t, err)
	tiles := &recorder[T]{problem: p}
	must(t, p.multiply(t, m, tiles.onTile))
	tiles.check(t, chosen.TileRows, chosen.TileCols)
}

func TestSameBitsEachTime(t *testing.T) {
	p := plain(t, 40, 30, 50, layout{})
	m := open(t, nil, Options{TileRows: 9, TileCols: 7, TileDepth: 8, Streams: 3})
	must(t, p.multiply(t, m, nil))
	first := slices.Clone(p.c.Data)
	defer stall(m.streams(), 1)()
	must(t, p.multiply(t, m, nil))
	if !slices.Equal(p.c.Data, first) {
		t.Error("the result depends on timing")
	}
}
