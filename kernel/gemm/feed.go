package gemm

import (
	"context"

	"gonum.org/v1/gonum/blas"

	"github.com/athrun/athrun/internal/device/gpu"
)

// feed enqueues the whole product. All streams work on one tile of C at a time, each on a strip of its
// rows, so tiles finish in order and as early as they can.
func (p *product[T]) feed(ctx context.Context, steps, tiles window, enqueued chan<- *step) error {
	_, _, deep := p.plan.grid()
	for index := range p.tiles() {
		if err := tiles.enter(ctx); err != nil {
			return err
		}
		t := p.tile(index)
		for layer := range deep {
			if err := steps.enter(ctx); err != nil {
				return err
			}
			s := &p.steps[p.next%stepsAhead]
			s.loaded.set, s.computed.set, s.stored.set, s.last = 0, 0, 0, layer == deep-1
			if err := p.enqueue(ctx, s, t, layer); err != nil {
				return err
			}
			enqueued <- s
			p.next++
		}
	}
	return nil
}

// earlier returns a step's marks. Those of one that has left the window are reached.
func (p *product[T]) earlier(number int) *step {
	if number < 0 || number <= p.next-stepsAhead {
		return new(step)
	}
	return &p.steps[number%stepsAhead]
}

// enqueue adds one layer of the sum to a tile.
func (p *product[T]) enqueue(ctx context.Context, s *step, t Tile[T], layer int) error {
	plan := &p.plan
	_, _, deep := plan.grid()
	rows, cols, from := t.Values.Rows, t.Values.Cols, layer*plan.depth
	g := gpu.Gemm{TransA: byte(p.tA), TransB: byte(p.tB), M: rows, N: cols, K: min(plan.depth, plan.k-from), Beta: 1}
	g.Alpha, g.Scalar = widen(p.alpha)

	var newA, newB bool
	var err error
	a := operand[T]{p.a, p.tA, p.stagedA, &p.shelfA, t.Row/plan.rows*deep + layer}
	if g.A, g.StrideA, newA, err = p.load(ctx, a, t.Row, from, rows, g.K); err != nil {
		return err
	}
	b := operand[T]{p.b, p.tB, p.stagedB, &p.shelfB, t.Col/plan.cols*deep + layer}
	if g.B, g.StrideB, newB, err = p.load(ctx, b, from, t.Col, g.K, cols); err != nil {
		return err
	}

	compute := p.compute[:plan.streams]
	var previous int // the last step of the tile that had the slot
	g.StrideC = padded(cols)
	g.C, _, previous = p.shelfC.take(t.Index, p.next)
	if plan.resident {
		g.C, g.StrideC, previous = p.result+gpu.Addr(int64(t.Row*plan.n+t.Col)*plan.size), plan.n, -1
	}
	onDevice := region{addr: g.C, pitch: int64(g.StrideC) * plan.size}
	newC := layer == 0 && p.beta != 0
	if layer == 0 {
		g.Beta, _ = widen(p.beta)
		firstToWrite := compute
		if newC {
			firstToWrite = p.loaders
		}
		if err := firstToWrite.waitFor(&p.earlier(previous).stored); err != nil {
			return err
		}
	}
	if newC {
		if err := p.in.move(ctx, p.c.part(t.Row, t.Col, rows, cols).region(), onDevice, p.stagedC); err != nil {
			return err
		}
	}

	if newA || newB || newC {
		if err := handOver(p.loaders, &s.loaded, compute); err != nil {
			return err
		}
	}
	if err := p.multiply(ctx, compute, g); err != nil {
		return err
	}
	if !s.last || p.storers == nil {
		return compute.record(&s.computed)
	}
	if err := handOver(compute, &s.computed, p.storers); err != nil {
		return err
	}
	if err := p.out.move(ctx, t.Values.region(), onDevice, len(p.storers) > 1); err != nil {
		return err
	}
	return p.storers.record(&s.stored)
}

func handOver(from team, at *mark, to team) error {
	if err := from.record(at); err != nil {
		return err
	}
	return to.waitFor(at)
}

// operand is a tile of A or B.
type operand[T Number] struct {
	matrix Matrix[T]
	trans  blas.Transpose
	staged bool
	shelf  *shelf
	tile   int
}

// load finds a block of op(matrix) on the device, and reports whether it had to enqueue its copy.
func (p *product[T]) load(ctx context.Context, o operand[T], row, col, rows, cols int) (addr gpu.Addr, stride int, missing bool, err error) {
	row, col = oriented(o.trans, row, col)
	rows, cols = oriented(o.trans, rows, cols)
	addr, missing, busyUntil := o.shelf.take(o.tile, p.next)
	stride = padded(cols)
	if !missing {
		return addr, stride, false, nil
	}
	if err := p.loaders.waitFor(&p.earlier(busyUntil).computed); err != nil {
		return 0, 0, false, err
	}
	onDevice := region{addr: addr, pitch: int64(stride) * p.plan.size}
	if p.alpha == 0 {
		// An empty sum is one layer of zeros, which leaves beta·C.
		return addr, stride, true, p.loaders[0].Enqueue(gpu.Op{Kind: gpu.OpFill, Dst: addr, Bytes: int64(rows) * onDevice.pitch})
	}
	return addr, stride, true, p.in.move(ctx, o.matrix.part(row, col, rows, cols).region(), onDevice, o.staged)
}

// multiply gives each stream a strip of the rows.
func (p *product[T]) multiply(ctx context.Context, compute team, whole gpu.Gemm) error {
	height := even(whole.M, len(compute))
	rowOfA, _ := oriented(p.tA, whole.StrideA, 1)
	for i := 0; i*height < whole.M; i++ {
		strip, library := whole, p.blas[i]
		strip.M = min(height, whole.M-i*height)
		strip.A += gpu.Addr(int64(i*height*rowOfA) * p.plan.size)
		strip.C += gpu.Addr(int64(i*height*whole.StrideC) * p.plan.size)
		err := compute[i].Enqueue(gpu.Op{Kind: gpu.OpNative, Label: "gemm", Native: func(stream uintptr) error {
			if ctx.Err() != nil {
				return nil // an error here would break the host device for good
			}
			return library.Gemm(stream, &strip)
		}})
		if err != nil {
			return err
		}
	}
	return nil
}
