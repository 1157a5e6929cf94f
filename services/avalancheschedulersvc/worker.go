package avalancheschedulersvc

import (
	"fmt"
	"sync/atomic"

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
	// handOverCost is the amount of ready work that is worth waking an idle thread for, and the most that a worker
	// does for a younger event while an older one waits.
	handOverCost = 20_000
	// overhead is about what scheduling adds to each algorithm.
	overhead = 100
	// maxInboxDelay is the most work that a permit's holder does while others wait in its inbox.
	maxInboxDelay = 100_000
	// spinTime is how long a worker stays awake for the next algorithm of an event that another is
	// running: about what it costs to wake a thread.
	spinTime = 100_000
	// lingerTime is how long one stays awake for a busy device: about a launch's way there and back.
	lingerTime = 500_000
)

// pauseStreak is how many waits or turns in a row must find other work waiting before a slot is paused. Waits
// end in bursts, which should not count.
const pauseStreak = 48

// worker is a goroutine that runs algorithms. It implements slot.Worker. Its fields are its own,
// except as noted.
type worker struct {
	// Whoever ends the worker's wait reads these, which seldom change. lastPermit is the permit last held.
	pool       *pool
	lastPermit *permit
	// wake ends the one thing that the worker is parked for.
	wake chan wakeUp
	_    cacheline.Pad

	cursor slot.Cursor
	// permit is the one that it holds, if any.
	permit *permit
	// granted and assigned are set by whoever is about to unpark the worker.
	granted  *permit
	assigned request

	event *event
	// entry is its event's. Others read it only while the worker waits.
	entry int64
	// feeding is set while it asks the feed for an event: if that waits, another slot would too.
	feeding bool
	// delayCaused is the work done since an older event began to wait.
	delayCaused int64
	watch       stopwatch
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
	w.takePermit()
	for w.permit != nil {
		w.work(w.assigned)
		w.findWork()
	}
	returned = true
}

// reportLoss ends the job when a goroutine dies with an event in hand, which would otherwise hang it.
func (w *worker) reportLoss(panicked any) {
	doing := fmt.Sprint("event ", w.entry)
	if w.feeding {
		doing = "loading an event"
	} else if panicked == nil && w.event.isRunning(w) { // only users' code calls Goexit, and it holds no event's lock
		doing += ": " + w.event.nameOf(w)
	}
	select {
	case w.pool.lost <- fmt.Errorf("%w: %s: %w", interfaces.ErrAbandoned, doing, guard.Recovered(panicked)):
	default:
	}
}

// work runs a slot's algorithms, event after event, until none is ready or an older event is due.
func (w *worker) work(r request) {
	e := r.event
	switch {
	case r.group != nil:
		w.joinGroup(r.group, r.urgency)
		return
	case e == nil:
		e = w.pool.open(r.slot)
	case e.lane != nil:
		w.workInLane(e, false, r.urgency)
		return
	}
	w.event = e
	w.cursor.Point(e.store)
	for fresh := r.fresh; ; fresh = true {
		if fresh {
			loaded := w.load(e)
			if !loaded {
				w.pool.retire()
				return
			}
		}
		ended, err := w.runPasses(e, fresh, r.urgency)
		if !ended {
			return
		}
		w.end(e, err)
		if w.shouldPause() {
			paused := w.pauseSlot(e)
			if paused {
				return
			}
		}
	}
}

// load asks the feed for the slot's next event, and reports whether there is one.
func (w *worker) load(e *event) bool {
	w.feeding = true
	w.trace.Enter(timeline.LoadEvent, e.store)
	loaded := w.pool.feed.Next(twin.Event(&w.cursor))
	w.trace.Leave()
	w.feeding = false
	return loaded
}

// runPasses runs an event's algorithms until none is ready or an older event is due. The event is fresh
// from the feed, or else was offered with the given urgency. Of all the workers on an event, exactly one
// is told that it has ended, and with which error.
func (w *worker) runPasses(e *event, fresh bool, offered urgency) (ended bool, outcome error) {
	var t *trail
	if fresh {
		t = w.trailFor(e)
	}
	if t != nil {
		e.serial++
		if e.passes != nil {
			e.passes.begin()
		}
		ended, outcome = w.followTrail(e, t, t.steps[0], false)
	} else {
		ended, outcome = w.runOffTrail(e, fresh, offered)
	}
	for more := e.passes != nil; ended && more; {
		more, outcome = e.passes.Next(&w.cursor, outcome)
		if more {
			ended, outcome = w.runVariation(e)
		}
	}
	return ended, outcome
}

// runOffTrail is runPasses for the pass that the event is in.
func (w *worker) runOffTrail(e *event, fresh bool, offered urgency) (ended bool, outcome error) {
	e.mu.Lock()
	if fresh {
		e.begin()
	} else {
		e.offered[offered] = false
	}
	if e.lane != nil && e.hasReady() { // it may have gone on to another view since it was offered
		w.cursor.Point(e.store)
	}
	ended, outcome = w.runReady(e, fresh)
	e.mu.Unlock()
	return ended, outcome
}

