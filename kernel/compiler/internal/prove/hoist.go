package prove

import (
	"fmt"
	"go/token"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// Bound is the greatest value that a subscript takes in a launch. It is to be
// computed unsigned and saturating: a negative argument then makes it too large
// for any slice, and a bound that fits shows that the subscript did not wrap.
type Bound struct {
	// Leaf is a constant, an index of the kernel, which stands for its last
	// value, or a 64-bit value that is the same for all indices.
	Leaf ir.Expr
	// Below says that the subscript stays under Leaf, because a thread has tested that.
	Below bool
	Op    token.Token // + or *, if Leaf is nil
	X, Y  *Bound
	key   string
}

// Demand is a part of the test before a launch: Bound is less than Limit.
type Demand struct {
	Bound *Bound
	Limit ir.Expr
}

// maxBoundKey keeps the test before a launch short.
const maxBoundKey = 200

// upper returns the bound of a subscript, or nil if the data decide it.
func (f *facts) upper(e ir.Expr) *Bound {
	if r := f.rangeOf(e); r.static && r.lo.Sign() >= 0 {
		return &Bound{Leaf: &ir.Const{T: ir.U64, Bits: r.hi.Uint64()}, key: r.hi.String()}
	}
	if e.Type().Size != 8 {
		return nil
	}
	if key := f.uniform(e); key != "" {
		return &Bound{Leaf: e, key: key}
	}
	switch e := e.(type) {
	case *ir.Var:
		if limit := f.limits[e]; limit != nil && f.rangeOf(e).lo.Sign() >= 0 {
			return &Bound{Leaf: limit, Below: true, key: f.uniform(limit) + "-1"}
		}
		if e.Role == ir.Index && f.assigned[e] == 0 {
			return &Bound{Leaf: e, key: e.Name}
		}
		return f.bounds[e]
	case *ir.Convert:
		if e.X.Type().IsInteger() {
			return f.upper(e.X)
		}
	case *ir.Binary:
		if e.Op == token.ADD || e.Op == token.MUL {
			if x, y := f.upper(e.X), f.upper(e.Y); x != nil && y != nil && len(x.key)+len(y.key) < maxBoundKey {
				return &Bound{Op: e.Op, X: x, Y: y, key: "(" + x.key + e.Op.String() + y.key + ")"}
			}
		}
	}
	return nil
}

// leaves calls visit for each leaf of the bound.
func (b *Bound) leaves(visit func(*Bound)) {
	if b.Leaf != nil {
		visit(b)
		return
	}
	b.X.leaves(visit)
	b.Y.leaves(visit)
}

// isTested reports whether a bound follows from what threads test, and not from the size of the launch.
func (b *Bound) isTested() bool {
	tested, launched := false, false
	b.leaves(func(leaf *Bound) {
		v, _ := leaf.Leaf.(*ir.Var)
		tested, launched = tested || leaf.Below, launched || v != nil && v.Role == ir.Index
	})
	return tested && !launched
}

// uniform names e if it can be read from the parameter block alone.
func (f *facts) uniform(e ir.Expr) string {
	switch e := e.(type) {
	case *ir.Len:
		return "len " + e.Slice.Name
	case *ir.Var:
		if e.Role == ir.Param && f.assigned[e] == 0 {
			return e.Name
		}
	case *ir.Member:
		if x := f.uniform(e.X); x != "" {
			return fmt.Sprint(x, ".", e.Field)
		}
	case *ir.Convert:
		if x := f.uniform(e.X); x != "" && e.X.Type().IsInteger() {
			return e.T.Name + " " + x
		}
	}
	return ""
}

// hoist marks the checks that a test before the launch can replace, and returns
// that test. It passes over a check that the author guards, as in
// "if i+1 < len(x)", for then the test would fail on good input. In a phase, guards such as
// "if x < width" are usual, since groups have a fixed size, and give the bound themselves.
func (f *facts) hoist(body []ir.Stmt) (demands []Demand) {
	shapes := shapeVars(body)
	demanded := map[string]bool{}
	demand := func(c *ir.Check) (Demand, string) {
		if f.checks[c] == nil {
			return Demand{}, ""
		}
		limit := f.resolve(c.Limit)
		key := f.uniform(limit)
		if k, ok := limit.(*ir.Const); ok {
			if bound, ok := f.checks[c].Leaf.(*ir.Const); ok && bound.Bits >= k.Bits {
				return Demand{}, "" // no launch could meet it
			}
			key = fmt.Sprint(k.Bits)
		}
		if key == "" {
			return Demand{}, ""
		}
		return Demand{f.checks[c], limit}, f.checks[c].key + "<" + key
	}
	var walk func(body []ir.Stmt, guarded bool)
	walk = func(body []ir.Stmt, guarded bool) {
		for _, s := range body {
			switch s := s.(type) {
			case *ir.Check:
				if d, key := demand(s); key != "" && (!guarded || d.Bound.isTested()) && !demanded[key] {
					demanded[key] = true
					demands = append(demands, d)
				}
			case *ir.If:
				guards := aboutShape(s.Cond, shapes)
				walk(s.Then, guarded || guards)
				walk(s.Else, guarded || guards)
			case *ir.Loop:
				walk(s.Body, guarded || s.Trips == 0)
			case *ir.Block:
				walk(s.Body, guarded)
			case *ir.Phase:
				_, constant := s.Count.(*ir.Const)
				walk(s.Body, guarded || !constant)
			}
			guarded = guarded || guardsRest(s, shapes)
		}
	}
	walk(body, false)
	ir.Walk(body, func(s ir.Stmt) {
		if c, ok := s.(*ir.Check); ok {
			_, key := demand(c)
			c.Hoisted = demanded[key]
		}
	})
	return demands
}

// guardsRest reports whether a condition on the shape of the launch, inside s,
// can skip the statements after s.
func guardsRest(s ir.Stmt, shapes map[*ir.Var]bool) (guards bool) {
	inner := map[*ir.Block]bool{}
	ir.Walk([]ir.Stmt{s}, func(s ir.Stmt) {
		switch s := s.(type) {
		case *ir.Block:
			inner[s] = true
		case *ir.If:
			if !guards && aboutShape(s.Cond, shapes) {
				ir.Walk([]ir.Stmt{s}, func(s ir.Stmt) {
					switch s := s.(type) {
					case *ir.Block:
						inner[s] = true
					case *ir.Return:
						guards = true
					case *ir.Break:
						guards = guards || !inner[s.Block]
					}
				})
			}
		}
	})
	return guards
}

// aboutShape reports whether e depends on an index, a length, the counter of a
// constant loop, or an integer or bool argument other than through the data that it loads.
func aboutShape(e ir.Expr, shapes map[*ir.Var]bool) bool {
	if e.Type().Kind == ir.Float {
		return false
	}
	switch root := ir.Root(e).(type) {
	case *ir.Elem:
		return false
	case *ir.Len:
		return true
	case *ir.Var:
		return root.Role != ir.Local || shapes[root]
	}
	return slices.ContainsFunc(ir.Operands(e), func(x ir.Expr) bool { return aboutShape(x, shapes) })
}

func shapeVars(body []ir.Stmt) map[*ir.Var]bool {
	shapes := map[*ir.Var]bool{}
	ir.Walk(body, func(s ir.Stmt) {
		switch s := s.(type) {
		case *ir.Declare:
			shapes[s.Var] = s.Init != nil && aboutShape(s.Init, shapes)
		case *ir.Loop:
			if s.Trips > 0 {
				shapes[ir.Target(s.Post[0]).(*ir.Var)] = true
			}
		case *ir.Phase:
			shapes[s.Thread] = true
		case *ir.Assign:
			if v, ok := ir.Root(s.Dst).(*ir.Var); ok && aboutShape(s.Src, shapes) {
				shapes[v] = true
			}
		}
	})
	return shapes
}
