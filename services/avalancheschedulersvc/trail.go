package avalancheschedulersvc

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

// While one worker runs an event's algorithms one after another, the flow depends only on their decisions.
// A trail remembers the flows that events have come to, as a tree of steps, so that later events need neither
// work them out nor take their lock. An event leaves the trail, and has its flow restored from the step, as
// soon as anything else concerns it: a long algorithm, a wait, a failure or another goroutine.
//
// In a job with samples or variations each route has a trail, which every pass of an event may follow.

const (
	// A trail has at most maxSteps, which hold at most trailCells together.
	stepBits   = 12
	maxSteps   = 1 << stepBits
	trailCells = 1 << 18
)

type trail struct {
	program *program
	nodes   []node // as in an event
	// steps has the first at 0. An element is set before any step leads to it.
	steps []*step

	mu      sync.Mutex // guards made and endings; it is taken under an event's
	made    atomic.Int32
	endings uint // steps without an algorithm
}

// step is the start of an algorithm, or the end of an event if algorithm is nil. Only next changes.
type step struct {
	// next is by the decision: rejected or passed.
	next      [2]atomic.Pointer[step]
	algorithm interfaces.IAlgorithm
	// name and cost are those of the node.
	name *string
	cost *atomic.Int64
	// short is the cost below which the algorithm would keep the event to itself.
	short  int64
	number uint64
	// index is that of the node, and place is its place in the job's whole graph.
	index, place int32
	// decisions has those that have been made before it.
	decisions []decision
	// At the end of an event, passed is the root's decision, and ending the step's place among those of its kind.
	passed bool
	ending uint

	cells []cell
	ready readySet // without the algorithm
}

type decision struct {
	node   int32
	passed int32 // 0 or 1
}

// follower is an event's place on the trail.
type follower struct {
	// position is the serial of the walk and the number of the step. The worker advances it without the event's
	// lock, having set the next four fields first.
	position atomic.Uint64
	serial   uint64
	worker   *worker
	trail    *trail
	varying  bool
	// repeated lists the algorithms that a variation's walk has executed. It is the worker's.
	repeated []int32
	// left is the serial of the last walk that has left the trail or come to its end. The lock guards it.
	left uint64
	// arrivals has, by the ending's place, events that are not yet in the counts. The lock guards it.
	arrivals []arrivals
}

// newTrail returns nil for a program whose flow depends on more than decisions, or that has no algorithm.
func newTrail(p *program, nodes []node) *trail {
	if len(p.gates) > 0 || p.byTime || len(p.nodes) > trailCells {
		return nil
	}
	t := &trail{program: p, nodes: nodes, steps: make([]*step, min(maxSteps, trailCells/len(p.nodes)))}
	start := flow{program: p, cells: slices.Clone(p.start.cells)}
	start.ready.reset(p.ranking.Load())
	if start.ready.count == 0 {
		return nil
	}
	t.add(&start)
	return t
}

// add makes the step for a flow in which nothing is running.
func (t *trail) add(f *flow) *step {
	s := &step{number: uint64(t.made.Add(1) - 1), passed: f.cells[f.program.root].status&passed != 0}
	for i, c := range f.cells {
		if c.status&decided != 0 {
			s.decisions = append(s.decisions, decision{int32(i), int32(c.status & passed / passed)})
		}
	}
	if f.ready.count > 0 {
		s.cells = slices.Clone(f.cells)
		s.ready.assign(&f.ready)
		s.index = s.ready.best()
		s.ready.dropBest()
		n := &t.nodes[s.index]
		s.algorithm, s.name, s.cost, s.place, s.short = n.Instances[0], &n.Name, &n.cost, n.index, sampledCost
		if s.ready.count > 0 {
			s.short = min(longAlgorithm, handOverCost/int64(s.ready.count))
		}
		if n.preempts || n.limits != nil || n.makesViews {
			s.short = 0
		}
	} else {
		s.ending = t.endings
		t.endings++
	}
	t.steps[s.number] = s
	return s
}

// extend remembers the flow that a step's decision has led to, unless the event has stalled.
func (t *trail) extend(from *step, pass bool, f *flow) {
	stalled := f.ready.count == 0 && f.cells[f.program.root].status&decided == 0
	if stalled || int(t.made.Load()) == len(t.steps) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if next := from.after(pass); next.Load() == nil && int(t.made.Load()) < len(t.steps) {
		next.Store(t.add(f))
	}
}

func (s *step) after(pass bool) *atomic.Pointer[step] {
	i := 0
	if pass {
		i = 1
	}
	return &s.next[i]
}

// trailFor returns the trail on which the event that has just been loaded can start, or nil.
func (w *worker) trailFor(e *event) *trail {
	t := e.trail
	if e.passes != nil {
		t = e.passes.trail()
	}
	w.entry = e.store.Entry
	if t == nil || e.store.Supervise != nil || e.isMarked() || !w.mayTake(t.steps[0]) {
		return nil
	}
	return t
}

