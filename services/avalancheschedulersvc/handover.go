package avalancheschedulersvc

import (
	"sync/atomic"

	"github.com/athrun/athrun/internal/event/slot"
)

// How a worker gives up its permit and gets one back. Only unpark and Wake are for other goroutines.

var _ slot.Worker = (*worker)(nil)

// unpark ends the worker's one wait, which need not have begun. It does nothing for nil.
func (w *worker) unpark() {
	if w != nil {
		w.wake <- wakeUp{}
	}
}

// takePermit starts to use the permit that the worker was granted. A worker that is unparked to end has none.
func (w *worker) takePermit() {
	w.permit, w.granted = w.granted, nil
	w.delayCaused = 0
	w.watch.resume()
	if w.trace != nil && w.permit != nil {
		w.trace.Sit(w.permit.index)
	}
}

// dropPermit stops using the worker's permit, for which the caller must find another use.
func (w *worker) dropPermit() *permit {
	released := w.permit
	w.permit = nil
	if w.lastPermit != released { // a write would take the cache line from those who wake the worker
		w.lastPermit = released
	}
	w.watch.pause()
	w.trace.Stand()
	released.setLong(false)
	return released
}

// findWork takes the most urgent request, or passes the permit on and parks until there is one. It
// returns without a permit once the pool is done.
func (w *worker) findWork() {
	p := w.pool
	released := w.dropPermit()

	p.mu.Lock()
	r, found := p.claim(released, true)
	if r.worker != nil {
		r.worker.granted = released
	}
	if found {
		p.dispatch()
	}
	servesItself := found && r.worker == nil
	parks := !servesItself && p.active > 0
	spins := !found && p.spins && len(p.free) < len(p.permits)
	if parks {
		p.parked = append(p.parked, w)
	}
	p.mu.Unlock()

	r.worker.unpark()
	switch {
	case servesItself:
		w.assigned, w.granted = r, released
	case !parks:
		return
	case spins:
		w.spin()
		<-w.wake
	default:
		<-w.wake
	}
	w.takePermit()
}

// spin returns when the worker has been unparked, or after spinTime.
func (w *worker) spin() {
	until := clock() + spinTime
	for len(w.wake) == 0 && clock() < until {
		continue
	}
}

func (w *worker) Release() bool {
	if w.permit == nil {
		return false
	}
	p, e := w.pool, w.event
	released := w.dropPermit()
	p.offerReady(e)
	p.offerAbove(e)

	released.busyStreak++
	next := released.pop(p.oldest.Load())
	if next != nil {
		next.granted = released
	} else {
		p.mu.Lock()
		next = p.pass(released, !w.feeding)
		p.dispatch()
		p.mu.Unlock()
	}
	next.unpark()
	return true
}

// Linger polls for what Release would find for the permit. While no permit is free, whoever ends a wait
// has only to fill an inbox: it takes no shared lock, and wakes no thread.
func (w *worker) Linger(done *atomic.Bool) {
	p, held := w.pool, w.permit
	if held == nil || held.waiting.Load() > 0 || !p.lingers || w.event.hasUnbegunViews() {
		return
	}
	held.busyStreak = 0
	until := clock() + lingerTime
	for held.waiting.Load() == 0 && !done.Load() && int(p.inUse.Load()) >= p.allowed() && clock() < until {
		if p.oldest.Load() == noEntry {
			continue
		}
		otherWork := p.adopt(held)
		if otherWork {
			return
		}
	}
}

func (w *worker) Acquire() bool {
	if w.permit != nil {
		return false
	}
	granted := w.askForPermit()
	if granted {
		w.takePermit()
	} else {
		w.Sleep(true)
	}
	return true
}

// askForPermit grants the worker a free permit, or else queues it for one.
func (w *worker) askForPermit() (granted bool) {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) > 0 {
		w.granted = p.takeFree()
		return true
	}
	w.queuing.Store(true)
	p.push(w.entry, request{worker: w})
	return false
}

func (w *worker) Wake(acquire bool) {
	p, last := w.pool, w.lastPermit
	switch {
	case !acquire:
		w.unpark()
	case p.idle.Load() || last.long.Load():
		granted := w.askForPermit()
		if granted {
			w.unpark()
		}
	default:
		last.push(w)
		// A permit that has just become free may have missed the push; see claim.
		if p.idle.Load() {
			p.publish(last)
		}
	}
}

func (w *worker) Sleep(acquire bool) {
	<-w.wake
	if w.queuing.Load() {
		w.queuing.Store(false)
	}
	if acquire {
		w.takePermit()
	}
}

func (w *worker) Spare() bool { return w.pool.idle.Load() }
