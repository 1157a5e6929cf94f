// Package host is a device made of goroutines. Its streams are asynchronous, its memory is apart
// from the host's, and it fails as a GPU does, so the runtime's logic is tested without one.
package host

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/device/gpu"
)

const memoryBytes = 4 << 30

// dirt fills new memory, as a driver does not clear it either.
const dirt = 0xA5

type driver struct {
	id     int
	faults atomic.Pointer[gpu.Faults]
	// failure is sticky, like a CUDA context's after an illegal address.
	failure atomic.Pointer[error]

	mu     sync.Mutex
	blocks map[gpu.Addr][]byte // keeps them from the collector
}

// Open makes a host device.
func Open(id int) gpu.Driver {
	d := &driver{id: id, blocks: map[gpu.Addr][]byte{}}
	d.faults.Store(new(gpu.Faults))
	return d
}

// Inject implements gpu.Injector.
func (d *driver) Inject(faults gpu.Faults) { d.faults.Store(&faults) }

func (d *driver) Info() gpu.Info {
	return gpu.Info{ID: d.id, Name: "host", MaxThreadsPerBlock: 1024, ConcurrentKernels: true, Multiprocessors: runtime.GOMAXPROCS(0), Memory: memoryBytes}
}

func (d *driver) err() error {
	if failure := d.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (d *driver) fail(cause error) {
	d.failure.CompareAndSwap(nil, new(fmt.Errorf("%w: %w", gpu.ErrDevice, cause)))
}

func (d *driver) Alloc(bytes int64, pinned bool) (gpu.Addr, error) {
	if err := d.err(); err != nil {
		return 0, err
	}
	if refuse := d.faults.Load().Alloc; refuse != nil && refuse(bytes, pinned) {
		return 0, fmt.Errorf("%w: the device refused %d bytes", gpu.ErrOutOfMemory, bytes)
	}
	block := make([]byte, bytes)
	gpu.Fill(block, dirt)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.blocks[gpu.AddrOf(block)] = block
	return gpu.AddrOf(block), nil
}

func (d *driver) Free(addr gpu.Addr, _ bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.blocks[addr] == nil {
		return fmt.Errorf("%w: %#x was not allocated", gpu.ErrDevice, addr)
	}
	delete(d.blocks, addr)
	return nil
}

type function gpu.Entry

func (*function) BlockSize() int { return 256 }

func (d *driver) Load(p gpu.Program) ([]gpu.Function, error) {
	var functions []gpu.Function
	for _, entry := range p.Entries {
		if entry.Host == nil {
			return nil, fmt.Errorf("%s is CUDA C, which the host device cannot run", entry.Name)
		}
		functions = append(functions, new(function(entry)))
	}
	return functions, nil
}

func (d *driver) Close() error { return nil }
