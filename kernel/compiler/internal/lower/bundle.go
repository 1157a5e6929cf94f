package lower

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
	"github.com/athrun/athrun/kernel/compiler/internal/load"
)

// noteBundle checks a struct of slices in a kernel's signature, and names what is generated for it.
func (b *builder) noteBundle(at ast.Node, t types.Type) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		b.refuse(at, "a struct of slices that a kernel takes needs a name; declare it as a type")
	}
	for arg := range named.TypeArgs().Types() {
		if !b.isData(arg) {
			b.refuse(at, "%s cannot have slices among its type arguments here; let its fields be []T", b.typeName(t))
		}
	}
	obj := named.Obj()
	if b.bundles[obj] == nil {
		b.bundles[obj] = b.newBundle(at, named.Origin())
	}
	if !slices.Contains(b.kernel.Bundles, b.bundles[obj]) {
		b.kernel.Bundles = append(b.kernel.Bundles, b.bundles[obj])
	}
}

func (b *builder) newBundle(at ast.Node, t *types.Named) *ir.Bundle {
	obj := t.Obj()
	for f := range t.Underlying().(*types.Struct).Fields() {
		switch {
		case f.Name() == "Host":
			b.refuse(position{f}, "the arrays of %s need the name Host for a method; rename this field", obj.Name())
		case f.Name() != "_" && !f.Exported() && f.Pkg() != b.root.Types:
			b.refuse(at, "a task cannot reach the field %s of %s from this package; export it", f.Name(), b.typeName(t))
		}
	}
	twin := obj.Name() + "Arrays"
	bundle := &ir.Bundle{Type: t, Twin: twin, Make: "Make" + twin, Wrap: "Wrap" + twin}
	if !obj.Exported() {
		letters := []rune(twin)
		capital := strings.ToUpper(string(letters[0])) + string(letters[1:])
		bundle.Make, bundle.Wrap = "make"+capital, "wrap"+capital
	}
	bundle.Foreign = obj.Pkg() != b.root.Types && b.takenByOwnKernels(obj)
	if bundle.Foreign {
		return bundle
	}
	for _, name := range []string{bundle.Twin, bundle.Make, bundle.Wrap} {
		if taken := b.root.Types.Scope().Lookup(name); taken != nil {
			b.refuse(position{taken}, "the arrays of %s need the name %s; rename one of them", obj.Name(), name)
		}
	}
	for _, other := range b.bundles {
		if other != nil && other.Twin == twin && !other.Foreign {
			b.refuse(at, "two structs of slices in this package's kernels are called %s; rename one of them", obj.Name())
		}
	}
	return bundle
}

// takenByOwnKernels reports whether a kernel in the package of a type takes it.
func (p *program) takenByOwnKernels(obj *types.TypeName) bool {
	var holds func(v *types.Var) bool
	holds = func(v *types.Var) bool {
		t := types.Unalias(v.Type())
		if pointer, ok := t.(*types.Pointer); ok && !v.IsField() {
			t = types.Unalias(pointer.Elem())
		}
		if named, ok := t.(*types.Named); ok && named.Obj() == obj {
			return true
		}
		s, ok := t.Underlying().(*types.Struct)
		return ok && slices.ContainsFunc(slices.Collect(s.Fields()), holds)
	}
	pkg := p.packages[obj.Pkg()]
	for decl := range load.Kernels(pkg) {
		if f, ok := pkg.TypesInfo.Defs[decl.Name].(*types.Func); ok && slices.ContainsFunc(inputs(f.Signature()), holds) {
			return true
		}
	}
	return false
}
