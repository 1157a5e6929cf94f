package avalancheschedulersvc

// Recruit lends a free permit to a goroutine that has no event.
func (w *worker) Recruit(help func(needed func() bool)) bool {
	p := w.pool
	lent := p.lend()
	if lent == nil {
		return false
	}
	p.workers.Go(func() {
		defer p.takeBack(lent)
		help(func() bool { return p.oldest.Load() != noEntry || lent.waiting.Load() > 0 })
	})
	return true
}

// lend returns a free permit, or nil.
func (p *pool) lend() *permit {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) == 0 {
		return nil
	}
	lent := p.takeFree()
	lent.setLong(true)
	return lent
}

func (p *pool) takeBack(lent *permit) {
	lent.setLong(false)
	p.mu.Lock()
	next := p.pass(lent, false)
	p.dispatch()
	p.mu.Unlock()
	next.unpark()
}
