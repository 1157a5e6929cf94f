package launch

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// MaxBatch is the most tasks in one launch.
const MaxBatch = 1024

// manyIndices makes some hundreds of thread blocks.
const manyIndices = 1 << 15

// indicesPerThread sizes the grid of a generated kernel, which strides over what is left. Once a
// launch has enough indices to fill the device anyway, a thread takes several: it then keeps four
// loads in flight, and makes the test before the launch only once. With wide elements one index
// already keeps the memory busy, and more are slower.
func (t *Task) indicesPerThread(indices int64, multiprocessors int) int64 {
	const threadsPerMultiprocessor, wideBytes = 2048, 16
	for i, v := range t.args {
		if v.elemBytes >= wideBytes && t.kernel.Slices[i].Access&Streams != 0 {
			return 1
		}
	}
	switch full := int64(multiprocessors) * threadsPerMultiprocessor; {
	case indices >= 32*full:
		return 8
	case t.overBus && indices >= full/2: // more threads would only queue for the bus, and keep other streams off the device
		return 8
	case indices >= 4*full:
		return 4
	}
	return 1
}

// Batch takes closed chains through their copies in, their launches and their copies out, on one stream.
// Tasks of one kernel share a launch wherever their chains allow. It can be used again after Complete.
// One goroutine uses it at a time.
type Batch struct {
	// Chains must be Ready, and at most MaxBatch.
	Chains []*Chain
	// MaxTasks is the most tasks in one launch.
	MaxTasks int

	// steps are the launches, whose tasks are parts of ordered.
	steps   []Step
	ordered []*Task
	waiting [][]*Task // of each chain, while they are being ordered

	// tables holds, in this order: the parameter blocks, the records, the moves in and out.
	tables gpu.Block
	// blocks is the device's copy of the parameter blocks.
	blocks gpu.Block
	// skips has a word on the device for each chain. A task that faults sets it, and the later ones then
	// return at once. Unless skipsClear is set, it has to be zeroed first.
	skips      gpu.Block
	skipsClear bool
	// pointer is the parameter of a launch that takes a table. It is a field so as not to escape.
	pointer gpu.Addr
	// passParams is the parameter of a built-in kernel's launches.
	passParams []byte
	// There are so many patches at patchesAt, behind the parameter blocks. patchParams is the parameter of their launches.
	patches, patchesAt int
	patchParams        patchParams
}

// Step is tasks of one kernel that share a launch.
type Step struct {
	Tasks []*Task
	// blocksAt and recordsAt are offsets in the batch's tables.
	blocksAt, recordsAt int
	// limited is whether any of the tasks has limits.
	limited bool
	patches patches
}

// byTable reports whether the launch reads its parameter blocks from a table.
func (s *Step) byTable() bool {
	first := s.Tasks[0]
	return first.native == nil && (len(s.Tasks) > 1 || s.limited || first.staged.one == nil)
}

// Steps lists the launches that Enqueue has planned, until Complete.
func (b *Batch) Steps() []Step { return b.steps }

// Enqueue puts the batch on the stream. Whether or not it fails, Complete must follow once the
// stream has drained.
func (b *Batch) Enqueue(stream *gpu.Stream) error {
	b.order()
	if len(b.steps) == 0 {
		return nil
	}
	entries, table, err := b.fillTables(stream.Device())
	if err != nil {
		return err
	}
	entries, err = b.enqueueMoves(stream, entries, true)
	if err != nil {
		return err
	}
	for i := range b.steps {
		s := &b.steps[i]
		if err := b.enqueuePatches(stream, s, table); err != nil {
			return err
		}
		if err := b.enqueueStep(stream, s, table+gpu.Addr(s.blocksAt)); err != nil {
			return err
		}
	}
	_, err = b.enqueueMoves(stream, entries, false)
	return err
}

// order makes the steps. Each is of the kernel that is next in the chain with the most left to do, which
// brings chains that have differed back in line. It takes every task of that kernel that is free to run.
func (b *Batch) order() {
	tasks := 0
	for _, ch := range b.Chains {
		if ch.earlierFailure() == nil {
			b.waiting = append(b.waiting, ch.tasks)
			tasks += len(ch.tasks)
		}
	}
	b.ordered = slices.Grow(b.ordered, tasks)
	for len(b.ordered) < tasks {
		kernel := slices.MaxFunc(b.waiting, func(s, t []*Task) int { return len(s) - len(t) })[0].kernel
		first := len(b.ordered)
		for i := range b.waiting {
			b.waiting[i] = b.take(b.waiting[i], kernel)
		}
		for step := range slices.Chunk(b.ordered[first:], b.MaxTasks) {
			b.steps = append(b.steps, Step{Tasks: step})
		}
	}
	b.waiting = b.waiting[:0]
}

// take moves a kernel's tasks from the lowest level of a list to ordered, and returns the rest of the list.
func (b *Batch) take(tasks []*Task, kernel *Kernel) []*Task {
	taken := 0
	for i, t := range tasks {
		if t.level != tasks[0].level {
			break
		}
		if t.kernel != kernel {
			continue
		}
		b.ordered = append(b.ordered, t)
		if i != taken {
			tasks[taken], tasks[i] = t, tasks[taken]
		}
		taken++
	}
	return tasks[taken:]
}

