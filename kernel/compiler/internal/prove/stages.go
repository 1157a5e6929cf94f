package prove

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// A kernel whose loop over indices cannot be vectorised as a whole is cut, between its outermost
// statements, into stages. The CPU takes a run of indices through one stage after another.

const (
	minStageCost = 32  // of straight code that is worth a stage of its own
	maxKept      = 160 // scalars that an index carries between stages
)

// Stage is a part of a kernel.
type Stage struct {
	// Body is straight code if Vector is set. With Loop it is one trip of that.
	Body          []ir.Stmt
	Vector, Probe bool

	// Loop, if not nil, is run in step by the indices: each makes one trip, then each the next.
	Loop *ir.Loop
	// Exits are the blocks that end with Loop.
	Exits []*ir.Block
	// Counter declares the counter of Loop if that is the same for all indices. Otherwise each index
	// tests the condition for itself.
	Counter *ir.Declare

	// In has the variables that the stage takes from earlier ones, and Out those that it leaves to later ones.
	In, Out []*ir.Var
	// Again declares the variables of earlier stages that are cheaper to work out than to keep.
	Again []*ir.Declare
	// Returns says that an index may have ended in this stage or an earlier one.
	Returns bool
}

// stager cuts one kernel.
type stager struct {
	*Plan
	facts  *facts
	stages []*Stage
	// outermost has the declarations that several stages may see.
	outermost []*ir.Declare
	returns   bool
}

// planStages sets p.Stages, unless no part would vectorise.
func (p *Plan) planStages(f *facts) {
	if p.Prints != nil || slices.ContainsFunc(p.Indices, func(v *ir.Var) bool { return p.Assigned[v] > 0 }) {
		return
	}
	c := &stager{Plan: p, facts: f}
	var straight []ir.Stmt
	for i, s := range p.Body {
		before, stage := c.inStep(s, p.Body[i+1:])
		switch {
		case stage != nil:
			c.addStraight(append(straight, before...), 0)
			c.add(stage)
			straight = nil
		case obstacle([]ir.Stmt{s}) != "":
			c.addStraight(straight, minStageCost)
			c.add(&Stage{Body: []ir.Stmt{s}})
			straight = nil
		default:
			straight = append(straight, s)
		}
		c.note(s)
	}
	c.addStraight(straight, minStageCost)
	if slices.ContainsFunc(c.stages, func(s *Stage) bool { return s.Vector }) && c.connect() {
		p.Stages = c.stages
		p.Obstacle = ""
		for _, stage := range c.stages {
			p.Obstacle = cmp.Or(p.Obstacle, obstacle(stage.Body))
		}
		p.Partly = p.Obstacle != ""
	}
}

// note follows the outermost statements.
func (c *stager) note(s ir.Stmt) {
	if d, ok := s.(*ir.Declare); ok {
		c.outermost = append(c.outermost, d)
	}
	c.returns = c.returns || returns([]ir.Stmt{s})
}

func returns(body []ir.Stmt) (found bool) {
	ir.Walk(body, func(s ir.Stmt) {
		_, isReturn := s.(*ir.Return)
		found = found || isReturn
	})
	return found
}

// add appends a stage, or joins it to the last if neither vectorises.
func (c *stager) add(s *Stage) {
	if n := len(c.stages); n > 0 && !s.Vector && !c.stages[n-1].Vector {
		c.stages[n-1].Body = slices.Concat(c.stages[n-1].Body, s.Body)
		return
	}
	c.stages = append(c.stages, s)
}

func (c *stager) addStraight(body []ir.Stmt, leastCost int64) {
	if len(body) == 0 {
		return
	}
	s := &Stage{Body: body}
	s.Vector = unroll(body, map[*ir.Func]cost{}).size >= leastCost && checksIgnore(body, c.writtenBy(body))
	s.Probe = s.Vector && Interrupted(body)
	c.add(s)
}

