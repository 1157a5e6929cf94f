package launch

import (
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// A task with limits is launched from the device's copy of its parameter block, into which a small kernel
// has put the counts. So no other kernel has to know of them. A task that is not to run gets an ny of 0.
// One such launch serves all the steps up to the first whose count is not yet written.

// patch is one limit, as that kernel sees it.
type patch struct {
	// block and field are offsets in the table of blocks. field is 0 for the limit of a round.
	block, field int64
	// count and round are addresses of counts, or 0. skip is that of the chain's skip word, or 0.
	count, round, skip gpu.Addr
	capacity, of       int64
}

// patchParams is the parameter of that kernel: the table of blocks, and the place of some patches in it.
type patchParams struct {
	table gpu.Addr
	at, n int64
}

// patches is the launch that comes before a step, if n is not 0.
type patches struct {
	first, n int
	// steps is how many it serves, from that one on.
	steps int
}

// countFault is the Word of the record of a task whose count is out of range. Index is then the count,
// Length the capacity, and Thread the limit's of.
const countFault = 0xFFFF << 48

const patchThreads = 128

var patchProgram = gpu.Program{
	Name: "athrun.patch", SelfContained: true,
	CUDA: `
typedef long long i64;
typedef unsigned long long u64;
struct Patch { i64 block, field; const int *count, *round; unsigned* skip; i64 capacity, of; };
struct Record { u64 word; i64 index, length, thread; };
struct Header { i64 nx, ny; Record* fault; };
struct Params { char* table; i64 at, n; };

extern "C" __global__ void athrun_patch(Params params) {
  const i64 i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= params.n) return;
  const Patch p = ((const Patch*)(params.table + params.at))[i];
  Header* header = (Header*)(params.table + p.block);
  if (p.round && *p.round == 0) {
    header->ny = 0;
    return;
  }
  if (!p.count) return;
  const i64 count = *p.count;
  if (count >= 0 && count <= p.capacity) {
    *(i64*)(params.table + p.field) = count;
    return;
  }
  header->ny = 0;
  if (p.skip) *p.skip = 1;
  Record* r = header->fault;
  if (atomicCAS(&r->word, 0, 0xFFFFULL << 48) == 0) r->index = count, r->length = p.capacity, r->thread = p.of;
}
`,
	Entries: []gpu.Entry{{Name: "athrun_patch", Host: hostPatch}},
}

func hostPatch(_ [3]int, raw []byte) {
	params := (*patchParams)(unsafe.Pointer(unsafe.SliceData(raw)))
	for _, p := range entriesAt[patch](params.table+gpu.Addr(params.at), int(params.n)) {
		h := &entriesAt[header](params.table+gpu.Addr(p.block), 1)[0]
		if p.round != 0 && entriesAt[int32](p.round, 1)[0] == 0 {
			h.ny = 0
			continue
		}
		if p.count == 0 {
			continue
		}
		count := int64(entriesAt[int32](p.count, 1)[0])
		if count >= 0 && count <= p.capacity {
			entriesAt[int64](params.table+gpu.Addr(p.field), 1)[0] = count
			continue
		}
		h.ny = 0
		if p.skip != 0 {
			entriesAt[uint32](p.skip, 1)[0] = 1
		}
		if r := &entriesAt[Record](h.fault, 1)[0]; r.Word == 0 {
			*r = Record{Word: countFault, Index: count, Length: p.capacity, Thread: p.of}
		}
	}
}

// planPatches gives the steps their patches, and returns how many there are.
func (b *Batch) planPatches() (total int) {
	limited := false
	for _, ch := range b.Chains {
		limited = limited || ch.limited
	}
	last := -1 // step to have a launch of patches
	for i := 0; limited && i < len(b.steps); i++ {
		s, n, earliest := &b.steps[i], 0, 0
		for _, t := range s.Tasks {
			t.step = int32(i)
			n += len(t.limits)
			for _, l := range t.limits {
				if l.writer != nil {
					earliest = max(earliest, int(l.writer.step)+1)
				}
			}
		}
		if n == 0 {
			continue
		}
		if last < earliest {
			last = i
			s.patches.first = total
		}
		p := &b.steps[last].patches
		s.limited, p.n, p.steps = true, p.n+n, i+1-last
		total += n
	}
	return total
}

// fillPatches writes the patches to the batch's tables.
func (b *Batch) fillPatches() {
	if b.patches == 0 {
		return
	}
	list := entriesAt[patch](b.tables.Addr+gpu.Addr(b.patchesAt), b.patches)[:0]
	for _, s := range b.steps {
		for i := 0; s.limited && i < len(s.Tasks); i++ {
			t := s.Tasks[i]
			list = t.appendPatches(list, int64(s.blocksAt+i*t.kernel.BlockBytes))
		}
	}
}

func (t *Task) appendPatches(list []patch, block int64) []patch {
	var round gpu.Addr
	for _, l := range t.limits {
		p := patch{block: block, field: block, skip: t.chain.skipWord, of: int64(l.of)}
		count := l.use.base + gpu.Addr(l.use.from)
		if l.of == ofRound {
			round = count
		} else {
			p.count, p.capacity = count, t.capacity(l.of)
		}
		if l.of >= 0 {
			p.field += int64(unsafe.Sizeof(header{}) + uintptr(l.of)*unsafe.Sizeof(span{}) + unsafe.Offsetof(span{}.len))
		}
		p.round = round
		list = append(list, p)
	}
	return list
}

// enqueuePatches launches the patches that come before a step, if there are any.
func (b *Batch) enqueuePatches(stream *gpu.Stream, s *Step, table gpu.Addr) error {
	if s.patches.n == 0 {
		return nil
	}
	functions, err := stream.Device().Load(&patchProgram)
	if err != nil {
		return err
	}
	b.patchParams = patchParams{table, int64(b.patchesAt + s.patches.first*int(unsafe.Sizeof(patch{}))), int64(s.patches.n)}
	params := unsafe.Slice((*byte)(unsafe.Pointer(&b.patchParams)), unsafe.Sizeof(b.patchParams))
	op := gpu.Op{Function: functions[0], Params: params, Block: [3]int{patchThreads}, Label: "counts"}
	return launch(stream, op, int64(s.patches.n), 1)
}

// launchedIndices is for how many indices the task gets threads in a launch of so many tasks. If only the
// device knows its size, that is its share of what fills the device, and the threads stride over the rest.
func (t *Task) launchedIndices(tasks int, device *gpu.Device) int64 {
	if len(t.limits) == 0 || !t.hasLimit(ofIndices) {
		return t.Indices()
	}
	const threadsPerMultiprocessor, fewestThreads = 2048, 4096
	threads := max(fewestThreads, device.Info().Multiprocessors*threadsPerMultiprocessor/tasks)
	return min(t.Indices(), int64(threads/max(1, t.kernel.Group)))
}

// readCountFaults adds to the culprits the tasks that have stopped their chains in the patches before step i.
func (b *Batch) readCountFaults(i int, culprits map[*Chain]*Task) map[*Chain]*Task {
	for _, s := range b.steps[i : i+b.steps[i].patches.steps] {
		for _, t := range s.Tasks {
			r := &entriesAt[Record](t.header().fault, 1)[0]
			if r.Word != countFault || !t.chain.skips() || culprits[t.chain] != nil {
				continue
			}
			if culprits == nil {
				culprits = map[*Chain]*Task{}
			}
			t.err = t.outcome(r)
			culprits[t.chain], b.skipsClear = t, false
		}
	}
	return culprits
}
