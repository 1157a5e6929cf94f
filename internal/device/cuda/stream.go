//go:build cuda

package cuda

import (
	"runtime/cgo"
	"sync"

	"gorgonia.org/cu"

	"github.com/athrun/athrun/internal/device/gpu"
)

type stream struct {
	driver  *driver
	cu      cu.Stream
	signals sync.Map // chan struct{} to the cgo.Handle by which the driver's thread finds it
}

func (d *driver) NewStream() (gpu.RawStream, error) {
	s := &stream{driver: d}
	return s, d.with(func() (err error) {
		s.cu, err = cu.MakeStream(cu.NonBlocking)
		return check("making a stream", err)
	})
}

func (s *stream) Enqueue(op gpu.Op) error {
	return s.driver.with(func() error { return s.enqueue(&op) })
}

// enqueue relies on unified addressing, by which the driver tells host memory from a device's.
func (s *stream) enqueue(op *gpu.Op) error {
	dst, src := cu.DevicePtr(op.Dst), cu.DevicePtr(op.Src)
	switch op.Kind {
	case gpu.OpCopy:
		return check("copying", cu.MemcpyAsync(dst, src, op.Bytes, s.cu))
	case gpu.OpCopy2D:
		return copy2D(s.cu, op)
	case gpu.OpFill:
		return check("filling memory", cu.MemsetD8Async(dst, op.Value, op.Bytes, s.cu))
	case gpu.OpLaunch:
		return launch(op.Function.(*function), s.cu, op.Grid, op.Block, op.Params)
	case gpu.OpRecord:
		return check("recording an event", op.Event.(*event).cu.Record(s.cu))
	case gpu.OpWait:
		return check("waiting for an event", s.cu.Wait(op.Event.(*event).cu, 0))
	case gpu.OpSignal:
		handle, known := s.signals.Load(op.Signal)
		if !known {
			handle = cgo.NewHandle(op.Signal)
			s.signals.Store(op.Signal, handle)
		}
		return enqueueSignal(s.cu, handle.(cgo.Handle))
	default:
		return op.Native(uintptr(handleOf(s.cu)))
	}
}

func (s *stream) Close() error {
	return s.driver.with(func() error {
		// A host function that has not run by now never will; after a fault that is not certain.
		if s.cu.Synchronize() == nil {
			for _, handle := range s.signals.Range {
				handle.(cgo.Handle).Delete()
			}
		}
		return check("destroying a stream", s.cu.Destroy())
	})
}

type event struct {
	driver *driver
	cu     cu.Event
}

func (d *driver) NewEvent(sleepy bool) (gpu.RawEvent, error) {
	e, flags := &event{driver: d}, cu.DisableTiming
	if sleepy {
		flags |= cu.BlockingSyncEvent
	}
	return e, d.with(func() (err error) {
		e.cu, err = cu.MakeEvent(flags)
		return check("making an event", err)
	})
}

func (e *event) Query() (bool, error) { return query(e.cu) }

func (e *event) Synchronize() error {
	return e.driver.with(func() error { return check("waiting for a stream", e.cu.Synchronize()) })
}

func (e *event) Close() error {
	return e.driver.with(func() error { return check("destroying an event", cu.DestroyEvent(&e.cu)) })
}
