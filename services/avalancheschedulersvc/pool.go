package avalancheschedulersvc

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// request is what wants a permit: a goroutine that can go on, an event with ready algorithms, a group
// with unbegun views or, if fresh is set, a slot that needs an event. That slot is made first if event is nil.
type request struct {
	worker  *worker
	event   *event
	group   *viewGroup
	fresh   bool
	slot    int
	urgency urgency
}

// urgency says who should take up an event's ready algorithms.
type urgency int8

const (
	// inTurn is for any worker that is on a younger event.
	inTurn urgency = iota
	// ifIdle is for one that has nothing else to do.
	ifIdle
)

// pool hands permits from goroutine to goroutine. A permit is free only while the queue and all inboxes
// are empty.
type pool struct {
	// These do not change once the first worker has started.
	program *program
	trail   *trail // nil if events cannot follow one
	feed    interfaces.IEventFeed
	store   interfaces.IEventDataSvc
	slots   int
	// blocks is nil unless the job has views.
	blocks *sharedBlocks
	// limit, unless it is nil, says how many of the slots to use.
	limit   *slot.Limit
	permits []permit
	// spins makes workers poll for spinTime before they park. It is set where threads have to share
	// events, and each has a processor to itself.
	spins bool
	// lingers is set where each thread has a processor, and one is left for whoever ends their waits.
	lingers  bool
	timeout  time.Duration      // 0 for no watchdog
	recorder *timeline.Recorder // may be nil
	// began and ended are by the clock; ended is 0 until run returns.
	began int64
	ended atomic.Int64

	// Copies of what mu guards, which workers read between algorithms.
	oldest atomic.Int64 // the entry at the head of the queue
	idle   atomic.Bool  // whether a permit is free
	inUse  atomic.Int64 // active
	_      [64]byte

	// mu guards the fields from here to exhausted.
	mu     sync.Mutex
	free   []*permit
	queue  ageQueue[request]
	parked []*worker // with no permit and no event
	events []*event  // every slot and lane that has been used
	// A further slot is put to use only when a permit has nothing else to do, and one is paused when
	// the permits cannot keep up. The fewer events in flight, the more of them is in the caches.
	opened    int // slots that have ever been used
	paused    []*event
	active    int  // slots in use
	exhausted bool // the feed has no more events

	done    chan struct{} // closed when active reaches 0
	lost    chan error    // a worker's goroutine has been ended under it
	workers sync.WaitGroup
}

const noEntry = math.MaxInt64

func newPool(p *program, feed interfaces.IEventFeed, store interfaces.IEventDataSvc, slots, threads int) *pool {
	pool := &pool{program: p, feed: feed, store: store, slots: slots, permits: make([]permit, threads), done: make(chan struct{}), lost: make(chan error, 1)}
	if len(p.graph.Makers) > 0 {
		pool.blocks = newSharedBlocks(store.(wiring.ViewStore).Subslots(), slots)
	}
	pool.spins = pool.slots < threads && threads <= runtime.GOMAXPROCS(0)
	pool.lingers = threads < runtime.GOMAXPROCS(0)
	pool.oldest.Store(noEntry)
	for i := range pool.permits {
		pool.permits[i].index = i
	}
	return pool
}

func (p *pool) start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.permits {
		p.pass(&p.permits[i], true).unpark()
	}
}

// stop ends the goroutines of a pool that is done.
func (p *pool) stop() {
	p.mu.Lock()
	for _, w := range p.parked {
		w.unpark()
	}
	p.parked = nil
	p.mu.Unlock()
	p.workers.Wait()
}

// allowed is how many slots may be in use.
func (p *pool) allowed() int {
	if p.limit == nil {
		return p.slots
	}
	return min(p.slots, p.limit.Get())
}

// overLimit reports whether a slot should be paused because the limit has fallen.
func (p *pool) overLimit() bool { return p.limit != nil && int(p.inUse.Load()) > p.limit.Get() }

// The methods from here to dispatch need mu held.

func (p *pool) takeFree() *permit {
	last := len(p.free) - 1
	free := p.free[last]
	p.free = p.free[:last]
	if last == 0 {
		p.idle.Store(false)
	}
	return free
}

func (p *pool) push(entry int64, r request) {
	p.queue.push(entry, r)
	p.oldest.Store(p.queue.items[0].entry)
}

// flush moves a permit's inbox to the queue.
func (p *pool) flush(from *permit) {
	for {
		w := from.pop(noEntry)
		if w == nil {
			return
		}
		w.queuing.Store(true)
		p.push(w.entry, request{worker: w})
	}
}

