package gemm

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/athrun/athrun/core/device"
)

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v; want %q", err, text)
	}
}

func TestBadArguments(t *testing.T) {
	m := open(t, nil, Options{})
	for text, spoil := range map[string]func(*problem[float64]){
		"tA is 0":                                 func(p *problem[float64]) { p.tA = 0 },
		"tB is 120":                               func(p *problem[float64]) { p.tB = 'x' },
		"A is -3×5":                               func(p *problem[float64]) { p.a.Rows = -3 },
		"the Stride of B is 3":                    func(p *problem[float64]) { p.b.Stride = 3 },
		"the Stride of C is 0":                    func(p *problem[float64]) { p.c.Stride = 0 },
		"the Data of A has 14 elements":           func(p *problem[float64]) { p.a.Data = p.a.Data[1:] },
		"the Data of C has 0 elements":            func(p *problem[float64]) { p.c.Data = nil },
		"the Data of B has 20 elements":           func(p *problem[float64]) { p.b.Stride = math.MaxInt/2 + 1 },
		"op(A) is 5×3 and op(B) is 5×4":           func(p *problem[float64]) { p.tA = blas.Trans },
		"op(A)·op(B) is 3×4, but C is 2×4":        func(p *problem[float64]) { p.c.Rows = 2 },
		"C shares memory with A":                  func(p *problem[float64]) { p.c.Data = p.a.Data },
		"C shares memory with B, which it would ": func(p *problem[float64]) { p.c.Data = p.b.Data[8:] },
	} {
		p := plain(t, 3, 4, 5, layout{})
		spoil(p)
		wantError(t, p.multiply(t, m, func(Tile[float64]) error { return errTest }), text)
	}

	huge := problem[float64]{tA: blas.NoTrans, tB: blas.NoTrans}
	for n, text := range map[int]string{1 << 32: "the result cannot stay on the device", 1 << 62: "want 0 to 2^40"} {
		huge.a.Rows, huge.b.Cols, huge.c.Rows, huge.c.Cols = n, n, n, n
		_, err := huge.start(t, m, nil)
		wantError(t, err, text)
	}
	_, err := Choose[float32](m, 1, -1, 1)
	wantError(t, err, "the dimensions are 1, -1 and 1")

	must(t, m.Close())
	must(t, m.Close())
	wantError(t, plain(t, 3, 4, 5, layout{}).multiply(t, m, nil), "the Multiplier is closed")
}

func TestBadOptions(t *testing.T) {
	for _, o := range []Options{{Memory: -1}, {TileRows: -1}, {TileCols: -1}, {TileDepth: -1}, {Streams: -1}} {
		_, err := New(nil, o)
		wantError(t, err, "cannot be negative")
	}
	_, err := New(nil, Options{Streams: 33})
	wantError(t, err, "Streams is 33")

	p := plain(t, 40, 40, 40, layout{})
	for text, o := range map[string]Options{
		"a budget of 100 bytes is below the 6144 that one tile needs":     {Memory: 100},
		"a budget of 24575 bytes is below the 24576 that one tile needs ": {Memory: 24575, TileRows: 32, TileCols: 32, TileDepth: 32},
	} {
		err := p.multiply(t, open(t, nil, o), nil)
		wantError(t, err, text)
		if !errors.Is(err, device.ErrOutOfMemory) {
			t.Errorf("%v is not ErrOutOfMemory", err)
		}
	}
	must(t, p.multiply(t, open(t, nil, Options{Memory: 24576, TileRows: 32, TileCols: 32, TileDepth: 32}), nil))
	wantError(t, p.multiply(t, open(t, openHost(t, device.Limits{PinnedMemory: 100}), Options{}), nil), "staging a matrix that is not pinned")
}

// The update of a factorisation multiplies blocks of one matrix into another block of it.
func TestBlocksOfOneMatrix(t *testing.T) {
	p := plain(t, 6, 7, 5, layout{})
	whole := Matrix[float64]{11, 12, 12, make([]float64, 11*12)}
	a, b, c := whole.part(5, 0, 6, 5), whole.part(0, 5, 5, 7), whole.part(5, 5, 6, 7)
	for _, pair := range [][2]Matrix[float64]{{a, p.a}, {b, p.b}} {
		for i := range pair[0].Rows {
			copy(pair[0].Row(i), pair[1].Row(i))
		}
	}
	p.a, p.b, p.c = a, b, c
	must(t, p.multiply(t, open(t, nil, small), nil))
	must(t, p.compare(c, 0, 0))
}

func TestOverlapIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	data := make([]float32, 80)
	for range 5000 {
		clear(data)
		var regions [2]region
		shared := false
		for i := range regions {
			m := Matrix[float32]{Rows: r.IntN(5), Cols: 1 + r.IntN(4), Data: data[r.IntN(20):]}
			m.Stride = m.Cols + r.IntN(8)
			for row := range m.Rows {
				for j := range m.Cols {
					m.Row(row)[j]++
					shared = shared || m.Row(row)[j] > 1
				}
			}
			regions[i] = m.region()
		}
		if regions[0].overlaps(regions[1]) != shared {
			t.Fatalf("%+v: want %v", regions, shared)
		}
	}
}
