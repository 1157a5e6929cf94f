package device

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin"
)

// Function is a hand-written kernel, loaded on one device.
type Function struct {
	device   *gpu.Device
	function gpu.Function
	name     string
}

// Compile compiles CUDA C with NVRTC and returns its extern "C" __global__ function of that name.
// Fused multiply-add is off, as for Go kernels, and the code is cached on disk. A source that has
// the word include is compiled every time, as its headers may have changed.
func Compile(device *interfaces.Device, source, name string) (*Function, error) {
	d := twin.Device(device)
	functions, err := d.Driver().Load(gpu.Program{Name: name, CUDA: source, Entries: []gpu.Entry{{Name: name}}})
	if err != nil {
		return nil, err
	}
	return &Function{d, functions[0], name}, nil
}

// BlockSize is a number of threads in a block that fills the device with this kernel.
func (f *Function) BlockSize() int { return f.function.BlockSize() }

// Dim is the size of a grid or a block. A Y or Z of 0 counts as 1.
type Dim struct{ X, Y, Z int }

func (d Dim) array() ([3]int, error) {
	if min(d.X-1, d.Y, d.Z) < 0 || max(d.X, d.Y, d.Z) >= 1<<31 {
		return [3]int{}, fmt.Errorf("%+v is not the size of a grid or block", d)
	}
	return [3]int{d.X, max(d.Y, 1), max(d.Z, 1)}, nil
}

// Arg is one argument of a launch: a Value, or the Arg of a Buffer or Pinned.
type Arg struct {
	bytes []byte
	align int
}

// Value passes a number, or a struct laid out as in the CUDA source. Go's int is C's long long. It
// fails the event if T has pointers.
func Value[T any](value T) Arg {
	return Arg{unsafe.Slice((*byte)(unsafe.Pointer(&value)), launch.ElemBytes[T]()), int(unsafe.Alignof(value))}
}

// Launch enqueues the kernel. The arguments must match its parameters in order and size.
func (f *Function) Launch(stream *interfaces.Stream, grid, block Dim, args ...Arg) error {
	if stream == nil {
		return errNoStream
	}
	if twin.Stream(stream).Device() != f.device {
		return errors.New("the function was compiled for another device than the stream's")
	}
	op := gpu.Op{Kind: gpu.OpLaunch, Function: f.function, Label: f.name}
	var badGrid, badBlock error
	op.Grid, badGrid = grid.array()
	op.Block, badBlock = block.array()
	if err := errors.Join(badGrid, badBlock); err != nil {
		return err
	}
	for i, arg := range args {
		if arg.align == 0 {
			return fmt.Errorf("argument %d is the zero Arg", i)
		}
		op.Params = append(append(op.Params, make([]byte, -len(op.Params)&(arg.align-1))...), arg.bytes...)
	}
	return twin.Stream(stream).Enqueue(op)
}
