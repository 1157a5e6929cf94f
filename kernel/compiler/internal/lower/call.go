package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/load"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

// callee is the declared function or method that e calls, or nil.
func (b *builder) callee(e *ast.CallExpr) *types.Func {
	f, _ := typeutil.Callee(b.info, e).(*types.Func)
	return f
}

// inputs lists the receiver, if any, and the parameters.
func inputs(sig *types.Signature) []*types.Var {
	list := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		list = slices.Insert(list, 0, sig.Recv())
	}
	return list
}

func anyReference(list []*types.Var) bool {
	return slices.ContainsFunc(list, func(v *types.Var) bool { return isReference(v.Type()) })
}

func takesReferences(sig *types.Signature) bool { return anyReference(inputs(sig)) }

func (b *builder) call(e *ast.CallExpr) []value {
	fun := ast.Unparen(e.Fun)
	if b.info.Types[fun].IsType() {
		return []value{b.conversion(e)}
	}
	if builtin, ok := typeutil.Callee(b.info, e).(*types.Builtin); ok {
		return b.builtin(e, builtin.Name())
	}
	f := b.callee(e)
	if f == nil {
		b.refuse(e, "a kernel cannot call a function value; call a declared function or method")
	}
	f = f.Origin()
	if recv := f.Signature().Recv(); recv != nil && types.IsInterface(recv.Type()) {
		b.refuse(e, "a kernel cannot call %s through an interface or type parameter; use the concrete type", f.Name())
	}
	if results, ok := b.intrinsic(e, f); ok {
		return results
	}
	src := b.sourceOf(e, f)
	switch {
	case f.Signature().Variadic():
		b.refuse(e, "a kernel cannot call the variadic function %s; give it an array or a slice", f.Name())
	case slices.Contains(b.calling, f):
		b.refuse(e, "a kernel cannot recurse, and %s calls itself; write a loop", f.Name())
	case len(b.calling) > maxCallDepth:
		b.refuse(e, "calls in a kernel nest at most %d deep; flatten the helpers", maxCallDepth)
	}

	var args []value
	if sel, ok := fun.(*ast.SelectorExpr); ok {
		if s := b.info.Selections[sel]; s != nil && s.Kind() == types.MethodVal {
			recv := b.value(sel.X)
			recv.x = members(recv.x, s.Index()[:len(s.Index())-1])
			args = append(args, recv)
		}
	}
	args = append(args, b.values(e.Args, false)...)
	typeArgs, instance := b.instantiate(e, f)

	b.calling = append(b.calling, f)
	defer func() { b.calling = b.calling[:len(b.calling)-1] }()
	if pure := b.function(f, src, typeArgs, instance); pure != nil {
		return b.callPure(pure, args, f.Signature().Results().Len())
	}
	return b.inline(b.newFrame(src, typeArgs), args)
}

func (b *builder) sourceOf(at ast.Node, f *types.Func) source {
	if pkg := b.packages[f.Pkg()]; pkg != nil {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				if d, ok := decl.(*ast.FuncDecl); ok && d.Name.Pos() == f.Pos() && d.Body != nil {
					return source{d, pkg}
				}
			}
		}
	}
	advice := "write it in the kernel subset"
	switch f.Pkg().Path() {
	case "math":
		advice = "use package kmath, which gives the same bits on every device"
	case "math/rand", "math/rand/v2":
		advice = "use package kernel/random"
	case "sync/atomic":
		advice = "use package kernel/atomic"
	case "fmt", "log":
		advice = "write what you want to see to a slice"
	}
	b.refuse(at, "a kernel cannot call %s.%s; %s", f.Pkg().Name(), f.Name(), advice)
	return source{}
}

// instantiate resolves the type parameters of a call; suffix tells the instances apart.
func (b *builder) instantiate(e *ast.CallExpr, f *types.Func) (args map[*types.TypeParam]*ir.Type, suffix string) {
	fun := ast.Unparen(e.Fun)
	switch x := fun.(type) {
	case *ast.IndexExpr:
		fun = x.X
	case *ast.IndexListExpr:
		fun = x.X
	}
	name, _ := fun.(*ast.Ident)
	if sel, ok := fun.(*ast.SelectorExpr); ok {
		name = sel.Sel
	}
	params, given := f.Signature().TypeParams(), b.info.Instances[name].TypeArgs
	if f.Signature().RecvTypeParams().Len() > 0 {
		recv := b.info.Uses[name].(*types.Func).Signature().Recv().Type()
		if p, ok := recv.(*types.Pointer); ok {
			recv = p.Elem()
		}
		params, given = f.Signature().RecvTypeParams(), types.Unalias(recv).(*types.Named).TypeArgs()
	}
	args = map[*types.TypeParam]*ir.Type{}
	for i := range params.Len() {
		if isReference(given.At(i)) {
			b.refuse(e, "a type argument in a kernel cannot be a slice or pointer; let %s take []T or *T", f.Name())
		}
		t := b.irType(e, given.At(i))
		args[params.At(i)] = t
		suffix += "_" + t.Name
	}
	return args, suffix
}