// fillTables completes the parameter blocks. It returns the table of moves, with those of the batch's own
// in it, and the address at which kernels will find the blocks.
func (b *Batch) fillTables(device *gpu.Device) (entries []moveEntry, table gpu.Addr, err error) {
	const ownMoves = 2
	blocksEnd, recordsEnd := b.layOut()
	moves, ins := ownMoves, 0
	for _, ch := range b.Chains {
		ins += len(ch.in)
		moves += len(ch.in) + len(ch.out)
	}
	memory, pinned := device.Tables()
	if err := ensure(&b.tables, pinned, recordsEnd+moves*int(unsafe.Sizeof(moveEntry{}))); err != nil {
		return nil, 0, err
	}
	entries, err = b.assignSkips(memory, entriesAt[moveEntry](b.tables.Addr+gpu.Addr(recordsEnd), moves)[:0])
	if err != nil {
		return nil, 0, err
	}
	var readers int64
	for i := range b.steps {
		readers += b.fillStep(&b.steps[i])
	}
	b.fillPatches()
	// Every thread block reads its task's block. The table rides along with any other copy in, and is
	// worth one of its own when many would fetch it over the bus, or several launches in turn.
	if blocksEnd == 0 || ins == 0 && readers < manyIndices && len(b.steps) == 1 && b.patches == 0 {
		return entries, b.tables.Addr, nil
	}
	if err := ensure(&b.blocks, memory, blocksEnd); err != nil {
		return nil, 0, err
	}
	return append(entries, moveEntry{dst: b.blocks.Addr, src: b.tables.Addr, bytes: int64(blocksEnd)}), b.blocks.Addr, nil
}

// layOut gives each step its places in the tables.
func (b *Batch) layOut() (blocksEnd, recordsEnd int) {
	b.patches = b.planPatches()
	for i := range b.steps {
		s := &b.steps[i]
		if s.byTable() {
			s.blocksAt = blocksEnd
			blocksEnd += align(len(s.Tasks) * s.Tasks[0].kernel.BlockBytes)
		}
	}
	b.patchesAt = blocksEnd
	blocksEnd += align(b.patches * int(unsafe.Sizeof(patch{})))
	recordsEnd = blocksEnd
	for i := range b.steps {
		s := &b.steps[i]
		s.recordsAt = recordsEnd
		recordsEnd += align(len(s.Tasks) * 8 * s.Tasks[0].kernel.recordWords())
	}
	return blocksEnd, recordsEnd
}

// assignSkips tells the tasks of each chain that needs one where its skip word is.
func (b *Batch) assignSkips(memory *gpu.Pool, entries []moveEntry) ([]moveEntry, error) {
	const skipBytes = 4
	for i, ch := range b.Chains {
		if !ch.skips() {
			continue
		}
		if !b.skipsClear {
			if err := ensure(&b.skips, memory, MaxBatch*skipBytes); err != nil {
				return nil, err
			}
			entries = append(entries, moveEntry{dst: b.skips.Addr, bytes: MaxBatch * skipBytes})
			b.skipsClear = true
		}
		ch.skipWord = b.skips.Addr + gpu.Addr(i*skipBytes)
		for _, t := range ch.tasks {
			t.setSkip(ch.skipWord)
		}
	}
	return entries, nil
}

// fillStep gives a step's tasks their records, copies their blocks to the table if it is used, and counts
// their bytes. It returns how many threads will read that table.
func (b *Batch) fillStep(s *Step) (readers int64) {
	use := s.Tasks[0].staged
	recordBytes, blockBytes, byTable := 8*use.Kernel.recordWords(), use.Kernel.BlockBytes, s.byTable()
	records := b.tables.Addr + gpu.Addr(s.recordsAt)
	clear(records.Bytes(len(s.Tasks) * recordBytes))
	var bytesIn, bytesOut int64
	for i, t := range s.Tasks {
		bytesIn, bytesOut = bytesIn+t.bytesIn, bytesOut+t.bytesOut
		t.header().fault = records + gpu.Addr(i*recordBytes)
		if byTable {
			copy((b.tables.Addr + gpu.Addr(s.blocksAt+i*blockBytes)).Bytes(blockBytes), t.params())
			readers += t.Threads()
		}
	}
	use.BytesIn.Add(bytesIn)
	use.BytesOut.Add(bytesOut)
	return readers
}