// inStep returns a stage if s is a loop that indices can run in step to their gain, with the declarations
// that s makes before the loop.
func (c *stager) inStep(s ir.Stmt, rest []ir.Stmt) (before []ir.Stmt, stage *Stage) {
	stage = &Stage{Vector: true}
	for stage.Loop == nil {
		switch inner := s.(type) {
		case *ir.Loop:
			stage.Loop = inner
		case *ir.Block:
			last := len(inner.Body) - 1
			if slices.ContainsFunc(inner.Body[:last], func(s ir.Stmt) bool { _, ok := s.(*ir.Declare); return !ok }) {
				return nil, nil
			}
			before, stage.Exits, s = append(before, inner.Body[:last]...), append(stage.Exits, inner), inner.Body[last]
		default:
			return nil, nil
		}
	}
	stage.Body = slices.Concat(stage.Loop.Body, stage.Loop.Post)
	if stage.Loop.Unroll || obstacle(stage.Body) != "" || obstacle(before) != "" || !checksIgnore(stage.Body, c.writtenBy(stage.Body)) {
		return nil, nil
	}
	if cond := stage.Loop.Cond; cond != nil && obstacle([]ir.Stmt{&ir.If{Cond: cond}}) != "" {
		return nil, nil
	}
	if len(stage.Exits) == 0 {
		stage.Counter = c.commonCounter(stage.Loop, rest)
	}
	if stage.Counter != nil {
		stage.Body = stage.Loop.Body
	}
	stage.Probe = Interrupted(stage.Body)
	if !c.suitsVectors(stage) {
		return nil, nil
	}
	for _, d := range before {
		c.note(d)
	}
	return before, stage
}

// commonCounter returns the declaration of a loop's counter, if it takes the same values in all indices
// and ends with the loop.
func (c *stager) commonCounter(loop *ir.Loop, rest []ir.Stmt) *ir.Declare {
	cond, ok := loop.Cond.(*ir.Binary)
	if !ok || len(loop.Post) != 1 {
		return nil
	}
	i := slices.IndexFunc(c.outermost, func(d *ir.Declare) bool { return ir.Expr(d.Var) == cond.X })
	post, ok := loop.Post[0].(*ir.Assign)
	if i < 0 || !ok || post.Dst != cond.X {
		return nil
	}
	d := c.outermost[i]
	onlyCounter := func(v *ir.Var) bool { return v == d.Var }
	if d.Init == nil || c.Assigned[d.Var] != 1 || !c.isPlain(d.Init, noVar) || !c.isPlain(cond.Y, noVar) || !c.isPlain(post.Src, onlyCounter) || mentioned(rest)[d.Var] {
		return nil
	}
	return d
}

func noVar(*ir.Var) bool { return false }

func isIndex(v *ir.Var) bool { return v.Role == ir.Index }

// isPlain reports whether e is a short sum or product of constants, lengths, arguments that do not
// change, and the variables for which also is true.
func (c *stager) isPlain(e ir.Expr, also func(*ir.Var) bool) bool {
	budget := 32
	var plain func(e ir.Expr) bool
	plain = func(e ir.Expr) bool {
		budget--
		switch e := e.(type) {
		case *ir.Const, *ir.Len, *ir.Member, *ir.Convert:
		case *ir.Binary:
			if e.Op != token.ADD && e.Op != token.SUB && e.Op != token.MUL {
				return false
			}
		case *ir.Var:
			def := c.facts.defs[e]
			return also(e) || e.Role == ir.Param && c.Assigned[e] == 0 || def != nil && budget > 0 && plain(def)
		default:
			return false
		}
		return !slices.ContainsFunc(ir.Operands(e), func(x ir.Expr) bool { return !plain(x) })
	}
	return plain(e)
}

