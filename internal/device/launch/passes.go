package launch

import (
	"slices"
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// Pass is one launch of a built-in kernel, such as a sort. Such a kernel is one task, with the usual
// parameter block, but its CUDA is written by hand and may take several launches.
//
// An entry point's one parameter is a passHeader followed by a parameter block. The tasks of a batch
// lie along the grid's y axis, and x is as long as the largest of them needs.
type Pass struct {
	Entry string
	// Step tells apart the passes that share an entry point.
	Step    int32
	Threads int
	// Strides means that the threads each take indices until there are none, so that fewer blocks will do.
	Strides bool
	// Blocks is how many thread blocks a task needs. A pass for which no task needs any is left out.
	Blocks func(block unsafe.Pointer) int64
}

type passHeader struct {
	// table has each task's parameter block. If it is 0, that of the only task follows.
	table gpu.Addr
	step  int32
	// first marks the launch in which the host device does the work of all.
	first bool
}

// passEntries lists an entry point for each pass.
func (k *Kernel) passEntries() (entries []gpu.Entry) {
	for _, pass := range k.Passes {
		entries = append(entries, gpu.Entry{Name: pass.Entry, Host: k.hostPass})
	}
	return entries
}

func (k *Kernel) hostPass(grid [3]int, params []byte) {
	h := (*passHeader)(unsafe.Pointer(unsafe.SliceData(params)))
	switch {
	case !h.first:
	case h.table == 0:
		k.hostOne(grid, params[unsafe.Sizeof(*h):])
	default:
		k.hostMany(grid, params)
	}
}

// enqueuePasses launches a built-in kernel. table is where the parameter blocks are, if it has them in one.
func (b *Batch) enqueuePasses(stream *gpu.Stream, s *Step, table gpu.Addr) error {
	tasks, kernel := s.Tasks, s.Tasks[0].staged
	const headerBytes = int(unsafe.Sizeof(passHeader{}))
	size := headerBytes + kernel.Kernel.BlockBytes
	b.passParams = slices.Grow(b.passParams[:0], size)[:size]
	copy(b.passParams[headerBytes:], tasks[0].params())
	h := (*passHeader)(unsafe.Pointer(&b.passParams[0]))
	*h = passHeader{first: true}
	if s.byTable() {
		h.table = table
	}
	for i, pass := range kernel.Kernel.Passes {
		var blocks int64
		for _, t := range tasks {
			needed := pass.Blocks(t.block)
			if pass.Strides {
				needed = min(needed, t.launchedIndices(len(tasks), stream.Device())/int64(pass.Threads)+1)
			}
			blocks = max(blocks, needed)
		}
		if blocks == 0 {
			continue
		}
		h.step = pass.Step
		err := stream.Enqueue(gpu.Op{
			Kind: gpu.OpLaunch, Function: kernel.passes[i], Params: b.passParams, Label: kernel.Kernel.Name,
			Grid: [3]int{int(blocks), len(tasks), 1}, Block: [3]int{pass.Threads, 1, 1},
		})
		if err != nil {
			return err
		}
		h.first = false
	}
	return nil
}
