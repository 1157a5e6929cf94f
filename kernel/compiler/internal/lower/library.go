package lower

import (
	"go/ast"
	"go/parser"
	"go/types"

	"golang.org/x/tools/go/packages"

	"github.com/athrun/athrun/kernel/compiler/internal/standin"
)

// standIn returns the function that a kernel runs in the place of f, which is mostly f itself.
func (p *program) standIn(f *types.Func) *types.Func {
	if path := f.Pkg().Path(); path != "slices" && path != "cmp" {
		return f
	}
	if p.library == nil {
		p.loadLibrary()
	}
	if own, ok := p.library.Types.Scope().Lookup(f.Name()).(*types.Func); ok {
		return own
	}
	return f
}

// loadLibrary type-checks package standin, which the kernels' package does not import.
func (p *program) loadLibrary() {
	file, err := parser.ParseFile(p.root.Fset, "standin.go", standin.Source, parser.SkipObjectResolution)
	if err != nil {
		panic(refusal{err})
	}
	pkg := &packages.Package{Name: "standin", Syntax: []*ast.File{file}, TypesInfo: &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Instances:  map[*ast.Ident]types.Instance{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	pkg.Types, err = new(types.Config).Check(pkg.Name, p.root.Fset, pkg.Syntax, pkg.TypesInfo)
	if err != nil {
		panic(refusal{err})
	}
	p.library, p.packages[pkg.Types] = pkg, pkg
}
