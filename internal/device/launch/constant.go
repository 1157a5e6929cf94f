package launch

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// constant holds the device copies of a constant array. mu guards both maps.
type constant struct {
	mu     sync.Mutex
	copies map[*gpu.Device]gpu.Block
	// inPinned are copies in pinned memory, for while a device has no room.
	inPinned map[*gpu.Device]gpu.Block
}

// on returns the array's address on a device, uploading it the first time. With orPinned, pinned memory
// will do if the device has no room.
func (k *constant) on(use *KernelUse, host []byte, orPinned bool) (gpu.Addr, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	device := use.target.Device
	if block, ok := k.copies[device]; ok {
		return block.Addr, nil
	}
	size := int64(len(host))
	block, err := device.Memory().Get(size)
	if err != nil {
		if _, has := k.inPinned[device]; has || orPinned {
			return k.pinnedCopy(device, host, err)
		}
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

// pinnedCopy returns the address of the array in a device's pinned memory. The caller holds mu.
func (k *constant) pinnedCopy(device *gpu.Device, host []byte, why error) (gpu.Addr, error) {
	if _, ok := k.inPinned[device]; !ok {
		block, err := device.Pinned().Get(int64(len(host)))
		if err != nil {
			return 0, fmt.Errorf("%w; nor is there pinned memory: %w", why, err)
		}
		copy(block.Addr.Bytes(len(host)), host)
		k.inPinned[device] = block
	}
	return k.inPinned[device].Addr, nil
}

func (k *constant) release() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, block := range k.copies {
		block.Release()
	}
	for _, block := range k.inPinned {
		block.Release()
	}
}
