package lower

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
)

// function is a function value. It is known while compiling, and each call of it is inlined.
type function struct {
	call func(at ast.Node, args []value) []value
	// until is set for the body of a range loop. It is call for a caller that jumps away if the result
	// is false: each path that would return false runs stop.
	until func(at ast.Node, args []value, stop func(), final bool)
}

// funcName returns the last name in an expression such as pkg.F[int], or nil.
func funcName(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.IndexExpr:
		return funcName(e.X)
	case *ast.IndexListExpr:
		return funcName(e.X)
	}
	return nil
}

// namedFunc returns the declared function or method that e names, or nil.
func (b *builder) namedFunc(e ast.Expr) *types.Func {
	f, _ := b.info.Uses[funcName(e)].(*types.Func)
	return f
}

// method looks up a selected method in this instance of the function, with the embedded fields that lead to it.
func (b *builder) method(e *ast.SelectorExpr) (f *types.Func, path []int) {
	s := b.info.Selections[e]
	obj, index, _ := types.LookupFieldOrMethod(b.concrete(s.Recv()), true, s.Obj().Pkg(), e.Sel.Name)
	f = obj.(*types.Func)
	if types.IsInterface(f.Signature().Recv().Type()) {
		b.refuse(e, "a kernel cannot call %s through an interface; use the concrete type, or a type parameter", f.Name())
	}
	return f, index[:len(index)-1]
}

// declared lowers an expression that names a function or method. With later, the call does not follow
// at once, so a receiver is kept as it is now.
func (b *builder) declared(e ast.Expr, later bool) *function {
	sel, _ := ast.Unparen(e).(*ast.SelectorExpr)
	if b.info.Selections[sel] == nil {
		f := b.namedFunc(e)
		return b.function(e, f.Origin(), typeArgsOf(b.info, funcName(e), f))
	}
	f, path := b.method(sel)
	b.reached = append(b.reached, f.Origin())
	fn := b.function(e, f.Origin(), typeArgsOf(b.info, sel.Sel, f))
	if b.info.Selections[sel].Kind() == types.MethodExpr {
		return &function{call: func(at ast.Node, args []value) []value {
			return fn.call(at, slices.Concat([]value{b.field(sel, args[0], path)}, args[1:]))
		}}
	}
	recv := b.field(sel, b.value(sel.X), path)
	if later {
		recv = b.keep(recv, f.Signature().Recv().Type())
	}
	return &function{call: func(at ast.Node, args []value) []value {
		return fn.call(at, slices.Concat([]value{recv}, args))
	}}
}

// function returns an instance of a declared function. A method takes its receiver as first argument.
func (b *builder) function(at ast.Node, f *types.Func, typeArgs []types.Type) *function {
	if fn := b.intrinsic(f); fn != nil {
		return fn
	}
	f = b.standIn(f)
	src := b.sourceOf(at, f)
	if f.Signature().Variadic() {
		b.refuse(at, "a kernel cannot call the variadic function %s; give it an array or a slice", f.Name())
	}
	of := b.instantiate(at, f, typeArgs)
	return &function{call: func(at ast.Node, args []value) []value { return b.callSource(at, f, src, of, args) }}
}

// funcLiteral lowers a function literal. It shares the variables that are in scope where it stands.
func (b *builder) funcLiteral(e *ast.FuncLit) *function {
	home, vars := b.frame, maps.Clone(b.vars)
	sig := b.info.TypeOf(e).(*types.Signature)
	if sig.Variadic() {
		b.refuse(e, "a function literal in a kernel cannot be variadic; give it an array or a slice")
	}
	return &function{call: func(at ast.Node, args []value) []value {
		callee := &frame{
			source: home.source, info: home.info, name: "func in " + home.decl.Name.Name, sig: sig, body: e.Body, instance: home.instance,
			vars: maps.Clone(vars), changed: home.changed,
		}
		b.descend(at, callee)
		return b.inline(callee, args)
	}}
}
