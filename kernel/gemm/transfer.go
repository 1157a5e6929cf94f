package gemm

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/athrun/athrun/internal/device/gpu"
)

// lanes is the number of streams in each direction: one copies while the CPU fills or empties the
// other's buffer.
const lanes = 2

// bus moves tiles in one direction. The copy engines reach pinned memory by themselves. Ordinary
// memory goes through pinned buffers, in stream callbacks, because the driver's own staging uses one
// core and blocks whoever enqueues.
type bus struct {
	toDevice bool
	streams  team
	buffers  [lanes]gpu.Block
	turn     int
}

// reserve makes the buffers large enough. The streams must be idle.
func (b *bus) reserve(pinned *gpu.Pool, bytes int64) (err error) {
	for i := range b.buffers {
		if buffer := &b.buffers[i]; buffer.Pool() == nil || buffer.Size() < bytes {
			buffer.Release()
			if *buffer, err = pinned.Get(bytes); err != nil {
				return fmt.Errorf("staging a matrix that is not pinned: %w", err)
			}
		}
	}
	return nil
}

// team returns the streams that move uses.
func (b *bus) team(staged bool) team {
	if staged {
		return b.streams
	}
	return b.streams[:1]
}

// move enqueues the copy of a tile. What it has left to do when ctx ends may be skipped.
func (b *bus) move(ctx context.Context, host, device region, staged bool) error {
	if !staged {
		return b.copy(b.streams[0], host, device)
	}
	for host.rows > 0 {
		b.turn = (b.turn + 1) % lanes
		stream, buffer := b.streams[b.turn], b.buffers[b.turn]
		stage := region{addr: buffer.Addr, rows: min(host.rows, buffer.Size()/host.width), width: host.width, pitch: host.width}
		if err := b.moveThrough(ctx, stream, stage, host, device); err != nil {
			return err
		}
		host.addr, device.addr, host.rows = host.row(stage.rows), device.row(stage.rows), host.rows-stage.rows
	}
	return nil
}

// moveThrough moves as many rows as stage has.
func (b *bus) moveThrough(ctx context.Context, stream *gpu.Stream, stage, host, device region) error {
	if b.toDevice {
		if err := stream.Call(func() error { return copyRows(ctx, stage, host, stage.rows) }); err != nil {
			return err
		}
		return b.copy(stream, stage, device)
	}
	if err := b.copy(stream, stage, device); err != nil {
		return err
	}
	return stream.Call(func() error { return copyRows(ctx, host, stage, stage.rows) })
}

func (b *bus) copy(stream *gpu.Stream, pinned, device region) error {
	dst, src, label := pinned, device, gpu.CopyOut
	if b.toDevice {
		dst, src, label = device, pinned, gpu.CopyIn
	}
	return stream.Enqueue(gpu.Op{
		Kind: gpu.OpCopy2D, Label: label, Rows: pinned.rows, Bytes: pinned.width,
		Dst: dst.addr, DstPitch: dst.pitch, Src: src.addr, SrcPitch: src.pitch,
	})
}

// copyRows copies within host memory, on several cores, since one is far slower than the bus.
func copyRows(ctx context.Context, dst, src region, rows int64) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	parts := max(1, min(int64(runtime.GOMAXPROCS(0)), 8, rows*src.width>>20))
	part := func(p int64) {
		for i := rows * p / parts; i < rows*(p+1)/parts; i++ {
			copy(dst.row(i).Bytes(int(dst.width)), src.row(i).Bytes(int(src.width)))
		}
	}
	var others sync.WaitGroup
	for p := int64(1); p < parts; p++ {
		others.Go(func() { part(p) })
	}
	part(0)
	others.Wait()
	return nil
}