// isMarked reports whether the event that has just been loaded is to be timed, or is the first of a run.
func (e *event) isMarked() bool {
	return sampleWeight(e.serial+1, e.store.Entry) != 0 || e.history.run != e.store.RunStart
}

// mayTake reports whether a step is short, and no older event is waiting.
func (w *worker) mayTake(s *step) bool {
	return s.cost.Load() < s.short && w.pool.oldest.Load() >= w.entry && w.permit.waiting.Load() == 0
}

// followTrail runs one pass of an event from a step on, and returns as runPasses does. If the slot has gone on
// to later events meanwhile, that is for the last of them.
func (w *worker) followTrail(e *event, t *trail, from *step, varying bool) (ended bool, outcome error) {
	f := &e.follower
	f.worker, f.trail, f.varying, f.repeated = w, t, varying, f.repeated[:0]
	walk := (*worker).walk
	if w.mayWalkOn(e) {
		walk = (*worker).walkOn
	}
	last, pass, err := walk(w, e, from)
	switch last {
	case atUnbegun:
		return w.runOffTrail(e, true, inTurn)
	case atExhausted:
		w.pool.retire()
		return false, nil
	}

	e.mu.Lock()
	for _, i := range f.repeated {
		e.counts[i].repeated++
	}
	undisturbed := f.left != f.serial
	if next := last.after(pass).Load(); undisturbed && err == nil && next != nil && next.algorithm == nil {
		f.left, e.passed, ended = f.serial, next.passed, true
		if !varying {
			e.count(next, 1)
		}
		if !varying && e.passes != nil {
			e.endNominalAt(next)
		}
	} else {
		e.leaveTrail()
		e.removeRunning(w)
		if err != nil {
			e.fail(last.index, guard.Name(e.store.Within(*last.name), err))
		} else {
			e.finish(last.index, pass)
		}
		if undisturbed && err == nil && next == nil {
			t.extend(last, pass, &e.flow)
		}
		ended, outcome = w.runReady(e, len(e.running) == 0)
	}
	e.mu.Unlock()
	return ended, outcome
}

// walk runs algorithms as interfaces.Node.Execute would, for as long as the event can stay on the trail. It
// returns the last step with its result.
func (w *worker) walk(e *event, from *step) (s *step, pass bool, err error) {
	defer w.catch(&err)
	c, f := &w.cursor, &e.follower
	s = from
	w.beginWalk(f, s)
	for {
		replayed := false
		if f.varying {
			pass, replayed = e.passes.Replay(s.index)
		}
		if !replayed {
			c.SetNode(s.place)
			w.trace.Enter(s.place, e.store)
			c.Enter(s.name)
			err = s.algorithm.Execute(twin.Event(c))
			pass = c.Leave()
			c.SetNode(-1)
			w.trace.Leave()
		}
		if f.varying && !replayed {
			f.repeated = append(f.repeated, s.index)
			e.passes.Ran(s.index)
		}
		next := s.after(pass).Load()
		if err != nil || next == nil || next.algorithm == nil || !w.mayTake(next) {
			return s, pass, err
		}
		advanced := f.advance(s, next)
		if !advanced {
			return s, pass, nil
		}
		s = next
	}
}

func (w *worker) beginWalk(f *follower, from *step) {
	w.delayCaused = 0
	w.permit.setLong(false)
	f.serial++
	f.position.Store(f.serial<<stepBits | from.number)
}

// advance reports whether the event was still on the trail.
func (f *follower) advance(from, to *step) bool {
	return f.position.CompareAndSwap(f.serial<<stepBits|from.number, f.serial<<stepBits|to.number)
}

// catch is deferred by a walk. It makes an error of the panic of an algorithm, but not of the feed's.
func (w *worker) catch(err *error) {
	if c := &w.cursor; c.Node() >= 0 {
		*err = guard.Recovered(recover())
		c.Leave()
		c.SetNode(-1)
		w.trace.Leave()
	}
}

// leaveTrail restores the flow of an event that is on the trail, with its algorithm running. Any goroutine may
// call it, holding mu, and must before it looks at what is running or ready.
func (e *event) leaveTrail() {
	f := &e.follower
	position := f.position.Load()
	if position>>stepBits <= f.left {
		return
	}
	// The worker may advance meanwhile, but cannot end the event.
	position = f.position.Swap(0)
	f.left = position >> stepBits
	w := f.worker
	s := f.trail.steps[position%maxSteps]
	e.catchUp()
	e.varying = f.varying
	copy(e.cells, s.cells)
	e.ready.assign(&s.ready)
	if !e.varying {
		e.count(s, 1)
	}
	w.node = s.index
	e.running = append(e.running, w)
}

// catchUp does for an event that has started on the trail what begin does for others, but for its flow.
func (e *event) catchUp() {
	e.entry, e.err, e.weight = e.store.Entry, nil, 0
	e.useProgram(e.follower.trail.program)
}

// count adds the decisions of so many events that have come to a step.
func (e *event) count(s *step, events int64) {
	for _, d := range s.decisions {
		c := &e.counts[d.node]
		c.decided += events
		c.passed += int64(d.passed) * events
	}
}
