package tiledgemm

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/athrun/athrun/kernel/gemm"
)

type matrix = gemm.Matrix[float64]

// eachRow shares rows among the cores.
func eachRow(rows int, f func(i int)) {
	var workers sync.WaitGroup
	for first, step := 0, rows/runtime.GOMAXPROCS(0)+1; first < rows; first += step {
		workers.Go(func() {
			for i := first; i < min(first+step, rows); i++ {
				f(i)
			}
		})
	}
	workers.Wait()
}

func fill(values []float64, random *rand.Rand) {
	for i := range values {
		values[i] = 2*random.Float64() - 1
	}
}

func times(m matrix, x []float64) []float64 {
	y := make([]float64, m.Rows)
	eachRow(m.Rows, func(i int) { y[i] = floats.Dot(m.Row(i), x) })
	return y
}

// verify checks that c is a·b + others, by what both sides make of a random vector.
func verify(a, b, others, c matrix, probe []float64) error {
	want := times(a, times(b, probe))
	floats.Add(want, times(others, probe))
	for i, got := range times(c, probe) {
		if !(math.Abs(got-want[i]) <= 1e-11*float64(c.Cols)) {
			return fmt.Errorf("row %d of the result is wrong: it gives %v for %v", i, got, want[i])
		}
	}
	return nil
}
