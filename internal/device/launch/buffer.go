package launch

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
)

// Buffer is the storage of an array. Memory on either side is taken only when first needed, so an
// array that lives on a device costs the host nothing. arena.mu guards the fields, and the callers of
// its methods hold it. A constant's buffer has no arena, and never changes.
type Buffer struct {
	arena *Arena
	// generation counts recyclings, which exposes a view that has outlived its event.
	generation uint32
	size       int64
	elem       reflect.Type
	// owner is the algorithm that may write the array.
	owner *string
	// constant is set, and arena nil, for an array that outlives events and never changes.
	constant *constant

	host   []byte // nil until needed
	memory hostMemory
	// foreign means that host is the user's own slice.
	foreign bool
	device  *gpu.Block // a cell of its own, for the cleanup of a loose buffer
	target  *Target    // whose device that is

	// onHost and onDevice say which copies are current once the tasks below have ended. With
	// neither, the contents are zero if zeroed is set, and undefined otherwise.
	onHost, onDevice, zeroed bool
	// writer is the last task to write the array, and readers have begun since. uploader is the last
	// whose launch gives the device its first copy.
	writer, uploader *Task
	readers          []*Task

	// source is the kernel argument that last wrote the array on a device. It learns whether the
	// host went on to read it.
	source   *argumentUse
	hostRead bool
}

// unwritable is the owner of arrays that nobody may write.
var unwritable = new("")

// blocker returns a task that must end before the buffer is read or, if write is set, written.
func (b *Buffer) blocker(write bool) *Task {
	if b.writer != nil && !b.writer.latch.Done() {
		return b.writer
	}
	if write {
		for _, t := range b.readers {
			if !t.latch.Done() {
				return t
			}
		}
		clear(b.readers) // they have all ended
		b.readers = b.readers[:0]
	}
	return nil
}

// writerError returns the error of the ended task that should have written the buffer.
func (b *Buffer) writerError() error {
	if b.writer == nil {
		return nil
	}
	return b.writer.latch.err
}

func (b *Buffer) allocateHost() {
	if b.host != nil {
		return
	}
	if b.arena == &loose {
		_, capacity := gpu.Class(b.size)
		b.host = make([]byte, b.size, capacity)
		return
	}
	if !b.memory.suits(b.arena.pinned, b.size) {
		b.memory.release()
		b.memory = getHost(b.arena.pinned, b.size)
	}
	b.host = b.memory.bytes[:b.size]
}

// initialiseHost gives a buffer that nothing has written yet its first contents.
func (b *Buffer) initialiseHost() {
	switch {
	case b.zeroed:
		clear(b.host)
	case b.arena.poison:
		gpu.Fill(b.host, poisonByte)
	}
}

// workerPause lets code under an arena's lock give up its worker, which must not be taken back until
// the lock is released. So end is called after the unlock.
type workerPause struct {
	cursor *slot.Cursor
	held   bool // whether a worker was given up
}

func (p *workerPause) begin() {
	if !p.held {
		p.held = p.cursor.Suspend()
	}
}

func (p *workerPause) end() { p.cursor.Resume(p.held) }

// bringToHost makes the host copy current, unless the caller will overwrite all of it. It begins the
// pause if it has to wait for the device.
func (b *Buffer) bringToHost(pause *workerPause, overwrite bool) error {
	if b.host == nil {
		b.allocateHost()
	}
	b.hostRead = b.hostRead || !overwrite
	switch {
	case b.onHost || overwrite:
	case b.onDevice && b.writer != nil: // otherwise a reader may still be giving the device its first contents
		pause.begin()
		return b.download()
	default:
		b.initialiseHost()
	}
	b.onHost = true
	return nil
}

func (b *Buffer) download() error {
	op := gpu.Op{Kind: gpu.OpCopy, Dst: gpu.AddrOf(b.host), Src: b.device.Addr, Bytes: b.size, Keep: unsafe.Pointer(&b.host[0]), Label: gpu.CopyOut}
	if err := b.target.Device.Now(op); err != nil {
		return b.target.Launcher.CopyFailed(fmt.Errorf("copying an array from the device: %w", err))
	}
	b.onHost = true
	if b.source != nil {
		b.source.learn(true)
		b.source.kernel.BytesOut.Add(b.size)
	}
	return nil
}

// rewritten notes who writes the buffer next, and tells the previous writer whether the host read its
// result. source is nil for the host.
func (b *Buffer) rewritten(source *argumentUse) {
	if b.source != nil {
		b.source.learn(b.hostRead)
	}
	b.source, b.hostRead = source, false
}

func (b *Buffer) setDevice(target *Target, block gpu.Block) {
	if b.device == nil {
		b.device = new(gpu.Block)
		if b.arena == &loose {
			runtime.AddCleanup(b, func(block *gpu.Block) { block.Release() }, b.device)
		}
	}
	b.device.Release()
	*b.device, b.target, b.onDevice = block, target, false
}

func (b *Buffer) recycle(keepHost bool) {
	b.rewritten(nil)
	if b.arena.poison && !b.foreign {
		gpu.Fill(b.host, poisonByte)
	}
	pool := b.memory.pinned.Pool()
	pinnedIsScarce := pool != nil && !pool.Roomy()
	if !keepHost || len(b.memory.bytes) > keptBytes || pinnedIsScarce {
		b.memory.release()
	}
	if b.target != nil {
		b.setDevice(nil, gpu.Block{})
	}
	clear(b.readers)
	*b = Buffer{arena: b.arena, generation: b.generation + 1, elem: b.elem, memory: b.memory, device: b.device, readers: b.readers[:0]}
}
