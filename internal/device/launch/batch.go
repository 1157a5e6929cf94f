package launch

import (
	"cmp"
	"fmt"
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
	case indices >= 4*full:
		return 4
	}
	return 1
}

// Batch takes staged tasks of one kernel through stage-in, execution and stage-out on one stream.
// It can be used again after Complete. One goroutine uses it at a time.
type Batch struct {
	Tasks []*Task

	// tables holds, in this order: the parameter blocks, the records, the moves in and out.
	tables gpu.Block
	// blocks is the device's copy of the parameter blocks.
	blocks gpu.Block
	// records has the words of each task's Record.
	records []uint64
	// pointer is the parameter of a launch that takes a table. It is a field so as not to escape.
	pointer gpu.Addr
	// passParams is the parameter of a built-in kernel's launches.
	passParams []byte
}

// Enqueue puts the batch on the stream. Whether or not it fails, Complete must follow once the
// stream has drained.
func (b *Batch) Enqueue(stream *gpu.Stream) error {
	kernel := b.Tasks[0].staged.Load()
	n, blockBytes := len(b.Tasks), kernel.Kernel.BlockBytes
	moves, ins, indices := 1, 0, int64(0)
	var bytesIn, bytesOut int64
	for _, t := range b.Tasks {
		bytesIn, bytesOut = bytesIn+t.bytesIn, bytesOut+t.bytesOut
		ins += len(t.in)
		moves += len(t.in) + len(t.out)
		indices = max(indices, t.Indices())
	}
	kernel.BytesIn.Add(bytesIn)
	kernel.BytesOut.Add(bytesOut)
	blocksEnd := align(n * blockBytes)
	recordWords := kernel.Kernel.recordWords()
	recordsEnd := blocksEnd + align(n*8*recordWords)
	memory, pinned := stream.Device().Tables()
	if err := ensure(&b.tables, pinned, recordsEnd+moves*int(unsafe.Sizeof(moveEntry{}))); err != nil {
		return err
	}
	b.records = entriesAt[uint64](b.tables.Addr+gpu.Addr(blocksEnd), n*recordWords)
	clear(b.records)
	for i, t := range b.Tasks {
		t.header().fault = b.tables.Addr + gpu.Addr(blocksEnd+8*recordWords*i)
	}
	entries := entriesAt[moveEntry](b.tables.Addr+gpu.Addr(recordsEnd), moves)[:0]

	function, params, table := kernel.one, b.Tasks[0].params(), b.tables.Addr
	if n > 1 || function == nil {
		function, params = kernel.many, b.pointerParam()
		blocks := b.tables.Addr.Bytes(blocksEnd)
		for i, t := range b.Tasks {
			copy(blocks[i*blockBytes:], t.params())
		}
		// Every thread block reads its task's block. The table rides along with any other stage-in, and is
		// worth one of its own when many would fetch it over the bus.
		if ins > 0 || indices*int64(n*max(1, kernel.Kernel.Group)) >= manyIndices {
			if err := ensure(&b.blocks, memory, blocksEnd); err != nil {
				return err
			}
			table = b.blocks.Addr
			entries = append(entries, moveEntry{dst: table, src: b.tables.Addr, words: int64(blocksEnd / 16)})
		}
	}
	entries, err := b.enqueueMoves(stream, kernel, entries, true)
	if err != nil {
		return err
	}
	if kernel.passes != nil {
		if err := b.enqueuePasses(stream, kernel, table); err != nil {
			return err
		}
	} else if indices > 0 {
		b.pointer = table
		threads := indices * int64(kernel.Kernel.Group)
		if threads == 0 {
			each := b.Tasks[0].indicesPerThread(indices*int64(n), stream.Device().Info().Multiprocessors)
			threads = (indices + each - 1) / each
		}
		op := gpu.Op{Function: function, Params: params, Label: kernel.Kernel.Name}
		op.Block[0] = kernel.Kernel.BlockThreads
		if err := launch(stream, op, threads, n); err != nil {
			return err
		}
	}
	_, err = b.enqueueMoves(stream, kernel, entries, false)
	return err
}

// enqueueMoves does one stage's moves, with those already in entries, and returns the unused table.
func (b *Batch) enqueueMoves(stream *gpu.Stream, kernel *KernelUse, entries []moveEntry, in bool) ([]moveEntry, error) {
	label := gpu.CopyOut
	if in {
		label = gpu.CopyIn
	}
	for _, t := range b.Tasks {
		moves := t.out
		if in {
			moves = t.in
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
	const maxGridY, wordsPerThread = 65535, 4
	for len(entries) > 0 {
		n, words, bytes := min(len(entries), maxGridY), int64(0), int64(0)
		for _, e := range entries[:n] {
			words, bytes = max(words, e.words), bytes+16*e.words
		}
		b.pointer = gpu.Addr(uintptr(unsafe.Pointer(&entries[0])))
		op := gpu.Op{Function: kernel.mover, Params: b.pointerParam(), Label: label, Bytes: bytes}
		if err := launch(stream, op, (words+wordsPerThread-1)/wordsPerThread, n); err != nil {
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

// Complete finishes the tasks: all with the device's error if there is one, or each with its own.
func (b *Batch) Complete(err error) {
	kernel := b.Tasks[0].kernel
	if err != nil {
		err = fmt.Errorf("kernel %s: %w", kernel.Name, err)
	}
	for i, t := range b.Tasks {
		if err != nil {
			t.Finish(err)
		} else {
			t.Finish(t.outcome(recordIn(b.records[i*kernel.recordWords():])))
		}
	}
	clear(b.Tasks)
	b.Tasks = b.Tasks[:0]
}

// Close returns the batch's tables to their pools.
func (b *Batch) Close() {
	b.tables.Release()
	b.blocks.Release()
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
