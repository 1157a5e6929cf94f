package avalancheschedulersvc

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/event/timeline"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

// Moving work to another thread costs a wake-up and cold caches. These say, in nanoseconds of
// estimated work, when that is worth it.
const (
	// longAlgorithm is one that the event's other ready algorithms should not wait for while a
	// thread is idle, and veryLongAlgorithm one that they should not wait for while a younger event runs.
	longAlgorithm, veryLongAlgorithm = 5_000, 1_000_000
	// handOver is the backlog that is worth waking an idle thread for, and the most that a worker
	// does for a younger event while an older one waits.
	handOver = 20_000
	// overhead is about what scheduling adds to each algorithm.
	overhead = 100
	// inboxPatience is the most that a seat does while goroutines wait in its inbox.
	inboxPatience = 100_000
	// linger is how long a worker stays awake for the next algorithm of an event that another is
	// running: about what it costs to wake a thread.
	linger = 100_000
)

// surplusBacklog is how many waits in a row must find other work waiting before a slot is rested. Waits
// end in bursts, which should not count.
const surplusBacklog = 48

// worker is a goroutine that runs algorithms. It implements slot.Worker. Its fields are its own,
// except as noted.
type worker struct {
	// Whoever ends the worker's wait reads these, which seldom change. home is the seat last held.
	pool *pool
	home *seat
	// wake ends the one thing that the worker is parked for.
	wake chan wakeUp
	_    cacheline.Pad

	cursor slot.Cursor
	// seat is the one that it holds, if any.
	seat *seat
	// granted and assigned are set by whoever is about to rouse the worker.
	granted  *seat
	assigned demand

	event *event
	entry int64
	// feeding is set while it asks the feed for an event: if that waits, another slot would too.
	feeding bool
	// debt is the work done since an older event began to wait.
	debt  int64
	watch stopwatch
	// trace is nil unless the job is being traced or profiled.
	trace *timeline.Thread

	// The watchdog reads these under the lock of the event in whose running list the worker is.
	goroutine uint64
	node      int32
	serial    uint64
	// queuing is set while the worker waits for its turn, and not for its algorithm.
	queuing atomic.Bool
}

// wakeUp is of the size that makes its channel two whole cache lines.
type wakeUp [16]byte

func newWorker(p *pool) *worker {
	w := cacheline.New[worker]()
	w.pool, w.wake = p, make(chan wakeUp, 1)
	w.cursor = slot.NewCursor(w)
	return w
}

func (w *worker) main() {
	w.goroutine, w.trace = goroutineID(), w.pool.recorder.NewThread()
	returned := false
	defer func() {
		if !returned {
			w.reportLoss(recover())
		}
	}()
	<-w.wake
	for more := w.sit(); more; more = w.findWork() {
		w.work(w.assigned)
	}
	returned = true
}

// reportLoss ends the job when a goroutine dies with an event in hand, which would otherwise hang it.
func (w *worker) reportLoss(panicked any) {
	doing := fmt.Sprint("event ", w.entry)
	if w.feeding {
		doing = "loading an event"
	} else if panicked == nil && w.executing() { // only users' code calls Goexit, and it holds no event's lock
		doing += ": " + w.pool.program.nodes[w.node].Name
	}
	select {
	case w.pool.lost <- fmt.Errorf("%w: %s: %w", interfaces.ErrAbandoned, doing, guard.Recovered(panicked)):
	default:
	}
}

func (w *worker) executing() bool {
	w.event.mu.Lock()
	defer w.event.mu.Unlock()
	return slices.Contains(w.event.running, w)
}

// work runs a slot's algorithms, event after event, until none is ready or an older event is due.
func (w *worker) work(d demand) {
	p, e := w.pool, d.event
	if e == nil {
		e = p.open(d.slot)
	}
	w.event = e
	w.cursor.Point(e.store)
	if !d.fresh {
		e.mu.Lock()
		e.offered[d.urgency] = false
	} else if !w.load(e) {
		return
	}
	for e.ready.count > 0 && e.err == nil {
		i := e.ready.best()
		n := &p.program.nodes[i]
		cost := n.cost.Load()
		if w.entry = e.entry; w.mustYield(cost) {
			p.offer(e, inTurn)
			break
		}
		e.ready.dropBest()
		if others := int64(e.ready.count); others > 0 && cost >= veryLongAlgorithm && cost != unknownCost {
			p.offer(e, inTurn)
		} else if others > 0 && (cost >= longAlgorithm || others*cost >= handOver && p.idle.Load()) {
			p.offer(e, ifIdle)
		}
		w.execute(e, i, n, cost)
		if len(e.running) == 0 && (e.ready.count == 0 || e.err != nil) {
			if w.end(e); w.rest(e) || !w.load(e) {
				return
			}
		}
	}
	e.mu.Unlock()
}

// mustYield reports whether an older event has waited long enough for a seat, counting an algorithm
// of the given cost.
func (w *worker) mustYield(cost int64) bool {
	p, s := w.pool, w.seat
	s.mark(cost > inboxPatience)
	if p.oldest.Load() >= w.entry && s.waiting.Load() == 0 {
		w.debt = 0
		return false
	}
	if w.debt += cost + overhead; w.debt > inboxPatience && s.waiting.Load() > 0 {
		p.publish(s)
	}
	return w.debt > handOver && p.oldest.Load() < w.entry
}

// rest puts the slot aside if more events are in flight than keep the seat busy.
func (w *worker) rest(e *event) bool {
	if w.seat.backlog < surplusBacklog || !w.pool.feed.Pause(twin.Event(&w.cursor)) {
		return false
	}
	w.seat.backlog = 0
	return w.pool.rest(e)
}

// execute runs one algorithm. It is called with e.mu held, and lets go of it meanwhile.
func (w *worker) execute(e *event, i int32, n *node, cost int64) {
	w.node = i
	w.serial++
	e.running = append(e.running, w)
	weight := e.weight
	if cost >= sampledCost {
		weight = 1
	}
	e.mu.Unlock()

	var pass bool
	var err error
	w.trace.Enter(i, e.store)
	if n.preempts || n.limits != nil {
		pass, err = w.executeLimited(n, weight)
	} else {
		w.watch.start(weight, true)
		pass, err = n.Execute(0, twin.Event(&w.cursor))
		w.watch.stop(n)
	}
	w.trace.Leave()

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
	w.watch.start(weight, w.seat != nil)
	pass, err = n.Execute(instance, twin.Event(&w.cursor))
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
	if w.pool.timeout > 0 {
		w.serial++
		e.ending = w
		defer e.ended()
	}
	e.mu.Unlock()
	if p.byTime {
		p.rankByTime()
	}
	w.trace.Enter(timeline.EndEvent, e.store)
	w.pool.feed.Done(twin.Event(&w.cursor), err)
	w.trace.Leave()
}

// load starts the slot's next event, and returns with e.mu held if there is one.
func (w *worker) load(e *event) bool {
	for {
		w.feeding = true
		w.trace.Enter(timeline.LoadEvent, e.store)
		ok := w.pool.feed.Next(twin.Event(&w.cursor))
		w.trace.Leave()
		if w.feeding = false; !ok {
			w.pool.retire()
			return false
		}
		e.mu.Lock()
		e.entry, e.err = e.store.Entry, nil
		e.serial++
		e.weight = sampleWeight(e.serial, e.entry)
		if e.reset(); e.ready.count > 0 {
			return true
		}
		w.end(e)
	}
}

// origin makes reading the clock a single monotonic read.
var origin = time.Now()

func clock() int64 { return int64(time.Since(origin)) }
