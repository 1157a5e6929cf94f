package histogramsvc

import (
	"runtime/debug"
	"sync"
)

// largeCells is the size from which a copy of a histogram is worth a collection of its own.
const largeCells = 1 << 20

// A copier lets files that are written at once take turns in copying histograms' contents.
type copier struct{ mu sync.Mutex }

// with makes a copy and uses it. A large one keeps the turn until its memory is back, so there are never two.
func (c *copier) with(makeCopy func() (cells int, use func())) {
	c.mu.Lock()
	unlock := sync.OnceFunc(c.mu.Unlock)
	defer unlock()
	cells, use := makeCopy()
	if cells < largeCells {
		unlock()
	}
	use()
	if cells >= largeCells {
		debug.FreeOSMemory()
	}
}
