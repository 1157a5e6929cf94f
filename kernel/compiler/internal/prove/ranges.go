package prove

import (
	"go/token"
	"math/big"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// interval holds every value of an integer expression.
type interval struct {
	lo, hi *big.Int
	static bool // it depends only on constants and counters of constant loops
}

func whole(t *ir.Type) interval {
	return interval{lo: big.NewInt(t.Min()), hi: new(big.Int).SetUint64(t.Max())}
}

func (r interval) within(o interval) bool { return r.lo.Cmp(o.lo) >= 0 && r.hi.Cmp(o.hi) <= 0 }

// corners applies an operation that is monotonic in each operand.
func corners(x, y interval, op func(z, x, y *big.Int) *big.Int) interval {
	var all []*big.Int
	for _, a := range []*big.Int{x.lo, x.hi} {
		for _, b := range []*big.Int{y.lo, y.hi} {
			all = append(all, op(new(big.Int), a, b))
		}
	}
	return interval{slices.MinFunc(all, (*big.Int).Cmp), slices.MaxFunc(all, (*big.Int).Cmp), x.static && y.static}
}

func plus(x *big.Int, n int64) *big.Int { return new(big.Int).Add(x, big.NewInt(n)) }

// facts is what is known of the variables of one body.
type facts struct {
	assigned map[*ir.Var]int
	start    map[*ir.Var]interval // of the first value
	ranges   map[*ir.Var]interval
	bounds   map[*ir.Var]*Bound   // of variables that never change
	checks   map[*ir.Check]*Bound // of what each index check tests
	defs     map[*ir.Var]ir.Expr  // of variables that never change

	// What the conditions on the way to the present statement have shown.
	names      map[*ir.Var]string  // of the values of variables that never change
	less       map[[2]string]bool  // pairs of names
	limits     map[*ir.Var]ir.Expr // in a phase: an argument or length that the variable is below
	inPhase    bool
	threadsOwn map[*ir.Var]bool // declared in a phase
	undo       []func()
}

// maxIndices is the size of the largest launch.
const maxIndices = 1 << 48

// maxLength is above the length of any slice.
var maxLength = big.NewInt(1 << 56)

func (f *facts) rangeOf(e ir.Expr) interval {
	all := whole(e.Type())
	if r, ok := f.unwrapped(e); ok && r.within(all) {
		return r
	}
	return all
}

// unwrapped is the range of e if its last operation does not overflow.
func (f *facts) unwrapped(e ir.Expr) (interval, bool) {
	switch e := e.(type) {
	case *ir.Const:
		v := new(big.Int).SetUint64(e.Bits)
		if e.T.Kind == ir.Signed {
			v.SetInt64(e.Int())
		}
		return interval{v, v, true}, true
	case *ir.Var:
		r, ok := f.ranges[e]
		return r, ok
	case *ir.Len:
		return interval{lo: new(big.Int), hi: maxLength}, true
	case *ir.Convert:
		if e.X.Type().IsInteger() {
			return f.rangeOf(e.X), true
		}
	case *ir.Builtin:
		switch e.Op {
		case ir.Leading, ir.Ones:
			return interval{lo: new(big.Int), hi: big.NewInt(64)}, true
		case ir.Min, ir.Max:
			return corners(f.rangeOf(e.Args[0]), f.rangeOf(e.Args[1]), func(_, x, y *big.Int) *big.Int {
				if (x.Cmp(y) < 0) == (e.Op == ir.Min) {
					return x
				}
				return y
			}), true
		}
	case *ir.Binary:
		return binaryRange(e.Op, f.rangeOf(e.X), f.rangeOf(e.Y))
	}
	return interval{}, false
}

func binaryRange(op token.Token, x, y interval) (interval, bool) {
	static := x.static && y.static
	switch {
	case op == token.ADD:
		return corners(x, y, (*big.Int).Add), true
	case op == token.SUB:
		return corners(x, y, (*big.Int).Sub), true
	case op == token.MUL:
		return corners(x, y, (*big.Int).Mul), true
	case op == token.QUO && y.lo.Sign() > 0:
		return corners(x, y, (*big.Int).Quo), true
	case op == token.REM && y.lo.Sign() > 0 && x.lo.Sign() >= 0:
		return interval{new(big.Int), plus(y.hi, -1), static}, true
	case op == token.AND && y.lo.Sign() >= 0:
		return interval{new(big.Int), y.hi, static}, true
	case op == token.AND && x.lo.Sign() >= 0:
		return interval{new(big.Int), x.hi, static}, true
	case op == token.SHR && y.lo.Sign() >= 0 && y.hi.BitLen() <= 7:
		return corners(x, y, func(z, x, y *big.Int) *big.Int { return z.Rsh(x, uint(y.Uint64())) }), true
	}
	return interval{}, false
}

// holds reports whether a check always passes.
func (f *facts) holds(c *ir.Check) bool {
	if c.Rule == ir.Unreached {
		return false
	}
	x := f.rangeOf(c.X)
	switch {
	case c.Rule == ir.NonZero:
		return x.lo.Sign() > 0 || x.hi.Sign() < 0
	case x.lo.Sign() < 0:
		return false
	case c.Rule == ir.Below:
		return x.hi.Cmp(f.rangeOf(c.Limit).lo) < 0 || f.isLess(c.X, c.Limit)
	case c.Rule == ir.AtMost:
		return x.hi.Cmp(f.rangeOf(c.Limit).lo) <= 0 || f.isLess(c.X, c.Limit)
	}
	return true
}

// simplify drops the checks that cannot fail, and marks plain shifts and
// constant loops.
func simplify(body *[]ir.Stmt, indices []*ir.Var) *facts {
	f := &facts{
		assigned: ir.Assignments(*body),
		start:    map[*ir.Var]interval{}, ranges: map[*ir.Var]interval{},
		defs: map[*ir.Var]ir.Expr{}, bounds: map[*ir.Var]*Bound{}, checks: map[*ir.Check]*Bound{},
		names: map[*ir.Var]string{}, less: map[[2]string]bool{}, limits: map[*ir.Var]ir.Expr{}, threadsOwn: map[*ir.Var]bool{},
	}
	for _, index := range indices {
		if f.assigned[index] == 0 {
			f.ranges[index] = interval{lo: new(big.Int), hi: big.NewInt(maxIndices - 1)}
		}
	}
	f.simplify(body)
	return f
}

func (f *facts) simplify(body *[]ir.Stmt) {
	defer f.scope()()
	var kept []ir.Stmt
	for _, s := range *body {
		for _, e := range ir.Reads(s) {
			ir.Visit(e, func(e ir.Expr) {
				if b, ok := e.(*ir.Binary); ok && (b.Op == token.SHL || b.Op == token.SHR) {
					b.Plain = f.rangeOf(b.Y).hi.Cmp(big.NewInt(b.X.Type().Bits())) < 0
				}
			})
		}
		switch s := s.(type) {
		case *ir.Check:
			if f.holds(s) {
				continue
			}
			if s.Rule == ir.Below {
				f.checks[s] = f.upper(s.X)
			}
			f.assumePassed(s)
		case *ir.Declare:
			f.declare(s)
		case *ir.Loop:
			counter := f.enter(s)
			f.simplifyUnder(s.Cond, true, &s.Body)
			delete(f.ranges, counter)
			f.simplify(&s.Post)
		case *ir.If:
			f.simplifyUnder(s.Cond, true, &s.Then)
			f.simplifyUnder(s.Cond, false, &s.Else)
			if ir.Ends(s.Then) {
				f.assume(s.Cond, false)
			}
		case *ir.Phase:
			count := f.rangeOf(s.Count)
			f.ranges[s.Thread] = interval{lo: new(big.Int), hi: plus(count.hi, -1), static: count.static}
			if count.hi.Sign() <= 0 {
				continue
			}
			f.inPhase = true
			f.simplifyUnder(&ir.Binary{Op: token.LSS, X: s.Thread, Y: s.Count}, true, &s.Body)
			f.inPhase = false
		default:
			for _, list := range ir.Nested(s) {
				f.simplify(list)
			}
		}
		kept = append(kept, s)
	}
	*body = kept
}

// simplifyUnder simplifies a body that runs only if cond, which may be nil, is true or is false.
func (f *facts) simplifyUnder(cond ir.Expr, holds bool, body *[]ir.Stmt) {
	defer f.scope()()
	f.assume(cond, holds)
	f.simplify(body)
}

func (f *facts) declare(d *ir.Declare) {
	v := d.Var
	if d.Init != nil && f.assigned[v] == 0 {
		f.defs[v], f.names[v] = d.Init, f.name(d.Init)
	}
	f.threadsOwn[v] = f.inPhase
	if d.Init != nil && v.T.IsInteger() {
		f.start[v] = f.rangeOf(d.Init)
		if f.assigned[v] == 0 {
			f.ranges[v], f.bounds[v] = f.start[v], f.upper(d.Init)
		}
	}
}

// enter recognises a loop whose counter moves by a constant step towards its
// limit and changes nowhere else. It records the range that the counter has in
// the body, and returns the counter.
func (f *facts) enter(loop *ir.Loop) *ir.Var {
	cond, ok := loop.Cond.(*ir.Binary)
	if !ok || len(loop.Post) != 1 {
		return nil
	}
	v, _ := cond.X.(*ir.Var)
	first, known := f.start[v]
	post, ok := loop.Post[0].(*ir.Assign)
	if !known || !ok || post.Dst != ir.Expr(v) || f.assigned[v] != 1 || f.inPhase && !f.threadsOwn[v] {
		return nil
	}
	next, ok := post.Src.(*ir.Binary)
	if !ok || next.X != ir.Expr(v) {
		return nil
	}
	step, ok := next.Y.(*ir.Const)
	if !ok || step.Int() <= 0 {
		return nil
	}
	limit := f.rangeOf(cond.Y)
	r := interval{static: first.static && limit.static}
	var beyond *big.Int
	switch {
	case next.Op == token.ADD && (cond.Op == token.LSS || cond.Op == token.LEQ):
		r.lo, r.hi = first.lo, limit.hi
		if cond.Op == token.LSS {
			r.hi = plus(r.hi, -1)
		}
		beyond = plus(r.hi, step.Int())
	case next.Op == token.SUB && (cond.Op == token.GTR || cond.Op == token.GEQ):
		r.lo, r.hi = limit.lo, first.hi
		if cond.Op == token.GTR {
			r.lo = plus(r.lo, 1)
		}
		beyond = plus(r.lo, -step.Int())
	default:
		return nil
	}
	if r.lo.Cmp(r.hi) > 0 || !(interval{lo: beyond, hi: beyond}).within(whole(v.T)) {
		return nil
	}
	f.ranges[v] = r
	if span := new(big.Int).Sub(r.hi, r.lo); r.static && span.BitLen() < 31 {
		loop.Trips = span.Int64()/step.Int() + 1
	}
	return v
}

// resolve looks through variables that only name another value.
func (f *facts) resolve(e ir.Expr) ir.Expr {
	for {
		if sum, ok := e.(*ir.Binary); ok && sum.Op == token.ADD && sum.Type() == ir.I64 {
			if c, ok := f.resolve(sum.X).(*ir.Const); ok && c.Bits == 0 {
				e = sum.Y // the offset of a slice variable that stays where it is
				continue
			}
		}
		v, ok := e.(*ir.Var)
		if !ok || f.defs[v] == nil {
			return e
		}
		e = f.defs[v]
	}
}
