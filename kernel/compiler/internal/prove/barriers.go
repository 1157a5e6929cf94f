package prove

import (
	"maps"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// On a GPU every thread of a group runs the code between phases, and thread 0 alone makes its stores.
// A barrier is needed wherever one thread may touch what another has touched since the last barrier,
// and one of them writes.

// touch is a way in which a location is used.
type touch struct {
	location
	write bool
	first bool // by thread 0 alone
}

// touches is a set. It is nil where no path leads.
type touches map[touch]bool

func (a touches) with(b touches) touches {
	if a == nil {
		return maps.Clone(b)
	}
	maps.Copy(a, b)
	return a
}

func (a touches) clashes(b touches) bool {
	for x := range a {
		for y := range b {
			if x.location == y.location && (x.write || y.write) && (!x.first || !y.first) {
				return true
			}
		}
	}
	return false
}

// barrierFlow follows the touches of a group along its paths.
type barrierFlow struct {
	*Plan
	checked bool // slices may overlap, and no check is hoisted
	before  map[ir.Stmt]bool
	// arriving has what reaches the end of a block, and the head of a loop.
	arriving map[ir.Stmt]touches
}

func (p *Plan) barriers(checked bool) map[ir.Stmt]bool {
	w := &barrierFlow{p, checked, map[ir.Stmt]bool{}, map[ir.Stmt]touches{}}
	w.walk(p.Body, touches{})
	return w.before
}

// StoredByFirst reports whether a statement between phases is left to thread 0.
func (p *Plan) StoredByFirst(s ir.Stmt) bool {
	switch s := s.(type) {
	case *ir.Print:
		return true
	case *ir.Declare:
		return p.InSharedMemory(s.Var) && (s.Init != nil || s.Var.T.IsScalar())
	}
	root := ir.Root(ir.Target(s))
	return ir.InSlice(root) || p.InSharedMemory(root)
}

// CanFail reports whether a phase has a check in the checked body, or in the fast one. Its threads then
// agree at its end on whether one has failed, which is a barrier.
func CanFail(phase *ir.Phase, checked bool) (found bool) {
	ir.Walk(phase.Body, func(s ir.Stmt) {
		c, ok := s.(*ir.Check)
		found = found || ok && (checked || !c.Hoisted)
	})
	return found
}

// own lists what s touches. That takes in the body of a phase, but not of any other statement.
func (w *barrierFlow) own(s ir.Stmt) touches {
	all, first := touches{}, w.StoredByFirst(s)
	add := func(root ir.Expr, write bool) {
		at, ok := w.locate(root)
		if !ok || at.shared != nil && !w.InSharedMemory(root) {
			return
		}
		if w.checked {
			at.slice = nil
		}
		all[touch{at, write, first}] = true
	}
	visit := func(s ir.Stmt) {
		for _, e := range ir.Reads(s) {
			ir.Visit(e, func(e ir.Expr) { add(e, false) })
		}
		add(ir.Root(ir.Target(s)), true)
		if d, ok := s.(*ir.Declare); ok {
			add(d.Var, true)
		}
	}
	visit(s)
	if phase, ok := s.(*ir.Phase); ok {
		ir.Walk(phase.Body, visit)
	}
	return all
}

// pass takes the pending touches through a statement's own.
func (w *barrierFlow) pass(s ir.Stmt, pending touches) touches {
	own := w.own(s)
	if w.before[s] || pending.clashes(own) {
		w.before[s] = true
		return own
	}
	return pending.with(own)
}

func (w *barrierFlow) walk(body []ir.Stmt, pending touches) touches {
	for _, s := range body {
		if loop, ok := s.(*ir.Loop); ok {
			pending = w.loop(loop, pending)
			continue
		}
		pending = w.pass(s, pending)
		switch s := s.(type) {
		case *ir.Phase:
			if CanFail(s, w.checked) {
				pending = touches{}
			}
		case *ir.If:
			pending = w.walk(s.Then, maps.Clone(pending)).with(w.walk(s.Else, pending))
		case *ir.Block:
			pending = w.walk(s.Body, pending).with(w.arriving[s])
		case *ir.Break:
			w.arriving[s.Block], pending = w.arriving[s.Block].with(pending), nil
		case *ir.Return:
			pending = nil
		}
	}
	return pending
}

func (w *barrierFlow) loop(s *ir.Loop, pending touches) touches {
	w.arriving[s] = w.arriving[s].with(pending)
	for {
		known := len(w.arriving[s])
		tested := w.pass(s, maps.Clone(w.arriving[s]))
		w.arriving[s] = w.arriving[s].with(w.walk(s.Post, w.walk(s.Body, maps.Clone(tested))))
		if len(w.arriving[s]) == known {
			return tested
		}
	}
}
