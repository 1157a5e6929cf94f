// Package lower translates the kernel subset of Go into the compiler's own
// form, and refuses everything else with a position and advice.
package lower

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/load"
)

// Limits on what a kernel may be.
const (
	maxStatements = 100_000 // after inlining
	maxCallDepth  = 64
	maxTypeSize   = 1 << 24 // bytes
	maxLocalSize  = 1 << 16 // bytes; a GPU thread's stack is small
	maxSlices     = 64
)

// refusal is the panic with which lowering leaves a kernel that it cannot translate.
type refusal struct{ error }

// source is a function declaration and the package that it is in.
type source struct {
	decl *ast.FuncDecl
	pkg  *packages.Package
}

// program is what the kernels of one package share.
type program struct {
	root     *packages.Package
	universe ir.Universe
	packages map[*types.Package]*packages.Package
	funcs    map[string]*ir.Func // by instance; nil for a helper that must be inlined
	calling  []*types.Func
}

// builder makes the body of one kernel or function.
type builder struct {
	*program
	*frame
	names    ir.Namer
	out      *[]ir.Stmt
	count    int
	fixed    map[*ir.Var]bool // never changes while in scope
	readOnly *ir.Var          // a functor behind a pointer receiver
}

// frame is the state of one Go function, which may be inlined in another.
type frame struct {
	source
	info     *types.Info
	typeArgs map[*types.TypeParam]*ir.Type
	vars     map[types.Object]value
	changed  map[types.Object]bool
	targets  []*target
	leave    func(at ast.Node, results []value) // lowers a return
	// ordered is set in a statement that calls a helper with effects, so that
	// what Go evaluates before the call is kept in variables.
	ordered bool
}

// Kernels translates the kernels of pkg, in source order.
func Kernels(pkg *packages.Package) ([]*ir.Kernel, error) {
	p := &program{root: pkg, packages: map[*types.Package]*packages.Package{}, funcs: map[string]*ir.Func{}}
	packages.Visit([]*packages.Package{pkg}, nil, func(dep *packages.Package) { p.packages[dep.Types] = dep })
	var kernels []*ir.Kernel
	var errs []error
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			f, ok := decl.(*ast.FuncDecl)
			if !ok {
				continue
			}
			if options, ok := load.Directive(f.Doc, load.KernelDirective); ok {
				k, err := p.kernel(source{f, pkg}, options)
				kernels, errs = append(kernels, k), append(errs, err)
			}
		}
	}
	return kernels, errors.Join(errs...)
}

func (p *program) refuse(at ast.Node, format string, args ...any) {
	panic(refusal{fmt.Errorf("%s: %s", p.root.Fset.Position(at.Pos()), fmt.Sprintf(format, args...))})
}

// where is the file and line that a fault at run time reports.
func (b *builder) where(at ast.Node) string {
	pos := b.root.Fset.Position(at.Pos())
	name := filepath.Base(pos.Filename)
	if b.pkg != b.root {
		name = b.pkg.Name + "/" + name
	}
	return fmt.Sprintf("%s:%d", name, pos.Line)
}

func (p *program) newBuilder(out *[]ir.Stmt) *builder {
	b := &builder{program: p, out: out, fixed: map[*ir.Var]bool{}}
	// The names that generated Go needs to see inside a function.
	b.names.Reserve(types.Universe.Names()...)
	b.names.Reserve("abi", "kernel", "kmath", "math", "bits", "unsafe", "C", "block", "task", "flat", "watch", "mode", "Header", "NX", "NY", "Fault", "SetSpace", "Report")
	return b
}

// newFrame prepares to lower a function, which must be free of type errors.
func (p *program) newFrame(src source, typeArgs map[*types.TypeParam]*ir.Type) *frame {
	for _, e := range src.pkg.TypeErrors {
		if src.decl.Pos() <= e.Pos && e.Pos < src.decl.End() {
			panic(refusal{e})
		}
	}
	if src.decl.Body == nil {
		p.refuse(src.decl.Name, "%s has no Go body; write it in Go", src.decl.Name.Name)
	}
	info := src.pkg.TypesInfo
	return &frame{source: src, info: info, typeArgs: typeArgs, vars: map[types.Object]value{}, changed: changedVars(info, src.decl.Body)}
}

