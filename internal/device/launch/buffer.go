package launch

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
)

// Buffer is the storage of an array. Memory on either side is taken only when first needed, so an
// array that lives on a device costs the host nothing. arena.mu guards the fields.
type Buffer struct {
	arena *Arena
	// generation counts recyclings, which gives away a view that has outlived its event.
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
	writer                   *Task
	uploader                 *Task
	readers                  []*Task

	// source is the kernel argument that last wrote the array on a device. It learns whether the
	// host went on to read it.
	source   *argumentUse
	hostRead bool
}

// unwritable is the owner of arrays that nobody may write.
var unwritable = new("")

// busy returns a task that must end before the buffer is read or, if write is set, written.
func (b *Buffer) busy(write bool) *Task {
	if b.writer != nil && !b.writer.latch.Done() {
		return b.writer
	}
	if write {
		for _, t := range b.readers {
			if !t.latch.Done() {
				return t
			}
		}
		clear(b.readers)
		b.readers = b.readers[:0]
	}
	return nil
}

// spoiled returns the error of the ended task that should have written the buffer.
func (b *Buffer) spoiled() error {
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

// bringToHost makes the host copy current, unless the caller will overwrite all of it. It is called
// with arena.mu held, and lets go of it while it gives up or takes a worker.
func (b *Buffer) bringToHost(c *slot.Cursor, overwrite bool) error {
	b.allocateHost()
	b.hostRead = b.hostRead || !overwrite
	switch {
	case b.onHost || overwrite:
	case b.onDevice && b.writer != nil: // otherwise a reader may still be giving the device its first contents
		held := c.Suspend()
		err := b.download()
		if held {
			b.arena.mu.Unlock()
			c.Resume(held)
			b.arena.mu.Lock()
		}
		return err
	default:
		b.initialiseHost()
	}
	b.onHost = true
	return nil
}

func (b *Buffer) download() error {
	op := gpu.Op{Kind: gpu.OpCopy, Dst: gpu.AddrOf(b.host), Src: b.device.Addr, Bytes: b.size, Keep: unsafe.Pointer(&b.host[0]), Label: gpu.CopyOut}
	if err := b.target.Device.Now(op); err != nil {
		if err = fmt.Errorf("copying an array from the device: %w", err); b.target.Failed != nil {
			err = b.target.Failed(err)
		}
		return err
	}
	b.onHost = true
	if b.source != nil {
		b.source.learn(true)
		b.source.kernel.BytesOut.Add(b.size)
	}
	return nil
}

// rewritten closes the account of the buffer's previous contents.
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
	if pool := b.memory.pinned.Pool(); !keepHost || len(b.memory.bytes) > keptBytes || pool != nil && !pool.Roomy() {
		b.memory.release()
	}
	if b.target != nil {
		b.setDevice(nil, gpu.Block{})
	}
	clear(b.readers)
	*b = Buffer{arena: b.arena, generation: b.generation + 1, elem: b.elem, memory: b.memory, device: b.device, readers: b.readers[:0]}
}

// constant holds the device copies of a constant array.
type constant struct {
	mu     sync.Mutex
	copies map[*gpu.Device]gpu.Block
	// standIns are copies in pinned memory, for while a device has no room.
	standIns map[*gpu.Device]gpu.Block
}

// on returns the array's address on a device, uploading it the first time.
func (k *constant) on(use *KernelUse, host []byte, desperate bool) (gpu.Addr, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	device := use.target.Device
	if block, ok := k.copies[device]; ok {
		return block.Addr, nil
	}
	size := int64(len(host))
	block, err := device.Memory().Get(size)
	if _, ok := k.standIns[device]; err != nil && (ok || desperate) {
		return k.standIn(device, host, err)
	} else if err != nil {
		return 0, err
	}
	if err := device.Now(gpu.Op{Kind: gpu.OpCopy, Dst: block.Addr, Src: gpu.AddrOf(host), Bytes: size, Keep: unsafe.Pointer(&host[0]), Label: gpu.CopyIn}); err != nil {
		block.Release()
		return 0, err
	}
	use.BytesIn.Add(size)
	k.copies[device] = block
	return block.Addr, nil
}

func (k *constant) standIn(device *gpu.Device, host []byte, why error) (gpu.Addr, error) {
	if _, ok := k.standIns[device]; !ok {
		block, err := device.Pinned().Get(int64(len(host)))
		if err != nil {
			return 0, fmt.Errorf("%w; nor is there pinned memory: %w", why, err)
		}
		copy(block.Addr.Bytes(len(host)), host)
		k.standIns[device] = block
	}
	return k.standIns[device].Addr, nil
}

func (k *constant) release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, block := range k.copies {
		block.Release()
	}
	for _, block := range k.standIns {
		block.Release()
	}
}
