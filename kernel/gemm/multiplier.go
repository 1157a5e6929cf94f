package gemm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/twin"
)

// Options override what a Multiplier chooses for each product. Zero leaves the choice to it.
type Options struct {
	// Memory is the budget of device memory, in bytes; by default half of the device's own budget.
	Memory int64
	// TileRows and TileCols are the size of a tile of C.
	TileRows, TileCols int
	// TileDepth is how many columns of op(A) and rows of op(B) are multiplied in one step.
	TileDepth int
	// Streams is how many streams share the arithmetic of each tile, at most 32. Copies have their own.
	Streams int
}

// Multiplier keeps the streams and buffers that products need, from one call to the next. Any
// goroutine may use it; products take turns.
type Multiplier struct {
	device     *gpu.Device
	ownsDevice bool
	options    Options
	stageBytes int64 // the most that one staging buffer takes, unless a row is longer

	// reporter names the goroutine that is running callbacks, which must not wait for its own turn.
	reporter atomic.Pointer[string]

	turn    chan struct{} // a lock, which guards the rest
	closed  bool
	arena   gpu.Block // all the slots
	in, out bus
	compute team
	blas    []gpu.BLAS // one for each stream of compute
	steps   [stepsAhead]step
}

// New returns a Multiplier that computes on the device, or on the CPU if that is nil. Close it
// before the device.
func New(on *interfaces.Device, options Options) (*Multiplier, error) {
	if min(options.Memory, int64(min(options.TileRows, options.TileCols, options.TileDepth, options.Streams))) < 0 {
		return nil, fmt.Errorf("gemm: options cannot be negative: %+v", options)
	}
	if options.Streams > maxStreams {
		return nil, fmt.Errorf("gemm: Streams is %d; want at most %d", options.Streams, maxStreams)
	}
	m := &Multiplier{options: options, ownsDevice: on == nil, stageBytes: 32 << 20, turn: make(chan struct{}, 1), in: bus{toDevice: true}}
	if m.ownsDevice {
		var err error
		if on, err = device.OpenHost(0, device.Limits{DeviceMemory: options.Memory}); err != nil {
			return nil, named(err)
		}
	}
	m.device = twin.Device(on)
	// Starting cuBLAS here tells of its absence before there is any data to lose.
	if err := cmp.Or(m.in.streams.grow(m.device, lanes), m.out.streams.grow(m.device, lanes), m.growCompute(1)); err != nil {
		_ = m.Close() // it can only repeat the cause
		return nil, named(err)
	}
	return m, nil
}

// Device is where the products are computed: on the CPU, a host device that lasts until Close.
func (m *Multiplier) Device() *interfaces.Device { return twin.PublicDevice(m.device) }

// Close waits for the product under way, and gives back the streams and the memory.
func (m *Multiplier) Close() error {
	if err := m.acquire(context.Background()); errors.Is(err, errClosed) {
		return nil
	} else if err != nil {
		return named(err)
	}
	defer m.release()
	m.closed = true
	var err error
	for i := range m.steps {
		s := &m.steps[i]
		err = cmp.Or(err, s.loaded.close(), s.computed.close(), s.stored.close())
	}
	for _, blas := range m.blas {
		err = cmp.Or(err, blas.Close())
	}
	err = cmp.Or(err, m.streams().each((*gpu.Stream).Close))
	for _, block := range slices.Concat(m.in.buffers[:], m.out.buffers[:], []gpu.Block{m.arena}) {
		block.Release()
	}
	if m.ownsDevice {
		err = cmp.Or(err, m.device.Close())
	}
	return named(err)
}

var errClosed = errors.New("the Multiplier is closed")

func (m *Multiplier) acquire(ctx context.Context) error {
	if reporter := m.reporter.Load(); reporter != nil && *reporter == goroutine() {
		return errors.New("a tile's callback cannot use the Multiplier that called it")
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case m.turn <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if m.closed {
		m.release()
		return errClosed
	}
	return nil
}

func (m *Multiplier) release() { <-m.turn }

// goroutine names the caller's goroutine, by the first words of its stack trace.
func goroutine() string {
	trace := make([]byte, 40)
	name, _, _ := bytes.Cut(trace[:runtime.Stack(trace, false)], []byte(" ["))
	return string(name)
}

func (m *Multiplier) streams() team { return slices.Concat(m.in.streams, m.compute, m.out.streams) }

func (m *Multiplier) growCompute(streams int) error {
	for len(m.blas) < streams {
		var blas gpu.BLAS = hostBLAS{}
		if driver, ok := m.device.Driver().(gpu.BLASDriver); ok {
			var err error
			if blas, err = driver.NewBLAS(); err != nil {
				return err
			}
		}
		m.blas = append(m.blas, blas)
	}
	return m.compute.grow(m.device, streams)
}

// plan also returns the budget for the slots.
func (m *Multiplier) plan(s shape) (plan, int64, error) {
	if min(s.m, s.n, s.k) < 0 || max(s.m, s.n, s.k) > maxDimension {
		return plan{}, 0, fmt.Errorf("the dimensions are %d, %d and %d; want 0 to 2^40", s.m, s.n, s.k)
	}
	budget := m.device.Memory().Budget()
	budget = min(budget, cmp.Or(m.options.Memory, budget))
	if s.resident {
		room := usable(budget)
		if s.n > 0 && int64(s.m) > room/s.size/int64(s.n) {
			return plan{}, 0, fmt.Errorf("%w: the result cannot stay on the device: %d×%d elements of %d bytes do not fit in a budget of %d bytes",
				gpu.ErrOutOfMemory, s.m, s.n, s.size, budget)
		}
		_, taken := gpu.Class(int64(s.m) * int64(s.n) * s.size)
		budget = max(budget-taken, 0)
	}
	if m.options.Memory == 0 {
		budget /= 2
	}
	p, err := newPlan(s, m.options, budget, m.device.Info().GPU)
	if err != nil && s.resident {
		err = fmt.Errorf("the result cannot stay on the device, as it leaves too little for A and B: %w", err)
	}
	return p, budget, err
}

// reserve provides the plan's slots. If others have taken the memory, the plan gets fewer; its tiles
// stay as they are, and so do the callbacks.
func (m *Multiplier) reserve(p *plan) (err error) {
	for {
		need := p.bytes(p.slotsA, p.slotsB, p.slotsC)
		if m.arena.Pool() != nil && m.arena.Size() >= need {
			return nil
		}
		m.dropArena()
		m.arena, err = m.device.Memory().Get(need)
		least := p.bytes(1, 1, 1)
		if !errors.Is(err, gpu.ErrOutOfMemory) || need == least {
			return err
		}
		p.assignSlots(max(need/4*3, least))
	}
}

func (m *Multiplier) dropArena() {
	m.arena.Release()
	m.arena = gpu.Block{}
}

func named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("gemm: %w", err)
}
