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
	maxInstances  = 32 // of a generic kernel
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
	bundles  map[*types.TypeName]*ir.Bundle
	library  *packages.Package // loaded on first use
	// reached has what the kernels use without naming it in their own text.
	reached []types.Object
}

// builder makes the body of one kernel or function.
type builder struct {
	*program
	*frame
	kernel   *ir.Kernel // nil in a function
	names    ir.Namer
	out      *[]ir.Stmt
	count    int
	fixed    map[*ir.Var]bool // never changes while in scope
	readOnly map[*ir.Var]bool // the parts of a functor behind a pointer receiver
	inPhase  bool
	outside  map[*ir.Var]bool // declared outside the phases of a group
}

// frame is the state of one Go function or function literal, which may be inlined in another.
type frame struct {
	source // of the declaration that it is or stands in
	info   *types.Info
	name   string
	sig    *types.Signature
	body   *ast.BlockStmt
	instance

	// caller made the call at site. It is nil for a kernel, and for a helper that is lowered on its own.
	caller *frame
	site   ast.Node
	depth  int

	vars    map[types.Object]value
	changed map[types.Object]bool
	targets []*target
	leave   func(at ast.Node, results []value) // lowers a return
	// ordered is set in a statement that calls a helper with effects, so that
	// what Go evaluates before the call is kept in variables.
	ordered bool
}

// Kernels translates the kernels of pkg, in source order, with one for each instance of a generic
// kernel. It also returns the declarations that they reach through type arguments.
func Kernels(pkg *packages.Package) (kernels []*ir.Kernel, reached []types.Object, err error) {
	p := &program{root: pkg, packages: map[*types.Package]*packages.Package{}, funcs: map[string]*ir.Func{}, bundles: map[*types.TypeName]*ir.Bundle{}}
	packages.Visit([]*packages.Package{pkg}, nil, func(dep *packages.Package) { p.packages[dep.Types] = dep })
	var errs []error
	for decl, options := range load.Kernels(pkg) {
		instances, err := p.kernels(source{decl, pkg}, options)
		kernels, errs = append(kernels, instances...), append(errs, err)
	}
	return kernels, p.reached, errors.Join(errs...)
}

func (p *program) refuse(at ast.Node, format string, args ...any) {
	panic(refusal{fmt.Errorf("%s: %s", p.root.Fset.Position(at.Pos()), fmt.Sprintf(format, args...))})
}

// trusts reports whether a frame is of athrun's own sorts, searches and sums. Their subscripts are
// right whatever they are given, and are not checked.
func (p *program) trusts(f *frame) bool { return f.pkg == p.library || f.pkg.PkgPath == groupPackage }

// shown is the frame and the place in it that a message names, which are the author's own.
func (b *builder) shown(at ast.Node) (*frame, ast.Node) {
	f := b.frame
	for b.trusts(f) && f.caller != nil {
		f, at = f.caller, f.site
	}
	return f, at
}

func (b *builder) line(f *frame, at ast.Node) string {
	pos := b.root.Fset.Position(at.Pos())
	name := filepath.Base(pos.Filename)
	if f.pkg != b.root {
		name = f.pkg.Name + "/" + name
	}
	return fmt.Sprintf("%s:%d", name, pos.Line)
}

// where is the file, the line and the chain of calls that a fault at run time reports.
func (b *builder) where(at ast.Node) ir.Where {
	f, at := b.shown(at)
	where := ir.Where{Line: b.line(f, at)}
	for ; f.caller != nil; f = f.caller {
		if b.trusts(f) {
			continue
		}
		if b.trusts(f.caller) {
			where.Calls += ", in " + f.name
		} else {
			where.Calls += fmt.Sprintf(", in %s called at %s", f.name, b.line(f.caller, f.site))
		}
	}
	return where
}

// enter makes f the current frame until the result is called.
func (b *builder) enter(f *frame) (leave func()) {
	outer := b.frame
	b.frame = f
	return func() { b.frame = outer }
}

func (p *program) newBuilder(out *[]ir.Stmt) *builder {
	b := &builder{program: p, out: out, fixed: map[*ir.Var]bool{}, readOnly: map[*ir.Var]bool{}, outside: map[*ir.Var]bool{}}
	// The names that generated Go needs to see inside a function.
	b.names.Reserve(types.Universe.Names()...)
	b.names.Reserve("abi", "kernel", "kmath", "math", "bits", "unsafe", "C", "block", "task", "flat", "watch", "mode", "Header", "NX", "NY", "Fault", "SetSpace", "Report")
	return b
}

// newFrame prepares to lower a function, which must be free of type errors.
func (p *program) newFrame(src source, of instance) *frame {
	for _, e := range src.pkg.TypeErrors {
		if src.decl.Pos() <= e.Pos && e.Pos < src.decl.End() {
			panic(refusal{explain(src, e)})
		}
	}
	name, body, info := src.decl.Name, src.decl.Body, src.pkg.TypesInfo
	if body == nil {
		p.refuse(name, "%s has no Go body; write it in Go", name.Name)
	}
	return &frame{
		source: src, info: info, name: name.Name, sig: info.Defs[name].(*types.Func).Signature(), body: body, instance: of,
		vars: map[types.Object]value{}, changed: changedVars(info, body),
	}
}

// position lets an object stand where a syntax node is wanted.
type position struct{ types.Object }

func (p position) End() token.Pos { return p.Pos() }

func (b *builder) fresh(want string) string {
	want = strings.Trim(want, "_")
	if want == "" || !token.IsIdentifier(want) {
		want = "v" + want
	}
	return b.names.Name(want)
}

func (b *builder) newVar(name string, t *ir.Type) *ir.Var {
	return &ir.Var{Name: b.fresh(name), T: t}
}

// spend counts a statement or an inlined call against the limit.
func (b *builder) spend() {
	b.count++
	if b.count > maxStatements {
		b.refuse(b.decl.Name, "the kernel has over %d statements once its helpers are inlined; split it, or call helpers in loops", maxStatements)
	}
}

func (b *builder) emit(s ir.Stmt) {
	b.spend()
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
		block.Label = b.fresh(label)
		b.emit(block)
		return
	}
	b.splice(block.Body)
}

// splice emits statements that were collected.
func (b *builder) splice(list []ir.Stmt) {
	for _, s := range list {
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
