package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/load"
	"github.com/athrun/athrun/kernel/compiler/internal/prove"
)

// inputs lists the receiver, if any, and the parameters.
func inputs(sig *types.Signature) []*types.Var {
	list := slices.Collect(sig.Params().Variables())
	if sig.Recv() != nil {
		list = slices.Insert(list, 0, sig.Recv())
	}
	return list
}

func (b *builder) allData(list []*types.Var) bool {
	return !slices.ContainsFunc(list, func(v *types.Var) bool { return !b.isData(v.Type()) })
}

// callsFunction tells a call from a conversion and from the use of a built-in.
func (b *builder) callsFunction(e *ast.CallExpr) bool {
	fun := b.info.Types[ast.Unparen(e.Fun)]
	return !fun.IsType() && !fun.IsBuiltin()
}

// mayHaveEffects reports whether a call can change something that its caller sees.
func (b *builder) mayHaveEffects(e *ast.CallExpr) bool {
	if !b.callsFunction(e) {
		return false
	}
	if b.namedFunc(e.Fun) == nil {
		return true
	}
	if sel, ok := ast.Unparen(e.Fun).(*ast.SelectorExpr); ok && b.info.Selections[sel] != nil {
		if method, _ := b.method(sel); !b.isData(method.Signature().Recv().Type()) {
			return true
		}
	}
	return !b.allData(slices.Collect(b.goType(e.Fun).Underlying().(*types.Signature).Params().Variables()))
}

// callStmt lowers a call whose results are dropped.
func (b *builder) callStmt(e *ast.CallExpr) {
	if !b.print(e) {
		b.call(e)
	}
}

func (b *builder) call(e *ast.CallExpr) []value {
	if b.info.Types[ast.Unparen(e.Fun)].IsType() {
		return []value{b.conversion(e)}
	}
	if builtin, ok := typeutil.Callee(b.info, e).(*types.Builtin); ok {
		return b.builtin(e, builtin.Name())
	}
	fn := b.callee(e.Fun)
	return fn.call(e, b.values(e.Args, false))
}

// callee lowers an expression that is about to be called.
func (b *builder) callee(e ast.Expr) *function {
	if b.namedFunc(e) != nil {
		return b.declared(e, false)
	}
	return b.value(e).fn
}

// callSource lowers a call of a declared function that has a body.
func (b *builder) callSource(at ast.Node, f *types.Func, src source, of instance, args []value) []value {
	callee := b.newFrame(src, of)
	b.descend(at, callee)
	if pure := b.pureFunc(f, callee); pure != nil {
		return b.callPure(pure, args, f.Signature().Results().Len())
	}
	return b.inline(callee, args)
}

// descend notes that the current frame calls another.
func (b *builder) descend(at ast.Node, callee *frame) {
	callee.caller, callee.site, callee.depth = b.frame, at, b.depth+1
	if callee.depth > maxCallDepth {
		b.refuse(at, "calls in a kernel nest at most %d deep; flatten the helpers", maxCallDepth)
	}
	b.spend()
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
	case "sync":
		advice = "use package kernel/atomic, or the phases of a kernel.Group for a barrier"
	case "fmt", "log":
		advice = printAdvice
	case "sort", "slices":
		advice = "use slices.Sort, SortFunc, BinarySearch or BinarySearchFunc, or write a loop"
	}
	b.refuse(at, "a kernel cannot call %s.%s; %s", f.Pkg().Name(), f.Name(), advice)
	return source{}
}

// pureFunc lowers a helper on its own, once. It returns nil if the helper has
// effects, can fail or calls something cold: such a helper is inlined.
func (p *program) pureFunc(f *types.Func, callee *frame) *ir.Func {
	if fn, ok := p.funcs[callee.key]; ok {
		return fn
	}
	results := slices.Collect(callee.sig.Results().Variables())
	fn := &ir.Func{}
	_, fn.Cold = load.Directive(callee.decl.Doc, load.ColdDirective)
	b := p.newBuilder(&fn.Body)
	b.frame = p.newFrame(callee.source, callee.instance)
	b.depth = callee.depth
	name := p.globalName(f) + callee.suffix
	pure := len(results) > 0 && b.allData(inputs(b.sig)) && b.allData(results)
	if pure {
		b.standalone(fn, name)
		pure = prove.Function(fn)
	}
	switch {
	case pure:
		fn.Name = p.universe.Name(name)
	case fn.Cold:
		p.refuse(callee.decl.Name, "a cold function returns a value, takes no slices or pointers, cannot fail or print, and calls nothing cold; change %s or remove %s", f.Name(), load.ColdDirective)
	default:
		fn = nil
	}
	p.funcs[callee.key] = fn
	return fn
}

// standalone lowers the current function into fn. Several results become a struct.
func (b *builder) standalone(fn *ir.Func, name string) {
	sig := b.sig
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
	for r := range b.sig.Results().Variables() {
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

// inline lowers the body of a helper or function literal in place of its call.
func (b *builder) inline(callee *frame, args []value) (results []value) {
	defer b.enter(callee)()
	for i, param := range inputs(b.sig) {
		if b.isData(param.Type()) {
			b.irType(position{param}, param.Type())
		}
		b.bind(param, args[i])
	}
	b.namedResults()
	declared := slices.Collect(b.sig.Results().Variables())

	if returnsOnce(b.body, b.sig) {
		b.leave = func(_ ast.Node, values []value) {
			for i, v := range values {
				results = append(results, b.keep(v, declared[i].Type()))
			}
		}
		b.stmts(b.body.List)
		if len(results) < len(declared) {
			b.refuse(b.decl.Name, "%s never returns; give its loop a way out", b.name)
		}
		return results
	}

	label := strings.ReplaceAll(b.name, " ", "_")
	for _, r := range declared {
		t, name := b.concrete(r.Type()), "result"
		switch {
		case isPointer(t):
			b.refuse(b.decl.Name, "a helper that returns a pointer can have one return only, at its end; let %s return an index", b.name)
		case isFunction(t):
			b.refuse(b.decl.Name, "a helper that returns a function can have one return only, at its end; let the function that %s returns choose", b.name)
		case isSlice(t):
			name = label
		}
		results = append(results, b.zero(position{r}, name, t))
	}
	b.block(label+"End", func(end *ir.Block) {
		b.leave = func(at ast.Node, values []value) {
			for i, v := range values {
				if v.view != nil && v.view.array != nil {
					b.refuse(at, "a helper with several returns cannot return a slice of an array; return the bounds")
				}
				b.storeValue(at, results[i], v, declared[i].Type())
			}
			b.emit(&ir.Break{Block: end})
		}
		b.stmts(b.body.List)
	})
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
		_, isLiteral := n.(*ast.FuncLit)
		return !early && !isLiteral
	})
	return !early && (last || sig.Results().Len() == 0)
}
