package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// expr lowers an expression that yields data.
func (b *builder) expr(e ast.Expr) ir.Expr {
	if !b.isData(b.info.TypeOf(e)) {
		b.refuse(e, "a kernel cannot compare or store slices, pointers and functions; use len, or an index")
	}
	return b.value(e).x
}

func (b *builder) value(e ast.Expr) value {
	tv := b.info.Types[e]
	if tv.Value != nil {
		return value{x: literal(tv.Value, b.typeOf(e))}
	}
	if tv.IsNil() {
		b.refuse(e, "a kernel has no nil; use len, or an index of -1")
	}
	if b.namedFunc(e) != nil {
		return value{fn: b.declared(e, true)}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return b.value(e.X)
	case *ast.Ident:
		return b.ident(e)
	case *ast.StarExpr:
		return b.value(e.X)
	case *ast.SelectorExpr:
		s := b.info.Selections[e]
		if s == nil {
			return b.ident(e.Sel)
		}
		return b.field(e, b.value(e.X), s.Index())
	case *ast.IndexExpr:
		return value{x: b.index(e)}
	case *ast.SliceExpr:
		return value{view: b.reslice(e)}
	case *ast.UnaryExpr:
		if e.Op == token.AND {
			return b.address(e)
		}
		return value{x: b.unary(e)}
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			return value{x: b.logical(e.Op, b.expr(e.X), func() ir.Expr { return b.expr(e.Y) })}
		}
		x := b.expr(e.X)
		return value{x: b.binary(e, e.Op, x, b.operand(e.Op, e.Y))}
	case *ast.CallExpr:
		return b.call(e)[0]
	case *ast.CompositeLit:
		return b.composite(e)
	case *ast.FuncLit:
		return value{fn: b.funcLiteral(e)}
	case *ast.TypeAssertExpr:
		b.refuse(e, "a kernel has no interfaces; use a concrete type")
	}
	b.refuse(e, "a kernel cannot use %s as a value; call it directly", types.ExprString(e))
	return value{}
}

func (b *builder) ident(id *ast.Ident) value {
	obj := b.info.Uses[id]
	if v, ok := b.vars[obj]; ok {
		return v
	}
	if _, ok := obj.(*types.Var); ok {
		b.refuse(id, "a kernel cannot use the package-level variable %s; make it a constant, an argument or a field of a functor", id.Name)
	}
	b.refuse(id, "a kernel cannot use %s as a value; call it directly", id.Name)
	return value{}
}

// field follows a path of fields from v.
func (b *builder) field(at *ast.SelectorExpr, v value, path []int) value {
	for _, n := range path {
		if v.fields == nil {
			v = value{x: members(v.x, []int{n})}
			continue
		}
		v = v.fields[n]
		if v.x == nil && v.view == nil && v.fields == nil && v.fn == nil && !v.group {
			b.refuse(at, "a kernel has no nil pointers or functions; set this field where its struct is made")
		}
	}
	return v
}

func (b *builder) address(e *ast.UnaryExpr) value {
	t := b.goType(e.X)
	if isReference(t) {
		b.refuse(e, "a kernel cannot point at a slice, a pointer or a function; return the new one instead")
	}
	v := b.value(e.X)
	if _, fresh := ast.Unparen(e.X).(*ast.CompositeLit); fresh && v.fields != nil {
		return b.own("t", v, t)
	}
	return v
}

func members(x ir.Expr, path []int) ir.Expr {
	for _, n := range path {
		x = &ir.Member{X: x, Field: x.Type().Declared(n)}
	}
	return x
}

func (b *builder) unary(e *ast.UnaryExpr) ir.Expr {
	switch e.Op {
	case token.ADD:
		return b.expr(e.X)
	case token.NOT:
		x := b.expr(e.X)
		if c, ok := x.(*ir.Const); ok {
			return &ir.Const{T: ir.Bool, Bits: c.Bits ^ 1}
		}
		return not(x)
	case token.ARROW:
		b.refuse(e, "a kernel has no channels; indices cannot talk to each other")
	}
	return &ir.Unary{Op: e.Op, X: b.variable(b.expr(e.X))}
}

