package avalancheschedulersvc

import (
	"slices"
	"sync"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/event/slot"
)

// event is a slot as the scheduler sees it, or a lane of views. mu guards every field but those that never
// change, and the flow's store, serial, passed and follower, which the worker that has loaded or ended the event
// may use. The caller of a method holds mu, except where noted.
type event struct {
	mu sync.Mutex
	flow
	// These never change. Algorithms are run, timed and limited through nodes.
	nodes    []node
	trail    *trail     // nil if events cannot follow one
	passes   *passes    // nil unless the job has samples, weights or variations
	subslots *subslots  // nil unless the job has views
	lane     *laneState // nil for a slot

	entry   int64
	running []*worker
	ending  *worker // is in the feed's Done; kept only for a watchdog
	err     error   // why the event has failed; no more of its algorithms start
	passed  bool    // the decision of the root, once the event has ended
	// offered is whether the event is in the pool's queue, by urgency.
	offered [2]bool
	// serial counts the slot's events.
	serial   uint64
	weight   int64 // see sampleWeight
	history  history
	follower follower
	groups   []*viewGroup
	_        [64]byte
}

func newEvent(p *program, store *slot.Slot) *event {
	e := &event{
		flow: flow{
			program: p,
			store:   store,
			cells:   cacheline.Slice[cell](len(p.start.cells)),
			counts:  cacheline.Slice[counts](len(p.nodes)),
		},
		nodes:   p.nodes,
		running: cacheline.Slice[*worker](0),
	}
	if p.routes != nil {
		e.addPasses(p.routes)
	}
	return e
}

// begin starts the flow of the event that has just been loaded into the slot.
func (e *event) begin() {
	e.entry, e.err = e.store.Entry, nil
	if e.history.run != e.store.RunStart {
		e.countArrivals()
		e.history.mark(e.store, e.counts)
	}
	e.serial++
	e.weight = sampleWeight(e.serial, e.entry)
	if e.passes != nil {
		e.beginNominal()
	}
	e.reset()
}

// hasReady reports whether an algorithm may start.
func (e *event) hasReady() bool { return e.ready.count > 0 && e.err == nil }

// removeRunning records that a worker has returned from its algorithm.
func (e *event) removeRunning(w *worker) {
	last := len(e.running) - 1
	if e.running[last] != w {
		e.running[slices.Index(e.running, w)] = e.running[last]
	}
	e.running = e.running[:last]
}

// fail records an algorithm's error. The first one is the event's.
func (e *event) fail(node int32, err error) {
	if !e.varying {
		e.counts[node].failed++
	}
	if e.err == nil {
		e.err = err
	}
}

// outcome is why an event of which nothing more can run has failed, or nil.
func (e *event) outcome() error {
	if e.err == nil && e.cells[e.program.root].status&decided == 0 {
		return e.stall()
	}
	return e.err
}

// nameOf names the algorithm of a worker that is running, with its view.
func (e *event) nameOf(w *worker) string { return e.store.Within(e.nodes[w.node].Name) }

// clearEnding takes mu itself.
func (e *event) clearEnding() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ending = nil
}

// isRunning takes mu itself.
func (e *event) isRunning(w *worker) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.leaveTrail()
	return slices.Contains(e.running, w)
}
