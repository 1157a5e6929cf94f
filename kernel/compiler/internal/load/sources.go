package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/athrun/athrun/internal/kernelsource"
	"github.com/athrun/athrun/internal/version"
)

// declaration is one at the top level of a package.
type declaration struct {
	node ast.Decl
	pkg  *packages.Package
}

// Sources returns the comments, in package kernelsource's format, for every declaration that a
// package's kernels or the objects in also reach. Those of the standard library and of athrun's other packages are left out,
// so that an upgrade does not make a user's code stale.
func Sources(root *packages.Package, also []types.Object) ([]string, error) {
	digests := map[*packages.Package]map[string]string{}
	var comments []string
	for d := range reached(root, also) {
		if digests[d.pkg] == nil {
			found, err := kernelsource.Digests(slices.DeleteFunc(slices.Clone(d.pkg.GoFiles), isGenerated))
			if err != nil {
				return nil, err
			}
			digests[d.pkg] = found
		}
		path := d.pkg.PkgPath
		if d.pkg == root {
			path = kernelsource.Own
		}
		names := kernelsource.Names(d.node)
		name := names[slices.IndexFunc(names, func(name string) bool { return name != "_" })]
		comments = append(comments, kernelsource.Comment(path, name, digests[d.pkg][name]))
	}
	slices.Sort(comments)
	return comments, nil
}

// reached finds the declarations that kernels use, directly or not.
func reached(root *packages.Package, also []types.Object) map[declaration]bool {
	followed := map[*types.Package]*packages.Package{}
	packages.Visit([]*packages.Package{root}, nil, func(p *packages.Package) {
		if p == root || p.Module != nil && p.Module.Path != version.Module {
			followed[p.Types] = p
		}
	})
	found := map[declaration]bool{}
	var visit func(declaration)
	visit = func(d declaration) {
		if d.node == nil || found[d] {
			return
		}
		found[d] = true
		for node := range ast.Preorder(d.node) {
			name, _ := node.(*ast.Ident)
			object := d.pkg.TypesInfo.Uses[name]
			if _, imported := object.(*types.PkgName); object == nil || imported {
				continue
			}
			if pkg := followed[object.Pkg()]; pkg != nil {
				visit(declaration{declarationAt(pkg, object.Pos()), pkg})
			}
		}
	}
	for f := range Kernels(root) {
		visit(declaration{f, root})
	}
	for _, object := range also {
		if pkg := followed[object.Pkg()]; pkg != nil {
			visit(declaration{declarationAt(pkg, object.Pos()), pkg})
		}
	}
	return found
}

func declarationAt(pkg *packages.Package, pos token.Pos) ast.Decl {
	for _, file := range pkg.Syntax {
		if pos < file.FileStart || pos > file.FileEnd {
			continue
		}
		for _, decl := range file.Decls {
			if decl.Pos() <= pos && pos < decl.End() {
				return decl
			}
		}
	}
	return nil
}
