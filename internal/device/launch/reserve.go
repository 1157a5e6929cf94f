package launch

import (
	"fmt"

	"github.com/athrun/athrun/internal/device/gpu"
)

// reserve takes all the device memory that the task needs, or none. With orPinned, pinned memory will
// do for whatever does not fit. The caller holds arena.mu.
func (t *Task) reserve(kernel *KernelUse, orPinned bool) error {
	fellBack := false
	for i := range t.uses {
		pinned, err := t.uses[i].reserve(kernel, orPinned)
		if err != nil {
			for j := range t.uses[:i] {
				t.uses[j].unreserve()
			}
			return err
		}
		fellBack = fellBack || pinned
	}
	if fellBack {
		kernel.InPinned.Add(1)
	}
	return nil
}

// reserve also reports whether pinned memory had to do.
func (u *use) reserve(kernel *KernelUse, orPinned bool) (pinned bool, err error) {
	b, target := u.buffer, kernel.target
	switch {
	case b.constant != nil:
		u.base, pinned, err = b.constant.borrow(kernel, b.host, orPinned)
		return pinned, err
	case u.first != nil:
		u.mapped = u.first.mapped
		return false, nil
	}
	u.mapped = u.worthMapping(target)
	if u.mapped || b.target != nil {
		return false, nil
	}
	if !b.counted && b.arena != &loose {
		_, size := gpu.Class(b.size)
		b.arena.deviceBytes += size
		b.counted = true
	}
	u.fresh, err = b.arena.takeDeviceMemory(target.Device, b.size)
	if err != nil && orPinned {
		return true, u.reservePinned(target, err)
	}
	return false, err
}

func (u *use) unreserve() {
	if u.buffer.constant != nil {
		u.buffer.constant.giveBack()
	}
	u.fresh.Undo()
	u.fresh = gpu.Block{}
}

// worthMapping reports whether the device should use the range in place. That pays when each element
// crosses the bus once, and would have had to anyway.
func (u *use) worthMapping(target *Target) bool {
	b, h := u.buffer, u.habit()
	if !u.streams || b.foreign || u.bytes() > target.MappedBytes || h.reused.Load() {
		return false
	}
	if u.write && portion(h.readBack.Load()) != everything {
		return false
	}
	extents := u.extents()
	for i := range extents {
		x := &extents[i]
		if x.onDevice && !u.overwrite || x.blocker(true) != nil {
			return false
		}
	}
	b.allocateHost()
	return b.mappable(target)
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

// bytes is the size of a begun task's arrays.
func (t *Task) bytes() (bytes int64) {
	for i := range t.uses {
		if t.uses[i].first == nil {
			bytes += t.uses[i].buffer.size
		}
	}
	return bytes
}
