package launch

import (
	"errors"
	"fmt"
	"time"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
)

// memoryTimeout is how long an event waits for device memory while none comes back. The events
// that hold it may be waiting for something that this one holds.
const memoryTimeout = 100 * time.Millisecond

// onShortage is what staging does when the device has too little memory.
type onShortage uint8

const (
	giveUp onShortage = iota
	awaitMemory
	usePinned
)

// errAwaitMemory asks Stage to wait for memory and try again.
var errAwaitMemory = errors.New("device memory may come back")

// Stage reserves all of a begun task's memory on the target, and plans what must move. After an
// error that wraps gpu.ErrOutOfMemory the task can still run on the CPU. With mustRunHere, a task that
// finds no device memory waits for some, and then uses pinned memory in its place.
func (t *Task) Stage(c *slot.Cursor, target *Target, mustRunHere bool) error {
	kernel, err := target.use(t.kernel)
	if err != nil {
		return err
	}
	shortage := giveUp
	if mustRunHere {
		shortage = awaitMemory
	}
	for {
		blocker, err := t.tryStage(c, kernel, shortage)
		switch {
		case blocker != nil:
			blocker.awaitEnd(c)
		case err == nil:
			return nil
		case errors.Is(err, errAwaitMemory):
			held := c.Suspend()
			released := target.Device.Memory().AwaitRelease(memoryTimeout)
			c.Resume(held)
			if !released {
				shortage = usePinned
			}
		default:
			return err
		}
	}
}

// tryStage stages the task, unless it first has to wait for another task or for memory.
func (t *Task) tryStage(c *slot.Cursor, kernel *KernelUse, shortage onShortage) (blocker *Task, err error) {
	a, target := t.arena, kernel.target
	pause := workerPause{cursor: c}
	defer pause.end()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a != &loose {
		a.pinned = target.Device.Pinned()
	}
	for i := range t.uses {
		blocker, err = t.uses[i].buffer.makeAvailable(&pause, target)
		if blocker != nil || err != nil {
			return blocker, err
		}
	}

	err = t.reserve(kernel, shortage == usePinned)
	if err != nil && shortage == awaitMemory && errors.Is(err, gpu.ErrOutOfMemory) {
		// Only events without device memory wait for it, so those that have some always end.
		if !a.hasDeviceMemory && t.Bytes() <= target.Device.Memory().Budget() {
			return nil, errAwaitMemory
		}
		err = t.reserve(kernel, true)
	}
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", t.kernel.Name, err)
	}

	t.bytesIn, t.bytesOut = 0, 0
	for i := range t.uses {
		if u := &t.uses[i]; u.buffer.constant == nil {
			t.plan(kernel, u)
		}
	}
	t.fillSpans()
	t.staged.Store(kernel)
	return nil, nil
}

// Bytes is the size of a begun task's arrays.
func (t *Task) Bytes() (bytes int64) {
	for _, u := range t.uses {
		bytes += u.buffer.size
	}
	return bytes
}

// makeAvailable takes the buffer off any other device than the target's. It returns a task to wait for
// if one is still copying the buffer in, or reading it on that other device.
func (b *Buffer) makeAvailable(pause *workerPause, target *Target) (blocker *Task, err error) {
	if b.uploader != nil && !b.uploader.latch.Done() {
		return b.uploader, nil
	}
	if b.target == nil || b.target.Device == target.Device {
		return nil, nil
	}
	if reader := b.stagedReader(); reader != nil {
		return reader, nil
	}
	if b.onDevice && !b.onHost {
		if err := b.bringToHost(pause, false); err != nil {
			return nil, err
		}
	}
	b.setDevice(nil, gpu.Block{})
	return nil, nil
}

func (b *Buffer) stagedReader() *Task {
	for _, t := range b.readers {
		if t.staged.Load() != nil && !t.latch.Done() {
			return t
		}
	}
	return nil
}

// reserve takes all the device memory that the task needs, or none. With orPinned, pinned memory will
// do for whatever does not fit.
func (t *Task) reserve(kernel *KernelUse, orPinned bool) error {
	for i := range t.uses {
		if err := t.uses[i].reserve(kernel, orPinned); err != nil {
			for j := range t.uses[:i] {
				t.uses[j].fresh.Undo()
				t.uses[j].fresh = gpu.Block{}
			}
			return err
		}
	}
	return nil
}

