package gemm

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/internal/twin"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openHost(t testing.TB, limits device.Limits) *interfaces.Device {
	d, err := device.OpenHost(0, limits)
	must(t, err)
	return closedAtEnd(t, d)
}

func openGPU(t testing.TB, limits device.Limits) *interfaces.Device {
	d, err := device.OpenGPU(0, limits)
	if err != nil {
		testenv.NoGPU(t, err)
	}
	return closedAtEnd(t, d)
}

func closedAtEnd(t testing.TB, d *interfaces.Device) *interfaces.Device {
	t.Cleanup(func() {
		for _, pool := range []*gpu.Pool{twin.Device(d).Memory(), twin.Device(d).Pinned()} {
			if lent, _, _ := pool.Usage(); lent != 0 && !t.Failed() {
				t.Errorf("%d bytes were not given back", lent)
			}
		}
		must(t, d.Close())
	})
	return d
}

func open(t testing.TB, d *interfaces.Device, o Options) *Multiplier {
	t.Helper()
	m, err := New(d, o)
	must(t, err)
	t.Cleanup(func() { _ = m.Close() }) // some tests break the device
	return m
}

func inject(d *interfaces.Device, faults gpu.Faults) {
	twin.Device(d).Driver().(gpu.Injector).Inject(faults)
}

// stall holds up one of the streams after another, on any device, until stop is called.
func stall(streams team, seed uint64) (stop func()) {
	ended := make(chan struct{})
	var stalling sync.WaitGroup
	stalling.Go(func() {
		for r := rand.New(rand.NewPCG(seed, 1)); ; {
			over := make(chan struct{})
			if streams[r.IntN(len(streams))].Call(func() error { time.Sleep(300 * time.Microsecond); close(over); return nil }) != nil {
				return
			}
			select {
			case <-over:
			case <-ended:
				return
			}
		}
	})
	return func() { close(ended); stalling.Wait() }
}

func narrow[T Number](z complex128) (x T) {
	switch p := any(&x).(type) {
	case *float32:
		*p = float32(real(z))
	case *float64:
		*p = real(z)
	case *complex64:
		*p = complex64(z)
	case *complex128:
		*p = z
	}
	return x
}

func wide[T Number](x T) complex128 {
	z, _ := widen(x)
	return z
}

// problem is a product with its answer. The gaps between rows hold NaN, so reading one spoils the
// result, and writing one is noticed.
type problem[T Number] struct {
	tA, tB      blas.Transpose
	alpha, beta T
	a, b, c     Matrix[T]
	want        Matrix[complex128]
	tolerance   float64
}

// layout says how a problem's matrices are stored.
type layout struct {
	gap    int
	pinned [3]*interfaces.Device
}

func newMatrix[T Number](t testing.TB, r *rand.Rand, rows, cols, gap int, pinned *interfaces.Device, unread bool) Matrix[T] {
	m := Matrix[T]{Rows: rows, Cols: cols, Stride: max(cols+gap, 1)}
	n := max((rows-1)*m.Stride+cols, 0)
	m.Data = make([]T, n)
	if pinned != nil {
		memory, err := device.AllocPinned[T](pinned, n)
		must(t, err)
		t.Cleanup(memory.Free)
		m.Data = memory.Slice()
	}
	for i := range m.Data {
		m.Data[i] = narrow[T](cmplx.NaN())
		if i%m.Stride < cols && !unread {
			m.Data[i] = narrow[T](complex(2*r.Float64()-1, 2*r.Float64()-1))
		}
	}
	return m
}

func widened[T Number](m Matrix[T]) Matrix[complex128] {
	w := Matrix[complex128]{m.Rows, m.Cols, max(m.Cols, 1), make([]complex128, m.Rows*max(m.Cols, 1))}
	for i := range m.Rows {
		for j, x := range m.Row(i) {
			w.Data[i*w.Stride+j] = wide(x)
		}
	}
	return w
}

