package gemm

import (
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/twin"
)

func TestTilesAreReusedWhileTheyFit(t *testing.T) {
	// A and B have 4×8 tiles each, of 512 bytes; without reuse each is loaded 4 times.
	for _, c := range []struct {
		memory int64
		loads  int64
	}{
		{0, 32 + 32},
		{48 * 512, 32 + 32},
		{20 * 512, 32 + 128 - 3*7}, // a row of A, two of C, and 7 of B beside its ring
		{10 * 512, 128 - 4*3*2 + 128},
		{3 * 512, 128 + 128},
	} {
		d := openHost(t, device.Limits{})
		p := plain(t, 32, 32, 64, allPinned(d))
		var loads atomic.Int64
		inject(d, gpu.Faults{Run: func(op gpu.Op) error {
			if op.Kind == gpu.OpCopy2D && (within(op.Src, p.a.region()) || within(op.Src, p.b.region())) {
				loads.Add(1)
			}
			return nil
		}})
		must(t, p.multiply(t, open(t, d, Options{Memory: c.memory, TileRows: 8, TileCols: 8, TileDepth: 8}), nil))
		must(t, p.compare(p.c, 0, 0))
		if loads.Load() != c.loads {
			t.Errorf("with %d bytes, %d tiles were loaded; want %d", c.memory, loads.Load(), c.loads)
		}
		if lent, _, _ := twin.Device(d).Memory().Usage(); c.memory > 0 && lent > c.memory {
			t.Errorf("%d bytes are taken of a budget of %d", lent, c.memory)
		}
	}
}

func TestBuffersAreReusedButNotTheirContents(t *testing.T) {
	d := openHost(t, device.Limits{})
	m := open(t, d, small)
	p := plain(t, 20, 20, 20, layout{})
	must(t, p.multiply(t, m, nil))
	arena := m.arena
	inject(d, gpu.Faults{Alloc: func(int64, bool) bool { return true }})
	for i := range p.a.Data {
		p.a.Data[i] *= 2
	}
	p.alpha = 0.5
	for _, p := range []*problem[float64]{p, plain(t, 9, 17, 5, layout{})} {
		must(t, p.multiply(t, m, nil))
		must(t, p.compare(p.c, 0, 0))
	}
	if m.arena != arena {
		t.Error("the slots were allocated again")
	}
}

func TestLessMemoryThanBudgeted(t *testing.T) {
	d := openHost(t, device.Limits{})
	p := plain(t, 32, 32, 64, layout{})
	m := open(t, d, Options{TileRows: 8, TileCols: 8, TileDepth: 8})
	free := func(most int64) {
		inject(d, gpu.Faults{Alloc: func(bytes int64, pinned bool) bool { return !pinned && bytes > most }})
	}
	free(1000)
	if err := p.multiply(t, m, nil); !errors.Is(err, device.ErrOutOfMemory) {
		t.Errorf("without room for one tile: %v", err)
	}
	free(3000)
	tiles := &recorder[float64]{problem: p}
	must(t, p.multiply(t, m, tiles.onTile))
	tiles.check(t, 8, 8)
}

func TestResultThatCannotFit(t *testing.T) {
	p := plain(t, 64, 64, 8, layout{}) // C takes 32 KiB
	for name, c := range map[string]struct {
		options     Options
		pool, taken int
	}{
		"the budget":         {Options{Memory: 31 << 10}, 0, 0},
		"no room beside it":  {Options{Memory: 32 << 10}, 0, 0},
		"the device's":       {Options{}, 31 << 10, 0},
		"taken by some else": {Options{}, 64 << 10, 40 << 10},
	} {
		d := openHost(t, device.Limits{DeviceMemory: int64(c.pool)})
		taken, err := device.Alloc[byte](d, c.taken)
		must(t, err)
		m := open(t, d, c.options)
		inject(d, gpu.Faults{Enqueue: func(gpu.Op) error { t.Errorf("%s: work was enqueued", name); return nil }})
		_, err = p.start(t, m, nil)
		wantError(t, err, "the result cannot stay on the device")
		if !errors.Is(err, device.ErrOutOfMemory) {
			t.Errorf("%s: %v", name, err)
		}
		inject(d, gpu.Faults{})
		taken.Free()
		must(t, p.multiply(t, m, nil))
	}
}

func TestResultCountsTowardsTheBudget(t *testing.T) {
	const budget = 48 << 10
	d := openHost(t, device.Limits{})
	p, m := plain(t, 64, 64, 64, layout{}), open(t, d, Options{Memory: budget})
	must(t, p.multiply(t, m, nil))
	p.c = Matrix[float64]{Rows: 64, Cols: 64}
	result, err := p.start(t, m, nil)
	must(t, err)
	if lent, _, _ := twin.Device(d).Memory().Usage(); lent > budget {
		t.Errorf("%d bytes are taken", lent)
	}
	must(t, p.compare(fetch(t, m, result), 0, 0))
}

func TestPlansKeepTheirPromises(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	upTo := func(bits int) int { return 1 + r.IntN(1<<r.IntN(bits+1)) }
	for range 20000 {
		s, budget := shape{m: upTo(40), n: upTo(40), k: upTo(40), size: 4 << r.IntN(3)}, int64(12<<10+upTo(47))
		p, err := newPlan(s, Options{}, budget, true)
		must(t, err)
		if _, taken := gpu.Class(p.bytes(p.slotsA, p.slotsB, p.slotsC)); taken > budget || min(p.rows, p.cols, p.depth, p.streams) < 1 {
			t.Fatalf("with %d bytes: %+v", budget, p)
		}
		s.k = upTo(40) - 1
		if other, _ := newPlan(s, Options{}, budget, false); other.rows != p.rows || other.cols != p.cols {
			t.Fatalf("the tiles of C depend on k or the device: %+v, %+v", p, other)
		}
		if p, err := newPlan(s, Options{TileRows: upTo(62), TileCols: upTo(62), TileDepth: upTo(62)}, budget, true); err == nil {
			if elements := float64(p.rows)*float64(p.cols) + float64(p.rows+p.cols)*float64(p.depth); elements*float64(s.size) > float64(budget) {
				t.Fatalf("with %d bytes: %+v", budget, p)
			}
		}
	}
}

// These are the plans whose speed is published.
func TestPlansOnAGPU(t *testing.T) {
	s := shape{m: 20000, n: 20000, k: 20000, size: 8}
	for budget, want := range map[int64]plan{
		60 << 30: {s, 5120, 5120, 6784, 1, 6, 12, 3},
		2 << 30:  {s, 5120, 5120, 4096, 1, 5, 5, 2},
	} {
		if got, err := newPlan(s, Options{}, budget, true); err != nil || got != want {
			t.Errorf("with %d bytes: %+v, %v; want %+v", budget, got, err, want)
		}
	}
}
