package launch

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// Access says what a kernel does with a slice. kernel/abi documents the flags.
type Access uint8

// The flags of Access.
const (
	Read Access = 1 << iota
	Write
	Covers
	Streams
	Atomic
	// Scratch marks the work space of a built-in kernel, whose contents mean nothing afterwards.
	// With Read, it must start as it was made.
	Scratch
)

// Slice is one slice parameter.
type Slice struct {
	Name   string
	Access Access
	// Merges are those of a divisible kernel's atomic operations.
	Merges []Merge
}

// header and span have the layout of abi.Header and abi.Span.
type (
	header struct {
		nx, ny int64
		fault  gpu.Addr
	}
	span struct {
		addr gpu.Addr
		len  int64
	}
)

// maxDirectBlock is the largest parameter block that a launch carries by value.
const maxDirectBlock = 4000

// Kernel is a compiled Go function. After Register only its pool of tasks and its atomic values change.
type Kernel struct {
	Name   string
	CUDA   string
	Slices []Slice
	// SourceName, if set, is what the CUDA is compiled and cached as, for kernels that share it.
	SourceName string
	// Package is the import path of the generated code.
	Package string
	// Faults describes each place where the kernel can fail.
	Faults []string
	// Prints describes each call of fmt.Printf.
	Prints []Print
	// Dimensions is that of the index space, or 0 if the generated code does not say.
	Dimensions int
	// Group, unless it is 0, is the number of threads that work on each index. A launch then has
	// thread blocks of BlockThreads, which is a multiple of it.
	Group, BlockThreads int
	// Scalar says why the CPU form does not vectorise. It is empty if it does, or if that is not known.
	// Partly says why only some of it does.
	Scalar, Partly string
	// NewBlock allocates a parameter block of BlockBytes, and CPU runs the kernel on one.
	NewBlock   func() unsafe.Pointer
	BlockBytes int
	CPU        func(block unsafe.Pointer)
	// Divisible, unless it is nil, reports whether CPU may be run on parts of the indices; see Record.
	Divisible func() bool
	// SkipOffset, unless it is 0, is where the block has the address of a uint32 on the device, or 0. The
	// kernel returns at once if that word is set, and sets it when it faults.
	SkipOffset int
	// Prepare, if not nil, completes a block for a device. What it decides holds for the lengths in the block.
	Prepare func(block unsafe.Pointer)
	// Passes are the launches of a built-in kernel. A generated one has none.
	Passes []Pass
	// HandWritten marks a kernel without code, whose tasks each bring a Native.
	HandWritten bool

	// ID numbers the process's kernels from 0.
	ID      int
	program gpu.Program
	tasks   sync.Pool
	// usualRounds is how many rounds a loop that begins with the kernel is expected to take.
	usualRounds atomic.Int32
	// pace is about the picoseconds that an index has lately taken on the CPU, or 0.
	pace atomic.Int64
}

// registry lists the kernels by ID, under its lock.
var registry struct {
	sync.Mutex
	kernels []*Kernel
}

// Register completes a kernel and lists it.
func Register(k *Kernel) {
	k.program = gpu.Program{Name: cmp.Or(k.SourceName, k.Name), CUDA: k.CUDA, SelfContained: true, Entries: []gpu.Entry{{Name: "athrun_many", Host: k.hostMany}}}
	if k.BlockBytes <= maxDirectBlock {
		k.program.Entries = append(k.program.Entries, gpu.Entry{Name: "athrun_one", Host: k.hostOne})
	}
	if k.Passes != nil {
		k.program.Entries = k.passEntries()
	}
	registry.Lock()
	defer registry.Unlock()
	k.ID = len(registry.kernels)
	registry.kernels = append(registry.kernels, k)
}

// Kernels lists the kernels linked into the program.
func Kernels() []*Kernel {
	registry.Lock()
	defer registry.Unlock()
	return slices.Clone(registry.kernels)
}

// Programs lists what the runtime may ask a device to compile, but for the kernels of the packages
// with the given names.
func Programs(without ...string) []*gpu.Program {
	programs := []*gpu.Program{&moveProgram, &patchProgram}
	for _, k := range Kernels() {
		if pkg, _, _ := strings.Cut(k.Name, "."); !k.HandWritten && !slices.Contains(without, pkg) {
			programs = append(programs, &k.program)
		}
	}
	return programs
}

func (k *Kernel) skipIn(block unsafe.Pointer) *gpu.Addr {
	return (*gpu.Addr)(unsafe.Add(block, k.SkipOffset))
}

// hostOne stands in for the GPU's entry point, which alone looks at the skip word.
func (k *Kernel) hostOne(_ [3]int, params []byte) {
	block := unsafe.Pointer(unsafe.SliceData(params))
	if (*header)(block).ny == 0 {
		return
	}
	if k.SkipOffset == 0 || *k.skipIn(block) == 0 {
		k.CPU(block)
		return
	}
	skip := &entriesAt[uint32](*k.skipIn(block), 1)[0]
	if *skip != 0 {
		return
	}
	k.CPU(block)
	if entriesAt[Record]((*header)(block).fault, 1)[0].Word != 0 {
		*skip = 1
	}
}

func (k *Kernel) hostMany(grid [3]int, params []byte) {
	table := addrIn(params).Bytes(grid[1] * k.BlockBytes)
	for block := range slices.Chunk(table, k.BlockBytes) {
		k.hostOne(grid, block)
	}
}

// addrIn reads the parameter block of a kernel whose one parameter is a pointer.
func addrIn(params []byte) gpu.Addr { return *(*gpu.Addr)(unsafe.Pointer(unsafe.SliceData(params))) }
