package gemm_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/mat"

	"github.com/athrun/athrun/kernel/gemm"
)

func ExampleMultiply() {
	m, err := gemm.New(nil, gemm.Options{TileRows: 1, TileCols: 2}) // nil: on the CPU
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	a := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	b := mat.NewDense(2, 3, []float64{1, 0, 1, 0, 1, 1})
	c := mat.NewDense(2, 3, nil)
	err = gemm.Multiply(context.Background(), m, blas.NoTrans, blas.NoTrans,
		1, gemm.Float64(a.RawMatrix()), gemm.Float64(b.RawMatrix()), 0, gemm.Float64(c.RawMatrix()),
		func(t gemm.Tile[float64]) error {
			fmt.Printf("tile at (%d, %d): %v\n", t.Row, t.Col, t.Values.Row(0))
			return nil
		})
	fmt.Println(c.RawMatrix().Data, err)
	// Output:
	// tile at (0, 0): [1 2]
	// tile at (0, 2): [3]
	// tile at (1, 0): [3 4]
	// tile at (1, 2): [7]
	// [1 2 3 3 4 7] <nil>
}

func ExampleMultiplyOnDevice() {
	m, err := gemm.New(nil, gemm.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	a := gemm.Matrix[complex64]{Rows: 1, Cols: 2, Stride: 2, Data: []complex64{1, 2i}}
	c, err := gemm.MultiplyOnDevice(context.Background(), m, blas.ConjTrans, blas.NoTrans,
		1, a, a, 0, gemm.Matrix[complex64]{Rows: 2, Cols: 2}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer c.Free()

	stream, err := m.Device().NewStream()
	if err != nil {
		log.Fatal(err)
	}
	values := make([]complex64, 4)
	fmt.Println(stream.WaitFor(c.Ready), c.Data.CopyOut(stream, values), stream.Close(), c.Ready.Wait())
	fmt.Println(values)
	// Output:
	// <nil> <nil> <nil> <nil>
	// [(1+0i) (0+2i) (0-2i) (4+0i)]
}

func ExampleChoose() {
	m, err := gemm.New(nil, gemm.Options{Memory: 2 << 30})
	if err != nil {
		log.Fatal(err)
	}
	defer m.Close()

	chosen, err := gemm.Choose[float64](m, 20000, 20000, 20000)
	fmt.Println(chosen.TileRows, chosen.TileCols, err)
	// Output: 5120 5120 <nil>
}