// operand lowers the right side of op. A constant shift count may have any type.
func (b *builder) operand(op token.Token, e ast.Expr) ir.Expr {
	if c := b.info.Types[e].Value; c != nil && (op == token.SHL || op == token.SHR) {
		return literal(c, ir.U64)
	}
	return b.expr(e)
}

// logical is x && y or x || y, where y is lowered only in the branch that needs it.
func (b *builder) logical(op token.Token, x ir.Expr, right func() ir.Expr) ir.Expr {
	var y ir.Expr
	before := b.collect(func() { y = right() })
	if len(before) == 0 && len(ir.Loads(y)) == 0 && !b.ordered && !b.trusts(b.frame) && !b.readsShared(y) {
		return &ir.Binary{Op: op, X: x, Y: y}
	}
	if c, ok := y.(*ir.Const); ok && (c.Bits != 0) == (op == token.LOR) {
		// Either way the result is the same, as in "x && !yield(v)" for a loop that has no break.
		if op == token.LOR {
			x = not(b.variable(x))
		}
		b.emit(&ir.If{Cond: x, Then: before})
		return c
	}
	result := b.declare("ok", ir.Bool, x)
	var cond ir.Expr = result
	if op == token.LOR {
		cond = not(result)
	}
	b.emit(&ir.If{Cond: cond, Then: append(before, &ir.Assign{Dst: result, Src: y})})
	return result
}

func not(x ir.Expr) ir.Expr { return &ir.Unary{Op: token.NOT, X: x} }

func (b *builder) binary(at ast.Node, op token.Token, x, y ir.Expr) ir.Expr {
	t := x.Type()
	if !t.IsScalar() {
		same := b.declare("same", ir.Bool, &ir.Const{T: ir.Bool, Bits: 1})
		b.compare(at, same, b.hold(x), b.hold(y))
		if op == token.NEQ {
			return not(same)
		}
		return same
	}
	cx, xConst := x.(*ir.Const)
	cy, yConst := y.(*ir.Const)
	if xConst && yConst {
		if t.IsInteger() && (op == token.EQL || op == token.NEQ) {
			// Lets a generic helper choose its code by unsafe.Sizeof.
			return literal(constant.MakeBool((cx.Bits == cy.Bits) == (op == token.EQL)), ir.Bool)
		}
		if quotient := foldDivision(op, cx, cy); quotient != nil {
			return quotient
		}
		x = b.variable(x)
	}
	switch op {
	case token.QUO, token.REM:
		if t.IsInteger() {
			y = b.check(at, ir.NonZero, y, nil, "integer division by zero")
		} else if yConst && cy.Bits == 0 {
			y = b.variable(y)
		}
	case token.SHL, token.SHR:
		if y.Type().Kind == ir.Signed {
			y = b.check(at, ir.NonNegative, y, nil, "negative shift amount")
		} else if yConst && cy.Bits >= uint64(t.Bits()) {
			y = b.variable(y)
		}
	}
	return &ir.Binary{Op: op, X: x, Y: y}
}

// compare clears same if two arrays or structs differ.
func (b *builder) compare(at ast.Node, same *ir.Var, x, y ir.Expr) {
	switch t := x.Type(); t.Kind {
	case ir.Array:
		b.counted(at, ir.Int(t.Len), "k", func(k ir.Expr) {
			b.compare(at, same, &ir.At{X: x, Index: k}, &ir.At{X: y, Index: k})
		})
	case ir.Struct:
		for i, f := range t.Fields {
			if !f.Blank {
				b.compare(at, same, &ir.Member{X: x, Field: i}, &ir.Member{X: y, Field: i})
			}
		}
	default:
		equal := &ir.Binary{Op: token.EQL, X: x, Y: y}
		b.emit(&ir.Assign{Dst: same, Src: &ir.Binary{Op: token.LAND, X: same, Y: equal}})
	}
}