// suitsVectors reports whether a trip has only what vector instructions do well: no subscript that the
// data decide, and no integer division. Otherwise each index is faster by itself.
func (c *stager) suitsVectors(stage *Stage) bool {
	unrolled := map[*ir.Var]bool{}
	ir.Walk(stage.Body, func(s ir.Stmt) {
		if loop, ok := s.(*ir.Loop); ok {
			unrolled[ir.Target(loop.Post[0]).(*ir.Var)] = true
		}
	})
	constant := func(v *ir.Var) bool { return unrolled[v] }
	common := func(v *ir.Var) bool { return unrolled[v] || stage.Counter != nil && v == stage.Counter.Var }
	suits, masked := true, stage.Counter == nil || c.returns || returns(stage.Body)
	visit := func(e ir.Expr) {
		switch e := e.(type) {
		case *ir.Elem:
			suits = suits && !masked && c.isPlain(e.Index, func(v *ir.Var) bool { return common(v) || isIndex(v) })
		case *ir.At:
			if v, isVar := ir.Root(e).(*ir.Var); isVar && (v.Role != ir.Param || c.Assigned[v] > 0) {
				suits = suits && c.isPlain(e.Index, constant)
			} else {
				suits = suits && c.isPlain(e.Index, common) && (!masked || c.isPlain(e.Index, constant))
			}
		case *ir.Binary:
			_, byConstant := e.Y.(*ir.Const)
			suits = suits && (e.Op != token.QUO && e.Op != token.REM || byConstant || !e.X.Type().IsInteger())
		}
	}
	ir.WalkReads(append([]ir.Stmt{&ir.If{Cond: stage.Loop.Cond}}, stage.Body...), visit)
	ir.Walk(stage.Body, func(s ir.Stmt) {
		if dst := ir.Target(s); dst != nil {
			ir.Visit(dst, visit)
		}
	})
	return suits
}

func mentioned(body []ir.Stmt) map[*ir.Var]bool {
	vars := map[*ir.Var]bool{}
	ir.WalkExprs(body, func(e ir.Expr) {
		if v, ok := e.(*ir.Var); ok {
			vars[v] = true
		}
	})
	return vars
}

// connect works out what passes between the stages, and reports whether that is little enough.
func (c *stager) connect() bool {
	uses, home := make([]map[*ir.Var]bool, len(c.stages)), map[*ir.Var]int{}
	for i, stage := range c.stages {
		uses[i] = mentioned(stage.Body)
		switch {
		case stage.Counter != nil:
			delete(uses[i], stage.Counter.Var)
		case stage.Loop != nil:
			uses[i] = mentioned([]ir.Stmt{stage.Loop})
		}
		for _, s := range stage.Body {
			if d, ok := s.(*ir.Declare); ok {
				home[d.Var] = i
			}
		}
		stage.Returns = returns(stage.Body) || i > 0 && c.stages[i-1].Returns
	}
	var carried []*ir.Var
	for _, v := range c.Values() {
		if c.Assigned[v] > 0 && v.T.Size > 0 {
			carried = append(carried, v) // its home is the first stage
		}
	}
	for _, d := range c.outermost {
		if c.facts.defs[d.Var] == nil || !c.isPlain(d.Init, isIndex) {
			carried = append(carried, d.Var)
			continue
		}
		for _, stage := range c.stages[home[d.Var]+1:] {
			stage.Again = append(stage.Again, d)
		}
	}
	var scalars int64
	for _, v := range carried {
		if c.carry(v, home[v], uses) {
			c.Kept = append(c.Kept, v)
			scalars += countScalars(v.T)
		}
	}
	return scalars <= maxKept && (c.stages[0].Loop == nil || !slices.ContainsFunc(carried, func(v *ir.Var) bool { return v.Role == ir.Param }))
}

// carry hands a variable from its home to the later stages that use it, and reports whether there are any.
func (c *stager) carry(v *ir.Var, home int, uses []map[*ir.Var]bool) (kept bool) {
	for i := len(c.stages) - 1; i > home; i-- {
		stage := c.stages[i]
		if !uses[i][v] {
			continue
		}
		stage.In = append(stage.In, v)
		if (kept || stage.Loop != nil) && ir.Assignments(stage.Body)[v] > 0 {
			stage.Out = append(stage.Out, v)
		}
		kept = true
	}
	if kept {
		c.stages[home].Out = append(c.stages[home].Out, v)
	}
	return kept
}

func countScalars(t *ir.Type) (n int64) {
	switch t.Kind {
	case ir.Array:
		return t.Len * countScalars(t.Elem)
	case ir.Struct:
		for _, f := range t.Fields {
			n += countScalars(f.Type)
		}
		return n
	}
	return 1
}

// IsCommon reports whether a declaration of Stage.Again gives the same value in all indices.
func IsCommon(d *ir.Declare, earlier map[*ir.Var]bool) (common bool) {
	common = true
	ir.Visit(d.Init, func(e ir.Expr) {
		if v, ok := e.(*ir.Var); ok && v.Role != ir.Param && !earlier[v] {
			common = false
		}
	})
	return common
}
