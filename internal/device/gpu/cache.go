package gpu

import (
	"slices"
	"sync"
)

// A cache keeps blocks of the first cachedClasses, which go up to 1 MiB, and cachedBytes in all.
const (
	cachedClasses = 44
	cachedBytes   = 8 << 20
)

// Cache keeps small blocks of a pool for one user, who would otherwise meet all the others at the pool's
// lock for every array. They count as free, and the pool takes them back before it refuses anybody.
type Cache struct {
	pool *Pool

	// mu guards the rest. Only the pool ever contends for it, and never with its own lock held.
	mu    sync.Mutex
	bytes int64
	free  [cachedClasses][]Block
}

// NewCache returns an empty cache, which lasts as long as the pool.
func (p *Pool) NewCache() *Cache {
	c := &Cache{pool: p}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.caches = append(p.caches, c)
	return c
}

// Pool is the cache's pool, or nil for a nil cache.
func (c *Cache) Pool() *Pool {
	if c == nil {
		return nil
	}
	return c.pool
}

// Take returns a block of the size if the cache has one.
func (c *Cache) Take(bytes int64) (b Block, ok bool) {
	class, size := Class(bytes)
	if class >= cachedClasses {
		return Block{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.free[class]) - 1
	if last < 0 {
		return Block{}, false
	}
	b, c.free[class] = c.free[class][last], c.free[class][:last]
	c.bytes -= size
	return b, true
}

// Release is Block.Release for each of the blocks, and spoils the list. The cache may be nil.
func (c *Cache) Release(blocks []Block) {
	if c != nil && c.pool.Roomy() {
		blocks = c.keep(blocks)
	}
	for _, b := range blocks {
		b.Release()
	}
}

// keep takes the blocks that it has room for, and returns the others.
func (c *Cache) keep(blocks []Block) (others []Block) {
	others = blocks[:0]
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, b := range blocks {
		if s := b.slab; s.pool == c.pool && s.class < cachedClasses && c.bytes+s.each <= cachedBytes {
			c.free[s.class] = append(c.free[s.class], b)
			c.bytes += s.each
		} else {
			others = append(others, b)
		}
	}
	return others
}

func (c *Cache) size() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}

// empty gives the pool back its blocks, and reports whether there were any.
func (c *Cache) empty() bool {
	c.mu.Lock()
	blocks := slices.Concat(c.free[:]...)
	c.free, c.bytes = [cachedClasses][]Block{}, 0
	c.mu.Unlock()
	for _, b := range blocks {
		b.Release()
	}
	return len(blocks) > 0
}

func (p *Pool) allCaches() []*Cache {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.caches
}

// emptyCaches reports whether any had a block.
func (p *Pool) emptyCaches() (freed bool) {
	for _, c := range p.allCaches() {
		freed = c.empty() || freed
	}
	return freed
}
