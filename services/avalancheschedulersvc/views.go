package avalancheschedulersvc

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// Views are scheduled like events. A lane is to the views of one node what a slot is to the job's events: it has
// the type event, and takes one view after another through their flow. The worker that comes to the node opens
// the first lane. Others open more when a view waits, or when views are long and threads are idle. That first
// worker returns from the node, as from an algorithm, when the last lane has closed.

// viewGroup is the views that one node has made in one event or view. It is kept for the next.
type viewGroup struct {
	program *viewProgram
	parent  *event

	// These are set before the first lane opens.
	event *event // the parent, unless that is a lane
	list  slot.List
	views []*slot.Slot
	entry atomic.Int64
	// unbegun counts down as lanes take the views, in order.
	unbegun atomic.Int64
	// offered is whether the group is in the pool's queue, by urgency.
	offered [2]atomic.Bool

	// The parent's lock guards the rest.
	lanes  int    // that are open
	first  *event // a lane that only this group uses, while it is closed
	waiter *worker
	viewResults
}

// viewResults is what some views have come to.
type viewResults struct {
	ended, passed int
	// err is that of the earliest view that has failed. All before it have been begun, so it does not depend on timing.
	err      error
	failedAt int
}

// laneState belongs to the worker that begins or ends the lane's view.
type laneState struct {
	program *viewProgram // never changes
	group   *viewGroup
	viewResults
}

// inViews stands in an event's running list for a worker that has gone on to its views.
var inViews = func() *worker {
	w := new(worker)
	w.queuing.Store(true)
	return w
}()

// runViews takes the place of an execution for a node that makes views. Only their making counts as its time.
func (w *worker) runViews(e *event, i int32, weight int64) (pass bool, err error) {
	program := e.program.nodes[i].views
	w.watch.start(weight, true)
	var list slot.List
	var views []*slot.Slot
	err = guard.Call(func() (err error) {
		list, views, err = w.makeViews(e, program)
		return err
	})
	w.watch.stop()
	if err != nil {
		return false, guard.Name(e.store.Within(program.maker), err)
	}
	var results viewResults
	if len(views) > 0 {
		making := w.watch
		results = w.runGroup(e, program, list, views)
		w.watch = making
	}
	updateCost(&e.nodes[i].cost, int64(len(views))*program.cost.Load())
	return results.passed >= program.MinPassed, results.err
}

// makeViews reads the list, and puts a sub-slot for each element as the node's product.
func (w *worker) makeViews(e *event, v *viewProgram) (list slot.List, views []*slot.Slot, err error) {
	holder := e.store.Holder(v.List)
	switch {
	case holder == nil:
		err = fmt.Errorf("its list %q was not put in this event", v.list.Name)
	case v.list.Type.Kind() == reflect.Slice:
		list = slot.ListIn(holder.Cells[v.List], v.element)
	default:
		list, err = launch.HostList(&w.cursor, holder.Cells[v.List])
	}
	if err != nil {
		return list, nil, err
	}
	made := e.store.Cells[v.Made].(*slot.Subslots)
	made.Each, err = e.whole().subslots.take(w, made.Each[:0], list.Len)
	if err != nil {
		return list, nil, err
	}
	e.store.Written[v.Made] = e.store.Epoch
	return list, made.Each, nil
}

// whole returns e, or for a lane with a view in hand the event that this is a part of.
func (e *event) whole() *event {
	if e.lane != nil {
		return e.lane.group.event
	}
	return e
}

// runGroup returns when all the views have ended, or all that were begun before one failed.
func (w *worker) runGroup(e *event, program *viewProgram, list slot.List, views []*slot.Slot) viewResults {
	e.mu.Lock()
	g := e.groupFor(program)
	g.event, g.list, g.views, g.viewResults = e.whole(), list, views, viewResults{}
	g.entry.Store(e.entry)
	g.unbegun.Store(int64(len(views)))
	lane, node := g.openLane(w.pool), w.node
	e.running[slices.Index(e.running, w)] = inViews
	e.mu.Unlock()

	w.workInLane(lane, true, inTurn)
	w.event, w.entry = e, g.entry.Load()
	w.cursor.Point(e.store)
	results, ended := g.rejoin(w, node)
	if !ended {
		w.awaitLanes(g)
		results, _ = g.rejoin(w, node)
	}
	return results
}

// groupFor needs mu held.
func (e *event) groupFor(program *viewProgram) *viewGroup {
	for _, g := range e.groups {
		if g.program == program {
			return g
		}
	}
	g := cacheline.New[viewGroup]()
	g.program, g.parent = program, e
	e.groups = append(e.groups, g)
	return g
}

// rejoin puts the worker back among those running in the parent, if all lanes have closed.
func (g *viewGroup) rejoin(w *worker, node int32) (results viewResults, ended bool) {
	e := g.parent
	e.mu.Lock()
	defer e.mu.Unlock()
	if g.lanes > 0 {
		return results, false
	}
	w.node = node
	e.running[slices.Index(e.running, inViews)] = w
	return g.viewResults, true
}

// awaitLanes does without a permit until the last lane has closed.
func (w *worker) awaitLanes(g *viewGroup) {
	w.Release()
	g.parent.mu.Lock()
	waits := g.lanes > 0
	if waits {
		g.waiter = w
	}
	g.parent.mu.Unlock()
	if waits {
		w.Sleep(true)
	} else {
		w.Acquire()
	}
}

// openLane needs the parent's lock held.
func (g *viewGroup) openLane(p *pool) *event {
	lane := g.first
	if lane == nil {
		lane = g.program.takeLane(p)
	}
	g.first = nil
	g.lanes++
	lane.lane.group, lane.lane.viewResults = g, viewResults{}
	return lane
}

