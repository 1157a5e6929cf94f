package launch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/athrun/athrun/internal/device/gpu"
)

// constant holds the device copies of a constant array. They are a cache: any that no task is using may
// be dropped, and is made again when next needed.
type constant struct {
	serial uint64 // counts the process's constants

	// mu guards the rest.
	mu     sync.Mutex
	copies map[*gpu.Device]gpu.Block
	// inPinned are copies in pinned memory, for while a device has no room.
	inPinned map[*gpu.Device]gpu.Block
	borrowed int // by so many tasks
	lastUsed time.Duration
	// expired has the last of those tasks drop the copies.
	expired bool
}

var constantsMade atomic.Uint64

// resident lists the constants that have copies. Its lock is taken after a constant's.
var resident = struct {
	sync.Mutex
	constants map[*constant]bool
}{constants: map[*constant]bool{}}

func residents() []*constant {
	resident.Lock()
	defer resident.Unlock()
	return slices.Collect(maps.Keys(resident.constants))
}

// newConstant returns the buffer of memory that will not change.
func newConstant(data unsafe.Pointer, bytes int64, elem reflect.Type) *Buffer {
	k := &constant{serial: constantsMade.Add(1), copies: map[*gpu.Device]gpu.Block{}, inPinned: map[*gpu.Device]gpu.Block{}}
	b := &Buffer{size: bytes, elem: elem, owner: unwritable, constant: k, host: unsafe.Slice((*byte)(data), bytes)}
	runtime.AddCleanup(b, (*constant).expire, k)
	return b
}

// borrow returns the array's address on a device, uploading it the first time. With orPinned, pinned memory
// will do if the device has no room. Unless there is an error, giveBack must follow.
func (k *constant) borrow(use *KernelUse, host []byte, orPinned bool) (addr gpu.Addr, pinned bool, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	device := use.target.Device
	block, ok := k.copies[device]
	if !ok {
		block, err = k.upload(use, host)
	}
	if errors.Is(err, gpu.ErrOutOfMemory) && (orPinned || k.inPinned[device].Pool() != nil) {
		pinned = true
		block, err = k.pinnedCopy(device, host, err)
	}
	if err != nil {
		return 0, false, err
	}
	k.borrowed++
	return block.Addr, pinned, nil
}

func (k *constant) giveBack() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.borrowed--
	if k.borrowed > 0 {
		return
	}
	k.lastUsed = Clock()
	if k.expired {
		k.drop()
	}
}

// upload makes a copy on a device. The caller holds mu.
func (k *constant) upload(use *KernelUse, host []byte) (gpu.Block, error) {
	device, size := use.target.Device, int64(len(host))
	block, err := allocate(device, size)
	if err != nil {
		return block, err
	}
	err = device.Now(gpu.Op{Kind: gpu.OpCopy, Dst: block.Addr, Src: gpu.AddrOf(host), Bytes: size, Keep: unsafe.Pointer(&host[0]), Label: gpu.CopyIn})
	if err != nil {
		block.Release()
		return gpu.Block{}, err
	}
	use.BytesIn.Add(size)
	k.keep(k.copies, device, block)
	return block, nil
}

// pinnedCopy returns the array in a device's pinned memory. The caller holds mu.
func (k *constant) pinnedCopy(device *gpu.Device, host []byte, why error) (gpu.Block, error) {
	if block, ok := k.inPinned[device]; ok {
		return block, nil
	}
	block, err := device.Pinned().Get(int64(len(host)))
	if err != nil {
		return block, fmt.Errorf("%w; nor is there pinned memory: %w", why, err)
	}
	copy(block.Addr.Bytes(len(host)), host)
	k.keep(k.inPinned, device, block)
	return block, nil
}

// keep lists a new copy. The caller holds mu.
func (k *constant) keep(copies map[*gpu.Device]gpu.Block, device *gpu.Device, block gpu.Block) {
	copies[device] = block
	resident.Lock()
	defer resident.Unlock()
	resident.constants[k] = true
}

// expire drops the copies, as soon as no task is using them.
func (k *constant) expire() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.expired = true
	if k.borrowed == 0 {
		k.drop()
	}
}

// drop frees the copies. The caller holds mu.
func (k *constant) drop() {
	for _, copies := range []map[*gpu.Device]gpu.Block{k.copies, k.inPinned} {
		for _, block := range copies {
			block.Release()
		}
		clear(copies)
	}
	k.expired = false
	resident.Lock()
	defer resident.Unlock()
	delete(resident.constants, k)
}

// allocate takes device memory. If there is none, it drops idle constants, the longest unused first.
func allocate(device *gpu.Device, size int64) (gpu.Block, error) {
	block, err := device.Memory().Get(size)
	if !errors.Is(err, gpu.ErrOutOfMemory) || size > device.Memory().Budget() {
		return block, err
	}
	idle := map[*constant]time.Duration{}
	for _, k := range residents() {
		k.ifIdleOn(device, func() { idle[k] = k.lastUsed })
	}
	for _, k := range slices.SortedFunc(maps.Keys(idle), func(a, b *constant) int { return cmp.Compare(idle[a], idle[b]) }) {
		k.ifIdleOn(device, k.drop)
		block, err = device.Memory().Get(size)
		if !errors.Is(err, gpu.ErrOutOfMemory) {
			break
		}
	}
	return block, err
}

// ifIdleOn calls f under mu, if the constant has a copy on the device and is not in use. It never waits,
// since its caller may hold the lock of this or another constant.
func (k *constant) ifIdleOn(device *gpu.Device, f func()) {
	if !k.mu.TryLock() {
		return
	}
	defer k.mu.Unlock()
	if _, has := k.copies[device]; has && k.borrowed == 0 {
		f()
	}
}
