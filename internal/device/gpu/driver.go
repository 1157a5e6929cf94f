// Package gpu is what the CUDA device and the host device have in common: the contract that each
// driver fulfils and, on top of it, streams with callbacks, events and memory pools.
package gpu

import (
	"errors"
	"fmt"
	"unsafe"
)

// Addr is an address in the one address space that host and device memory share.
type Addr uint64

// AddrOf returns the address of memory that does not move: on the Go heap, or pinned.
func AddrOf(b []byte) Addr { return Addr(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

// Bytes returns the n bytes at an address that the host can reach.
func (a Addr) Bytes(n int) []byte { return unsafe.Slice(*(**byte)(unsafe.Pointer(&a)), n) }

// ErrOutOfMemory is wrapped by the error of an allocation that the driver or a budget refuses.
var ErrOutOfMemory = errors.New("out of memory")

// ErrDevice is wrapped by any other error of a driver.
var ErrDevice = errors.New("device fault")

// ErrNoSuchGPU is wrapped by the error of opening a GPU by a number that none has.
var ErrNoSuchGPU = errors.New("there is no GPU")

// Info describes a device.
type Info struct {
	ID                 int
	Name               string
	GPU                bool
	MaxThreadsPerBlock int
	ConcurrentKernels  bool
	Multiprocessors    int
	Memory             int64
}

// Label names the device in summaries and traces: gpu0, or host0 for one that is no GPU.
func (i Info) Label() string {
	if i.GPU {
		return fmt.Sprint("gpu", i.ID)
	}
	return fmt.Sprint("host", i.ID)
}

// Driver is one opened device. Any goroutine may call any method.
type Driver interface {
	Info() Info
	// Alloc returns device memory, or pinned host memory that the device can reach in place.
	Alloc(bytes int64, pinned bool) (Addr, error)
	Free(addr Addr, pinned bool) error
	NewStream() (RawStream, error)
	// NewEvent makes an event whose Synchronize sleeps if sleepy, and may spin otherwise.
	NewEvent(sleepy bool) (RawEvent, error)
	// Load compiles a program and returns its entry points, in order.
	Load(p Program) ([]Function, error)
	Close() error
}

// Program is one unit of compilation.
type Program struct {
	Name    string
	CUDA    string
	Entries []Entry
	// SelfContained promises that compiling CUDA reads no file, as for a generated kernel.
	SelfContained bool
}

// Entry is one kernel of a program.
type Entry struct {
	Name string
	// Host stands in for the kernel on the host device, and gets the launch's parameter block.
	// Hand-written CUDA has none.
	Host func(grid [3]int, params []byte)
}

// Function is a loaded kernel, valid until its device closes.
type Function interface {
	// BlockSize is the number of threads in a block that best fills the device.
	BlockSize() int
}

// RawStream runs operations in order, asynchronously.
type RawStream interface {
	// Enqueue adds an operation. It does not keep op.Params.
	Enqueue(op Op) error
	Close() error
}

// RawEvent marks a point in a stream. Once the device has failed, it reports that failure.
type RawEvent interface {
	Query() (done bool, err error)
	Synchronize() error
	Close() error
}

// OpKind says what an Op does.
type OpKind uint8

// The operations, and the fields of Op that each uses.
const (
	OpCopy   OpKind = iota // Bytes from Src to Dst
	OpCopy2D               // Rows of Bytes each, SrcPitch and DstPitch apart
	OpFill                 // Bytes at Dst with Value
	OpLaunch               // Function on Grid and Block with Params
	OpRecord               // Event
	OpWait                 // for Event
	OpSignal               // a send on Signal that never blocks; it may not happen after a failure
	OpNative               // Native, with the driver's stream handle, or 0 on the host device
)

// Op is one operation. It is a plain value so that enqueuing allocates nothing.
type Op struct {
	Kind               OpKind
	Value              byte
	Dst, Src           Addr
	Bytes              int64
	Rows               int64
	DstPitch, SrcPitch int64
	Function           Function
	Grid, Block        [3]int
	Params             []byte
	Event              RawEvent
	Signal             chan struct{}
	Native             func(stream uintptr) error
	// Keep is Go memory that Src or Dst points into.
	Keep unsafe.Pointer
	// Label names the work in traces and reports. A launch that only copies also gives Bytes.
	Label string
}

// Signal is the send of an OpSignal.
func Signal(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// Fill sets every byte to the value.
func Fill(b []byte, value byte) {
	if len(b) > 0 {
		b[0] = value
	}
	for n := 1; n < len(b); n *= 2 {
		copy(b[n:], b[:n])
	}
}

// Injector is a driver that can be made to misbehave, as the host device can for tests.
type Injector interface{ Inject(Faults) }

// Faults are hooks into a driver. Any may be nil.
type Faults struct {
	// Alloc reports whether to refuse an allocation.
	Alloc func(bytes int64, pinned bool) bool
	// Enqueue's error refuses the operation, as for a launch failure.
	Enqueue func(Op) error
	// Run is called on the stream before each operation, and may delay it. Its error breaks the
	// device for good, as an illegal address does.
	Run func(Op) error
}
