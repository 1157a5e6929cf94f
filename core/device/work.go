package device

import (
	"unsafe"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/twin/tasktwin"
	"github.com/athrun/athrun/kernel"
)

// Work is hand-written CUDA, or a call of a library such as CUB, on kernel arrays. The runner places it like a
// kernel's task. On a GPU it takes its turn on the stream of the tasks before and after it, and finds the
// arrays where they lie. "athrun compare" checks its two forms against each other.
//
// Unlike a kernel, it is not skipped when an earlier task on that stream has failed, and may then find
// arrays half written.
type Work struct {
	// Name stands for all work of this kind, in messages and in the summary.
	Name string
	// Arrays are all that it uses. For one from First, the runner waits for the length.
	Arrays []Use
	// GPU only enqueues. It is called later, on any goroutine, so it must not use the event. If it is nil,
	// the work always runs on the CPU.
	GPU func(*interfaces.Stream) error
	// CPU does the same work at once, also on a host device. If it is nil, the work fails without a device.
	CPU func() error
}

// Task returns the task that does the work.
func (w Work) Task() *kernel.Task {
	if w.Name == "" || w.GPU == nil && w.CPU == nil {
		guard.Fail("a device.Work needs a Name, and a function for the GPU or the CPU")
	}
	arrays := make([]*array, len(w.Arrays))
	access, views := make([]launch.Access, len(arrays)), make([]launch.View, len(arrays))
	for i, use := range w.Arrays {
		a := use.inner()
		if a.listed {
			guard.Fail("task %s: Arrays[%d] has been listed before; call Reads, Writes or Scratch anew for each task", w.Name, i)
		}
		a.listed = true
		arrays[i], access[i], views[i] = a, a.access, a.view
	}
	code := &launch.Native{CPU: w.CPU, Place: func(i int, addr gpu.Addr, n int, onHost bool) {
		arrays[i].place = place{addr: addr, n: n, known: true, onHost: onHost}
	}}
	if w.GPU != nil {
		code.Device = func(stream *gpu.Stream) error { return w.GPU((*interfaces.Stream)(stream)) }
	}
	return tasktwin.PublicTask(launch.NewNativeTask(w.Name, code, access, views))
}

// Use is an [Array] of any type.
type Use interface{ inner() *array }

// Array is a kernel.Array as one [Work] uses it. Its methods are for that work's two functions.
type Array[T any] struct{ array }

type array struct {
	view   launch.View
	access launch.Access
	listed bool
	place  place
}

type place struct {
	addr          gpu.Addr
	n             int
	known, onHost bool
}

// Reads is for an array that the work leaves as it is.
func Reads[T any](a kernel.Array[T]) *Array[T] { return used(a, launch.Read) }

// Writes is for one that it may read and change.
func Writes[T any](a kernel.Array[T]) *Array[T] { return used(a, launch.Read|launch.Write) }

// Scratch is for temporary storage, whose contents mean nothing before or after.
func Scratch[T any](a kernel.Array[T]) *Array[T] { return used(a, launch.Write|launch.Scratch) }

func used[T any](a kernel.Array[T], access launch.Access) *Array[T] {
	return &Array[T]{array{view: launch.ViewOf(a), access: access}}
}

func (a *array) inner() *array { return a }

func (a *array) where() place {
	if !a.place.known {
		guard.Fail("a device.Array has a place only in the functions of the Work that lists it in Arrays")
	}
	return a.place
}

// Len is the number of elements.
func (a *array) Len() int { return a.where().n }

// Address is where the first element is, for a library that takes a pointer. It is 0 if there is none.
func (a *array) Address() uintptr { return uintptr(a.where().addr) }

// Arg passes that address to a kernel.
func (a *array) Arg() Arg { return Value(uint64(a.where().addr)) }

// Slice returns the elements, in the function for the CPU.
func (a *Array[T]) Slice() []T {
	p := a.where()
	if !p.onHost {
		guard.Fail("the array is on the device: pass its Arg or Address to code that runs there")
	}
	return unsafe.Slice(*(**T)(unsafe.Pointer(&p.addr)), p.n)
}

// Enqueue lets a library add its work to a stream. call gets the stream as a cudaStream_t, or 0 on a host
// device, in a thread on which the device is current. It must not use the Stream itself.
func Enqueue(stream *interfaces.Stream, name string, call func(cudaStream uintptr) error) error {
	if stream == nil {
		return errNoStream
	}
	return twin.Stream(stream).Enqueue(gpu.Op{Kind: gpu.OpNative, Label: name, Native: func(handle uintptr) error {
		return guard.Call(func() error { return call(handle) })
	}})
}
