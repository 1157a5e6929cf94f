// Package builtin makes tasks of the operations that athrun writes by hand for each device, once in
// Go and once in CUDA: scans, sorts and the like. Each has exactly one right answer, so the two agree.
// To the runtime they are kernels like any other, and share launches across events.
package builtin

import (
	_ "embed"
	"unsafe"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
)

//go:embed prelude.cuh
var prelude string

// Header starts a parameter block. A Span for each array follows, and then the other arguments.
type Header struct {
	// N is the size of the task, by which the runtime judges its cost.
	N     int64
	_     int64
	fault gpu.Addr
}

// Fail reports Spec.Faults[site] at an index.
func (h *Header) Fail(site, index int) {
	*(*uint64)(unsafe.Pointer(&h.fault.Bytes(8)[0])) = uint64(site+1)<<48 | uint64(index)
}

// Span is an array argument.
type Span struct {
	addr gpu.Addr
	Len  int64
}

// Elements returns the elements of a span in host memory.
func Elements[T any](s Span) []T { return Recast[T](s, s.Len) }

// Recast returns the start of a span in host memory as n elements of any type.
func Recast[T any](s Span, n int64) []T {
	return unsafe.Slice(*(**T)(unsafe.Pointer(&s.addr)), n)
}

// Spec describes a kernel whose parameter block is a B.
type Spec[B any] struct {
	Name string
	// SourceName is that of launch.Kernel.
	SourceName string
	// CUDA follows prelude.cuh, and declares B as the struct Args.
	CUDA   string
	Passes []Pass[B]
	CPU    func(*B)
	Arrays []launch.Slice
	Faults []string
}

// Pass is a launch.Pass.
type Pass[B any] struct {
	Entry   string
	Step    int32
	Threads int
	Strides bool
	Blocks  func(*B) int64
}

// Input describes an array that the kernel reads.
func Input(name string) launch.Slice { return launch.Slice{Name: name, Access: launch.Read} }

// Output describes a new array that the kernel writes.
func Output(name string) launch.Slice { return launch.Slice{Name: name, Access: launch.Write} }

// Work describes space for the kernel's own use.
func Work() launch.Slice { return launch.Slice{Name: "work", Access: launch.Write | launch.Scratch} }

// ZeroedWork is Work that starts as zeros. That takes no launch of its own, as the runtime clears all
// the arrays of a chain together.
func ZeroedWork() launch.Slice {
	return launch.Slice{Name: "work", Access: launch.Read | launch.Write | launch.Scratch}
}

// Tiles is how many tiles of a size cover n elements.
func Tiles(n, size int64) int64 { return (n + size - 1) / size }

// block ends a parameter block with what launch.Kernel.SkipOffset describes. A built-in kernel sets that
// word, but need not look at it: it is safe on any input.
type block[B any] struct {
	args B
	skip gpu.Addr
}

// Kernel is a registered Spec.
type Kernel[B any] struct{ kernel launch.Kernel }

// Register makes a kernel known to the runtime.
func Register[B any](spec Spec[B]) *Kernel[B] {
	k := &Kernel[B]{launch.Kernel{
		Name: spec.Name, SourceName: spec.SourceName, CUDA: prelude + spec.CUDA, Slices: spec.Arrays, Faults: spec.Faults,
		NewBlock:   func() unsafe.Pointer { return unsafe.Pointer(cacheline.New[block[B]]()) },
		BlockBytes: int(unsafe.Sizeof(block[B]{})),
		SkipOffset: int(unsafe.Offsetof(block[B]{}.skip)),
		CPU:        func(block unsafe.Pointer) { spec.CPU((*B)(block)) },
	}}
	for _, pass := range spec.Passes {
		blocks := func(block unsafe.Pointer) int64 { return pass.Blocks((*B)(block)) }
		k.kernel.Passes = append(k.kernel.Passes, launch.Pass{Entry: pass.Entry, Step: pass.Step, Threads: pass.Threads, Strides: pass.Strides, Blocks: blocks})
	}
	launch.Register(&k.kernel)
	return k
}

// NewTask returns a task of size n on the given arrays, and its block, in which the caller must set
// every other argument.
func (k *Kernel[B]) NewTask(n int, arrays ...launch.View) (*launch.Task, *B) {
	task, block := k.kernel.NewTask(n, 1)
	for i, array := range arrays {
		task.Bind(i, array)
	}
	return task, (*B)(block)
}
