package launch

import (
	"errors"
	"fmt"
	"time"

	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
)

// memoryPatience is how long an event waits for device memory while none comes back. The events
// that hold it may be waiting for something that this one holds.
const memoryPatience = 100 * time.Millisecond

// Stage reserves all of a begun task's memory on the target, and plans what must move. After an
// error that wraps gpu.ErrOutOfMemory the task can still run on the CPU.
func (t *Task) Stage(c *slot.Cursor, target *Target) error {
	kernel, err := target.use(t.kernel)
	if err != nil {
		return err
	}
	a := t.arena
	a.mu.Lock()
	defer a.mu.Unlock()
	if a != &loose {
		a.pinned = target.Device.Pinned()
	}
	for desperate := false; ; {
		if err := t.awaitUploads(c, target); err != nil {
			return err
		}
		err := t.reserve(kernel, desperate)
		if err == nil {
			break
		}
		if !errors.Is(err, gpu.ErrOutOfMemory) || !target.Insist || desperate {
			return fmt.Errorf("kernel %s: %w", t.kernel.Name, err)
		}
		// Only events without device memory wait for it, so those that have some always end.
		desperate = a.holds || t.Bytes() > target.Device.Memory().Budget()
		if !desperate {
			a.mu.Unlock()
			held := c.Suspend()
			desperate = !target.Device.Memory().AwaitRelease(memoryPatience)
			c.Resume(held)
			a.mu.Lock()
		}
	}
	t.bytesIn, t.bytesOut = 0, 0
	for i := range t.uses {
		if u := &t.uses[i]; u.buffer.constant == nil {
			t.plan(kernel, u)
		}
	}
	t.fillSpans()
	t.staged.Store(kernel)
	return nil
}

// Bytes is the size of a begun task's arrays.
func (t *Task) Bytes() (bytes int64) {
	for _, u := range t.uses {
		bytes += u.buffer.size
	}
	return bytes
}

// awaitUploads waits for other readers that are still copying the task's arrays in, and fetches
// any array that is on another device.
func (t *Task) awaitUploads(c *slot.Cursor, target *Target) error {
	for i := 0; i < len(t.uses); i++ {
		b := t.uses[i].buffer
		if b.uploader != nil && !b.uploader.latch.Done() {
			t.arena.await(c, b.uploader)
			i = -1
		} else if b.target != nil && b.target.Device != target.Device {
			if reader := b.stagedReader(); reader != nil {
				t.arena.await(c, reader)
			} else if b.onDevice && !b.onHost {
				if err := b.bringToHost(c, false); err != nil {
					return err
				}
			} else {
				b.setDevice(nil, gpu.Block{})
			}
			i = -1
		}
	}
	return nil
}

func (b *Buffer) stagedReader() *Task {
	for _, t := range b.readers {
		if t.staged.Load() != nil && !t.latch.Done() {
			return t
		}
	}
	return nil
}

// reserve takes all the device memory that the task needs, or none. When desperate it maps whatever
// does not fit.
func (t *Task) reserve(kernel *KernelUse, desperate bool) (err error) {
	target := kernel.target
	for i := range t.uses {
		u := &t.uses[i]
		b := u.buffer
		if b.constant != nil {
			u.addr, err = b.constant.on(kernel, b.host, desperate)
		} else {
			// Mapping pays when each element crosses the bus once and would have had to anyway.
			wanted := !u.write || b.foreign || kernel.args[u.arg].readBack.Load()
			u.mapped = u.streams && wanted && b.size <= target.MappedBytes && (!b.onDevice || u.overwrite) && b.mappable(target)
			if !u.mapped && b.target == nil {
				if u.fresh, err = target.Device.Memory().Get(b.size); err != nil && desperate {
					err = u.standIn(target, err)
				}
			}
		}
		if err != nil {
			for j := range t.uses[:i] {
				t.uses[j].fresh.Undo()
				t.uses[j].fresh = gpu.Block{}
			}
			return err
		}
	}
	return nil
}

// standIn lets pinned memory do for device memory that could not be had.
func (u *use) standIn(target *Target, why error) (err error) {
	if u.mapped = u.buffer.mappable(target); u.mapped {
		return nil
	}
	if u.fresh, err = target.Device.Pinned().Get(u.buffer.size); err != nil {
		return fmt.Errorf("%w; nor is there pinned memory: %w", why, err)
	}
	return nil
}

// mappable reports whether the device can reach the buffer's host memory.
func (b *Buffer) mappable(target *Target) bool {
	b.allocateHost()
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
		u.addr, b.onHost, b.onDevice = gpu.AddrOf(b.host), true, b.onDevice && !u.write
		return
	}
	if u.fresh.Pool() != nil {
		b.setDevice(target, u.fresh)
		u.fresh, t.arena.holds = gpu.Block{}, t.arena != &loose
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
		if b.onHost = b.foreign || t.arena != &loose && kernel.args[u.arg].readBack.Load(); b.onHost {
			t.out = append(t.out, b.transfer(target, false))
			t.bytesOut += b.size
		}
	}
}

// transfer plans a copy to or from the device. Memory that is not pinned goes through a pinned
// block if one can be had, and through the driver's slower path otherwise.
func (b *Buffer) transfer(target *Target, in bool) move {
	reachable := b.mappable(target)
	m := move{bytes: b.size, host: b.host}
	host := gpu.AddrOf(b.host)
	if !reachable {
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
	if m.dst, m.src = b.device.Addr, host; !in {
		m.dst, m.src = m.src, m.dst
	}
	return m
}