// joinGroup takes up a group that was offered, unless all its views have been begun since.
func (w *worker) joinGroup(g *viewGroup, offered urgency) {
	g.offered[offered].Store(false)
	var lane *event
	g.parent.mu.Lock()
	if g.unbegun.Load() > 0 {
		lane = g.openLane(w.pool)
	}
	g.parent.mu.Unlock()
	if lane != nil {
		w.workInLane(lane, true, offered)
	}
}

// workInLane is work for a lane: it runs view after view, until none is left or the lane is left to others.
func (w *worker) workInLane(lane *event, fresh bool, offered urgency) {
	w.event = lane
	for ; ; fresh = true {
		if fresh {
			begun := w.beginView(lane)
			if !begun {
				closeLane(lane)
				return
			}
		}
		ended, err := w.runPasses(lane, fresh, offered)
		if !ended {
			return
		}
		endView(lane, err)
	}
}

// beginView gives a lane the next view, and reports whether there is one.
func (w *worker) beginView(lane *event) bool {
	g := lane.lane.group
	left := g.unbegun.Add(-1)
	if left < 0 {
		return false
	}
	position := len(g.views) - 1 - int(left)
	view := g.views[position]
	view.BeginView(g.parent.store, &g.program.maker, position)
	view.PutElement(g.program.Element, g.list)
	lane.store = view
	w.cursor.Point(view)
	if left > 0 {
		w.pool.offerIfCostly(g, left)
	}
	return true
}

func endView(lane *event, err error) {
	view, state := lane.store, lane.lane
	view.Passed = lane.passed
	state.ended++
	if err != nil {
		state.err, state.failedAt = err, view.Position
		state.group.unbegun.Store(0)
	} else if view.Passed {
		state.passed++
	}
}

// closeLane hands over what the lane's views have come to.
func closeLane(lane *event) {
	g, program := lane.lane.group, lane.lane.program
	timed := program.cost.Load() >= sampledCost || sampleWeight(lane.serial, g.entry.Load()) > 0
	if timed && lane.lane.ended > 0 {
		program.learnCost(lane)
	}
	g.event.takeCounts(lane)
	if program.program.byTime {
		program.program.rankByTime()
	}

	var waiter *worker
	g.parent.mu.Lock()
	g.add(lane.lane.viewResults)
	kept := g.first == nil
	if kept {
		g.first = lane
	}
	g.lanes--
	if g.lanes == 0 {
		waiter, g.waiter = g.waiter, nil
	}
	g.parent.mu.Unlock()

	if !kept {
		program.giveBack(lane)
	}
	if waiter != nil {
		waiter.Wake(true)
	}
}

func (r *viewResults) add(other viewResults) {
	r.ended += other.ended
	r.passed += other.passed
	if other.err == nil {
		return
	}
	// An error that must end the job is never hidden by one that need not.
	fatal, otherFatal := errors.Is(r.err, interfaces.ErrFatal), errors.Is(other.err, interfaces.ErrFatal)
	if r.err == nil || otherFatal && !fatal || otherFatal == fatal && other.failedAt < r.failedAt {
		r.err, r.failedAt = other.err, other.failedAt
	}
}

// learnCost estimates that of a view from what a closing lane has counted.
func (v *viewProgram) learnCost(lane *event) {
	var cost int64
	for i := range lane.counts {
		if n := &lane.nodes[i]; n.Sequence == nil {
			cost += lane.counts[i].executions() * n.cost.Load()
		}
	}
	updateCost(&v.cost, cost/int64(lane.lane.ended))
}

// takeCounts moves a closing lane's counts to its event, where they can be retracted. It takes mu itself.
func (e *event) takeCounts(lane *event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, node := range lane.lane.program.Nodes {
		from, to := &lane.counts[i], &e.counts[node]
		switch {
		case !e.varying:
			to.decided += from.decided
			to.passed += from.passed
			to.failed += from.failed
		case lane.nodes[i].Sequence == nil:
			to.repeated += from.executions()
		}
		from.decisions = decisions{}
		if from.samples > 0 {
			to.merge(*from)
			*from = counts{}
		}
	}
}

// longViews is the nanoseconds of work in views that is worth another thread. That is more than for algorithms:
// the event has to be woken again, and lanes meet at the locks of its arrays and accumulators.
const longViews = 200_000

// offerIfCostly offers a group's unbegun views, if they should not wait for the one that has just been begun.
func (p *pool) offerIfCostly(g *viewGroup, unbegun int64) {
	switch cost := g.program.cost.Load(); {
	case cost >= veryLongAlgorithm && cost < unknownCost:
		p.offerViews(g, inTurn)
	case cost >= longViews || unbegun*cost >= longViews && p.idle.Load():
		p.offerViews(g, ifIdle)
	}
}

// offerViews lets another goroutine open a lane, if the group has unbegun views.
func (p *pool) offerViews(g *viewGroup, u urgency) {
	if g.unbegun.Load() <= 0 || g.offered[inTurn].Load() || !g.offered[u].CompareAndSwap(false, true) {
		return
	}
	p.enqueue(g.entry.Load(), request{group: g, urgency: u})
}

// offerAbove offers all that waits for the worker of a lane: the unbegun views of its group, and the same and the
// ready algorithms further up.
func (p *pool) offerAbove(lane *event) {
	for e := lane; e.lane != nil; {
		g := e.lane.group
		p.offerViews(g, inTurn)
		e = g.parent
		p.offerReady(e)
	}
}

// hasUnbegunViews reports whether a lane with a view in hand has others to come, at any depth above it.
func (e *event) hasUnbegunViews() bool {
	for ; e.lane != nil; e = e.lane.group.parent {
		if e.lane.group.unbegun.Load() > 0 {
			return true
		}
	}
	return false
}