// claim returns the most urgent request for a permit that has been given up, or else leaves it free.
// With mayOpen, a slot that is not in use counts as a request.
func (p *pool) claim(released *permit, mayOpen bool) (request, bool) {
	w := released.pop(p.oldest.Load())
	if w != nil {
		return request{worker: w}, true
	}
	if len(p.queue.items) == 0 {
		released.busyStreak = 0
		if mayOpen && !p.exhausted && p.active < p.allowed() && (len(p.paused) > 0 || p.opened < p.slots) {
			return p.activate(), true
		}
		// Whoever fills an inbox looks at idle afterwards, so one of the two sees the other.
		p.free = append(p.free, released)
		if len(p.free) == 1 {
			p.idle.Store(true)
		}
		for i := range p.permits {
			p.flush(&p.permits[i])
		}
		if len(p.queue.items) == 0 {
			return request{}, false
		}
		p.takeFree()
	}
	return p.pop(), true
}

// pop takes the head of the queue.
func (p *pool) pop() request {
	r, _ := p.queue.pop()
	oldest := int64(noEntry)
	if len(p.queue.items) > 0 {
		oldest = p.queue.items[0].entry
	}
	p.oldest.Store(oldest)
	return r
}

// activate puts one more slot to use.
func (p *pool) activate() request {
	p.active++
	p.inUse.Store(int64(p.active))
	last := len(p.paused) - 1
	if last >= 0 {
		e := p.paused[last]
		p.paused = p.paused[:last]
		return request{fresh: true, event: e}
	}
	p.opened++
	return request{fresh: true, slot: p.opened - 1}
}

// pass finds a use for a permit. It returns the worker to unpark, or nil if the permit is now free.
func (p *pool) pass(released *permit, mayOpen bool) *worker {
	r, ok := p.claim(released, mayOpen)
	if !ok {
		return nil
	}
	w := r.worker
	if w == nil {
		w = p.takeParked()
		w.assigned = r
	}
	w.granted = released
	return w
}

// takeParked returns a worker with nothing to do, which it starts if there is none.
func (p *pool) takeParked() *worker {
	last := len(p.parked) - 1
	if last < 0 {
		w := newWorker(p)
		p.workers.Go(w.main)
		return w
	}
	w := p.parked[last]
	p.parked = p.parked[:last]
	return w
}

// dispatch gives free permits to what is queued.
func (p *pool) dispatch() {
	for len(p.free) > 0 && len(p.queue.items) > 0 {
		free := p.takeFree()
		p.pass(free, false).unpark()
	}
}

// publish lets any permit serve a permit's inbox.
func (p *pool) publish(from *permit) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flush(from)
	p.dispatch()
}

// adopt moves a permit's share of the queued workers to its inbox, and reports whether other work heads the queue.
// If all that linger gave up their permits for one request, most would be left free, and wake-ups would
// from then on go through mu.
func (p *pool) adopt(to *permit) (otherWork bool) {
	if !p.mu.TryLock() {
		return false
	}
	defer p.mu.Unlock()
	for share := len(p.queue.items)/len(p.permits) + 1; share > 0 && len(p.queue.items) > 0; share-- {
		if p.queue.items[0].value.worker == nil {
			return true
		}
		to.push(p.pop().worker)
	}
	return false
}

// offer lets another goroutine run the event's ready algorithms. The caller holds e.mu.
func (p *pool) offer(e *event, u urgency) {
	if e.offered[u] || e.offered[inTurn] {
		return
	}
	e.offered[u] = true
	p.enqueue(e.entry, request{event: e, urgency: u})
}

// offerReady offers the algorithms that would wait for one that is running. It takes e.mu itself.
func (p *pool) offerReady(e *event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.leaveTrail()
	if e.hasReady() && len(e.running) > 0 {
		p.offer(e, inTurn)
	}
}

// enqueue queues an offer of work in the event with the given entry.
func (p *pool) enqueue(entry int64, r request) {
	if r.urgency == ifIdle {
		entry = noEntry
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.push(entry, r)
	p.dispatch()
}

// open makes the state of a slot that is used for the first time.
func (p *pool) open(index int) *event {
	e := newEvent(p.program, twin.Cursor(p.store.Slot(index)).Slot())
	e.trail = p.trail
	if p.blocks != nil {
		e.subslots = p.blocks.newSubslots(e.store)
	}
	p.add(e)
	return e
}

func (p *pool) add(e *event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, e)
}

// pause puts an empty slot aside, unless it is the last in use, and reports whether it did.
func (p *pool) pause(e *event) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.active == 1 {
		return false
	}
	p.active--
	p.inUse.Store(int64(p.active))
	p.paused = append(p.paused, e)
	return true
}

// retire takes a slot out of use, as the feed has nothing more for it.
func (p *pool) retire() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.exhausted = true
	p.active--
	if p.active == 0 {
		close(p.done)
	}
}

// each visits every slot and lane that has been used, under its lock.
func (p *pool) each(visit func(*event)) {
	p.mu.Lock()
	events := p.events
	p.mu.Unlock()
	for _, e := range events {
		e.mu.Lock()
		e.leaveTrail()
		e.countArrivals()
		visit(e)
		e.mu.Unlock()
	}
}
