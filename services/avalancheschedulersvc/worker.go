package avalancheschedulersvc

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/slot"
)

// Moving work to another thread costs a wake-up and cold caches. These say, in nanoseconds of
// estimated work, when that is worth it.
const (
	// longAlgorithm is one that the event's other ready algorithms should not wait for.
	longAlgorithm = 5_000
	// handOver is the backlog that is worth waking an idle thread for, and the most that a worker
	// does for a younger event while an older one waits.
	handOver = 20_000
	// overhead is about what scheduling adds to each algorithm.
	overhead = 100
)

// worker is a goroutine that runs algorithms. It implements slot.Worker. Its fields are its own,
// except as noted.
type worker struct {
	pool   *pool
	cursor slot.Cursor
	// wake ends the one thing that the worker is parked for.
	wake    chan struct{}
	holding bool
	// assigned and hasWork are set by whoever takes the worker from the spare ones.
	assigned demand
	hasWork  bool

	event *event
	entry int64
	// feeding is set while it asks the feed for an event: if that waits, another slot would too.
	feeding bool
	// debt is the work done since an older event began to wait.
	debt  int64
	watch stopwatch

	// The watchdog reads these under the lock of the event in whose running list the worker is.
	goroutine uint64
	node      int32
	serial    uint64
	// queuing is set while the worker waits for its turn, and not for its algorithm.
	queuing atomic.Bool
	_       [64]byte
}

func newWorker(p *pool) *worker {
	w := &worker{pool: p, wake: make(chan struct{}, 1)}
	w.cursor = slot.NewCursor(w)
	return w
}

func (w *worker) rouse() {
	if w != nil {
		w.wake <- struct{}{}
	}
}

func (w *worker) main() {
	w.goroutine = goroutineID()
	returned := false
	defer func() {
		if !returned {
			w.reportLoss(recover())
		}
	}()
	for <-w.wake; w.hasWork; w.findWork() {
		w.holding, w.debt = true, 0
		w.work(w.assigned)
	}
	returned = true
}

// reportLoss ends the job when a goroutine dies with an event in hand, which would otherwise hang it.
func (w *worker) reportLoss(panicked any) {
	err := fmt.Errorf("%s called runtime.Goexit", w.pool.program.nodes[w.node].Name)
	if panicked != nil {
		err = slot.Recovered(panicked)
	}
	select {
	case w.pool.lost <- fmt.Errorf("%w: event %d: %w", interfaces.ErrAbandoned, w.entry, err):
	default:
	}
}

// findWork takes the most urgent demand, or passes the token on and parks until there is one.
func (w *worker) findWork() {
	p := w.pool
	p.mu.Lock()
	d, ok := p.next(true)
	if ok && d.worker == nil {
		p.mu.Unlock()
		w.assigned = d
		return
	}
	if !ok {
		p.setFree(p.free + 1)
	}
	w.hasWork = false
	finished := p.active == 0
	if !finished {
		p.spare = append(p.spare, w)
	}
	p.mu.Unlock()
	if d.worker.rouse(); !finished {
		<-w.wake
	}
}

// Release implements slot.Worker.
func (w *worker) Release() bool {
	if !w.holding {
		return false
	}
	w.holding = false
	w.watch.pause()
	p, e := w.pool, w.event
	e.mu.Lock()
	if e.ready.count > 0 && e.err == nil && len(e.running) > 0 {
		p.offer(e)
	}
	e.mu.Unlock()
	p.mu.Lock()
	next := p.pass(!w.feeding)
	p.mu.Unlock()
	next.rouse()
	return true
}

// Acquire implements slot.Worker.
func (w *worker) Acquire() bool {
	if w.holding {
		return false
	}
	if w.request() {
		w.resume()
	} else {
		w.Sleep(true)
	}
	return true
}

// request takes a free token for the worker, or else queues it for one.
func (w *worker) request() (granted bool) {
	p := w.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free > 0 {
		p.setFree(p.free - 1)
		return true
	}
	w.queuing.Store(true)
	p.push(w.entry, demand{worker: w})
	return false
}

func (w *worker) resume() {
	w.holding, w.debt = true, 0
	w.watch.resume()
}

// Wake implements slot.Worker.
func (w *worker) Wake(acquire bool) {
	if !acquire || w.request() {
		w.rouse()
	}
}

