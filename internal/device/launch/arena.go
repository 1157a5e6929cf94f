package launch

import (
	"sync"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
)

// Pending is a task that its event must wait for.
type Pending interface {
	// Settle waits for the task and returns its error.
	Settle(c *slot.Cursor) error
	// Recycle is called once every task of the event has settled.
	Recycle()
}

// Arena owns the arrays and tasks of one slot's event. mu guards all its fields and the state of its
// buffers, and is never held while waiting for a task or a worker.
type Arena struct {
	mu      sync.Mutex
	buffers []*Buffer // the first used belong to this event; the rest are kept for the next
	used    int
	pending []Pending
	// pinned is where new arrays get their host memory, once a task of the slot has gone to a device.
	pinned *gpu.Pool
	// cache has the device memory of the slot's last events, or is nil.
	cache  *gpu.Cache
	freed  []gpu.Block // on their way there, within Recycle
	poison bool
	// open is the chain that takes the event's next tasks for a device, or nil.
	open *Chain
	// sweptBy lists the targets that know the arena, and so close a chain that lies idle here.
	sweptBy []*Target
	// staged counts the event's tasks for devices by Kernel.ID, up to occurrences-1.
	staged []uint8
	// bytes is the size of the event's arrays, and deviceBytes the device memory that they have asked for.
	bytes, deviceBytes int64
	// hasDeviceMemory is whether any of them got some.
	hasDeviceMemory bool
	// admission is the device memory that has been set aside for the event.
	admission admission
	applied   bool // for that
	// lastTarget is that of the event's last closed chain, or nil.
	lastTarget *Target
	// converted are the products that have been read as arrays, though put as slices.
	converted []*Buffer
	// outputs is empty unless tasks are being watched.
	outputs []output
}

// loose owns the arrays made outside any event. It keeps no list: the collector frees them.
var loose Arena

// ended stands for the arena of a task that has been recycled, which exposes one kept past its event.
var ended Arena

var _ slot.Arena = (*Arena)(nil)

func newArena(*slot.Slot) slot.Arena {
	a := cacheline.New[Arena]()
	a.buffers, a.pending = cacheline.Slice[*Buffer](0), cacheline.Slice[Pending](0)
	return a
}

// ArenaOf returns the arena of the cursor's event.
func ArenaOf(c *slot.Cursor) *Arena {
	if c == nil {
		return &loose
	}
	return c.Slot().Arena(newArena).(*Arena)
}

// Poison makes the slot overwrite memory as it is recycled.
func (a *Arena) Poison() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.poison = true
}

// Track makes the event wait for a task.
func (a *Arena) Track(p Pending) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.track(p)
}

// track is Track for a caller that holds mu.
func (a *Arena) track(p Pending) {
	if a != &loose {
		a.pending = append(a.pending, p)
	}
}

func (a *Arena) newBuffer(c *slot.Cursor, size int64) *Buffer {
	if a == &loose {
		return &Buffer{arena: a, size: size, extents: []extent{{to: size}}}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.addBuffer(c.Algorithm(), size)
}

// addBuffer is newBuffer for a caller that holds mu.
func (a *Arena) addBuffer(owner *string, size int64) *Buffer {
	if a.used == len(a.buffers) {
		b := cacheline.New[Buffer]()
		b.arena, b.device, b.extents = a, &b.block, b.firstExtent[:]
		a.buffers = append(a.buffers, b)
	}
	b := a.buffers[a.used]
	a.used++
	a.bytes += size
	b.size, b.owner, b.extents = size, owner, b.extents[:1]
	b.extents[0] = extent{to: size}
	return b
}

// closeChain closes the open chain if it is the given one, and then returns it for the caller to launch.
func (a *Arena) closeChain(ch *Chain) *Chain {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.open != ch {
		return nil
	}
	ch.close(a)
	return ch
}

// takeDeviceMemory returns a block for an array. The caller holds mu.
func (a *Arena) takeDeviceMemory(device *gpu.Device, size int64) (gpu.Block, error) {
	if a.cache == nil && a != &loose {
		a.cache = device.Memory().NewCache()
	}
	if a.cache.Pool() == device.Memory() {
		block, ok := a.cache.Take(size)
		if ok {
			return block, nil
		}
	}
	return allocate(device, size)
}

// occurrence counts one more task of a kernel, and says which of the event's it is.
func (a *Arena) occurrence(k *Kernel) int {
	if a == &loose {
		return 0
	}
	if k.ID >= len(a.staged) {
		a.staged = append(a.staged, make([]uint8, k.ID+1-len(a.staged))...)
	}
	n := a.staged[k.ID]
	a.staged[k.ID] = min(n+1, occurrences-1)
	return int(n)
}

// keptBuffers and keptBytes bound the host memory that a slot keeps between events. Events mostly
// make the same arrays in the same order, so this saves the trip to the shared pools.
const (
	keptBuffers = 64
	keptBytes   = 64 << 10
)

// Settle implements slot.Arena. No algorithm of the event is running, so it needs no lock.
func (a *Arena) Settle(c *slot.Cursor) (err error) {
	for _, p := range a.pending {
		failed := p.Settle(c)
		if err == nil {
			err = failed
		}
	}
	if err != nil {
		return err
	}
	return a.forgotten()
}

// Recycle implements slot.Arena.
func (a *Arena) Recycle() {
	for i, b := range a.buffers[:a.used] {
		b.recycle(i < keptBuffers)
	}
	if len(a.freed) > 0 {
		a.cache.Release(a.freed)
		a.freed = a.freed[:0]
	}
	for _, p := range a.pending {
		p.Recycle()
	}
	a.admission.end()
	if a.lastTarget != nil {
		a.lastTarget.noteEvent(a, true)
	}
	a.lastTarget, a.applied, a.hasDeviceMemory = nil, false, false
	clear(a.pending)
	a.outputs = nil
	a.pending, a.converted = a.pending[:0], a.converted[:0]
	a.used, a.bytes, a.deviceBytes = 0, 0, 0
}
