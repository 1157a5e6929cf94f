// Package abi is all that generated kernel code calls. It is not for hand-written code.
//
// A kernel's arguments travel in one parameter block, laid out alike in Go, C and CUDA: a Header,
// one Span for each slice, from version 2 a Skip, then the arguments passed by value.
package abi

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin/tasktwin"
	"github.com/athrun/athrun/kernel"
)

// Header starts every parameter block.
type Header struct {
	// NX by NY is the index space. With three dimensions NY counts the rows of all planes, and the
	// sizes of y and z follow the Skip.
	NX, NY int64
	// Fault is the address of the launch's Record.
	Fault uint64
}

// Record is where a launch says how it failed. What it prints follows in memory.
type Record struct {
	// Word is (site+1)<<48 | the flat index that failed.
	Word uint64
	// Index and Length stand for {index} and {length} in the site's message.
	Index, Length int64
	// Thread is 1 more than the thread of a group that failed, or 0.
	Thread int64
	// Printed counts the words that print calls have asked for.
	Printed uint64
	// From and To, unless To is 0, are the flat indices that the CPU form of a divisible kernel is to run.
	From, To int64
}

// Print describes a call of fmt.Printf.
type Print struct {
	Format string
	// Args has a constant string, or a zero of the type of a recorded value, for each operand.
	Args []any
}

// Span is a slice argument, at an address that the running side can reach.
type Span struct {
	Addr uint64
	Len  int64
}

// Skip is 0, or the address of a uint32 that a chain of tasks shares on a GPU. A kernel sets that when it
// fails, and does nothing if it is set.
type Skip uint64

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

// Merge is the places in a slice that one atomic operation may update.
type Merge struct {
	// Slice is its position in Spec.Slices.
	Slice int
	// Op names a function of package atomic, for integers of so many Bytes. Identity is the operand that changes nothing.
	Op       string
	Bytes    int64
	Signed   bool
	Identity uint64
	// Offset is that of the first place, in bytes. Each of the Axes is a count and a stride in bytes, by
	// which there are more. A count of 0 stands for the length of the slice.
	Offset int64
	Axes   [][2]int64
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

	// The rest is from version 2.

	Prints []Print
	// Dimensions is that of the index space.
	Dimensions int
	// Group is the number of threads for each index, or 0. A thread block has BlockThreads.
	Group, BlockThreads int
	// Scalar says why the CPU form does not vectorise, and Partly why only some of it does.
	Scalar, Partly string
	// Divisible says that threads may each run a part of a launch on the CPU, given their own copies of
	// the slices that have Merges.
	Divisible bool
	Merges    []Merge
}

// Kernel is a registered kernel whose parameter block is a B.
type Kernel[B any] struct{ kernel launch.Kernel }

// Register makes a kernel known to the runtime. cpu runs all the indices of a block.
func Register[B any](spec Spec, cpu func(*B)) *Kernel[B] {
	if spec.Version != 1 && spec.Version != 2 {
		panic(fmt.Sprintf("kernel %s was generated for version %d of athrun's kernel API, which this athrun lacks: run go generate", spec.Name, spec.Version))
	}
	k := &Kernel[B]{launch.Kernel{
		Name: spec.Name, CUDA: spec.CUDA, Faults: spec.Faults,
		Dimensions: spec.Dimensions, Group: spec.Group, BlockThreads: spec.BlockThreads, Scalar: spec.Scalar, Partly: spec.Partly,
		Package:    reflect.TypeFor[B]().PkgPath(),
		NewBlock:   func() unsafe.Pointer { return unsafe.Pointer(cacheline.New[B]()) },
		BlockBytes: int(unsafe.Sizeof(*new(B))),
		CPU:        func(block unsafe.Pointer) { cpu((*B)(block)) },
	}}
	for _, s := range spec.Slices {
		k.kernel.Slices = append(k.kernel.Slices, launch.Slice{Name: s.Name, Access: launch.Access(s.Access)})
	}
	for _, m := range spec.Merges {
		s := &k.kernel.Slices[m.Slice]
		s.Merges = append(s.Merges, launch.Merge(m))
	}
	if spec.Divisible {
		k.kernel.Divisible = func() bool { return !Checking() } // which must see all indices together
	}
	if spec.Version >= 2 {
		k.kernel.SkipOffset = int(unsafe.Sizeof(Header{})) + len(spec.Slices)*int(unsafe.Sizeof(Span{}))
	}
	for _, call := range spec.Prints {
		k.kernel.Prints = append(k.kernel.Prints, launch.Print(call))
	}
	launch.Register(&k.kernel)
	return k
}

// PreparedBy names a function that completes a block, whose spans are set, for a launch on a device. It returns k.
func (k *Kernel[B]) PreparedBy(prepare func(*B)) *Kernel[B] {
	k.kernel.Prepare = func(block unsafe.Pointer) { prepare((*B)(block)) }
	return k
}

// NewTask returns a task and its block, in which the caller must set every by-value argument.
func (k *Kernel[B]) NewTask(nx, ny int) (*kernel.Task, *B) {
	task, block := k.kernel.NewTask(nx, ny)
	return tasktwin.PublicTask(task), (*B)(block)
}

// NewRecord returns a record with room for what the kernel prints.
func (k *Kernel[B]) NewRecord() *Record { return (*Record)(k.kernel.NewRecord()) }

// Outcome writes what a call printed, and returns its fault or nil. word is the call's result, and nx and ny
// are the first two sizes of its index space.
func (k *Kernel[B]) Outcome(r *Record, word uint64, nx, ny int) error {
	if word|r.Printed == 0 {
		return nil
	}
	r.Word = word
	return k.kernel.Outcome((*launch.Record)(r), launch.Space{NX: int64(nx), NY: int64(ny)}, "")
}

// NoInstance is the error of calling a generic kernel with types for which it was not compiled. F is
// a function that has those types as its parameters.
func NoInstance[F any](name string) error {
	args := strings.TrimPrefix(reflect.TypeFor[F]().String(), "func")
	return fmt.Errorf("kernel %s was not compiled for %s; name each instance that you need in its package, as in var _ = f[float32], and run go generate", name, args)
}

// FaultError describes a fault word from code of version 1, or returns nil if it is zero.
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
