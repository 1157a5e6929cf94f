package gemm

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"gonum.org/v1/gonum/blas"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/guard"
)

const (
	// stepsAhead is how many steps are enqueued at once. It bounds prefetching, and the work that the
	// GPU still does after a product is stopped.
	stepsAhead = 16
	// tilesAhead is how many tiles are between their first step and the end of their callback.
	tilesAhead = 4
)

// step is the multiplication of one tile of A by one of B, with the copies around it.
type step struct {
	loaded, computed mark
	stored           mark // set only if last
	last             bool // of its tile of C
}

// product is one call. Three goroutines pass its work along: feed enqueues steps, watch waits for
// each in turn, and the caller's reports the tiles. No tile is reported before watch has seen all its
// steps succeed, and a slow callback delays neither of the others until tilesAhead is used up.
type product[T Number] struct {
	*Multiplier
	tA, tB      blas.Transpose
	alpha, beta T // alpha is 0 if there is nothing to sum
	a, b, c     Matrix[T]
	onTile      func(Tile[T]) error

	// Fixed before run.
	plan                      plan
	result                    gpu.Addr // of a resident C
	stagedA, stagedB, stagedC bool
	loaders, storers          team
	copies                    [tilesAhead][]T // where onTile sees a resident C

	// Owned by feed.
	shelfA, shelfB, shelfC shelf
	next                   int // the number of the step being enqueued
}

// prepare acquires all that run needs, so that a product that is refused has changed nothing.
func (p *product[T]) prepare() error {
	plan := &p.plan
	if err := p.growCompute(plan.streams); err != nil {
		return err
	}
	if err := p.reserve(plan); err != nil {
		return err
	}
	_, across, deep := plan.grid()
	next := p.arena.Addr
	p.shelfA = newShelf(&next, plan.slotsA, plan.bytes(1, 0, 0), deep)
	p.shelfB = newShelf(&next, plan.slotsB, plan.bytes(0, 1, 0), across*deep)
	p.shelfC = newShelf(&next, plan.slotsC, plan.bytes(0, 0, 1), 1)

	// stage reports whether the bus needs its buffers for tiles of the matrix, and makes room if so.
	var failed error
	stage := func(b *bus, m Matrix[T], t blas.Transpose, rows, cols int) bool {
		if r := m.region(); p.device.Pinned().Holds(r.addr, r.extent()) {
			return false
		}
		rows, cols = oriented(t, rows, cols)
		width := int64(cols) * plan.size
		failed = cmp.Or(failed, b.reserve(p.device.Pinned(), max(width, min(p.stageBytes, int64(rows)*width))))
		return true
	}
	p.stagedA = p.alpha != 0 && stage(&p.in, p.a, p.tA, plan.rows, plan.depth)
	p.stagedB = p.alpha != 0 && stage(&p.in, p.b, p.tB, plan.depth, plan.cols)
	p.stagedC = p.beta != 0 && stage(&p.in, p.c, blas.NoTrans, plan.rows, plan.cols)
	p.loaders = p.in.team(p.stagedA || p.stagedB || p.stagedC)
	if !plan.resident || p.onTile != nil {
		whole := p.c
		if plan.resident {
			for i := range min(tilesAhead, p.tiles()) {
				p.copies[i] = make([]T, plan.rows*plan.cols)
			}
			whole = p.tile(0).Values
		}
		p.storers = p.out.team(stage(&p.out, whole, blas.NoTrans, plan.rows, plan.cols))
	}
	return failed
}

func (p *product[T]) tiles() int {
	down, across, _ := p.plan.grid()
	return down * across
}

func (p *product[T]) tile(index int) Tile[T] {
	_, across, _ := p.plan.grid()
	t := Tile[T]{Index: index, Count: p.tiles(), Row: index / across * p.plan.rows, Col: index % across * p.plan.cols}
	rows, cols := min(p.plan.rows, p.c.Rows-t.Row), min(p.plan.cols, p.c.Cols-t.Col)
	switch {
	case !p.plan.resident:
		t.Values = p.c.part(t.Row, t.Col, rows, cols)
	case p.onTile != nil:
		t.Values = Matrix[T]{rows, cols, cols, p.copies[index%tilesAhead][:rows*cols]}
	default:
		t.Values = Matrix[T]{Rows: rows, Cols: cols}
	}
	return t
}

// window limits how far one goroutine gets ahead of another.
type window chan struct{}

func (w window) enter(ctx context.Context) error {
	select {
	case w <- struct{}{}:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (w window) leave() { <-w }

func (p *product[T]) run(ctx context.Context) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	steps, tiles := make(window, stepsAhead), make(window, tilesAhead)
	enqueued, finished := make(chan *step, stepsAhead), make(chan struct{}, tilesAhead)
	var stages sync.WaitGroup
	defer func() {
		stop(err)
		stages.Wait()
		err = cmp.Or(err, p.streams().each((*gpu.Stream).Synchronize))
		p.reporter.Store(nil)
	}()
	stages.Go(func() {
		defer close(enqueued)
		if err := p.feed(ctx, steps, tiles, enqueued); err != nil {
			stop(err)
		}
	})
	stages.Go(func() {
		defer close(finished)
		if err := watch(enqueued, steps, finished); err != nil {
			stop(err)
		}
	})

	if p.onTile != nil {
		p.reporter.Store(new(goroutine()))
	}
	for index := range p.tiles() {
		<-finished
		// Work is skipped, and finished is closed early, only once ctx has ended.
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if p.onTile != nil {
			t := p.tile(index)
			if err := guard.Call(func() error { return p.onTile(t) }); err != nil {
				return fmt.Errorf("the callback of tile %d, at row %d and column %d: %w", index, t.Row, t.Col, err)
			}
		}
		tiles.leave()
	}
	return nil
}

func watch(enqueued <-chan *step, steps window, finished chan<- struct{}) error {
	for s := range enqueued {
		if err := cmp.Or(s.loaded.wait(), s.computed.wait(), s.stored.wait()); err != nil {
			return err
		}
		if s.last {
			finished <- struct{}{}
		}
		steps.leave()
	}
	return nil
}
