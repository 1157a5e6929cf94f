package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// value is what a Go expression stands for. For a pointer, x is the place that
// it points at; pointers and slices exist only while compiling.
type value struct {
	x    ir.Expr
	view *view
}

// view is a Go slice: a window on a kernel argument or on an array.
type view struct {
	slice         *ir.Slice
	array         ir.Expr
	off, len, cap ir.Expr
}

// isFixed reports whether e is cheap to repeat and always has the same value.
func (b *builder) isFixed(e ir.Expr) bool {
	switch e := e.(type) {
	case *ir.Const, *ir.Len:
		return true
	case *ir.Var:
		return b.fixed[e]
	case *ir.Member, *ir.At:
		return !slices.ContainsFunc(ir.Operands(e), func(x ir.Expr) bool { return !b.isFixed(x) })
	}
	return false
}

// declare emits a variable that may be assigned to.
func (b *builder) declare(name string, t *ir.Type, init ir.Expr) *ir.Var {
	if t.Size > maxLocalSize {
		b.refuse(b.decl.Name, "%s needs a variable of %d bytes, and the limit is %d; use a pointer to it, or a slice argument", b.decl.Name.Name, t.Size, maxLocalSize)
	}
	v := b.newVar(name, t)
	b.emit(&ir.Declare{Var: v, Init: init})
	return v
}

// let emits a variable that keeps the present value of e.
func (b *builder) let(name string, e ir.Expr) *ir.Var {
	v := b.declare(name, e.Type(), e)
	b.fixed[v] = true
	return v
}

// hold returns the present value of e in a form that later statements cannot change.
func (b *builder) hold(e ir.Expr) ir.Expr {
	if b.isFixed(e) {
		return e
	}
	return b.let("t", e)
}

// reuse returns e in a form that the current statement can use twice.
func (b *builder) reuse(e ir.Expr) ir.Expr {
	if _, ok := e.(*ir.Var); ok && !b.ordered {
		return e
	}
	return b.hold(e)
}

// variable hides a constant from the Go compiler, which would otherwise
// compute with it exactly, or refuse it, in the generated Go.
func (b *builder) variable(e ir.Expr) ir.Expr {
	if _, ok := e.(*ir.Const); ok {
		return b.let("t", e)
	}
	return e
}

// pin holds the subscripts of a place, so that it stays the same place.
func (b *builder) pin(place ir.Expr) ir.Expr {
	switch p := place.(type) {
	case *ir.Elem:
		return &ir.Elem{Slice: p.Slice, Index: b.hold(p.Index), Where: p.Where}
	case *ir.Member:
		return &ir.Member{X: b.pin(p.X), Field: p.Field}
	case *ir.At:
		return &ir.At{X: b.pin(p.X), Index: b.hold(p.Index)}
	}
	return place
}

// keep is hold for a value of any Go type t.
func (b *builder) keep(v value, t types.Type) value {
	switch {
	case v.view != nil:
		w := *v.view
		w.off, w.len, w.cap = b.hold(w.off), b.hold(w.len), b.hold(w.cap)
		return value{view: &w}
	case isPointer(t):
		return value{x: b.pin(v.x)}
	}
	return value{x: b.hold(v.x)}
}

// bind declares the Go variable obj with the value v.
func (b *builder) bind(obj types.Object, v value) {
	_, isConst := v.x.(*ir.Const)
	switch {
	case v.view != nil && b.changed[obj]:
		w := *v.view
		w.off = b.declare(obj.Name()+"Off", ir.I64, w.off)
		w.len = b.declare(obj.Name()+"Len", ir.I64, w.len)
		w.cap = b.declare(obj.Name()+"Cap", ir.I64, w.cap)
		v = value{view: &w}
	case isReference(obj.Type()):
		v = b.keep(v, obj.Type())
	case b.changed[obj]:
		v.x = b.declare(obj.Name(), v.x.Type(), v.x)
	case isConst || !b.isFixed(v.x):
		v.x = b.let(obj.Name(), v.x)
	}
	b.vars[obj] = v
}

// bindZero declares the Go variable obj with no value given.
func (b *builder) bindZero(obj types.Object) {
	if isReference(obj.Type()) {
		b.refuse(position{obj}, "a kernel has no nil slices or pointers; give %s a value where it is declared", obj.Name())
	}
	b.vars[obj] = value{x: b.declare(obj.Name(), b.irType(position{obj}, obj.Type()), nil)}
}

