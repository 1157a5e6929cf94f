package avalancheschedulersvc

// How a worker gives up its seat and gets one back. The exported methods implement slot.Worker.

func (w *worker) rouse() {
	if w != nil {
		w.wake <- wakeUp{}
	}
}

// sit takes the seat that the worker was granted, and reports whether there was one.
func (w *worker) sit() bool {
	w.seat, w.granted, w.debt = w.granted, nil, 0
	w.watch.resume()
	if w.trace != nil && w.seat != nil {
		w.trace.Sit(w.seat.index)
	}
	return w.seat != nil
}

func (w *worker) stand() *seat {
	s := w.seat
	if w.seat = nil; w.home != s {
		w.home = s
	}
	w.watch.pause()
	w.trace.Stand()
	s.mark(false)
	return s
}

// findWork takes the most urgent demand, or passes the seat on and parks until there is one. It
// reports false once the pool is done.
func (w *worker) findWork() bool {
	p, s := w.pool, w.stand()
	p.mu.Lock()
	d, ok := p.claim(s, true)
	if ok && d.worker == nil {
		p.dispatch()
		p.mu.Unlock()
		w.assigned, w.granted = d, s
		return w.sit()
	}
	if ok {
		d.worker.granted = s
		p.dispatch()
	}
	finished, lingers := p.active == 0, !ok && p.lingers && len(p.free) < len(p.seats)
	if !finished {
		p.spare = append(p.spare, w)
	}
	p.mu.Unlock()
	if d.worker.rouse(); finished {
		return false
	}
	if lingers {
		for until := clock() + linger; len(w.wake) == 0 && clock() < until; {
			continue
		}
	}
	<-w.wake
	return w.sit()
}

func (w *worker) Release() bool {
	if w.seat == nil {
		return false
	}
	p, e, s := w.pool, w.event, w.stand()
	e.mu.Lock()
	if e.ready.count > 0 && e.err == nil && len(e.running) > 0 {
		p.offer(e, inTurn)
	}
	e.mu.Unlock()
	s.backlog++
	if next := s.pop(p.oldest.Load()); next != nil {
		next.granted = s
		next.rouse()
		return true
	}
	p.mu.Lock()
	next := p.pass(s, !w.feeding)
	p.dispatch()
	p.mu.Unlock()
	next.rouse()
	return true
}

func (w *worker) Acquire() bool {
	if w.seat != nil {
		return false
	}
	if w.request() {
		w.sit()
	} else {
		w.Sleep(true)
	}
	return true
}

// request grants the worker a free seat, or else queues it for one.
func (w *worker) request() (granted bool) {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) > 0 {
		w.granted = p.takeFree()
		return true
	}
	w.queuing.Store(true)
	p.push(w.entry, demand{worker: w})
	return false
}

func (w *worker) Wake(acquire bool) {
	p := w.pool
	if !acquire {
		w.rouse()
	} else if home := w.home; !p.idle.Load() && !home.long.Load() {
		if home.push(w); p.idle.Load() {
			p.publish(home)
		}
	} else if w.request() {
		w.rouse()
	}
}

func (w *worker) Sleep(acquire bool) {
	<-w.wake
	if w.queuing.Load() {
		w.queuing.Store(false)
	}
	if acquire {
		w.sit()
	}
}

func (w *worker) Spare() bool { return w.pool.idle.Load() }
