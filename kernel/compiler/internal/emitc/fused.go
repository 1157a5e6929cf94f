package emitc

import (
	"go/token"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// gcc turns -fma(a, b, c) into fma(-a, b, -c), whose zero has the other sign, and no option stops it. So
// where such a result may be negated, it is first multiplied by a 1 that gcc cannot see.
const hidingText = `#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
static __attribute__((used)) f32 hidden_one = 1;
#define HIDDEN(x) ROUNDED((x) * hidden_one)
#else
#define HIDDEN(x) (x)
#endif
`

// fusedPlaces has the variables and slices of a body that may hold the result of an FMA.
type fusedPlaces struct {
	vars   map[*ir.Var]bool
	slices map[*ir.Slice]bool
	// funcs says of each function met so far whether it may return one.
	funcs map[*ir.Func]bool
}

// findFused follows the results through body, which starts with some in the given variables.
func findFused(body []ir.Stmt, funcs map[*ir.Func]bool, given ...*ir.Var) fusedPlaces {
	f := fusedPlaces{map[*ir.Var]bool{}, map[*ir.Slice]bool{}, funcs}
	for _, v := range given {
		f.vars[v] = true
	}
	for known := -1; known < len(f.vars)+len(f.slices); {
		known = len(f.vars) + len(f.slices)
		ir.Walk(body, f.note)
	}
	return f
}

func (f fusedPlaces) note(s ir.Stmt) {
	if !slices.ContainsFunc(ir.Reads(s), f.mayBe) {
		return
	}
	if d, ok := s.(*ir.Declare); ok {
		f.vars[d.Var] = true
	}
	switch root := ir.Root(ir.Target(s)).(type) {
	case *ir.Var:
		f.vars[root] = true
	case *ir.Elem:
		f.slices[root.Slice] = true
	}
}

// mayBe reports whether a C compiler may find e to be the result of an FMA, or to hold one.
func (f fusedPlaces) mayBe(e ir.Expr) bool {
	switch e := e.(type) {
	case *ir.Var:
		return f.vars[e]
	case *ir.Elem:
		return f.slices[e.Slice]
	case *ir.Builtin:
		if e.Op == ir.FMA {
			return true
		}
	case *ir.Binary:
		if e.Op == token.MUL || e.Op == token.QUO || e.Type() == ir.Bool {
			return false // hidden, or no number
		}
	case *ir.Call:
		if f.returnedBy(e.Func) {
			return true
		}
	}
	return slices.ContainsFunc(ir.Operands(e), f.mayBe)
}

func (f fusedPlaces) returnedBy(fn *ir.Func) bool {
	result, known := f.funcs[fn]
	if !known {
		inner := findFused(fn.Body, f.funcs)
		ir.Walk(fn.Body, func(s ir.Stmt) {
			if r, ok := s.(*ir.Return); ok && r.X != nil && inner.mayBe(r.X) {
				result = true
			}
		})
		f.funcs[fn] = result
	}
	return result
}

// negatable formats an operand whose sign an operation may change.
func (w *writer) negatable(e ir.Expr) string {
	if e.Type().Kind != ir.Float || !w.fused.mayBe(e) {
		return w.expr(e)
	}
	return w.need("HIDDEN", func() { w.text.WriteString(hidingText) }) + "(" + w.bare(e) + ")"
}