// store assigns to a place.
func (b *builder) store(at ast.Node, dst, src ir.Expr) {
	if v, ok := ir.Root(dst).(*ir.Var); ok && v == b.readOnly {
		b.refuse(at, "a kernel cannot change its functor, which travels by value; write to a slice argument or a local copy")
	}
	if dst != src {
		b.emit(&ir.Assign{Dst: dst, Src: src})
	}
}

// storeView assigns to a slice variable.
func (b *builder) storeView(at ast.Node, dst, src *view) {
	if dst.slice != src.slice || dst.array != src.array {
		b.refuse(at, "a slice variable or result must stay within one argument or array; use a second variable, or pass the slice to a helper in each branch")
	}
	b.store(at, dst.off, src.off)
	b.store(at, dst.len, src.len)
	b.store(at, dst.cap, src.cap)
}

// check emits a test, unless constants pass it. It returns x.
func (b *builder) check(at ast.Node, rule ir.Rule, x, limit ir.Expr, problem string) ir.Expr {
	if c, ok := x.(*ir.Const); ok {
		l, fixed := limit.(*ir.Const)
		switch {
		case rule == ir.NonZero && c.Bits != 0,
			rule == ir.NonNegative && c.Int() >= 0,
			rule == ir.AtMost && (c.Bits == 0 || fixed && c.Bits <= l.Bits),
			rule == ir.Below && fixed && c.Bits < l.Bits:
			return x
		case fixed || limit == nil || c.Int() < 0:
			x = b.variable(x)
		}
	}
	x = b.reuse(x)
	b.emit(&ir.Check{Rule: rule, X: x, Limit: limit, Message: b.where(at) + ": " + problem})
	return x
}

// offset is x+y or x-y for subscripts.
func offset(x ir.Expr, op token.Token, y ir.Expr) ir.Expr {
	cx, xConst := x.(*ir.Const)
	cy, yConst := y.(*ir.Const)
	switch {
	case yConst && cy.Bits == 0:
		return x
	case xConst && yConst && op == token.ADD:
		return ir.Int(cx.Int() + cy.Int())
	case xConst && yConst:
		return ir.Int(cx.Int() - cy.Int())
	case xConst && cx.Bits == 0 && op == token.ADD:
		return y
	}
	return &ir.Binary{Op: op, X: x, Y: y}
}

// element is v[i] with no check.
func (b *builder) element(at ast.Node, v *view, i ir.Expr) ir.Expr {
	i = offset(v.off, token.ADD, i)
	if c, ok := i.(*ir.Const); ok && (c.Int() < 0 || v.array != nil && c.Int() >= v.array.Type().Len) {
		i = b.variable(i) // never reached, as a check comes first
	}
	if v.slice != nil {
		return &ir.Elem{Slice: v.slice, Index: i, Where: b.where(at)}
	}
	return &ir.At{X: v.array, Index: i}
}

// viewOf returns a slice, or a window on the whole of an array.
func (b *builder) viewOf(at ast.Node, v value) *view {
	if v.view != nil {
		return v.view
	}
	if v.x.Type().Kind != ir.Array {
		b.refuse(at, "a kernel can index only slices and arrays")
	}
	n := ir.Int(v.x.Type().Len)
	return &view{array: v.x, off: ir.Int(0), len: n, cap: n}
}

func (b *builder) subscript(e ast.Expr) ir.Expr {
	if c := b.info.Types[e].Value; c != nil {
		return literal(c, ir.I64)
	}
	return b.convert(b.expr(e), ir.I64)
}

func (b *builder) index(e *ast.IndexExpr) ir.Expr {
	v := b.viewOf(e, b.value(e.X))
	i := b.check(e, ir.Below, b.subscript(e.Index), v.len, "index out of range")
	return b.element(e, v, i)
}

func (b *builder) reslice(e *ast.SliceExpr) *view {
	v := *b.viewOf(e, b.value(e.X))
	if v.array != nil {
		v.array = b.pin(v.array)
	}
	bound := func(given ast.Expr, otherwise ir.Expr) ir.Expr {
		if given == nil {
			return otherwise
		}
		return b.reuse(b.subscript(given))
	}
	low, high, limit := bound(e.Low, ir.Int(0)), bound(e.High, v.len), bound(e.Max, v.cap)
	const problem = "slice bounds out of range"
	if e.Max != nil {
		limit = b.check(e, ir.AtMost, limit, v.cap, problem)
	}
	if e.High != nil {
		high = b.check(e, ir.AtMost, high, limit, problem)
	}
	low = b.check(e, ir.AtMost, low, high, problem)
	v.off, v.len, v.cap = offset(v.off, token.ADD, low), offset(high, token.SUB, low), offset(limit, token.SUB, low)
	return &v
}
