package prove

import (
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

const (
	// MaxShared is the most memory, in bytes, that a GPU gives a thread block without being asked for more.
	MaxShared = 48 << 10
	// packedGroups of one warp share a thread block, since a multiprocessor holds few blocks.
	packedGroups = 4
	// maxStreamingCost is that of a loop that mostly waits for memory, and gains from unrolling.
	maxStreamingCost = 16
	// maxUnrolledTurns is how often a GPU's threads may go round in a phase that is unrolled.
	maxUnrolledTurns = 8
)

// GroupPlan is what the back ends need to know about a kernel for groups.
type GroupPlan struct {
	// Shared lists the variables from outside the phases that a phase changes. A GPU keeps a copy of
	// each other variable in each thread.
	Shared []*ir.Var
	// Own has the shared arrays of which each thread only touches its own element, and the depth of that
	// subscript. They need no shared memory.
	Own map[*ir.Var]int
	// SharedBytes is what the others need, and PerBlock how many groups a thread block has.
	SharedBytes, PerBlock int64
	// Small has the sizes among the arguments, which a GPU's fast body takes to fit in 31 bits.
	Small []*ir.Var
	// Barriers has the statements before which a GPU's threads wait for each other, if no slices
	// overlap, and CheckedBarriers if they may. For a loop that is before each test of its condition.
	Barriers, CheckedBarriers map[ir.Stmt]bool
}

// IsShared reports whether root is one of the shared variables.
func (g *GroupPlan) IsShared(root ir.Expr) bool {
	v, ok := root.(*ir.Var)
	return ok && slices.Contains(g.Shared, v)
}

// InSharedMemory reports whether a GPU keeps root in shared memory.
func (g *GroupPlan) InSharedMemory(root ir.Expr) bool {
	v, _ := root.(*ir.Var)
	_, own := g.Own[v]
	return !own && g.IsShared(root)
}

// Phases lists the phases in source order.
func (p *Plan) Phases() (list []*ir.Phase) {
	ir.Walk(p.Body, func(s ir.Stmt) {
		if phase, ok := s.(*ir.Phase); ok {
			list = append(list, phase)
		}
	})
	return list
}

// Turns is how often a GPU's threads go round in a phase, or 0 if that is not a small constant.
func (p *Plan) Turns(phase *ir.Phase) int64 {
	if c, ok := phase.Count.(*ir.Const); ok && c.Int() > 0 && c.Int() <= maxUnrolledTurns*p.Group {
		return (c.Int() + p.Group - 1) / p.Group
	}
	return 0
}

func (p *Plan) planGroup(f *facts) {
	p.findShared()
	p.findOwn(f)
	for _, v := range p.Shared {
		if p.InSharedMemory(v) {
			p.SharedBytes += -p.SharedBytes&(v.T.Align-1) + v.T.Size
		}
	}
	p.SharedBytes += -p.SharedBytes & 7
	for _, d := range p.Demands {
		d.Bound.leaves(func(leaf *Bound) {
			if v, ok := leaf.Leaf.(*ir.Var); ok && v.Role == ir.Param && !slices.Contains(p.Small, v) {
				p.Small = append(p.Small, v)
			}
		})
	}
	p.PerBlock = 1
	if p.Group == ir.Lanes && packedGroups*p.SharedBytes <= MaxShared/2 {
		p.PerBlock = packedGroups
	}
	p.Barriers, p.CheckedBarriers = p.barriers(false), p.barriers(true)

	vectorised := false
	for _, phase := range p.Phases() {
		why, probeable := obstacle(phase.Body), checksIgnore(phase.Body, p.writtenBy(phase.Body))
		if why == "" && !probeable {
			why = unprobeable
		}
		phase.Vector = why == ""
		phase.Probe = phase.Vector && Interrupted(phase.Body)
		phase.ProbeOnGPU = phase.Vector && p.Turns(phase) > 1 && checksIgnore(phase.Body, ir.InSlice)
		c := unroll(phase.Body, map[*ir.Func]cost{})
		phase.Short = !c.loops && c.size <= maxLightCost && !Interrupted(phase.Body)
		ir.Walk(phase.Body, func(s ir.Stmt) {
			if loop, ok := s.(*ir.Loop); ok && loop.Trips == 0 {
				loop.Rolled = unroll(loop.Body, map[*ir.Func]cost{}).size > maxStreamingCost
			}
		})
		vectorised = vectorised || phase.Vector
		if why != "" && p.Obstacle == "" {
			p.Obstacle = "in the phase at " + phase.Where.Line + ", " + why
		}
	}
	p.Partly = vectorised && p.Obstacle != ""
}

func (p *Plan) findShared() {
	for _, phase := range p.Phases() {
		inner := map[*ir.Var]bool{}
		ir.Walk(phase.Body, func(s ir.Stmt) {
			if d, ok := s.(*ir.Declare); ok {
				inner[d.Var] = true
			}
			if v, ok := ir.Root(ir.Target(s)).(*ir.Var); ok && !inner[v] && !p.IsShared(v) {
				p.Shared = append(p.Shared, v)
			}
		})
	}
}

func (p *Plan) findOwn(f *facts) {
	p.Own = map[*ir.Var]int{}
	mixed := map[*ir.Var]bool{}
	// note is given each place that a statement touches, and the variable that is the thread's number there.
	note := func(place ir.Expr, thread *ir.Var) {
		v := ir.Root(place).(*ir.Var)
		depth := slices.IndexFunc(ir.Subscripts(place), func(e ir.Expr) bool { return thread != nil && f.resolve(e) == ir.Expr(thread) })
		known, seen := p.Own[v]
		t := v.T
		for range depth {
			if t.Kind == ir.Array {
				t = t.Elem
			}
		}
		mixed[v] = mixed[v] || depth < 0 || seen && known != depth || t.Kind != ir.Array
		p.Own[v] = depth
	}
	var walk func(body []ir.Stmt, thread *ir.Var)
	walk = func(body []ir.Stmt, outer *ir.Var) {
		for _, s := range body {
			thread := outer
			switch s := s.(type) {
			case *ir.Phase:
				if p.Turns(s) == 1 {
					thread = s.Thread
				}
			case *ir.Tree:
				if p.Group == ir.Lanes {
					thread = s.Lane
				}
			case *ir.Declare:
				mixed[s.Var] = s.Init != nil
			case *ir.Atomic:
				thread = nil
			}
			for _, e := range ir.Reads(s) {
				for _, place := range ir.Places(e, p.IsShared) {
					note(place, thread)
				}
			}
			if dst := ir.Target(s); p.IsShared(ir.Root(dst)) {
				note(dst, thread)
			}
			for _, list := range ir.Nested(s) {
				walk(*list, thread)
			}
		}
	}
	walk(p.Body, nil)
	for v, isMixed := range mixed {
		if isMixed {
			delete(p.Own, v)
		}
	}
}
