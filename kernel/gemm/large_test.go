package gemm

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/blas"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
)

func eachRow(rows int, f func(i int)) {
	var workers sync.WaitGroup
	n := runtime.GOMAXPROCS(0)
	for w := range n {
		workers.Go(func() {
			for i := rows * w / n; i < rows*(w+1)/n; i++ {
				f(i)
			}
		})
	}
	workers.Wait()
}

func square[T Number](t testing.TB, pinned *interfaces.Device, n int) Matrix[T] {
	if pinned == nil {
		return Matrix[T]{n, n, n, make([]T, n*n)}
	}
	memory, err := device.AllocPinned[T](pinned, n*n)
	must(t, err)
	t.Cleanup(memory.Free)
	return Matrix[T]{n, n, n, memory.Slice()}
}

// A matrix of more than 2^31 elements is made as C, used as A, and made again on the device. Its
// elements are small integers, so every result is exact.
func TestGPUBeyond32Bits(t *testing.T) {
	const n = 46500
	d := openGPU(t, device.Limits{})
	if d.Info().Memory < 16<<30 {
		t.Skip("needs 16 GiB of device memory")
	}
	beyond(t, d, n, Options{})
}

func TestRankTwoProducts(t *testing.T) {
	beyond(t, openHost(t, device.Limits{}), 300, Options{TileRows: 128, TileCols: 70, TileDepth: 90})
}

func beyond(t *testing.T, d *interfaces.Device, n int, o Options) {
	m, r := open(t, d, o), rand.New(rand.NewPCG(11, 12))
	u, v := Matrix[float32]{n, 2, 2, make([]float32, 2*n)}, Matrix[float32]{n, 2, 2, make([]float32, 2*n)}
	var vv [2][2]float32 // vᵀ·v
	for i := range u.Data {
		u.Data[i], v.Data[i] = float32(r.IntN(9)-4), float32(r.IntN(5)-2)
	}
	for j := range 4 * n {
		vv[j&1][j>>1&1] += v.Row(j / 4)[j&1] * v.Row(j / 4)[j>>1&1]
	}
	big := square[float32](t, d, n)
	check := func(what string) {
		var wrong atomic.Int64
		eachRow(n, func(i int) {
			for j, x := range big.Row(i) {
				if x != u.Data[2*i]*v.Data[2*j]+u.Data[2*i+1]*v.Data[2*j+1] {
					wrong.Add(1)
					break
				}
			}
		})
		if wrong.Load() > 0 {
			t.Fatalf("%s: %d rows are wrong", what, wrong.Load())
		}
	}
	must(t, Multiply(t.Context(), m, blas.NoTrans, blas.Trans, 1, u, v, 0, big, nil))
	check("u·vᵀ")

	thin := Matrix[float32]{n, 2, 2, make([]float32, 2*n)}
	must(t, Multiply(t.Context(), m, blas.NoTrans, blas.NoTrans, 1, big, v, 0, thin, nil))
	for i, x := range thin.Data {
		if want := u.Row(i / 2)[0]*vv[0][i&1] + u.Row(i / 2)[1]*vv[1][i&1]; x != want {
			t.Fatalf("element %d of u·vᵀ·v is %v; want %v", i, x, want)
		}
	}

	result, err := MultiplyOnDevice(t.Context(), m, blas.NoTrans, blas.Trans, 3, u, v, -2, big, nil)
	must(t, err)
	defer result.Free()
	must(t, result.Ready.Wait())
	eachRow(n, func(i int) { clear(big.Row(i)) })
	stream, err := d.NewStream()
	must(t, err)
	must(t, result.Data.CopyOut(stream, big.Data))
	must(t, stream.Close())
	check("3·u·vᵀ - 2·C on the device")

	// Two rows that are further apart than a strided copy of CUDA's can be.
	apart := Matrix[float32]{2, 2, (n - 1) * n, big.Data}
	want := fmt.Sprint(slices.Concat(apart.Row(0), apart.Row(1)))
	identity, got := Matrix[float32]{2, 2, 2, []float32{1, 0, 0, 1}}, square[float32](t, nil, 2)
	must(t, Multiply(t.Context(), m, blas.NoTrans, blas.NoTrans, 1, apart, identity, 0, got, nil))
	if fmt.Sprint(got.Data) != want {
		t.Errorf("rows far apart give %v; want %v", got.Data, want)
	}
}
