// Package abi is all that generated kernel code calls. It is not for hand-written code.
//
// A kernel's arguments travel in one parameter block, laid out alike in Go, C and CUDA: a Header,
// one Span for each slice, then the arguments passed by value.
package abi

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin/tasktwin"
	"github.com/athrun/athrun/kernel"
)

// Header starts every parameter block.
type Header struct {
	// NX by NY is the index space.
	NX, NY int64
	// Fault is the address of a uint64, in which a failing index stores (site+1)<<48 | its flat index.
	Fault uint64
}

// Span is a slice argument, at an address that the running side can reach.
type Span struct {
	Addr uint64
	Len  int64
}

// Access says what a kernel does with a slice.
type Access uint8

// The flags of Access.
const (
	Read  = Access(launch.Read)
	Write = Access(launch.Write)
	// Covers means that every index writes its own element and none reads the old value.
	Covers = Access(launch.Covers)
	// Streams means that each index touches only its own element.
	Streams = Access(launch.Streams)
	Atomic  = Access(launch.Atomic)
)

// Slice describes a slice parameter.
type Slice struct {
	Name   string
	Access Access
}

// Spec describes a kernel.
type Spec struct {
	// Version is that of this API which the code was generated for.
	Version int
	Name    string
	// CUDA is a self-contained unit with the entry points athrun_many and, for a block of up to
	// 4000 bytes, athrun_one.
	CUDA   string
	Slices []Slice
	// Faults describes each site that can fail, with its file and line.
	Faults []string
}

// Kernel is a registered kernel whose parameter block is a B.
type Kernel[B any] struct{ kernel launch.Kernel }

// Register makes a kernel known to the runtime. cpu runs all the indices of a block.
func Register[B any](spec Spec, cpu func(*B)) *Kernel[B] {
	if spec.Version != 1 {
		panic(fmt.Sprintf("kernel %s was generated for version %d of athrun's kernel API, which this athrun lacks: run go generate", spec.Name, spec.Version))
	}
	k := &Kernel[B]{launch.Kernel{
		Name: spec.Name, CUDA: spec.CUDA, Faults: spec.Faults,
		Package:    reflect.TypeFor[B]().PkgPath(),
		NewBlock:   func() unsafe.Pointer { return unsafe.Pointer(cacheline.New[B]()) },
		BlockBytes: int(unsafe.Sizeof(*new(B))),
		CPU:        func(block unsafe.Pointer) { cpu((*B)(block)) },
	}}
	for _, s := range spec.Slices {
		k.kernel.Slices = append(k.kernel.Slices, launch.Slice{Name: s.Name, Access: launch.Access(s.Access)})
	}
	launch.Register(&k.kernel)
	return k
}

// NewTask returns a task and its block, in which the caller must set every by-value argument.
func (k *Kernel[B]) NewTask(nx, ny int) (*kernel.Task, *B) {
	task, block := k.kernel.NewTask(nx, ny)
	return tasktwin.PublicTask(task), (*B)(block)
}

// FaultError describes a fault word, or returns nil if it is zero.
func (k *Kernel[B]) FaultError(word uint64) error {
	if word == 0 {
		return nil
	}
	return k.kernel.Outcome(&launch.Record{Word: word}, launch.Space{}, "")
}

// Bind sets the task's slice argument i.
func Bind[T any](task *kernel.Task, i int, array kernel.Array[T]) {
	tasktwin.Task(task).Bind(i, launch.ViewOf(array))
}