// runReady is runPasses for one pass, which has just begun if fresh is set. The caller holds e.mu, which
// is released while an algorithm runs.
func (w *worker) runReady(e *event, fresh bool) (ended bool, outcome error) {
	p := w.pool
	ended = fresh && !e.hasReady()
	for e.hasReady() {
		i := e.ready.best()
		if e.varying && e.replay(i) {
			ended = !e.hasReady() && len(e.running) == 0
			continue
		}
		n := &e.nodes[i]
		cost := n.cost.Load()
		w.entry = e.entry
		w.countDelay(cost)
		if w.delayCaused > handOverCost && p.oldest.Load() < w.entry {
			p.offer(e, inTurn)
			w.permit.busyStreak++ // or a slot that was opened for one wait would take turns for ever
			break
		}
		e.ready.dropBest()
		if e.ready.count > 0 {
			p.offerOthers(e, cost)
		}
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
		w.cursor.SetNode(n.index)
		w.trace.Enter(n.index, e.store)
		switch {
		case n.preempts || n.limits != nil:
			pass, err = w.executeLimited(n, weight)
		case n.makesViews:
			pass, err = w.runViews(e, i, weight)
		default:
			w.watch.start(weight, true)
			pass, err = n.Execute(0, twin.Event(&w.cursor))
			w.watch.stop()
		}
		w.trace.Leave()
		w.cursor.SetNode(-1)

		e.mu.Lock()
		e.removeRunning(w)
		if weight > 0 {
			e.counts[i].time(&w.watch, weight)
		}
		if weight > 0 && !n.makesViews {
			e.counts[i].latest.add(&n.cost, w.watch.worked+w.watch.waited/waitDivisor)
		}
		if e.varying {
			e.counts[i].repeated++
			e.passes.Ran(i)
		}
		if err == nil {
			e.finish(i, pass)
		} else {
			e.fail(i, err)
		}
		ended = !e.hasReady() && len(e.running) == 0
	}
	if ended {
		outcome, e.passed = e.outcome(), e.cells[e.program.root].status&passed != 0
		e.ready.count = 0
		if p.timeout > 0 && e.lane == nil {
			w.serial++
			e.ending = w
		}
		if e.passes != nil {
			e.endPass()
		}
	}
	return ended, outcome
}

// countDelay adds an algorithm of the given cost to the work done while others wait for a permit. Past
// maxInboxDelay, those in the inbox are left to any permit.
func (w *worker) countDelay(cost int64) {
	p, held := w.pool, w.permit
	held.setLong(cost > maxInboxDelay)
	if p.oldest.Load() >= w.entry && held.waiting.Load() == 0 {
		w.delayCaused = 0
		return
	}
	w.delayCaused += cost + overhead
	if w.delayCaused > maxInboxDelay && held.waiting.Load() > 0 {
		p.publish(held)
	}
}

// offerOthers offers the event's ready algorithms, if they should not wait for one of the given cost.
// The caller holds e.mu.
func (p *pool) offerOthers(e *event, cost int64) {
	if cost >= longAlgorithm || int64(e.ready.count)*cost >= handOverCost {
		p.offerCostly(e, cost)
	}
}

// offerCostly is apart from offerOthers so that the usual case is inlined.
func (p *pool) offerCostly(e *event, cost int64) {
	switch {
	case cost >= veryLongAlgorithm && cost != unknownCost:
		p.offer(e, inTurn)
	case cost >= longAlgorithm || p.idle.Load():
		p.offer(e, ifIdle)
	}
}

// executeLimited runs an algorithm that needs an instance or a resource, or that runs without a permit.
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
	w.watch.start(weight, w.permit != nil)
	pass, err = n.Execute(instance, twin.Event(&w.cursor))
	w.watch.stop()
	if n.clones != nil {
		n.clones.idle <- instance
	}
	for _, limit := range n.limits {
		limit.give()
	}
	w.Acquire()
	return pass, err
}

// end gives the feed an event of which nothing more can run.
func (w *worker) end(e *event, outcome error) {
	p := w.pool
	if p.program.byTime {
		p.program.rankByTime()
	}
	w.trace.Enter(timeline.EndEvent, e.store)
	p.feed.Done(twin.Event(&w.cursor), outcome)
	w.trace.Leave()
	if p.timeout > 0 {
		e.clearEnding()
	}
	if e.subslots != nil {
		e.subslots.release()
	}
}

// shouldPause reports whether more events are in flight than are needed or allowed.
func (w *worker) shouldPause() bool { return w.permit.busyStreak >= pauseStreak || w.pool.overLimit() }

// pauseSlot puts an empty slot aside, as more events are in flight than keep the permit busy. It
// reports whether the feed and the pool allowed that.
func (w *worker) pauseSlot(e *event) bool {
	allowed := w.pool.feed.Pause(twin.Event(&w.cursor))
	if !allowed {
		return false
	}
	w.permit.busyStreak = 0
	return w.pool.pause(e)
}
