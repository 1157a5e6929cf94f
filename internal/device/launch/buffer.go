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
	// foreign means that host is the user's own slice.
	foreign bool
	zeroed  bool
	// counted is whether the arena's deviceBytes include it.
	counted bool
	// recorded is set while a loop's body is being made, if a task of it writes the array.
	recorded bool
	size     int64
	elem     reflect.Type
	// owner is the algorithm that may write the array.
	owner *string
	// constant is set, and arena nil, for an array that outlives events and never changes.
	constant *constant
	// extents cover the buffer, in order. Dependencies and copies go by them.
	extents []extent
	// route is that of the last task to use the array, if its runner keeps routes.
	route *Route
	// prefix is all that matters of the stand-in of a counted view.
	prefix *prefix

	host   []byte // nil until needed
	memory hostMemory
	// device is &block, but a loose buffer's is a cell of its own, for its cleanup.
	device *gpu.Block
	block  gpu.Block
	target *Target // whose device that is
	// firstExtent is where extents starts out.
	firstExtent [1]extent
}

// unwritable is the owner of arrays that nobody may write.
var unwritable = new("")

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

// initialiseHost gives a range that nothing has written yet its first contents.
func (b *Buffer) initialiseHost(x *extent) {
	switch {
	case b.zeroed:
		clear(b.host[x.from:x.to])
	case b.arena.poison:
		gpu.Fill(b.host[x.from:x.to], poisonByte)
	}
	x.onHost = true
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

// bringToHost makes the host's copy of some extents current. Their writers must have ended. It begins
// the pause if it has to wait for the device.
func (b *Buffer) bringToHost(pause *workerPause, extents []extent) error {
	b.allocateHost()
	missing := false
	for i := range extents {
		x := &extents[i]
		x.mappedBy = nil
		switch {
		case x.writer != nil:
			x.writer.noteRead(x.from, x.to)
			missing = missing || !x.onHost
		case !x.onHost: // a reader may still be giving the device the same first contents
			b.initialiseHost(x)
		}
	}
	if !missing {
		return nil
	}
	pause.begin()
	return b.download(extents)
}

// download copies from the device what only it has, outside any chain.
func (b *Buffer) download(extents []extent) error {
	for from, to := range runs(extents, func(x *extent) bool { return !x.onHost }) {
		err := b.target.Device.Now(gpu.Op{
			Kind: gpu.OpCopy, Dst: gpu.AddrOf(b.host[from:]), Src: b.device.Addr + gpu.Addr(from), Bytes: to - from,
			Keep: unsafe.Pointer(&b.host[0]), Label: gpu.CopyOut,
		})
		if err != nil {
			return b.target.Launcher.CopyFailed(fmt.Errorf("copying an array from the device: %w", err))
		}
	}
	for i := range extents {
		x := &extents[i]
		if !x.onHost {
			x.onHost = true
			x.writer.task.staged.BytesOut.Add(x.to - x.from)
		}
	}
	return nil
}

// leaveDevice takes the buffer off its device, unless it returns a task to wait for first.
func (b *Buffer) leaveDevice(pause *workerPause) (blocker *Task, err error) {
	for i := range b.extents {
		blocker = b.extents[i].blocker(true)
		if blocker != nil {
			return blocker, nil
		}
	}
	if err := b.bringToHost(pause, b.extents); err != nil {
		return nil, err
	}
	for i := range b.extents {
		b.extents[i].onDevice = false
	}
	b.setDevice(nil, gpu.Block{})
	return nil, nil
}

func (b *Buffer) setDevice(target *Target, block gpu.Block) {
	if b.device == nil {
		b.device = new(gpu.Block)
		runtime.AddCleanup(b, func(block *gpu.Block) { block.Release() }, b.device)
	}
	if b.target != nil {
		b.device.Release()
	}
	*b.device, b.target = block, target
}

// mappable reports whether the device can reach the buffer's host memory, which must be allocated.
func (b *Buffer) mappable(target *Target) bool {
	return !b.foreign && b.memory.pinned.Pool() == target.Device.Pinned()
}

func (b *Buffer) recycle(keepHost bool) {
	if b.arena.poison && !b.foreign {
		gpu.Fill(b.host, poisonByte)
	}
	if b.memory.bytes != nil && (!keepHost || !b.memory.worthKeeping()) {
		b.memory.release()
	}
	if b.target != nil {
		b.arena.freed = append(b.arena.freed, *b.device)
		*b.device, b.target = gpu.Block{}, nil
	}
	b.generation++
	b.recorded = false
	b.foreign, b.zeroed, b.counted, b.route, b.host = false, false, false, nil, nil
}
