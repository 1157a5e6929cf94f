package gemm

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/blas"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/twin"
)

// Tile is a finished block of C.
type Tile[T Number] struct {
	// Index counts the product's tiles from 0 to Count-1, row by row.
	Index, Count int
	// Row and Col are the position in C of its first element.
	Row, Col int
	// Values is that block of C itself, which the product does not touch again.
	Values Matrix[T]
}

// Multiply computes C = alpha·op(A)·op(B) + beta·C, where op is what tA and tB say. As in BLAS, C is
// not read if beta is 0, nor A and B if alpha is. C must share no element with A or B.
//
// onTile, which may be nil, is called once for each tile of C, row by row, on the caller's goroutine,
// while later tiles are computed. The product gets at most three tiles ahead of it. Its error or panic
// stops the product, as does the end of ctx; tiles that were not reported are then undefined. Once
// Multiply has returned, nothing uses the matrices.
func Multiply[T Number](ctx context.Context, m *Multiplier, tA, tB blas.Transpose, alpha T, a, b Matrix[T], beta T, c Matrix[T], onTile func(Tile[T]) error) error {
	p := &product[T]{Multiplier: m, tA: tA, tB: tB, alpha: alpha, a: a, b: b, beta: beta, c: c, onTile: onTile}
	s, err := p.check(false)
	if err != nil || c.empty() {
		return named(err)
	}
	if p.plan, _, err = m.plan(s); err != nil {
		return named(err)
	}
	if err := m.acquire(ctx); err != nil {
		return named(err)
	}
	defer m.release()
	if err := p.prepare(); err != nil {
		return named(err)
	}
	return named(p.run(ctx))
}

// DeviceMatrix is a result in device memory.
type DeviceMatrix[T Number] struct {
	Rows, Cols int
	// Data holds the rows one after the other, without gaps.
	Data *device.Buffer[T]
	// Ready is reached when the product has ended. Streams can wait for it, but only its Wait and Query
	// tell whether the product succeeded.
	Ready *interfaces.StreamEvent
}

// Free waits for the product, and gives back the memory and the event. Other work that uses them must
// have ended.
func (d *DeviceMatrix[T]) Free() {
	if d.Ready != nil {
		_ = d.Ready.Close() // it fails only with the device, whose every other call says so
		d.Data.Free()
	}
	*d = DeviceMatrix[T]{}
}

// MultiplyOnDevice starts the same product as Multiply but leaves the result on the device, for the
// caller to free. If that does not fit in the budget, the error wraps device.ErrOutOfMemory and nothing
// has started.
//
// c is only read, and if beta is 0 it needs only Rows and Cols. The matrices must stay as they are, and
// ctx must last, until the result is ready. onTile is called on another goroutine, with a copy of the
// tile that is valid until it returns.
func MultiplyOnDevice[T Number](ctx context.Context, m *Multiplier, tA, tB blas.Transpose, alpha T, a, b Matrix[T], beta T, c Matrix[T], onTile func(Tile[T]) error) (*DeviceMatrix[T], error) {
	p := &product[T]{Multiplier: m, tA: tA, tB: tB, alpha: alpha, a: a, b: b, beta: beta, c: c, onTile: onTile}
	s, err := p.check(true)
	if err != nil {
		return nil, named(err)
	}
	var budget int64
	if p.plan, budget, err = m.plan(s); err != nil {
		return nil, named(err)
	}
	if err := m.acquire(ctx); err != nil {
		return nil, named(err)
	}
	result, err := p.prepareResult(budget)
	if err != nil || c.empty() {
		m.release()
		return result, named(err)
	}
	reach := twin.StreamEvent(result.Ready).RecordLater()
	go func() {
		err := errors.New("a tile's callback ended its goroutine")
		defer func() {
			reach(named(err))
			m.release()
		}()
		err = p.run(ctx)
	}()
	return result, nil
}

// prepareResult is prepare for a C that stays on the device, beside slots within the given budget.
func (p *product[T]) prepareResult(budget int64) (result *DeviceMatrix[T], err error) {
	if p.arena.Pool() != nil && p.arena.Size() > budget {
		p.dropArena()
	}
	result = &DeviceMatrix[T]{Rows: p.c.Rows, Cols: p.c.Cols}
	result.Data, err = device.Alloc[T](p.Device(), p.c.Rows*p.c.Cols)
	if errors.Is(err, gpu.ErrOutOfMemory) {
		p.dropArena()
		result.Data, err = device.Alloc[T](p.Device(), p.c.Rows*p.c.Cols)
	}
	if err != nil {
		return nil, fmt.Errorf("the result cannot stay on the device: %w", err)
	}
	p.result = gpu.Addr(result.Data.Address())
	if !p.c.empty() {
		err = p.prepare()
	}
	if err == nil {
		result.Ready, err = p.Device().NewEvent()
	}
	if err != nil {
		result.Data.Free()
		return nil, err
	}
	return result, nil
}

// Choose returns the tile sizes and stream count with which Multiply makes a C of rows×cols from an
// op(A) of rows×depth, and as Memory what it then takes of the budget.
func Choose[T Number](m *Multiplier, rows, cols, depth int) (Options, error) {
	p, _, err := m.plan(shape{m: rows, n: cols, k: depth, size: sizeOf[T]()})
	if err != nil {
		return Options{}, named(err)
	}
	_, memory := gpu.Class(p.bytes(p.slotsA, p.slotsB, p.slotsC))
	return Options{Memory: memory, TileRows: p.rows, TileCols: p.cols, TileDepth: p.depth, Streams: p.streams}, nil
}

// check refuses what is no product, and returns the shape of what is.
func (p *product[T]) check(resident bool) (shape, error) {
	for i, t := range []blas.Transpose{p.tA, p.tB} {
		if t != blas.NoTrans && t != blas.Trans && t != blas.ConjTrans {
			return shape{}, fmt.Errorf("t%c is %d; want blas.NoTrans, blas.Trans or blas.ConjTrans", 'A'+i, t)
		}
	}
	if err := cmp.Or(p.a.check("A"), p.b.check("B")); err != nil {
		return shape{}, err
	}
	m, k := oriented(p.tA, p.a.Rows, p.a.Cols)
	inner, n := oriented(p.tB, p.b.Rows, p.b.Cols)
	switch {
	case k != inner:
		return shape{}, fmt.Errorf("op(A) is %d×%d and op(B) is %d×%d; the columns of one must match the rows of the other", m, k, inner, n)
	case m != p.c.Rows || n != p.c.Cols:
		return shape{}, fmt.Errorf("op(A)·op(B) is %d×%d, but C is %d×%d", m, n, p.c.Rows, p.c.Cols)
	}
	if !resident || p.beta != 0 {
		if err := p.c.check("C"); err != nil {
			return shape{}, err
		}
	}
	if p.alpha == 0 || k == 0 {
		p.alpha, k = 0, 0
	}
	if !resident && k > 0 {
		for i, operand := range []Matrix[T]{p.a, p.b} {
			if p.c.region().overlaps(operand.region()) {
				return shape{}, fmt.Errorf("the matrix C shares memory with %c, which it would overwrite while that is read", 'A'+i)
			}
		}
	}
	return shape{m: m, n: n, k: k, size: sizeOf[T](), resident: resident}, nil
}

// oriented turns a position or size in a matrix into that in op(matrix), and the reverse.
func oriented(t blas.Transpose, rows, cols int) (int, int) {
	if t == blas.NoTrans {
		return rows, cols
	}
	return cols, rows
}