func (p *program) kernel(src source, options string) (k *ir.Kernel, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			k, err = nil, r.error
		default:
			panic(r)
		}
	}()
	name := src.decl.Name
	k = &ir.Kernel{Name: name.Name}
	b := p.newBuilder(&k.Body)
	b.frame = p.newFrame(src, nil)
	k.Source = b.info.Defs[name].(*types.Func)
	p.calling = []*types.Func{k.Source}
	sig := k.Source.Signature()

	dims, form := 1, "i int"
	if options == "2d" {
		dims, form = 2, "x, y int"
	} else if options != "" {
		p.refuse(name, "unknown option %q; write %s or %[2]s 2d", options, load.KernelDirective)
	}
	switch {
	case sig.Results().Len() > 0:
		p.refuse(src.decl.Type.Results, "a kernel returns nothing; write the result to a slice argument")
	case sig.TypeParams().Len()+sig.RecvTypeParams().Len() > 0:
		p.refuse(name, "a kernel cannot be generic; write one kernel for each type, and let them call a generic helper")
	case sig.Variadic():
		p.refuse(name, "a kernel cannot be variadic; take a slice")
	case name.Name == "_":
		p.refuse(name, "a kernel needs a name")
	}
	for i := range dims {
		if i >= sig.Params().Len() || !types.Identical(sig.Params().At(i).Type(), types.Typ[types.Int]) {
			p.refuse(src.decl.Type.Params, "a kernel's parameters begin with its index; write %s(%s, ...)", name.Name, form)
		}
		index := b.parameter(sig.Params().At(i), ir.I64, ir.Index)
		k.Indices = append(k.Indices, index)
	}
	if recv := sig.Recv(); recv != nil {
		b.functor(k, recv)
	}
	for i := dims; i < sig.Params().Len(); i++ {
		k.Args = append(k.Args, b.argument(sig.Params().At(i)))
	}
	if len(k.Slices()) > maxSlices {
		p.refuse(name, "a kernel takes at most %d slices; group them in structs", maxSlices)
	}
	for _, suffix := range []string{"Task", "CPU"} {
		taken := p.root.Types.Scope().Lookup(name.Name + suffix)
		if sig.Recv() != nil {
			taken, _, _ = types.LookupFieldOrMethod(sig.Recv().Type(), true, p.root.Types, name.Name+suffix)
		}
		if taken != nil {
			p.refuse(position{taken}, "the kernel %s needs the name %s; rename one of them", name.Name, taken.Name())
		}
	}
	k.Name = p.universe.Name(k.Name)
	b.leave = func(ast.Node, []value) { b.emit(&ir.Return{}) }
	b.stmts(src.decl.Body.List)
	return k, nil
}

// position lets an object stand where a syntax node is wanted.
type position struct{ types.Object }

func (p position) End() token.Pos { return p.Pos() }

func (b *builder) parameter(param *types.Var, t *ir.Type, role ir.Role) *ir.Var {
	v := b.newVar(param.Name(), t)
	v.Role, b.fixed[v] = role, !b.changed[param]
	b.vars[param] = value{x: v}
	return v
}

func (b *builder) functor(k *ir.Kernel, recv *types.Var) {
	t := types.Unalias(recv.Type())
	pointer, isPointer := t.(*types.Pointer)
	if isPointer {
		t = types.Unalias(pointer.Elem())
	}
	v := b.parameter(recv, b.irType(position{recv}, t), ir.Param)
	if isPointer {
		b.readOnly, b.fixed[v] = v, true
	}
	k.Name = t.(*types.Named).Obj().Name() + "_" + k.Name
	k.Receiver = &ir.Arg{Var: v, Source: t}
	k.Args = append(k.Args, k.Receiver)
}

