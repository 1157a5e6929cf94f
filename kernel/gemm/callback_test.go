package gemm

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
)

// small cuts 32×32×12 into 64 tiles of 3 steps.
var small = Options{TileRows: 4, TileCols: 4, TileDepth: 4, Streams: 1}

var errTest = errors.New("the link is down")

func TestLaterTilesComputeButOnlyThree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := openHost(t, device.Limits{})
		const ahead = 3 * (1 + 3) // the steps of the first tile and of three more
		var steps atomic.Int64
		inject(d, gpu.Faults{Run: func(op gpu.Op) error {
			if op.Kind == gpu.OpNative {
				steps.Add(1)
			}
			return nil
		}})
		var during int64
		must(t, plain(t, 32, 32, 12, layout{}).multiply(t, open(t, d, small), func(tile Tile[float64]) error {
			if tile.Index == 0 {
				synctest.Wait() // until nothing can go on without this callback
				during = steps.Load()
			}
			return nil
		}))
		if during != ahead {
			t.Errorf("%d steps ran before the first callback returned; want %d", during, ahead)
		}
	})
}

// Ranks with different budgets, streams and shares of the sum reduce each tile in place, in lockstep.
// There are more of them than the device runs stream callbacks at once.
func TestCollectiveReduction(t *testing.T) {
	d := openHost(t, device.Limits{Callbacks: 1})
	whole := plain(t, 21, 18, 30, layout{})
	cuts := []int{0, 0, 3, 14, 30}
	parts, taken := make([]chan Tile[float64], len(cuts)-1), make(chan struct{})
	for rank := range parts {
		parts[rank] = make(chan Tile[float64])
	}
	var ranks sync.WaitGroup
	defer ranks.Wait()
	for rank := range parts {
		p, k := *whole, cuts[rank+1]-cuts[rank]
		p.a, p.b, p.c = Matrix[float64]{Rows: 21}, Matrix[float64]{Cols: 18}, plain(t, 21, 18, 0, layout{}).c
		if k > 0 {
			p.a, p.b = whole.a.part(0, cuts[rank], 21, k), whole.b.part(cuts[rank], 0, k, 18)
		}
		m := open(t, d, Options{TileRows: 5, TileCols: 4, Streams: 1 + 2*rank, Memory: 4096 << rank})
		ranks.Go(func() {
			err := p.multiply(t, m, func(tile Tile[float64]) error {
				if rank > 0 {
					parts[rank] <- tile
					<-taken
					return nil
				}
				for _, from := range parts[1:] {
					other := <-from
					for i := range tile.Values.Rows {
						for j, x := range other.Values.Row(i) {
							tile.Values.Row(i)[j] += x
						}
					}
				}
				for range parts[1:] {
					taken <- struct{}{}
				}
				return nil
			})
			if err == nil && rank == 0 {
				err = whole.compare(p.c, 0, 0)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestStopping(t *testing.T) { stopping(t, openHost(t, device.Limits{})) }

func TestGPUStopping(t *testing.T) { stopping(t, openGPU(t, device.Limits{})) }

func stopping(t *testing.T, d *interfaces.Device) {
	m := open(t, d, small)
	for name, c := range map[string]struct {
		stop func(cancel func()) error
		is   error
		says string
	}{
		"error":  {func(func()) error { return errTest }, errTest, "the callback of tile 9, at row 4 and column 4: the link is down"},
		"panic":  {func(func()) error { panic("lost") }, nil, "tile 9, at row 4 and column 4: panic: lost"},
		"cancel": {func(cancel func()) error { cancel(); return nil }, context.Canceled, "context canceled"},
	} {
		for _, l := range []layout{{}, allPinned(d)} {
			for _, resident := range []bool{false, true} {
				p := plain(t, 32, 32, 12, l)
				ctx, cancel := context.WithCancel(t.Context())
				calls := 0
				onTile := func(tile Tile[float64]) error {
					calls++
					if tile.Index == 9 {
						return c.stop(cancel)
					}
					return p.compare(tile.Values, tile.Row, tile.Col)
				}
				var err error
				if resident {
					result, refused := MultiplyOnDevice(ctx, m, p.tA, p.tB, 1, p.a, p.b, 0, p.c, onTile)
					must(t, refused)
					err = result.Ready.Wait()
					result.Free()
				} else {
					err = Multiply(ctx, m, p.tA, p.tB, 1, p.a, p.b, 0, p.c, onTile)
				}
				cancel()
				if err == nil || c.is != nil && !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.says) || calls != 10 {
					t.Fatalf("%s: after %d callbacks: %v", name, calls, err)
				}
				if last := p.c.Data[len(p.c.Data)-1]; last == last {
					t.Errorf("%s: the product went on to the end", name)
				}
				clear(p.c.Data) // a race, should anything still be writing
				must(t, p.multiply(t, m, nil))
				must(t, p.compare(p.c, 0, 0))
			}
		}
	}
}

func TestCancelledWithinATile(t *testing.T) {
	d := openHost(t, device.Limits{})
	ctx, cancel := context.WithCancelCause(t.Context())
	var steps atomic.Int64
	inject(d, gpu.Faults{Run: func(op gpu.Op) error {
		if op.Kind == gpu.OpNative && steps.Add(1) == 5 {
			cancel(errTest)
		}
		return nil
	}})
	p, m := plain(t, 4, 4, 4000, layout{}), open(t, d, small)
	for range 2 { // the second starts cancelled
		err := Multiply(ctx, m, p.tA, p.tB, 1, p.a, p.b, 0, p.c, func(Tile[float64]) error { return errors.New("reported") })
		if !errors.Is(err, errTest) || steps.Load() > 5+stepsAhead {
			t.Errorf("after %d steps: %v", steps.Load(), err)
		}
	}
}

func TestCallbackEndsItsGoroutine(t *testing.T) {
	p, m := plain(t, 32, 32, 12, layout{}), open(t, nil, small)
	exit := func(Tile[float64]) error { runtime.Goexit(); return nil }
	var caller sync.WaitGroup
	caller.Go(func() { t.Errorf("Multiply returned %v", p.multiply(t, m, exit)) })
	caller.Wait()
	result, err := p.start(t, m, exit)
	must(t, err)
	defer result.Free()
	wantError(t, result.Ready.Wait(), "ended its goroutine")
	must(t, p.multiply(t, m, nil))
}

func TestCallbackUsesAMultiplier(t *testing.T) {
	p, inner := plain(t, 4, 8, 4, layout{}), plain(t, 4, 4, 4, layout{})
	m, other := open(t, nil, small), open(t, nil, small)
	must(t, p.multiply(t, m, func(Tile[float64]) error {
		wantError(t, inner.multiply(t, m, nil), "cannot use the Multiplier that called it")
		wantError(t, m.Close(), "cannot use the Multiplier that called it")
		return inner.multiply(t, other, nil)
	}))
}

func TestProductsTakeTurns(t *testing.T) {
	m := open(t, nil, small)
	var callers sync.WaitGroup
	for i := range 6 {
		p := plain(t, 9+i, 14-i, 10, layout{})
		callers.Go(func() {
			if err := p.multiply(t, m, (&recorder[float64]{problem: p}).onTile); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
}

func TestReadyFollowsTheProduct(t *testing.T) {
	p, m := plain(t, 32, 32, 12, layout{}), open(t, nil, small)
	proceed := make(chan struct{})
	result, err := p.start(t, m, func(Tile[float64]) error { <-proceed; return nil })
	must(t, err)
	if done, _ := result.Ready.Query(); done {
		t.Error("ready before the product has ended")
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := Multiply(ctx, m, p.tA, p.tB, 1, p.a, p.b, 0, p.c, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("waiting for a turn: %v", err)
	}
	close(proceed)
	must(t, p.compare(fetch(t, m, result), 0, 0))
	result.Free() // a second time
}

// Whichever operation fails, at once or when it runs, the product fails and no wrong tile is reported.
func TestDeviceFaults(t *testing.T) {
	// A broken device takes a while to be noticed, so fewer of those are tried.
	for refused, stride := range map[bool]int64{true: 1, false: 7} {
		if testing.Short() {
			stride *= 3
		}
		for nth := int64(1); ; nth += stride {
			if !failAt(t, nth, refused) {
				break
			}
		}
	}
}

func failAt(t *testing.T, nth int64, refused bool) (struck bool) {
	d, err := device.OpenHost(0, device.Limits{})
	must(t, err)
	defer d.Close()
	m, err := New(d, Options{TileRows: 4, TileCols: 4, TileDepth: 4, Streams: 2, Memory: 1536})
	must(t, err)
	defer m.Close()
	var ops atomic.Int64
	hook := func(op gpu.Op) error {
		if refused && op.Kind == gpu.OpRecord {
			return nil // a driver refuses that only when the device is broken, which is the other case
		}
		if ops.Add(1) == nth {
			return errTest
		}
		return nil
	}
	faults := gpu.Faults{Run: hook}
	if refused {
		faults = gpu.Faults{Enqueue: hook}
	}
	inject(d, faults)
	p := plain(t, 8, 7, 8, layout{})
	err = p.multiply(t, m, (&recorder[float64]{problem: p}).onTile)
	struck = ops.Load() >= nth
	if struck != errors.Is(err, errTest) || !struck && err != nil {
		t.Fatalf("operation %d of %d, refused %v: %v", nth, ops.Load(), refused, err)
	}
	inject(d, gpu.Faults{})
	if refused {
		must(t, p.multiply(t, m, (&recorder[float64]{problem: p}).onTile))
	}
	return struck
}
