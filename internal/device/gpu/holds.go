package gpu

import "slices"

// Holds reports whether a range of addresses lies within one of the pool's allocations.
func (p *Pool) Holds(addr Addr, bytes int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.slabs, func(s *slab) bool {
		return s.base <= addr && addr+Addr(bytes) <= s.base+Addr(s.bytes)
	})
}