// enqueueStep launches a step. table is where its parameter blocks are, if it has them in one.
func (b *Batch) enqueueStep(stream *gpu.Stream, s *Step, table gpu.Addr) error {
	first, n := s.Tasks[0], len(s.Tasks)
	use := first.staged
	if use.passes != nil {
		return b.enqueuePasses(stream, s, table)
	}
	if use.Kernel.HandWritten {
		return enqueueNatives(stream, s.Tasks)
	}
	var indices int64
	for _, t := range s.Tasks {
		indices = max(indices, t.launchedIndices(n, stream.Device()))
	}
	if indices == 0 {
		return nil
	}
	op := gpu.Op{Function: use.one, Params: first.params(), Label: use.Kernel.Name}
	if s.byTable() {
		b.pointer = table
		op.Function, op.Params = use.many, b.pointerParam()
	}
	threads := indices * int64(use.Kernel.Group)
	if threads == 0 {
		each := first.indicesPerThread(indices*int64(n), stream.Device().Info().Multiprocessors)
		threads = (indices + each - 1) / each
	}
	op.Block[0] = use.Kernel.BlockThreads
	return launch(stream, op, threads, n)
}

// enqueueMoves does the moves in or out, with those already in entries, and returns the unused table.
func (b *Batch) enqueueMoves(stream *gpu.Stream, entries []moveEntry, in bool) ([]moveEntry, error) {
	label := gpu.CopyOut
	if in {
		label = gpu.CopyIn
	}
	for _, ch := range b.Chains {
		moves := ch.out
		if in {
			moves = ch.in
		}
		for i := range moves {
			m := &moves[i]
			if m.gathered() {
				entries = append(entries, m.entry())
				continue
			}
			if err := stream.Enqueue(m.op(label)); err != nil {
				return nil, err
			}
		}
	}
	const maxGridY, bytesPerThread = 65535, 4 * wordBytes
	for len(entries) > 0 {
		n, largest, bytes := min(len(entries), maxGridY), int64(0), int64(0)
		for _, e := range entries[:n] {
			largest, bytes = max(largest, e.bytes), bytes+e.bytes
		}
		b.pointer = gpu.Addr(uintptr(unsafe.Pointer(&entries[0])))
		op := gpu.Op{Function: b.ordered[0].staged.mover, Params: b.pointerParam(), Label: label, Bytes: bytes}
		if err := launch(stream, op, (largest+bytesPerThread-1)/bytesPerThread, n); err != nil {
			return nil, err
		}
		entries = entries[n:]
	}
	return entries, nil
}

func (b *Batch) pointerParam() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(&b.pointer)), 8) }

// launch enqueues op.Function with at least so many threads for each task. Unless op gives
// the size of a block, it is the one that best fills the device.
func launch(stream *gpu.Stream, op gpu.Op, threads int64, tasks int) error {
	const maxGridX = 1 << 30
	block := cmp.Or(op.Block[0], op.Function.BlockSize())
	grid := int(min((threads+int64(block)-1)/int64(block), maxGridX))
	op.Kind, op.Grid, op.Block = gpu.OpLaunch, [3]int{grid, tasks, 1}, [3]int{block, 1, 1}
	return stream.Enqueue(op)
}

// Complete finishes the tasks: all with the device's error if there is one, or each with its own outcome.
func (b *Batch) Complete(err error) {
	if err == nil {
		b.readOutcomes()
	} else {
		b.skipsClear = false
	}
	for _, ch := range b.Chains {
		culprit := ch.earlierFailure()
		for _, t := range ch.tasks {
			switch {
			case err != nil:
				t.err = fmt.Errorf("kernel %s: %w", t.kernel.Name, err)
			case culprit != nil:
				t.failWith(culprit)
			}
		}
		ch.finish(err == nil && culprit == nil)
	}
	clear(b.Chains)
	clear(b.ordered)
	b.Chains, b.ordered, b.steps = b.Chains[:0], b.ordered[:0], b.steps[:0]
}

// readOutcomes gives each task that was launched its outcome. After a fault, the tasks of that chain in the
// same or a later step may have been skipped, and so fail with it.
func (b *Batch) readOutcomes() {
	var culprits map[*Chain]*Task
	for i, s := range b.steps {
		culprits = b.readCountFaults(i, culprits)
		for _, t := range s.Tasks {
			if culprits != nil && culprits[t.chain] != nil {
				continue
			}
			err := t.outcome(&entriesAt[Record](t.header().fault, 1)[0])
			if err == nil {
				continue
			}
			t.err = err
			if t.chain.skips() {
				if culprits == nil {
					culprits = map[*Chain]*Task{}
				}
				culprits[t.chain], b.skipsClear = t, false
			}
		}
		for i := 0; culprits != nil && i < len(s.Tasks); i++ {
			t := s.Tasks[i]
			t.failWith(culprits[t.chain])
		}
	}
}

// Close returns the batch's tables to their pools.
func (b *Batch) Close() {
	b.tables.Release()
	b.blocks.Release()
	b.skips.Release()
	*b = Batch{}
}

func align(bytes int) int { return (bytes + 63) &^ 63 }

// ensure grows a table in steps of four times, so that a batch soon stops asking.
func ensure(table *gpu.Block, pool *gpu.Pool, bytes int) (err error) {
	if table.Pool() == pool && table.Size() >= int64(bytes) {
		return nil
	}
	size := int64(16 << 10)
	for size < int64(bytes) {
		size *= 4
	}
	table.Release()
	*table, err = pool.Get(size)
	return err
}
