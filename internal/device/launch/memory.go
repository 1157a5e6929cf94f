package launch

import (
	"sync"

	"github.com/athrun/athrun/internal/device/gpu"
)

// poisonByte makes floats NaN, signed integers -1 and indices out of range.
const poisonByte = 0xFF

var heapPools [gpu.Classes]sync.Pool // of *[]byte

// hostMemory is a pooled block of pinned or ordinary memory. The zero value is none.
type hostMemory struct {
	bytes  []byte // the whole block
	pinned gpu.Block
	heap   *[]byte
}

// getHost takes pinned memory if the pool has any, and ordinary memory otherwise: that is slower to
// copy, but an event never waits for another's memory.
func getHost(pinned *gpu.Pool, size int64) hostMemory {
	if pinned != nil {
		if block, err := pinned.Get(size); err == nil {
			return hostMemory{bytes: block.Addr.Bytes(int(block.Size())), pinned: block}
		}
	}
	class, capacity := gpu.Class(size)
	heap, _ := heapPools[class].Get().(*[]byte)
	if heap == nil {
		heap = new(make([]byte, capacity))
	}
	return hostMemory{bytes: *heap, heap: heap}
}

// suits reports whether getHost could have returned m.
func (m *hostMemory) suits(pinned *gpu.Pool, size int64) bool {
	_, capacity := gpu.Class(size)
	return int64(len(m.bytes)) == capacity && m.pinned.Pool() == pinned
}

// worthKeeping reports whether a slot may hold on to m for its next event.
func (m *hostMemory) worthKeeping() bool {
	pool := m.pinned.Pool()
	return len(m.bytes) <= keptBytes && (pool == nil || pool.Roomy())
}

func (m *hostMemory) release() {
	if m.heap != nil {
		class, _ := gpu.Class(int64(len(m.bytes)))
		heapPools[class].Put(m.heap)
	}
	m.pinned.Release()
	*m = hostMemory{}
}
