package avalancheschedulersvc

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/slot"
)

// event is a slot as the scheduler sees it. mu guards every field, and is taken before the pool's.
type event struct {
	mu sync.Mutex
	flow
	entry   int64
	running []*worker
	err     error // why the event has failed; no more of its algorithms start
	// offered is whether the event is in the pool's queue.
	offered bool
	// serial counts the slot's events.
	serial uint64
	_      [64]byte
}

// demand is what waits for a token: a goroutine that wants to go on, an event with ready algorithms
// or, with neither, a slot not yet in use.
type demand struct {
	worker *worker
	event  *event
	slot   int
}

// pool hands tokens from goroutine to goroutine. A token is free only while the queue is empty.
type pool struct {
	program *program
	feed    interfaces.IEventFeed
	store   interfaces.IEventDataSvc
	slots   int

	// Copies of what mu guards, which workers read between algorithms; they seldom change.
	oldest atomic.Int64 // the entry at the head of the queue
	idle   atomic.Int32 // free
	_      [64]byte

	mu        sync.Mutex
	free      int32
	queue     ageQueue[demand]
	spare     []*worker // parked with no token and no event
	events    []*event
	opened    int // slots put to use; a further one only when a token has nothing else to do
	active    int // of those, the ones that the feed has not turned away
	exhausted bool

	done    chan struct{} // closed when active reaches 0
	lost    chan error    // a worker's goroutine has been ended under it
	workers sync.WaitGroup
}

func newPool(p *program, feed interfaces.IEventFeed, store interfaces.IEventDataSvc, threads int) *pool {
	pool := &pool{program: p, feed: feed, store: store, slots: store.Slots(), free: int32(threads), done: make(chan struct{}), lost: make(chan error, 1)}
	pool.oldest.Store(math.MaxInt64)
	return pool
}

func (p *pool) start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	tokens := p.free
	p.setFree(0)
	for range tokens {
		p.pass(true).rouse()
	}
}

// stop ends the goroutines of a pool that is done.
func (p *pool) stop() {
	p.mu.Lock()
	for _, w := range p.spare {
		w.rouse()
	}
	p.spare = nil
	p.mu.Unlock()
	p.workers.Wait()
}

func (p *pool) setFree(n int32) {
	if p.free = n; (p.idle.Load() > 0) != (n > 0) {
		p.idle.Store(n)
	}
}

func (p *pool) push(entry int64, d demand) {
	p.queue.push(entry, d)
	p.oldest.Store(p.queue.items[0].entry)
}

// next removes the most urgent demand. The caller holds mu.
func (p *pool) next(mayOpen bool) (demand, bool) {
	if d, ok := p.queue.pop(); ok {
		oldest := int64(math.MaxInt64)
		if len(p.queue.items) > 0 {
			oldest = p.queue.items[0].entry
		}
		p.oldest.Store(oldest)
		return d, true
	}
	if !mayOpen || p.exhausted || p.opened == p.slots {
		return demand{}, false
	}
	p.opened++
	p.active++
	return demand{slot: p.opened - 1}, true
}

// pass finds a use for a token that the caller, who holds mu, has given up. It returns the worker
// to rouse, or nil if the token is now free.
func (p *pool) pass(mayOpen bool) *worker {
	d, ok := p.next(mayOpen)
	if !ok {
		p.setFree(p.free + 1)
		return nil
	}
	if d.worker != nil {
		return d.worker
	}
	var w *worker
	if last := len(p.spare) - 1; last >= 0 {
		w, p.spare = p.spare[last], p.spare[:last]
	} else {
		w = newWorker(p)
		p.workers.Go(w.main)
	}
	w.assigned, w.hasWork = d, true
	return w
}

// offer lets another goroutine run the event's ready algorithms. The caller holds e.mu.
func (p *pool) offer(e *event) {
	if e.offered {
		return
	}
	e.offered = true
	var w *worker
	p.mu.Lock()
	p.push(e.entry, demand{event: e})
	if p.free > 0 {
		p.setFree(p.free - 1)
		w = p.pass(false)
	}
	p.mu.Unlock()
	w.rouse()
}

// open makes the state of a slot that is used for the first time.
func (p *pool) open(index int) *event {
	store := (*slot.Cursor)(p.store.Slot(index)).Slot()
	e := &event{running: padded[*worker](0)}
	e.flow = flow{program: p.program, store: store, cells: padded[cell](len(p.program.start.cells)), counts: padded[counts](len(p.program.nodes))}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, e)
	return e
}

// retire takes a slot out of use, as the feed has nothing more for it.
func (p *pool) retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.exhausted = true
	if p.active--; p.active == 0 {
		close(p.done)
	}
}

// each visits every slot in use, under its lock.
func (p *pool) each(visit func(*event)) {
	p.mu.Lock()
	events := p.events
	p.mu.Unlock()
	for _, e := range events {
		e.mu.Lock()
		visit(e)
		e.mu.Unlock()
	}
}
