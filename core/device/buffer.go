package device

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

var errNoStream = errors.New("there is no stream: the holder is empty")

// allocation is n elements from one of a device's pools.
type allocation struct {
	block gpu.Block
	n     int
}

func allocate[T any](pool *gpu.Pool, n int) (a allocation, err error) {
	err = guard.Call(func() (err error) {
		size := launch.ElemBytes[T]()
		if n < 0 || int64(n) > gpu.MaxBytes/size {
			return fmt.Errorf("cannot allocate %d elements of %d bytes", n, size)
		}
		a.block, err = pool.Get(int64(n) * size)
		return err
	})
	if err == nil {
		a.n = n
	}
	return a, err
}

// Len is the number of elements.
func (a *allocation) Len() int { return a.n }

// Free returns the memory to the device's pool. Work that uses it must have ended.
func (a *allocation) Free() {
	a.block.Release()
	*a = allocation{}
}

// Arg passes the memory's address to a kernel.
func (a *allocation) Arg() Arg { return Value(uint64(a.block.Addr)) }

// Buffer is device memory. It comes from a pool, so allocating is cheap after the first time.
type Buffer[T any] struct{ allocation }

// Alloc returns n elements of device memory with undefined contents. T must be free of pointers.
func Alloc[T any](device *interfaces.Device, n int) (*Buffer[T], error) {
	a, err := allocate[T](twin.Device(device).Memory(), n)
	if err != nil {
		return nil, err
	}
	return &Buffer[T]{a}, nil
}

// Pinned is host memory that a device copies asynchronously, at the speed of the bus, and that
// kernels can also use in place.
type Pinned[T any] struct{ allocation }

// AllocPinned returns n elements of pinned memory with undefined contents.
func AllocPinned[T any](device *interfaces.Device, n int) (*Pinned[T], error) {
	a, err := allocate[T](twin.Device(device).Pinned(), n)
	if err != nil {
		return nil, err
	}
	return &Pinned[T]{a}, nil
}

// Slice returns the elements, which are valid until Free or the device's Close.
func (p *Pinned[T]) Slice() []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(p.block.Addr.Bytes(0)))), p.n)
}

// CopyIn enqueues a copy of the values to the start of the buffer. They must not change until it
// has ended.
func (b *Buffer[T]) CopyIn(stream *interfaces.Stream, values []T) error {
	return b.copy(stream, values, true)
}

// CopyOut enqueues a copy of the start of the buffer to the values.
func (b *Buffer[T]) CopyOut(stream *interfaces.Stream, values []T) error {
	return b.copy(stream, values, false)
}

func (b *Buffer[T]) copy(stream *interfaces.Stream, values []T, in bool) error {
	switch {
	case stream == nil:
		return errNoStream
	case len(values) > b.n:
		return fmt.Errorf("copying %d elements with a buffer of %d", len(values), b.n)
	case len(values) == 0:
		return nil
	}
	data := unsafe.Pointer(&values[0])
	op := gpu.Op{Kind: gpu.OpCopy, Dst: b.block.Addr, Src: gpu.Addr(uintptr(data)), Bytes: int64(len(values)) * int64(unsafe.Sizeof(values[0])), Keep: data, Label: gpu.CopyIn}
	if !in {
		op.Dst, op.Src, op.Label = op.Src, op.Dst, gpu.CopyOut
	}
	return twin.Stream(stream).Enqueue(op)
}

// Address is where the device finds the memory, for libraries such as NCCL that take a pointer.
func (a *allocation) Address() uintptr { return uintptr(a.block.Addr) }