func newProblem[T Number](t testing.TB, r *rand.Rand, tA, tB blas.Transpose, m, n, k int, alpha, beta complex128, l layout) *problem[T] {
	p := &problem[T]{tA: tA, tB: tB, alpha: narrow[T](alpha), beta: narrow[T](beta)}
	rows, cols := oriented(tA, m, k)
	p.a = newMatrix[T](t, r, rows, cols, l.gap, l.pinned[0], alpha == 0)
	rows, cols = oriented(tB, k, n)
	p.b = newMatrix[T](t, r, rows, cols, 2*l.gap, l.pinned[1], alpha == 0)
	p.c = newMatrix[T](t, r, m, n, 3*l.gap, l.pinned[2], beta == 0)

	a, b := widened(p.a), widened(p.b)
	p.want = widened(p.c)
	if k == 0 {
		alpha, a.Data, b.Data = 0, make([]complex128, m*a.Stride), make([]complex128, n*b.Stride)
	}
	gonum.Implementation{}.Zgemm(tA, tB, m, n, k, wide(narrow[T](alpha)), a.Data, a.Stride, b.Data, b.Stride, wide(p.beta), p.want.Data, p.want.Stride)
	p.tolerance = 0x1p-52
	if narrow[T](1+1e-10) == 1 {
		p.tolerance = 0x1p-23
	}
	p.tolerance *= 16 * float64(k+2)
	return p
}

// plain is a problem with nothing special about it.
func plain(t testing.TB, m, n, k int, l layout) *problem[float64] {
	return newProblem[float64](t, rand.New(rand.NewPCG(1, 2)), blas.NoTrans, blas.NoTrans, m, n, k, 1, 0, l)
}

func (p *problem[T]) multiply(t testing.TB, m *Multiplier, onTile func(Tile[T]) error) error {
	return Multiply(t.Context(), m, p.tA, p.tB, p.alpha, p.a, p.b, p.beta, p.c, onTile)
}

func (p *problem[T]) start(t testing.TB, m *Multiplier, onTile func(Tile[T]) error) (*DeviceMatrix[T], error) {
	return MultiplyOnDevice(t.Context(), m, p.tA, p.tB, p.alpha, p.a, p.b, p.beta, p.c, onTile)
}

// compare checks a block of the result that starts at row and col.
func (p *problem[T]) compare(got Matrix[T], row, col int) error {
	for i := range got.Rows {
		for j, x := range got.Row(i) {
			if want := p.want.Row(row + i)[col+j]; !(cmplx.Abs(wide(x)-want) <= p.tolerance) {
				return fmt.Errorf("C[%d, %d] is %v; want %v", row+i, col+j, x, want)
			}
		}
	}
	return nil
}

func (p *problem[T]) checkGaps(t testing.TB) {
	for i, x := range p.c.Data {
		if i%p.c.Stride >= p.c.Cols && !math.IsNaN(real(wide(x))) {
			t.Fatalf("element %d, between the rows of C, was overwritten", i)
		}
	}
}

// fetch copies a result back on a stream that waits for its event, and frees it.
func fetch[T Number](t testing.TB, m *Multiplier, result *DeviceMatrix[T]) Matrix[T] {
	t.Helper()
	defer result.Free()
	stream, err := m.Device().NewStream()
	must(t, err)
	defer stream.Close()
	got := Matrix[T]{result.Rows, result.Cols, result.Cols, make([]T, result.Data.Len())}
	must(t, stream.WaitFor(result.Ready))
	must(t, result.Data.CopyOut(stream, got.Data))
	must(t, stream.Synchronize())
	must(t, result.Ready.Wait())
	return got
}

// recorder checks each tile's values as it is reported, and at the end that the tiles came row by row
// and covered C once.
type recorder[T Number] struct {
	*problem[T]
	seen [][6]int
}

func (r *recorder[T]) onTile(t Tile[T]) error {
	r.seen = append(r.seen, [6]int{t.Index, t.Count, t.Row, t.Col, t.Values.Rows, t.Values.Cols})
	return r.compare(t.Values, t.Row, t.Col)
}

func (r *recorder[T]) check(t testing.TB, rows, cols int) {
	t.Helper()
	var want [][6]int
	for i := 0; i < r.c.Rows; i += rows {
		for j := 0; j < r.c.Cols; j += cols {
			want = append(want, [6]int{len(want), ceilDiv(r.c.Rows, rows) * ceilDiv(r.c.Cols, cols), i, j, min(rows, r.c.Rows-i), min(cols, r.c.Cols-j)})
		}
	}
	if !slices.Equal(r.seen, want) {
		t.Fatalf("the tiles were %v; want %v", r.seen, want)
	}
}
