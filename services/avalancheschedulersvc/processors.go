package avalancheschedulersvc

import (
	"runtime"
	"slices"
	"sync"
)

// processorLimit shares GOMAXPROCS among the event loops of a process. While any runs, it is what the
// most demanding one asks for, and never above its value before the first.
type processorLimit struct {
	mu     sync.Mutex // guards the rest
	claims []int
	before int // valid while there are claims
}

var processors processorLimit

// available is GOMAXPROCS as it would be without any claim.
func (p *processorLimit) available() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.claims) > 0 {
		return p.before
	}
	return runtime.GOMAXPROCS(0)
}

func (p *processorLimit) claim(most int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.claims) == 0 {
		p.before = runtime.GOMAXPROCS(0)
	}
	was := p.limit()
	p.claims = append(p.claims, most)
	p.apply(was)
}

func (p *processorLimit) release(most int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	was, i := p.limit(), slices.Index(p.claims, most)
	p.claims = slices.Delete(p.claims, i, i+1)
	p.apply(was)
}

func (p *processorLimit) limit() int {
	if len(p.claims) == 0 {
		return p.before
	}
	return min(p.before, slices.Max(p.claims))
}

// apply sets only a limit that has changed, since setting one stops Go from following the container's.
func (p *processorLimit) apply(was int) {
	now := p.limit()
	if now != was {
		runtime.GOMAXPROCS(now)
	}
}