func (b *builder) argument(param *types.Var) *ir.Arg {
	at := position{param}
	switch t := param.Type().Underlying().(type) {
	case *types.Pointer:
		b.refuse(at, "a kernel cannot take a pointer; pass %s by value, or as a slice if the kernel writes to it", param.Name())
	case *types.Slice:
		s := &ir.Slice{Name: b.name(param.Name()), Elem: b.sizedType(at, t.Elem())}
		whole := &view{slice: s, off: ir.Int(0), len: &ir.Len{Slice: s}, cap: &ir.Len{Slice: s}}
		b.bind(param, value{view: whole})
		return &ir.Arg{Slice: s, Source: t.Elem()}
	}
	return &ir.Arg{Var: b.parameter(param, b.irType(at, param.Type()), ir.Param), Source: param.Type()}
}

func (b *builder) name(want string) string {
	want = strings.Trim(want, "_")
	if want == "" || !token.IsIdentifier(want) {
		want = "v" + want
	}
	return b.names.Name(want)
}

func (b *builder) newVar(name string, t *ir.Type) *ir.Var {
	return &ir.Var{Name: b.name(name), T: t}
}

func (b *builder) emit(s ir.Stmt) {
	b.count++
	if b.count > maxStatements {
		b.refuse(b.decl.Name, "the kernel has over %d statements once its helpers are inlined; split it, or call helpers in loops", maxStatements)
	}
	if !ir.Ends(*b.out) {
		*b.out = append(*b.out, s)
	}
}

// collect returns the statements that f emits.
func (b *builder) collect(f func()) (list []ir.Stmt) {
	outer := b.out
	b.out = &list
	f()
	b.out = outer
	return list
}

// block emits what f emits, inside a block if it breaks out of that.
func (b *builder) block(label string, f func(*ir.Block)) {
	block := &ir.Block{}
	block.Body = b.collect(func() { f(block) })
	dropLastBreaks(&block.Body, block)
	if ir.Breaks(block.Body, block) > 0 {
		block.Label = b.name(label)
		b.emit(block)
		return
	}
	for _, s := range block.Body {
		b.count--
		b.emit(s)
	}
}

// dropLastBreaks removes the breaks that lead where control would go anyway.
func dropLastBreaks(body *[]ir.Stmt, block *ir.Block) {
	if n := len(*body); n > 0 {
		switch s := (*body)[n-1].(type) {
		case *ir.Break:
			if s.Block == block {
				*body = (*body)[:n-1]
			}
		case *ir.If:
			dropLastBreaks(&s.Then, block)
			dropLastBreaks(&s.Else, block)
		}
	}
}

// changedVars finds the variables that may change after their declaration:
// those assigned to, and those of which a pointer or slice is taken.
func changedVars(info *types.Info, body *ast.BlockStmt) map[types.Object]bool {
	changed := map[types.Object]bool{}
	// inside marks the variable that holds the storage which x[i] or x.f is part of.
	var mark, inside func(ast.Expr)
	inside = func(x ast.Expr) {
		if t := info.TypeOf(x); t != nil && !isReference(t) {
			mark(x)
		}
	}
	mark = func(e ast.Expr) {
		switch e := ast.Unparen(e).(type) {
		case *ast.Ident:
			changed[info.Uses[e]] = true
		case *ast.SelectorExpr:
			inside(e.X)
		case *ast.IndexExpr:
			inside(e.X)
		}
	}
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, e := range n.Lhs {
				mark(e)
			}
		case *ast.RangeStmt:
			mark(n.Key)
			mark(n.Value)
		case *ast.IncDecStmt:
			mark(n.X)
		case *ast.UnaryExpr:
			if n.Op == token.AND {
				mark(n.X)
			}
		case *ast.SliceExpr:
			inside(n.X)
		case *ast.SelectorExpr:
			if s := info.Selections[n]; s != nil && s.Kind() == types.MethodVal {
				if isReference(s.Obj().(*types.Func).Signature().Recv().Type()) {
					inside(n.X)
				}
			}
		}
		return true
	})
	return changed
}