// Sleep implements slot.Worker.
func (w *worker) Sleep(acquire bool) {
	<-w.wake
	w.queuing.Store(false)
	if acquire {
		w.resume()
	}
}

// Spare implements slot.Worker.
func (w *worker) Spare() bool { return w.pool.idle.Load() > 0 }

// work runs a slot's algorithms, event after event, until none is ready or an older event is due.
func (w *worker) work(d demand) {
	p, e := w.pool, d.event
	if e == nil {
		e = p.open(d.slot)
	}
	w.event = e
	w.cursor.Point(e.store)
	if d.event != nil {
		e.mu.Lock()
		e.offered = false
	} else if !w.load(e) {
		return
	}
	for e.ready.count > 0 && e.err == nil {
		i := e.ready.best()
		n := &p.program.nodes[i]
		cost := n.cost.Load()
		if w.entry = e.entry; p.oldest.Load() >= e.entry {
			w.debt = 0
		} else if w.debt += cost + overhead; w.debt > handOver {
			p.offer(e)
			break
		}
		e.ready.dropBest()
		if others := int64(e.ready.count); others > 0 && (cost >= longAlgorithm || others*cost >= handOver && p.idle.Load() > 0) {
			p.offer(e)
		}
		w.execute(e, i, n, cost)
		if len(e.running) == 0 && (e.ready.count == 0 || e.err != nil) {
			w.end(e)
			if !w.load(e) {
				return
			}
		}
	}
	e.mu.Unlock()
}

// execute runs one algorithm. It is called with e.mu held, and lets go of it meanwhile.
func (w *worker) execute(e *event, i int32, n *node, cost int64) {
	w.node = i
	w.serial++
	e.running = append(e.running, w)
	weight := timingWeight(cost, e.serial)
	e.mu.Unlock()

	var pass bool
	var err error
	if n.preempts || n.limits != nil {
		pass, err = w.executeLimited(n, weight)
	} else {
		w.watch.start(weight, true)
		pass, err = n.Execute(0, (*interfaces.Event)(&w.cursor))
		w.watch.stop(n)
	}

	e.mu.Lock()
	last := len(e.running) - 1
	if e.running[last] != w {
		e.running[slices.Index(e.running, w)] = e.running[last]
	}
	e.running = e.running[:last]
	if weight > 0 {
		e.counts[i].time(&w.watch, weight)
	}
	if err == nil {
		e.finish(i, pass)
	} else if e.counts[i].failed++; e.err == nil {
		e.err = err
	}
}

func (w *worker) executeLimited(n *node, weight int64) (pass bool, err error) {
	if n.preempts {
		w.Release()
	}
	for _, limit := range n.limits {
		limit.take(w)
	}
	if !n.preempts {
		w.Acquire()
	}
	instance := 0
	if n.clones != nil {
		instance = <-n.clones.idle
	}
	w.watch.start(weight, w.holding)
	pass, err = n.Execute(instance, (*interfaces.Event)(&w.cursor))
	w.watch.stop(n)
	if n.clones != nil {
		n.clones.idle <- instance
	}
	for _, limit := range n.limits {
		limit.give()
	}
	w.Acquire()
	return pass, err
}

// end gives the feed an event of which nothing more can run. It is called with e.mu held, and
// returns without it.
func (w *worker) end(e *event) {
	p, err := w.pool.program, e.err
	if err == nil && e.cells[p.root].status&decided == 0 {
		err = e.stall()
	}
	e.ready.count = 0
	rerank := p.byTime && (bits.OnesCount64(e.serial) == 1 || e.serial%1024 == 0)
	e.mu.Unlock()
	if rerank {
		p.rankByTime()
	}
	w.pool.feed.Done((*interfaces.Event)(&w.cursor), err)
}

// load starts the slot's next event, and returns with e.mu held if there is one.
func (w *worker) load(e *event) bool {
	for {
		w.feeding = true
		ok := w.pool.feed.Next((*interfaces.Event)(&w.cursor))
		if w.feeding = false; !ok {
			w.pool.retire()
			return false
		}
		e.mu.Lock()
		e.entry, e.err = e.store.Entry, nil
		e.serial++
		if e.reset(); e.ready.count > 0 {
			return true
		}
		w.end(e)
	}
}

// origin makes reading the clock a single monotonic read.
var origin = time.Now()

func clock() int64 { return int64(time.Since(origin)) }
