package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/internal/cacheline"
)

// MaxBytes is the size of the largest block.
const MaxBytes = 1 << 46

// Classes is the number of size classes.
const Classes = 4*(46-10) + 4

// Class returns the size class that holds bytes, and the size of its blocks. Sizes are multiples
// of 256, CUDA's alignment, and step by a quarter of a power of two.
func Class(bytes int64) (class int, size int64) {
	if bytes <= 1024 {
		class = int(max(bytes-1, 0) >> 8)
		return class, int64(class+1) << 8
	}
	shift := bits.Len64(uint64(bytes-1)) - 3
	quarters := (bytes - 1) >> shift // 4 to 7
	return 4*(shift-8) + int(quarters), (quarters + 1) << shift
}

// Block is memory from a Pool. The zero Block is none.
type Block struct {
	Addr Addr
	slab *slab
}

// Pool is where the block came from; nil for the zero Block.
func (b Block) Pool() *Pool {
	if b.slab == nil {
		return nil
	}
	return b.slab.pool
}

// Size is the block's capacity in bytes.
func (b Block) Size() int64 { return b.slab.each }

// slab is one driver allocation, cut into blocks of one class.
type slab struct {
	pool        *Pool
	base        Addr
	bytes, each int64
	class       int
	_           cacheline.Pad // every holder of a block reads the above
	lent        int           // guarded by pool.mu
}

// Pool lends memory within a budget, and goes to the driver only while demand is growing.
type Pool struct {
	driver Driver
	pinned bool
	budget int64
	held   atomic.Int64 // bytes taken from the driver; written under mu
	// starved is set once the driver has had less to give than the budget.
	starved atomic.Bool
	_       cacheline.Pad

	// mu guards the fields below.
	mu          sync.Mutex
	free        [Classes][]Block
	classHeld   [Classes]int64
	slabs       []*slab
	caches      []*Cache // only appended to
	lent        int64    // to users and to caches
	allocations int64
	freed       chan struct{} // closed by the next Release; nil while nobody waits
	// stuck is how much was lent when a wait last ended in vain, until some of that comes back.
	stuck  int64
	closed bool
}

func newPool(driver Driver, pinned bool, budget int64) *Pool {
	return &Pool{driver: driver, pinned: pinned, budget: budget}
}

// Budget is the most that the pool takes from the driver.
func (p *Pool) Budget() int64 { return p.budget }

// Roomy reports whether over half of the budget is untouched, and seems to be there.
func (p *Pool) Roomy() bool { return p.held.Load() < p.budget/2 && !p.starved.Load() }

// Usage returns the bytes lent out, the bytes held from the driver and the number of driver
// allocations so far.
func (p *Pool) Usage() (lent, held, allocations int64) {
	var cached int64
	for _, c := range p.allCaches() {
		cached += c.size()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.lent - cached, p.held.Load(), p.allocations
}

// Holds reports whether a range of addresses lies within one of the pool's allocations.
func (p *Pool) Holds(addr Addr, bytes int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.slabs, func(s *slab) bool {
		return s.base <= addr && addr+Addr(bytes) <= s.base+Addr(s.bytes)
	})
}

// Get lends a block of at least the given size. It never waits.
func (p *Pool) Get(bytes int64) (Block, error) {
	if bytes > min(p.budget, MaxBytes) {
		return Block{}, p.exhausted(bytes)
	}
	b, err := p.get(bytes)
	if errors.Is(err, ErrOutOfMemory) && p.emptyCaches() {
		return p.get(bytes)
	}
	return b, err
}

func (p *Pool) get(bytes int64) (Block, error) {
	class, size := Class(bytes)
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free[class]) == 0 {
		if err := p.grow(class, size); err != nil {
			return Block{}, err
		}
	}
	last := len(p.free[class]) - 1
	b := p.free[class][last]
	p.free[class] = p.free[class][:last]
	b.slab.lent++
	p.lent += size
	return b, nil
}

// Release returns the block to its pool. It does nothing for the zero Block.
func (b Block) Release() { b.put(true) }

// Undo is Release for a block that was part of a failed reservation. It wakes nobody: those who wait
// would take turns at the block for ever.
func (b Block) Undo() { b.put(false) }

func (b Block) put(wake bool) {
	p := b.Pool()
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return
	}
	p.free[b.slab.class] = append(p.free[b.slab.class], b)
	b.slab.lent--
	p.lent -= b.slab.each
	if p.lent < p.stuck {
		p.stuck = 0
	}
	if wake && p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}

// AwaitRelease waits until a block comes back, and reports whether one did in time. It does not wait
// again for memory that has already outlasted a wait.
func (p *Pool) AwaitRelease(timeout time.Duration) bool {
	p.mu.Lock()
	if p.lent <= p.stuck {
		p.mu.Unlock()
		return false
	}
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	freed, lent := p.freed, p.lent
	p.mu.Unlock()
	select {
	case <-freed:
		return true
	case <-time.After(timeout):
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stuck = min(lent, p.lent) // either may count a reservation that is under way
		return false
	}
}

func (p *Pool) exhausted(bytes int64) error {
	kind := "device"
	if p.pinned {
		kind = "pinned"
	}
	return fmt.Errorf("%w: %d bytes do not fit in the budget of %d bytes of %s memory, of which %d are taken",
		ErrOutOfMemory, bytes, p.budget, kind, p.held.Load())
}

// grow adds a slab to a class. The caller holds mu.
func (p *Pool) grow(class int, size int64) error {
	if p.closed {
		return errDeviceClosed
	}
	// Driver allocations take up to a millisecond, so small blocks come many at a time, and more
	// as their class grows.
	const leastSlab, mostSlab = 2 << 20, 32 << 20
	wanted := max(min(leastSlab, 256*size), min(p.classHeld[class]/2, mostSlab))
	bytes := size * max(1, min(wanted, p.budget/64)/size)
	if p.held.Load()+bytes > p.budget {
		if err := p.trim(); err != nil {
			return err
		}
		bytes = size
		if p.held.Load()+bytes > p.budget {
			return p.exhausted(size)
		}
	}
	base, err := p.driver.Alloc(bytes, p.pinned)
	if errors.Is(err, ErrOutOfMemory) {
		p.starved.Store(true)
		if failed := p.trim(); failed != nil {
			return err
		}
		bytes = size
		base, err = p.driver.Alloc(bytes, p.pinned)
	}
	if err != nil {
		return err
	}
	s := &slab{pool: p, base: base, bytes: bytes, each: size, class: class}
	p.slabs = append(p.slabs, s)
	p.held.Add(bytes)
	p.classHeld[class] += bytes
	p.allocations++
	for offset := bytes - size; offset >= 0; offset -= size {
		p.free[class] = append(p.free[class], Block{base + Addr(offset), s})
	}
	return nil
}

// trim gives the driver back every slab that has nothing lent. The caller holds mu.
func (p *Pool) trim() (err error) {
	p.slabs = slices.DeleteFunc(p.slabs, func(s *slab) bool {
		if s.lent > 0 {
			return false
		}
		p.free[s.class] = slices.DeleteFunc(p.free[s.class], func(b Block) bool { return b.slab == s })
		p.held.Add(-s.bytes)
		p.classHeld[s.class] -= s.bytes
		err = cmp.Or(err, p.driver.Free(s.base, p.pinned))
		return true
	})
	return err
}

func (p *Pool) close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, s := range p.slabs {
		s.lent = 0
	}
	return p.trim()
}