func (u *use) reserve(kernel *KernelUse, orPinned bool) (err error) {
	b, target := u.buffer, kernel.target
	if b.constant != nil {
		u.addr, err = b.constant.on(kernel, b.host, orPinned)
		return err
	}
	// Mapping pays when each element crosses the bus once and would have had to anyway.
	hostNeedsIt := !u.write || b.foreign || kernel.args[u.arg].readBack.Load()
	u.mapped = false
	if u.streams && hostNeedsIt && b.size <= target.MappedBytes && (!b.onDevice || u.overwrite) {
		b.allocateHost()
		u.mapped = b.mappable(target)
	}
	if u.mapped || b.target != nil {
		return nil
	}
	u.fresh, err = target.Device.Memory().Get(b.size)
	if err != nil && orPinned {
		return u.reservePinned(target, err)
	}
	return err
}

// reservePinned lets pinned memory do for device memory that could not be had.
func (u *use) reservePinned(target *Target, why error) (err error) {
	u.buffer.allocateHost()
	u.mapped = u.buffer.mappable(target)
	if u.mapped {
		return nil
	}
	u.fresh, err = target.Device.Pinned().Get(u.buffer.size)
	if err != nil {
		return fmt.Errorf("%w; nor is there pinned memory: %w", why, err)
	}
	return nil
}

// mappable reports whether the device can reach the buffer's host memory, which must be allocated.
func (b *Buffer) mappable(target *Target) bool {
	return !b.foreign && b.memory.pinned.Pool() == target.Device.Pinned()
}

// plan lists the moves of one buffer, and sets its state to what it will be after the task.
func (t *Task) plan(kernel *KernelUse, u *use) {
	b, target := u.buffer, kernel.target
	if u.write {
		b.rewritten(&kernel.args[u.arg])
	}
	if u.mapped {
		if !u.overwrite {
			if !b.onHost {
				b.initialiseHost()
			}
			t.bytesIn += b.size
		}
		if u.write {
			t.bytesOut += b.size
		}
		u.addr = gpu.AddrOf(b.host)
		b.onHost = true
		b.onDevice = b.onDevice && !u.write
		return
	}
	if u.fresh.Pool() != nil {
		b.setDevice(target, u.fresh)
		u.fresh = gpu.Block{}
		t.arena.hasDeviceMemory = t.arena != &loose
	}
	u.addr = b.device.Addr
	if !b.onDevice && !u.overwrite {
		b.uploader = t
		switch {
		case b.onHost:
			t.in = append(t.in, b.transfer(target, true))
			t.bytesIn += b.size
		case b.zeroed:
			t.in = append(t.in, move{dst: u.addr, bytes: b.size})
		case t.arena.poison:
			t.in = append(t.in, move{dst: u.addr, bytes: b.size, value: poisonByte})
		}
	}
	b.onDevice = true
	if u.write {
		b.onHost = b.foreign || t.arena != &loose && kernel.args[u.arg].readBack.Load()
		if b.onHost {
			t.out = append(t.out, b.transfer(target, false))
			t.bytesOut += b.size
		}
	}
}

// transfer plans a copy to or from the device. Memory that is not pinned goes through a pinned
// block if one can be had, and through the driver's slower path otherwise.
func (b *Buffer) transfer(target *Target, in bool) move {
	b.allocateHost()
	m := move{bytes: b.size, host: b.host}
	host := gpu.AddrOf(b.host)
	if !b.mappable(target) {
		m.pageable = true
		if b.size <= maxMoveBytes {
			if block, err := target.Device.Pinned().Get(b.size); err == nil {
				m.staging, m.pageable, host = block, false, block.Addr
				if in {
					copy(host.Bytes(len(b.host)), b.host)
				}
			}
		}
	}
	if in {
		m.dst, m.src = b.device.Addr, host
	} else {
		m.dst, m.src = host, b.device.Addr
	}
	return m
}