func (b *builder) convert(x ir.Expr, t *ir.Type) ir.Expr {
	if x.Type() == t {
		return x
	}
	// float32(math.Sqrt(float64(v))) is the float32 operation: these three
	// round the same way once or twice.
	if op, ok := x.(*ir.Builtin); ok && t == ir.F32 && (op.Op == ir.Sqrt || op.Op == ir.Abs || op.Op == ir.Floor) {
		if wide, ok := op.Args[0].(*ir.Convert); ok && wide.X.Type() == ir.F32 {
			return &ir.Builtin{Op: op.Op, T: t, Args: []ir.Expr{wide.X}}
		}
	}
	return &ir.Convert{T: t, X: b.variable(x)}
}

func (b *builder) conversion(e *ast.CallExpr) value {
	to, arg := b.goType(e), e.Args[0]
	from := b.goType(arg)
	switch {
	case isSlice(to) && isSlice(from), isPointer(to) && isPointer(from), isFunction(to) && isFunction(from), b.bundle(to) != nil:
		return b.value(arg)
	case isReference(to) || isReference(from):
		b.refuse(e, "a kernel cannot convert %s to %s; copy the elements in a loop", b.typeName(from), b.typeName(to))
	}
	if c := b.info.Types[arg].Value; c != nil {
		// A constant converted to a type parameter is not itself constant.
		if t := b.typeOf(e); !t.IsInteger() || constant.ToInt(c).Kind() == constant.Int {
			return value{x: literal(c, t)}
		}
	}
	return value{x: b.convert(b.expr(arg), b.typeOf(e))}
}

func (b *builder) composite(e *ast.CompositeLit) value {
	goType := b.goType(e)
	if fields := b.bundle(goType); fields != nil {
		return b.bundleLiteral(e, fields)
	}
	if isSlice(goType) {
		b.refuse(e, "a kernel cannot allocate a slice; write an array, as in [...]T{...}")
	}
	t := b.typeOf(e)
	v := b.declare("t", t, nil)
	next := int64(0)
	for n, element := range e.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		if keyed {
			element = pair.Value
		}
		var dst ir.Expr
		if t.Kind == ir.Array {
			if keyed {
				next = literal(b.info.Types[pair.Key].Value, ir.I64).Int()
			}
			dst = &ir.At{X: v, Index: ir.Int(next)}
			next++
		} else {
			field := t.Declared(n)
			for i, f := range t.Fields {
				if keyed && f.Name == pair.Key.(*ast.Ident).Name {
					field = i
				}
			}
			dst = &ir.Member{X: v, Field: field}
		}
		b.store(element, dst, b.expr(element))
	}
	return value{x: v}
}

func (b *builder) bundleLiteral(e *ast.CompositeLit, fields []*types.Var) value {
	v := value{fields: make([]value, len(fields))}
	given := make([]bool, len(fields))
	for n, element := range e.Elts {
		if pair, keyed := element.(*ast.KeyValueExpr); keyed {
			n = slices.IndexFunc(fields, func(f *types.Var) bool { return f.Name() == pair.Key.(*ast.Ident).Name })
			element = pair.Value
		}
		t := fields[n].Type()
		if b.isData(t) {
			b.irType(element, t)
		}
		v.fields[n], given[n] = b.keep(b.value(element), t), true
	}
	for n, f := range fields {
		if !given[n] {
			v.fields[n] = b.zero(e, f.Name(), f.Type())
		}
	}
	return v
}

// foldDivision divides constants, so that the length of an array gives a constant count of rows.
func foldDivision(op token.Token, x, y *ir.Const) *ir.Const {
	if op != token.QUO || x.T != ir.I64 || y.Int() <= 0 {
		return nil
	}
	return ir.Int(x.Int() / y.Int())
}
