package avalancheschedulersvc

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/twin"
)

// event is a slot as the scheduler sees it. mu guards every field, and is taken before the pool's.
type event struct {
	mu sync.Mutex
	flow
	entry   int64
	running []*worker
	ending  *worker // is in the feed's Done; kept only for a watchdog
	err     error   // why the event has failed; no more of its algorithms start
	// offered is whether the event is in the pool's queue, by urgency.
	offered [2]bool
	// serial counts the slot's events.
	serial uint64
	weight int64 // see sampleWeight
	_      [64]byte
}

func (e *event) ended() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ending = nil
}

// demand is what wants a seat: a goroutine that can go on, an event with ready algorithms or, if
// fresh is set, a slot that needs an event. That slot is made first if event is nil.
type demand struct {
	worker  *worker
	event   *event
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

// pool hands seats from goroutine to goroutine. A seat is free only while the queue and all inboxes
// are empty.
type pool struct {
	program *program
	feed    interfaces.IEventFeed
	store   interfaces.IEventDataSvc
	slots   int
	seats   []seat
	// lingers is set where threads have to share events, and each has a processor to itself.
	lingers  bool
	timeout  time.Duration      // 0 for no watchdog
	recorder *timeline.Recorder // may be nil
	// began and ended are by the clock; ended is 0 until run returns.
	began int64
	ended atomic.Int64

	// Copies of what mu guards, which workers read between algorithms.
	oldest atomic.Int64 // the entry at the head of the queue
	idle   atomic.Bool  // whether a seat is free
	_      [64]byte

	mu     sync.Mutex
	free   []*seat
	queue  ageQueue[demand]
	spare  []*worker // parked with no seat and no event
	events []*event
	// A further slot is put to use only when a seat has nothing else to do, and one is rested when
	// seats stay behind. The fewer events in flight, the more of them is in the caches.
	opened    int
	resting   []*event
	active    int
	exhausted bool

	done    chan struct{} // closed when active reaches 0
	lost    chan error    // a worker's goroutine has been ended under it
	workers sync.WaitGroup
}

const noEntry = math.MaxInt64

func newPool(p *program, feed interfaces.IEventFeed, store interfaces.IEventDataSvc, threads int) *pool {
	pool := &pool{program: p, feed: feed, store: store, slots: store.Slots(), seats: make([]seat, threads), done: make(chan struct{}), lost: make(chan error, 1)}
	pool.lingers = pool.slots < threads && threads <= runtime.GOMAXPROCS(0)
	pool.oldest.Store(noEntry)
	for i := range pool.seats {
		pool.seats[i].index = i
	}
	return pool
}

func (p *pool) start() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.seats {
		p.pass(&p.seats[i], true).rouse()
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

// The methods from here to dispatch need mu held.

func (p *pool) takeFree() *seat {
	last := len(p.free) - 1
	s := p.free[last]
	if p.free = p.free[:last]; last == 0 {
		p.idle.Store(false)
	}
	return s
}

func (p *pool) push(entry int64, d demand) {
	p.queue.push(entry, d)
	p.oldest.Store(p.queue.items[0].entry)
}

// flush moves a seat's inbox to the queue.
func (p *pool) flush(s *seat) {
	for w := s.pop(noEntry); w != nil; w = s.pop(noEntry) {
		w.queuing.Store(true)
		p.push(w.entry, demand{worker: w})
	}
}

// claim returns the most urgent demand for a seat that has been given up, or else leaves it free.
func (p *pool) claim(s *seat, mayOpen bool) (demand, bool) {
	if w := s.pop(p.oldest.Load()); w != nil {
		return demand{worker: w}, true
	}
	if len(p.queue.items) == 0 {
		s.backlog = 0
		if mayOpen && !p.exhausted && p.active < p.slots && (len(p.resting) > 0 || p.opened < p.slots) {
			return p.activate(), true
		}
		// Whoever fills an inbox looks at idle afterwards, so one of the two sees the other.
		if p.free = append(p.free, s); len(p.free) == 1 {
			p.idle.Store(true)
		}
		for i := range p.seats {
			p.flush(&p.seats[i])
		}
		if len(p.queue.items) == 0 {
			return demand{}, false
		}
		p.takeFree()
	}
	d, _ := p.queue.pop()
	oldest := int64(noEntry)
	if len(p.queue.items) > 0 {
		oldest = p.queue.items[0].entry
	}
	p.oldest.Store(oldest)
	return d, true
}

func (p *pool) activate() demand {
	p.active++
	if last := len(p.resting) - 1; last >= 0 {
		e := p.resting[last]
		p.resting = p.resting[:last]
		return demand{fresh: true, event: e}
	}
	p.opened++
	return demand{fresh: true, slot: p.opened - 1}
}

// pass finds a use for a seat. It returns the worker to rouse, or nil if the seat is now free.
func (p *pool) pass(s *seat, mayOpen bool) *worker {
	d, ok := p.claim(s, mayOpen)
	if !ok {
		return nil
	}
	w := d.worker
	if w == nil {
		if last := len(p.spare) - 1; last >= 0 {
			w, p.spare = p.spare[last], p.spare[:last]
		} else {
			w = newWorker(p)
			p.workers.Go(w.main)
		}
		w.assigned = d
	}
	w.granted = s
	return w
}

// dispatch gives free seats to what is queued.
func (p *pool) dispatch() {
	for len(p.free) > 0 && len(p.queue.items) > 0 {
		p.pass(p.takeFree(), false).rouse()
	}
}

// publish lets any seat serve a seat's inbox.
func (p *pool) publish(s *seat) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.flush(s)
	p.dispatch()
}

// offer lets another goroutine run the event's ready algorithms. The caller holds e.mu.
func (p *pool) offer(e *event, u urgency) {
	if e.offered[u] || e.offered[inTurn] {
		return
	}
	e.offered[u] = true
	entry := e.entry
	if u == ifIdle {
		entry = noEntry
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.push(entry, demand{event: e, urgency: u})
	p.dispatch()
}

// open makes the state of a slot that is used for the first time.
func (p *pool) open(index int) *event {
	store := twin.Cursor(p.store.Slot(index)).Slot()
	e := &event{running: cacheline.Slice[*worker](0)}
	e.flow = flow{program: p.program, store: store, cells: cacheline.Slice[cell](len(p.program.start.cells)), counts: cacheline.Slice[counts](len(p.program.nodes))}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.events = append(p.events, e)
	return e
}

// rest puts an empty slot aside, unless it is the last in use, and reports whether it did.
func (p *pool) rest(e *event) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.active == 1 {
		return false
	}
	p.active--
	p.resting = append(p.resting, e)
	return true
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

// each visits every slot that has been used, under its lock.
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
