package prove

import (
	"fmt"
	"go/token"
	"math/big"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// maxName keeps the names of long chains of definitions short.
const maxName = 300

// name returns the same text for expressions that have the same value here, and "" for one that may change.
func (f *facts) name(e ir.Expr) (text string) {
	switch e := e.(type) {
	case *ir.Const:
		return fmt.Sprint(e.T.Name, e.Bits)
	case *ir.Len:
		return "len " + e.Slice.Name
	case *ir.Var:
		if f.names[e] != "" {
			return f.names[e]
		}
		if _, counting := f.ranges[e]; counting || f.assigned[e] == 0 {
			return "$" + e.Name
		}
		return ""
	case *ir.Member:
		text = fmt.Sprint(".", e.Field)
	case *ir.Convert:
		text = e.T.Name
	case *ir.Binary:
		text = e.Op.String()
	default:
		return ""
	}
	for _, x := range ir.Operands(e) {
		operand := f.name(x)
		if operand == "" || len(operand) > maxName {
			return ""
		}
		text += "(" + operand + ")"
	}
	return text
}

// isLess reports whether a condition on the way here showed that x < y.
func (f *facts) isLess(x, y ir.Expr) bool { return f.less[[2]string{f.name(x), f.name(y)}] }

// scope returns a function that forgets what has been assumed since.
func (f *facts) scope() (forget func()) {
	known := len(f.undo)
	return func() {
		for len(f.undo) > known {
			f.undo[len(f.undo)-1]()
			f.undo = f.undo[:len(f.undo)-1]
		}
	}
}

// assume notes that cond is true, or false, in the present scope.
func (f *facts) assume(cond ir.Expr, holds bool) {
	switch c := cond.(type) {
	case *ir.Unary:
		f.assume(c.X, !holds)
	case *ir.Binary:
		switch {
		case c.Op == token.LAND && holds, c.Op == token.LOR && !holds:
			f.assume(c.X, holds)
			f.assume(c.Y, holds)
		case !c.X.Type().IsInteger():
		case c.Op == token.LSS && holds, c.Op == token.GEQ && !holds:
			f.assumeOrder(c.X, c.Y, 1)
			f.assumeLimit(c.X, f.resolve(c.Y))
		case c.Op == token.GTR && holds, c.Op == token.LEQ && !holds:
			f.assumeOrder(c.Y, c.X, 1)
			f.assumeLimit(c.Y, f.resolve(c.X))
		case c.Op == token.LEQ && holds, c.Op == token.GTR && !holds:
			f.assumeOrder(c.X, c.Y, 0)
		case c.Op == token.GEQ && holds, c.Op == token.LSS && !holds:
			f.assumeOrder(c.Y, c.X, 0)
		}
	}
}

// assumePassed notes what a check of a subscript or bound shows to the statements after it.
func (f *facts) assumePassed(c *ir.Check) {
	if c.Limit == nil {
		return
	}
	f.assumeOrder(ir.Int(0), c.X, 0)
	if c.Rule == ir.Below {
		f.assumeOrder(c.X, c.Limit, 1)
	} else {
		f.assumeOrder(c.X, c.Limit, 0)
	}
}

// assumeOrder notes that x + gap <= y.
func (f *facts) assumeOrder(x, y ir.Expr, gap int64) {
	if pair := [2]string{f.name(x), f.name(y)}; gap > 0 && pair[0] != "" && pair[1] != "" && !f.less[pair] {
		f.less[pair] = true
		f.undo = append(f.undo, func() { delete(f.less, pair) })
	}
	low, high := f.rangeOf(x), f.rangeOf(y)
	f.narrow(x, low.lo, plus(high.hi, -gap))
	f.narrow(y, plus(low.lo, gap), high.hi)
}

// assumeLimit notes that a thread has tested x against an argument or a length.
func (f *facts) assumeLimit(x, limit ir.Expr) {
	v, ok := x.(*ir.Var)
	if ok && f.inPhase && v.T == ir.I64 && f.name(v) != "" && f.limits[v] == nil && f.uniform(limit) != "" {
		f.limits[v] = limit
		f.undo = append(f.undo, func() { delete(f.limits, v) })
	}
}

// narrow tightens the range of a variable that cannot change in the present scope.
func (f *facts) narrow(e ir.Expr, lo, hi *big.Int) {
	v, ok := e.(*ir.Var)
	if !ok || f.name(v) == "" {
		return
	}
	old, known := f.ranges[v]
	r := f.rangeOf(v)
	if lo.Cmp(r.lo) > 0 {
		r.lo = lo
	}
	if hi.Cmp(r.hi) < 0 {
		r.hi = hi
	}
	if r.lo.Cmp(r.hi) > 0 {
		return // the code is never reached
	}
	f.ranges[v] = r
	f.undo = append(f.undo, func() {
		if known {
			f.ranges[v] = old
		} else {
			delete(f.ranges, v)
		}
	})
}
