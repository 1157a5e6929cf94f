package avalancheschedulersvc

import (
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/wiring"
)

var _ wiring.PassRunner = (*service)(nil)

// RunsPasses implements wiring.PassRunner.
func (*service) RunsPasses() {}

// routes is what a job with samples, weights or variations adds to its program. It does not change.
type routes struct {
	table *analysis.Table
	// programs has the control and data flow of each of the table's routes. Algorithms are still run, timed
	// and limited through the nodes of the whole program.
	programs []*program
	// trails has each program's, or nil. It is filled before the first event.
	trails []*trail
	// shift is the number of slots for events.
	shift int
}

func (s *service) compileRoutes(table *analysis.Table) *routes {
	r := &routes{table: table, trails: make([]*trail, len(table.Routes)), shift: s.eventsInFlight()}
	for _, graph := range table.Routes {
		p := compile(graph)
		p.rank(s.Optimizer, s.PrecedenceSvc.Order())
		r.programs = append(r.programs, p)
	}
	return r
}

func (r *routes) makeTrails(nodes []node) {
	for route, p := range r.programs {
		r.trails[route] = newTrail(p, nodes)
	}
}

func (s *service) eventsInFlight() int {
	return wiring.EventsInFlight(s.EventDataSvc, s.ApplicationMgr)
}

// passes is an event's place among its variations; see package analysis. Between passes it belongs to the worker
// that has ended the last one, and otherwise the event's lock guards it.
type passes struct {
	*analysis.Event
	routes *routes
	// The flow, once all before the scope has been replayed, is kept for the event's other variations of that scope.
	scope *analysis.Scope
	cells []cell
	ready readySet
	// So is that place on the trail, or nil if the trail does not go so far.
	stepScope *analysis.Scope
	step      *step
}

// trail is that of the event's route, or nil.
func (p *passes) trail() *trail { return p.routes.trails[p.Route()] }

// begin starts the nominal pass of the event that has just been loaded.
func (p *passes) begin() {
	p.Begin()
	p.scope, p.stepScope = nil, nil
}

func (e *event) addPasses(r *routes) {
	e.passes = cacheline.New[passes]()
	p := e.passes
	p.Event, p.routes = r.table.EventOf(e.store), r
	p.Attach(e.store, r.shift)
}

// beginNominal chooses the program for the sample of the event that has just been loaded.
func (e *event) beginNominal() {
	p := e.passes
	p.begin()
	e.useProgram(p.routes.programs[p.Route()])
}

func (e *event) useProgram(p *program) {
	e.program, e.cells = p, e.cells[:len(p.start.cells)] // no route has more gates than the whole
}

// runVariation runs the pass that analysis.Event.Next has begun, and returns as runPasses does.
func (w *worker) runVariation(e *event) (ended bool, outcome error) {
	if t := e.passes.trail(); t != nil && e.weight == 0 && e.store.Supervise == nil {
		w.entry = e.entry
		switch from := e.passes.firstStep(t); {
		case from == nil:
		case from.algorithm == nil:
			return true, nil
		case w.mayTake(from):
			return w.followTrail(e, t, from, true)
		}
	}
	e.mu.Lock()
	e.beginVariation()
	ended, outcome = w.runReady(e, true)
	e.mu.Unlock()
	return ended, outcome
}

// firstStep is where on the trail a variation may first differ from the nominal.
func (p *passes) firstStep(t *trail) *step {
	if p.stepScope != p.Scope() {
		p.stepScope, p.step = p.Scope(), t.steps[0]
		for p.step != nil && p.step.algorithm != nil && p.AlwaysReplays(p.step.index) {
			pass, _ := p.Replay(p.step.index)
			p.step = p.step.after(pass).Load()
		}
	}
	return p.step
}

// beginVariation starts the flow afresh for the pass that analysis.Event.Next has begun.
func (e *event) beginVariation() {
	p := e.passes
	e.varying, e.ending = true, nil
	e.subslots.beginVariation()
	if p.scope == p.Scope() {
		copy(e.cells, p.cells)
		e.ready.assign(&p.ready)
		return
	}
	p.scope = p.Scope()
	e.reset()
	for e.ready.count > 0 && p.AlwaysReplays(e.ready.best()) {
		e.replay(e.ready.best())
	}
	p.cells = append(p.cells[:0], e.cells...)
	p.ready.assign(&e.ready)
}

// replay finishes the best ready algorithm as in the nominal pass, and reports whether that would do.
func (e *event) replay(node int32) bool {
	pass, replayed := e.passes.Replay(node)
	if replayed {
		e.ready.dropBest()
		e.finish(node, pass)
	}
	return replayed
}

// endPass tells the analysis what it needs of a flow in which nothing more can run.
func (e *event) endPass() {
	p := e.passes
	if e.varying {
		e.varying = false
		return
	}
	e.subslots.keepNominal()
	for i := range p.Decisions {
		switch status := e.cells[i].status; {
		case status&decided == 0:
			p.Decisions[i] = analysis.NotReached
		case status&passed == 0:
			p.Decisions[i] = analysis.Rejected
		default:
			p.Decisions[i] = analysis.Passed
		}
	}
}

// endNominalAt is endPass for a nominal pass that has come to the end of the trail.
func (e *event) endNominalAt(end *step) {
	e.catchUp()
	decisions := e.passes.Decisions
	clear(decisions)
	for _, d := range end.decisions {
		if int(d.node) < len(decisions) { // the root is no node of the graph
			decisions[d.node] = analysis.Rejected + analysis.Decision(d.passed)
		}
	}
}
