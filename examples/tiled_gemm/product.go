// Package tiledgemm shows what a callback for each tile gains. The job is one node of a distributed
// product, whose result must be summed with those of the other nodes. Each event does that twice,
// first after the product and then tile by tile during it, and prints both times.
//
// There is no network here: the other nodes' sum is a matrix in memory, and a pause stands for the
// time that it would take to arrive.
package tiledgemm

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"gonum.org/v1/gonum/blas"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel/gemm"
)

func init() {
	core.Declare("TiledGemmExampleAlg", func() *productAlg {
		return &productAlg{Algorithm: core.Algorithm{Cardinality: 1}, ReduceTime: 1}
	})
}

type productAlg struct {
	core.Algorithm `doc:"multiplies large matrices and reduces the tiles, with and without overlap"`

	Size          int     `doc:"rows and columns of each matrix; 0: 20000 on a GPU, 1024 on the CPU"`
	TileSize      int     `doc:"rows and columns of a tile of the result; 0: chosen from the size and the budget"`
	Streams       int     `doc:"streams that share the arithmetic; 0: chosen from the tiles"`
	Memory        int64   `doc:"budget of device memory in bytes; 0: half of the device's"`
	ReduceTime    float64 `doc:"least time that reducing all tiles takes, as a multiple of the product's"`
	StreamPoolSvc interfaces.IStreamPoolSvc

	multiplier      *gemm.Multiplier
	pinned          []*device.Pinned[float64]
	a, b, c, others matrix
}

func (p *productAlg) Validate() error {
	var errs []error
	check := func(name string, value, most float64) {
		if !(0 <= value && value <= most) {
			errs = append(errs, fmt.Errorf("%s is %v; want 0 to %.0f", name, value, most))
		}
	}
	check("Size", float64(p.Size), 1<<20)
	check("TileSize", float64(p.TileSize), 1<<20)
	check("Streams", float64(p.Streams), 32)
	check("Memory", float64(p.Memory), 1<<46)
	check("ReduceTime", p.ReduceTime, 100)
	if p.Cardinality == 0 {
		errs = append(errs, errors.New("the Cardinality is 0; want at least 1, as an instance has one result matrix"))
	}
	return errors.Join(errs...)
}

func (p *productAlg) Initialize() (err error) {
	var on *interfaces.Device // nil: the CPU
	if opened := p.StreamPoolSvc.Opened(); len(opened) > 0 {
		on = opened[0]
	}
	p.multiplier, err = gemm.New(on, gemm.Options{Memory: p.Memory, TileRows: p.TileSize, TileCols: p.TileSize, Streams: p.Streams})
	if err != nil {
		return err
	}
	if err := p.prepare(); err != nil {
		return errors.Join(err, p.Finalize())
	}
	return nil
}

func (p *productAlg) prepare() error {
	on, n := p.multiplier.Device(), p.Size
	if n == 0 {
		n = 1024
		if on.Info().GPU {
			n = 20000
		}
	}
	chosen, err := gemm.Choose[float64](p.multiplier, n, n, n)
	if err != nil {
		return err
	}
	for _, m := range []*matrix{&p.a, &p.b, &p.c} {
		memory, err := device.AllocPinned[float64](on, n*n)
		if err != nil {
			return fmt.Errorf("a Size of %d is too large: %w", n, err)
		}
		p.pinned = append(p.pinned, memory)
		*m = matrix{Rows: n, Cols: n, Stride: n, Data: memory.Slice()}
	}
	p.others = matrix{Rows: n, Cols: n, Stride: n, Data: make([]float64, n*n)}
	eachRow(n, func(i int) {
		random := rand.New(rand.NewPCG(1, uint64(i)))
		for _, m := range []matrix{p.a, p.b, p.others} {
			fill(m.Row(i), random)
		}
	})
	p.Log(nil).Info().Msgf("Multiplying %d×%d on %s: tiles of %d×%d×%d, %d stream(s), %d MiB",
		n, n, on.Info().Name, chosen.TileRows, chosen.TileCols, chosen.TileDepth, chosen.Streams, chosen.Memory>>20)
	return p.multiply(nil) // the first product also loads the library's kernels, and is not timed
}

func (p *productAlg) multiply(onTile func(gemm.Tile[float64]) error) error {
	return gemm.Multiply(context.Background(), p.multiplier, blas.NoTrans, blas.NoTrans, 1, p.a, p.b, 0, p.c, onTile)
}

// reduce adds the other nodes' values to a tile, in place, as an all-reduce does.
func (p *productAlg) reduce(t gemm.Tile[float64], product time.Duration) {
	share := float64(t.Values.Rows*t.Values.Cols) / float64(len(p.c.Data))
	arrived := time.After(time.Duration(p.ReduceTime * share * float64(product)))
	eachRow(t.Values.Rows, func(i int) {
		row := t.Values.Row(i)
		for j, x := range p.others.Row(t.Row + i)[t.Col:][:len(row)] {
			row[j] += x
		}
	})
	<-arrived
}

func (p *productAlg) Execute(evt *core.Event) (err error) {
	probe := make([]float64, p.c.Cols)
	fill(probe, evt.Random())
	var alone, after, during time.Duration
	evt.Block(func() {
		start := time.Now()
		if err = p.multiply(nil); err != nil {
			return
		}
		alone = time.Since(start)
		p.reduce(gemm.Tile[float64]{Values: p.c}, alone)
		after = time.Since(start)

		start = time.Now()
		err = p.multiply(func(t gemm.Tile[float64]) error {
			p.reduce(t, alone)
			return nil
		})
		during = time.Since(start)
	})
	if err != nil {
		return err
	}
	p.Log(evt).Info().Msgf("Product alone %.3f s; reducing afterwards %.3f s (%.2f×); overlapped %.3f s (%.2f×)",
		alone.Seconds(), after.Seconds(), after.Seconds()/alone.Seconds(), during.Seconds(), during.Seconds()/alone.Seconds())
	return verify(p.a, p.b, p.others, p.c, probe)
}

func (p *productAlg) Finalize() error {
	err := p.multiplier.Close()
	for _, memory := range p.pinned {
		memory.Free()
	}
	return err
}
