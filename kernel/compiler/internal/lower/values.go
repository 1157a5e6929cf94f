package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// value is what a Go expression stands for. A pointer is the value that it points at, so x is then a
// place. Only x exists at run time; the rest is resolved while compiling. A nil pointer or function has
// nothing set.
type value struct {
	x      ir.Expr
	view   *view
	fields []value // of a bundle
	fn     *function
	group  bool
}

// view is a Go slice: a window on a kernel argument or on an array.
type view struct {
	slice         *ir.Slice
	array         ir.Expr
	off, len, cap ir.Expr

	// A nil slice has neither slice nor array, and knows its element's type. The first assignment
	// decides what it is a window on, which comes too late once it has been used.
	elem *ir.Type
	used bool
}

func (v *view) isNil() bool { return v.slice == nil && v.array == nil }

// read returns a copy of the window.
func (v *view) read() *view {
	if v.isNil() {
		v.used = true
		return &view{off: ir.Int(0), len: ir.Int(0), cap: ir.Int(0), elem: v.elem}
	}
	return &view{slice: v.slice, array: v.array, off: v.off, len: v.len, cap: v.cap}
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
	b.outside[v] = b.inGroup() && !b.inPhase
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
	if _, ok := e.(*ir.Var); ok && !b.ordered && !b.isShared(e) {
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
		return &ir.At{X: b.pin(p.X), Index: b.hold(p.Index), Where: p.Where}
	}
	return place
}

// keep is hold for a value of any Go type t.
func (b *builder) keep(v value, t types.Type) value {
	switch fields := b.bundle(t); {
	case v.view != nil:
		w := v.view.read()
		w.off, w.len, w.cap = b.hold(w.off), b.hold(w.len), b.hold(w.cap)
		return value{view: w}
	case fields != nil:
		var kept value
		for i, f := range fields {
			kept.fields = append(kept.fields, b.keep(v.fields[i], f.Type()))
		}
		return kept
	case v.x == nil:
		return v
	case isPointer(b.concrete(t)):
		return value{x: b.pin(v.x)}
	}
	return value{x: b.hold(v.x)}
}

// own returns a copy of v that may be assigned to.
func (b *builder) own(name string, v value, t types.Type) value {
	switch fields := b.bundle(t); {
	case v.view != nil:
		w := v.view.read()
		w.off = b.declare(name+"Off", ir.I64, w.off)
		w.len = b.declare(name+"Len", ir.I64, w.len)
		w.cap = b.declare(name+"Cap", ir.I64, w.cap)
		return value{view: w}
	case fields != nil:
		var owned value
		for i, f := range fields {
			owned.fields = append(owned.fields, b.own(name+"_"+f.Name(), v.fields[i], f.Type()))
		}
		return owned
	case !b.isData(t):
		return b.keep(v, t)
	}
	return value{x: b.declare(name, v.x.Type(), v.x)}
}

// zero returns a zero of type t that may be assigned to.
func (b *builder) zero(at ast.Node, name string, t types.Type) value {
	t = b.concrete(t)
	switch fields := b.bundle(t); {
	case isSlice(t):
		return b.own(name, b.nilSlice(at, t), t)
	case fields != nil:
		var v value
		for _, f := range fields {
			v.fields = append(v.fields, b.zero(at, name+"_"+f.Name(), f.Type()))
		}
		return v
	case isReference(t):
		return value{}
	}
	return value{x: b.declare(name, b.irType(at, t), nil)}
}

func (b *builder) nilSlice(at ast.Node, t types.Type) value {
	elem := b.sizedType(at, t.Underlying().(*types.Slice).Elem())
	return value{view: &view{off: ir.Int(0), len: ir.Int(0), cap: ir.Int(0), elem: elem}}
}

// bind declares the Go variable obj with the value v.
func (b *builder) bind(obj types.Object, v value) {
	_, isConst := v.x.(*ir.Const)
	switch {
	case b.changed[obj]:
		v = b.own(obj.Name(), v, obj.Type())
	case !b.isData(obj.Type()):
		v = b.keep(v, obj.Type())
	case isConst || !b.isFixed(v.x):
		v.x = b.let(obj.Name(), v.x)
	}
	b.vars[obj] = v
}

// bindZero declares the Go variable obj with no value given.
func (b *builder) bindZero(obj types.Object) {
	if t := b.concrete(obj.Type()); isPointer(t) || isFunction(t) {
		b.refuse(position{obj}, "a kernel has no nil pointers or functions; give %s a value where it is declared", obj.Name())
	}
	b.vars[obj] = b.zero(position{obj}, obj.Name(), obj.Type())
}

// store assigns to a place.
func (b *builder) store(at ast.Node, dst, src ir.Expr) {
	v, isVar := ir.Root(dst).(*ir.Var)
	_, isElem := ir.Root(dst).(*ir.Elem)
	if isVar && b.readOnly[v] || !isVar && !isElem {
		b.refuse(at, "a kernel cannot change its functor, which travels by value; write to a slice argument or a local copy")
	}
	if dst != src {
		b.emit(&ir.Assign{Dst: dst, Src: src})
	}
}