// function lowers a helper on its own, once. It returns nil if the helper has
// effects, can fail or calls something cold: such a helper is inlined.
func (p *program) function(f *types.Func, src source, typeArgs map[*types.TypeParam]*ir.Type, instance string) *ir.Func {
	key := fmt.Sprint(f.Pos(), instance)
	if fn, ok := p.funcs[key]; ok {
		return fn
	}
	sig := f.Signature()
	results := slices.Collect(sig.Results().Variables())
	fn := &ir.Func{}
	_, fn.Cold = load.Directive(src.decl.Doc, load.ColdDirective)
	pure := len(results) > 0 && !takesReferences(sig) && !anyReference(results)
	if pure {
		b := p.newBuilder(&fn.Body)
		b.frame = p.newFrame(src, typeArgs)
		b.standalone(fn, p.globalName(f)+instance)
		pure = prove.Function(fn)
	}
	switch {
	case pure:
		fn.Name = p.universe.Name(p.globalName(f) + instance)
	case fn.Cold:
		p.refuse(src.decl.Name, "a cold function returns a value, takes no slices or pointers, cannot fail and calls nothing cold; change %s or remove %s", f.Name(), load.ColdDirective)
	default:
		fn = nil
	}
	p.funcs[key] = fn
	return fn
}

// standalone lowers the current function into fn. Several results become a struct.
func (b *builder) standalone(fn *ir.Func, name string) {
	sig := b.signature()
	for _, param := range inputs(sig) {
		fn.Params = append(fn.Params, b.parameter(param, b.irType(position{param}, param.Type()), ir.Param))
	}
	var fields []ir.Field
	for r := range sig.Results().Variables() {
		fields = append(fields, ir.Field{Name: fmt.Sprint("r", len(fields)), Type: b.sizedType(b.decl.Type.Results, r.Type())})
	}
	fn.Result = fields[0].Type
	if len(fields) > 1 {
		fn.Result = b.universe.StructOf(name+"_results", fields)
	}
	b.leave = func(at ast.Node, results []value) {
		x := results[0].x
		if len(results) > 1 {
			x = b.declare("results", fn.Result, nil)
			for i, r := range results {
				b.store(at, members(x, []int{i}), r.x)
			}
		}
		b.emit(&ir.Return{X: x})
	}
	b.namedResults()
	b.stmts(b.decl.Body.List)
}

func (b *builder) namedResults() {
	for r := range b.signature().Results().Variables() {
		if r.Name() != "" {
			b.bindZero(r)
		}
	}
}

func (b *builder) callPure(fn *ir.Func, args []value, results int) (all []value) {
	call := &ir.Call{Func: fn}
	for _, a := range args {
		call.Args = append(call.Args, a.x)
	}
	var x ir.Expr = call
	switch {
	case fn.Cold:
		v := b.declare("t", fn.Result, nil)
		b.emit(&ir.Cold{Dst: v, Call: call})
		x = v
	case b.ordered || !fn.Result.IsScalar():
		x = b.hold(x)
	}
	if results == 1 {
		return []value{{x: x}}
	}
	for i := range results {
		all = append(all, value{x: members(x, []int{i})})
	}
	return all
}

// inline lowers the body of a helper in place of its call.
func (b *builder) inline(callee *frame, args []value) (results []value) {
	caller := b.frame
	b.frame = callee
	defer func() { b.frame = caller }()
	sig, body := b.signature(), b.decl.Body
	for i, param := range inputs(sig) {
		if !isReference(param.Type()) {
			b.irType(position{param}, param.Type())
		}
		b.bind(param, args[i])
	}
	b.namedResults()

	if returnsOnce(body, sig) {
		b.leave = func(_ ast.Node, values []value) {
			for i, v := range values {
				results = append(results, b.keep(v, sig.Results().At(i).Type()))
			}
		}
		b.stmts(body.List)
		if len(results) < sig.Results().Len() {
			b.refuse(b.decl.Name, "%s never returns; give its loop a way out", b.decl.Name.Name)
		}
		return results
	}

	name := b.decl.Name.Name
	for r := range sig.Results().Variables() {
		switch {
		case isPointer(r.Type()):
			b.refuse(b.decl.Name, "a helper that returns a pointer can have one return only, at its end; let %s return an index", name)
		case isSlice(r.Type()):
			part := func(what string) ir.Expr { return b.declare(name+what, ir.I64, nil) }
			results = append(results, value{view: &view{off: part("Off"), len: part("Len"), cap: part("Cap")}})
		default:
			results = append(results, value{x: b.declare("result", b.irType(b.decl.Type.Results, r.Type()), nil)})
		}
	}
	b.block(name+"End", func(end *ir.Block) {
		b.leave = func(at ast.Node, values []value) {
			for i, v := range values {
				switch dst := results[i]; {
				case v.view == nil:
					b.store(at, dst.x, v.x)
				case v.view.slice == nil:
					b.refuse(at, "a helper with several returns cannot return a slice of an array; return the bounds")
				default:
					if dst.view.slice == nil {
						dst.view.slice = v.view.slice
					}
					b.storeView(at, dst.view, v.view)
				}
			}
			b.emit(&ir.Break{Block: end})
		}
		b.stmts(body.List)
	})
	for _, r := range results {
		if r.view != nil && r.view.slice == nil {
			b.refuse(b.decl.Name, "%s never returns; give it a way out", name)
		}
	}
	return results
}

// returnsOnce reports whether a function is left only at its end.
func returnsOnce(body *ast.BlockStmt, sig *types.Signature) bool {
	early, last := false, false
	ast.Inspect(body, func(n ast.Node) bool {
		if r, ok := n.(*ast.ReturnStmt); ok {
			last = r == body.List[len(body.List)-1]
			early = early || !last
		}
		return !early
	})
	return !early && (last || sig.Results().Len() == 0)
}
