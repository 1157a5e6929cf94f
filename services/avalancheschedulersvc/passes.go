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
	// shift is the number of slots for events.
	shift int
}

func (s *service) compileRoutes(table *analysis.Table) *routes {
	r := &routes{table: table, shift: s.eventsInFlight()}
	for _, graph := range table.Routes {
		p := compile(graph)
		p.rank(s.Optimizer, s.PrecedenceSvc.Order())
		r.programs = append(r.programs, p)
	}
	return r
}

func (s *service) eventsInFlight() int {
	return wiring.EventsInFlight(s.EventDataSvc, s.ApplicationMgr)
}

// passes is an event's place among its variations; see package analysis. The event's lock guards it.
type passes struct {
	*analysis.Event
	routes *routes
	// The flow, once all before the scope has been replayed, is kept for the event's other variations of that scope.
	scope *analysis.Scope
	cells []cell
	ready readySet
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
	e.program, p.scope = p.routes.programs[p.Begin()], nil
	e.cells = e.cells[:len(e.program.start.cells)] // no route has more gates than the whole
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
