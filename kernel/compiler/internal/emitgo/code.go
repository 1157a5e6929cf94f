package emitgo

import (
	"fmt"
	"go/token"
	"strconv"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

// writer writes the statements of a kernel, or of a function if plan is nil.
type writer struct {
	*file
	plan *prove.Plan
	read map[*ir.Var]bool
}

func (f *file) newWriter(plan *prove.Plan, body []ir.Stmt) *writer {
	w := &writer{f, plan, map[*ir.Var]bool{}}
	ir.WalkReads(body, func(e ir.Expr) {
		if v, ok := e.(*ir.Var); ok {
			w.read[v] = true
		}
	})
	return w
}

// define declares a variable, which Go insists is used.
func (w *writer) define(v *ir.Var, value string) {
	if value == "" {
		w.line("var %s %s", v.Name, w.typeName(v.T))
	} else {
		w.line("%s := %s", v.Name, value)
	}
	if !w.read[v] {
		w.line("_ = %s", v.Name)
	}
}

func (w *writer) stmts(body []ir.Stmt) {
	for _, s := range body {
		w.watch(s)
		w.stmt(s)
	}
}

// watch reports a statement's accesses to checking mode.
func (w *writer) watch(s ir.Stmt) {
	touch := func(place ir.Expr, how string) {
		elem, ok := ir.Root(place).(*ir.Elem)
		if !ok {
			return
		}
		name := elem.Slice.Name
		site := w.plan.Site(fmt.Sprintf("%s: another index touches this element of %s too, and one of them writes it", elem.Where, name))
		abi := w.use(abiPath)
		w.line("if len(mode) > 0 && %s.Conflict(watch, %d, %s, &%s, %q, flat) {", abi, w.position(elem.Slice), name, w.expr(place), how)
		w.line("return %s.Fault(%d, flat)", abi, site)
		w.line("}")
	}
	for _, e := range ir.Reads(s) {
		for _, place := range ir.Loads(e) {
			touch(place, "read")
		}
	}
	switch s := s.(type) {
	case *ir.Assign:
		touch(s.Dst, "write")
	case *ir.Atomic:
		touch(s.Dst, string(s.Op))
	}
}

func (w *writer) position(s *ir.Slice) int {
	for i, other := range w.plan.Slices() {
		if s == other {
			return i
		}
	}
	panic("emitgo: a slice of another kernel")
}

func (w *writer) stmt(s ir.Stmt) {
	switch s := s.(type) {
	case *ir.Declare:
		if s.Init == nil {
			w.define(s.Var, "")
		} else {
			w.define(s.Var, w.typed(s.Init))
		}
	case *ir.Assign:
		w.line("%s = %s", w.expr(s.Dst), w.bare(s.Src))
	case *ir.Cold:
		w.line("%s = %s", s.Dst.Name, w.bare(s.Call))
	case *ir.Atomic: // one goroutine runs all indices of a launch
		w.line("%s = %s", w.expr(s.Dst), w.bare(s.Op.Combine(s.Dst, s.X)))
	case *ir.Check:
		w.line("if %s {", w.bare(s.Fails()))
		w.line("return %s.Fault(%d, flat)", w.use(abiPath), w.plan.Site(s.Message))
		w.line("}")
	case *ir.If:
		w.line("if %s {", w.bare(s.Cond))
		w.stmts(s.Then)
		if len(s.Else) > 0 {
			w.line("} else {")
			w.stmts(s.Else)
		}
		w.line("}")
	case *ir.Loop:
		if s.Cond == nil {
			w.line("for {")
		} else {
			w.line("for %s {", w.bare(s.Cond))
		}
		w.stmts(s.Body)
		w.stmts(s.Post)
		w.line("}")
	case *ir.Block:
		w.line("{")
		w.stmts(s.Body)
		w.line("}\n%s:\n;", s.Label)
	case *ir.Break:
		w.line("goto %s", s.Block.Label)
	case *ir.Return:
		if s.X == nil {
			w.line("continue _index")
		} else {
			w.line("return %s", w.bare(s.X))
		}
	}
}

// expr is e in a form that can be an operand. A constant has no type.
func (w *writer) expr(e ir.Expr) string {
	text, compound := w.format(e)
	if compound {
		return "(" + text + ")"
	}
	return text
}

// bare is e without outer parentheses.
func (w *writer) bare(e ir.Expr) string {
	text, _ := w.format(e)
	return text
}

// typed is bare for a place that gives a constant no type.
func (w *writer) typed(e ir.Expr) string {
	if c, ok := e.(*ir.Const); ok && c.T != ir.Bool {
		return w.typeName(c.T) + "(" + w.bare(c) + ")"
	}
	return w.bare(e)
}

func (w *writer) call(name string, args ...ir.Expr) string {
	var list []string
	for _, a := range args {
		list = append(list, w.bare(a))
	}
	return name + "(" + strings.Join(list, ", ") + ")"
}

func (w *writer) format(e ir.Expr) (text string, compound bool) {
	switch e := e.(type) {
	case *ir.Const:
		text = constant(e)
		return text, text[0] == '-'
	case *ir.Var:
		if w.plan != nil && e.Role == ir.Param && w.plan.Assigned[e] == 0 && e.T.Size > maxCopiedValue {
			return "block." + e.Name, false
		}
		return e.Name, false
	case *ir.Len:
		return "int64(len(" + e.Slice.Name + "))", false
	case *ir.Elem:
		return e.Slice.Name + "[" + w.bare(e.Index) + "]", false
	case *ir.Member:
		return w.expr(e.X) + "." + e.X.Type().FieldName(e.Field), false
	case *ir.At:
		return w.expr(e.X) + "[" + w.bare(e.Index) + "]", false
	case *ir.Unary:
		return e.Op.String() + w.expr(e.X), true
	case *ir.Binary:
		left := w.expr(e.X)
		if _, ok := e.X.(*ir.Const); ok && (e.Op == token.SHL || e.Op == token.SHR) {
			left = w.typed(e.X)
		}
		text = left + " " + e.Op.String() + " " + w.expr(e.Y)
		if e.Type().Kind == ir.Float && (e.Op == token.MUL || e.Op == token.QUO) {
			// The conversion forbids fusing; a division may become a product.
			return w.typeName(e.Type()) + "(" + text + ")", false
		}
		return text, true
	case *ir.Convert:
		if length, ok := e.X.(*ir.Len); ok {
			return w.typeName(e.T) + "(len(" + length.Slice.Name + "))", false
		}
		if e.X.Type().Kind == ir.Float && e.T.IsInteger() {
			return w.call(w.use(abiPath)+".Saturate["+w.typeName(e.T)+"]", e.X), false
		}
		return w.call(w.typeName(e.T), e.X), false
	case *ir.Call:
		return w.call(w.funcName(e.Func), e.Args...), false
	case *ir.Builtin:
		return w.builtin(e), false
	}
	panic(fmt.Sprintf("emitgo: unknown expression %T", e))
}

func constant(c *ir.Const) string {
	switch c.T.Kind {
	case ir.Boolean:
		return strconv.FormatBool(c.Bits != 0)
	case ir.Float:
		return strconv.FormatFloat(c.Float(), 'g', -1, int(c.T.Bits()))
	case ir.Signed:
		return fmt.Sprint(c.Int())
	}
	return fmt.Sprint(c.Bits)
}

func (w *writer) builtin(e *ir.Builtin) string {
	x := e.Args[0]
	switch e.Op {
	case ir.Min, ir.Max:
		return w.call(string(e.Op), e.Args...)
	case ir.ToBits:
		return w.call(fmt.Sprintf("%s.Float%dbits", w.use("math"), e.T.Bits()), x)
	case ir.FromBits:
		return w.call(fmt.Sprintf("%s.Float%dfrombits", w.use("math"), e.T.Bits()), x)
	case ir.FMA:
		return w.call(w.use(kmathPath)+".FMA", e.Args...)
	case ir.MulHigh:
		return w.call(w.use(abiPath)+".MulHigh", e.Args...)
	case ir.Leading:
		return "int64(" + w.call(w.use("math/bits")+".LeadingZeros64", x) + ")"
	case ir.Ones:
		return "int64(" + w.call(w.use("math/bits")+".OnesCount64", x) + ")"
	}
	name := w.use("math") + "." + strings.ToUpper(string(e.Op[:1])) + string(e.Op[1:])
	if e.T == ir.F32 {
		return "float32(" + w.call(name, &ir.Convert{T: ir.F64, X: x}) + ")"
	}
	return w.call(name, x)
}
