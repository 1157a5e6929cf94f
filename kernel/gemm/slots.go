package gemm

import "github.com/athrun/athrun/internal/device/gpu"

// place is a slot: the device memory of one tile.
type place struct {
	addr     gpu.Addr
	tile     int // the one that it holds, or -1
	lastStep int // the latest that uses it, or -1
}

// shelf has the slots of one matrix.
//
// A product goes through its operands' tiles in cycles: those of A that belong to one row of C's
// tiles, and all of B. Evicting the least recently used would miss every time once a cycle does not
// fit, so the start of the cycle stays and the rest streams through a ring.
type shelf struct {
	slots  []place
	cycle  int
	misses int
}

// newShelf takes n slots from the memory at *next.
func newShelf(next *gpu.Addr, n int, each int64, cycle int) shelf {
	s := shelf{slots: make([]place, n), cycle: cycle}
	for i := range s.slots {
		s.slots[i] = place{addr: *next, tile: -1, lastStep: -1}
		*next += gpu.Addr(each)
	}
	return s
}

// take gives a step the slot for a tile. It reports whether the tile has yet to be put there, which
// must then wait for the step busyUntil.
func (s *shelf) take(tile, step int) (addr gpu.Addr, missing bool, busyUntil int) {
	kept := max(len(s.slots)-ring, 0)
	var at *place
	switch {
	case s.cycle <= len(s.slots):
		at = &s.slots[tile%len(s.slots)]
	case tile%s.cycle < kept:
		at = &s.slots[tile%s.cycle]
	default:
		at = &s.slots[kept+s.misses%(len(s.slots)-kept)]
		s.misses++
	}
	missing, busyUntil = at.tile != tile, at.lastStep
	at.tile, at.lastStep = tile, step
	return at.addr, missing, busyUntil
}