// storeValue assigns to a variable of any Go type t. Unless t is data, src has been kept.
func (b *builder) storeValue(at ast.Node, dst, src value, t types.Type) {
	switch fields := b.bundle(t); {
	case dst.view != nil:
		b.storeView(at, dst.view, src.view.read())
	case fields != nil:
		for i, f := range fields {
			b.storeValue(at, dst.fields[i], src.fields[i], f.Type())
		}
	case isPointer(b.concrete(t)):
		b.refuse(at, "a pointer in a kernel cannot be pointed elsewhere; keep an index, or declare a new pointer")
	case isFunction(b.concrete(t)):
		b.refuse(at, "a function variable in a kernel is set once, where it is declared; choose inside the function, or call one function in each branch")
	case dst.x != nil:
		b.store(at, dst.x, src.x)
	}
}

// storeView assigns to a slice variable.
func (b *builder) storeView(at ast.Node, dst, src *view) {
	if b.inPhase && b.isShared(dst.off) {
		b.refuse(at, "a phase cannot change a slice variable of the whole group; declare a new one in the phase")
	}
	if dst.isNil() && !src.isNil() {
		if dst.used || src.array != nil {
			b.refuse(at, "a slice that starts as nil can only be given a part of an argument, before its first use; give it a value where it is declared")
		}
		dst.slice = src.slice
	}
	if !src.isNil() && (dst.slice != src.slice || dst.array != src.array) {
		b.refuse(at, "a slice variable or result must stay within one argument or array; use a second variable, or pass the slice to a helper in each branch")
	}
	b.store(at, dst.off, src.off)
	b.store(at, dst.len, src.len)
	b.store(at, dst.cap, src.cap)
}

// check emits a test, unless constants pass it. It returns x. In problem, {index} stands for the value
// of x and {length} for that of limit.
func (b *builder) check(at ast.Node, rule ir.Rule, x, limit ir.Expr, problem string) ir.Expr {
	if b.trusts(b.frame) {
		return b.reuse(x)
	}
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
	b.emit(&ir.Check{Rule: rule, X: x, Limit: limit, Message: b.where(at).Message(problem)})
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
	if v.isNil() {
		return b.declare("unreached", v.read().elem, nil)
	}
	i = offset(v.off, token.ADD, i)
	if c, ok := i.(*ir.Const); ok && (c.Int() < 0 || v.array != nil && c.Int() >= v.array.Type().Len) {
		i = b.variable(i) // never reached, as a check comes first
	}
	if v.slice != nil {
		return &ir.Elem{Slice: v.slice, Index: i, Where: b.where(at)}
	}
	return &ir.At{X: v.array, Index: i, Where: b.where(at)}
}

// viewOf returns a slice, or a window on the whole of an array.
func (b *builder) viewOf(at ast.Node, v value) *view {
	if v.view != nil {
		return v.view
	}
	if v.x == nil || v.x.Type().Kind != ir.Array {
		b.refuse(at, "a kernel can index only slices and arrays")
	}
	n := ir.Int(v.x.Type().Len)
	return &view{array: v.x, off: ir.Int(0), len: n, cap: n}
}

// origin names the kernel's argument behind a slice that is written as e, if that is another name.
func (v *view) origin(e ast.Expr) string {
	if v.slice == nil || v.slice.Label == types.ExprString(e) {
		return ""
	}
	return " (from the argument " + v.slice.Label + ")"
}

func (b *builder) subscript(e ast.Expr) ir.Expr {
	if c := b.info.Types[e].Value; c != nil {
		return literal(c, ir.I64)
	}
	return b.convert(b.expr(e), ir.I64)
}

func (b *builder) index(e *ast.IndexExpr) ir.Expr {
	v := b.viewOf(e, b.value(e.X))
	i := b.check(e, ir.Below, b.subscript(e.Index), v.len, "index out of range: "+types.ExprString(e.X)+"[{index}] with length {length}"+v.origin(e.X))
	return b.element(e, v, i)
}

func (b *builder) reslice(e *ast.SliceExpr) *view {
	v := b.viewOf(e, b.value(e.X)).read()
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
	problem := func(bounds string) string {
		return "slice bounds out of range: " + types.ExprString(e.X) + bounds + v.origin(e.X)
	}
	if e.Max != nil {
		limit = b.check(e, ir.AtMost, limit, v.cap, problem("[::{index}] with capacity {length}"))
	}
	if e.High != nil {
		high = b.check(e, ir.AtMost, high, limit, problem("[:{index}] with capacity {length}"))
	}
	low = b.check(e, ir.AtMost, low, high, problem("[{index}:{length}]"))
	v.off, v.len, v.cap = offset(v.off, token.ADD, low), offset(high, token.SUB, low), offset(limit, token.SUB, low)
	return v
}
