package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// instance is a declared function with its type arguments.
type instance struct {
	// typeArgs has those of the functions in named too, as an argument may mention their parameters.
	typeArgs map[*types.TypeParam]types.Type
	// named lists the functions through whose text this one was reached, and ends with itself.
	named []*types.Func
	// key tells all instances apart, and suffix is for the names of generated code.
	key, suffix string
}

// concrete replaces t if it is a type parameter. The types inside it are left for later calls.
func (b *builder) concrete(t types.Type) types.Type {
	t = types.Unalias(t)
	if param, ok := t.(*types.TypeParam); ok {
		return b.concrete(b.typeArgs[param])
	}
	return t
}

// instantiate returns the instance of f that the current frame names.
func (b *builder) instantiate(at ast.Node, f *types.Func, args []types.Type) instance {
	if slices.Contains(b.named, f) {
		b.refuse(at, "a kernel cannot recurse, and %s calls itself; write a loop", f.Name())
	}
	of := instance{typeArgs: map[*types.TypeParam]types.Type{}, named: append(slices.Clip(b.named), f), key: fmt.Sprint(f.Pos())}
	maps.Copy(of.typeArgs, b.typeArgs)
	for i, arg := range args {
		arg = b.concrete(arg)
		of.typeArgs[ir.TypeParams(f).At(i)] = arg
		of.key += " " + b.typeKey(arg)
		if b.isData(arg) {
			of.suffix += "_" + b.irType(at, arg).Name
		}
	}
	return of
}

// typeKey is the same for two types only if they are identical.
func (b *builder) typeKey(t types.Type) string {
	switch t := t.(type) {
	case *types.Basic:
		return t.Name()
	case *types.Named:
		if obj := t.Obj(); t.TypeArgs() == nil && obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope() {
			return t.String()
		}
	}
	return fmt.Sprintf("%p in (%s)", t, b.key)
}

// kernelInstances lists the type arguments for which a kernel is compiled: those of the package's
// declarations "var _ = kernel[T]" or, without any, all that its constraints list.
func (p *program) kernelInstances(src source, f *types.Func) [][]types.Type {
	all := [][]types.Type{nil}
	if ir.TypeParams(f).Len() == 0 {
		return all
	}
	example := fmt.Sprintf("var _ = %s[float32]", f.Name())
	if f.Signature().Recv() != nil {
		example = fmt.Sprintf("var _ = (*%s[float32]).%s", receiverNamed(f).Obj().Name(), f.Name())
	}
	if declared := p.declaredInstances(f); declared != nil {
		all = declared
	} else {
		for param := range ir.TypeParams(f).TypeParams() {
			terms := listedTypes(param.Constraint())
			if len(terms) == 0 {
				p.refuse(src.decl.Name, "the constraint of %s does not list its types; name each instance that you need, as in: %s", param.Obj().Name(), example)
			}
			var longer [][]types.Type
			for _, args := range all[:min(len(all), maxInstances+1)] {
				for _, term := range terms {
					longer = append(longer, append(slices.Clip(args), term))
				}
			}
			all = longer
		}
	}
	if len(all) > maxInstances {
		p.refuse(src.decl.Name, "a generic kernel has at most %d instances; name each one that you need, as in: %s", maxInstances, example)
	}
	return all
}

// listedTypes returns the types that a constraint names and that meet it.
func listedTypes(constraint types.Type) (list []types.Type) {
	var visit func(t types.Type)
	visit = func(t types.Type) {
		switch u := t.Underlying().(type) {
		case *types.Interface:
			for embedded := range u.EmbeddedTypes() {
				visit(embedded)
			}
		case *types.Union:
			for term := range u.Terms() {
				visit(term.Type())
			}
		default:
			basic, isBasic := u.(*types.Basic)
			usable := !isBasic || basicTypes[basic.Kind()] != nil
			known := slices.ContainsFunc(list, func(other types.Type) bool { return types.Identical(t, other) })
			if usable && !known && types.Satisfies(t, constraint.Underlying().(*types.Interface)) {
				list = append(list, t)
			}
		}
	}
	visit(constraint)
	return list
}

// declaredInstances finds the package's declarations "var _ = f[T]" and "var _ = R[T].f".
func (p *program) declaredInstances(f *types.Func) (list [][]types.Type) {
	info := p.root.TypesInfo
	for _, file := range p.root.Syntax {
		for _, decl := range file.Decls {
			vars, ok := decl.(*ast.GenDecl)
			if !ok || vars.Tok != token.VAR {
				continue
			}
			for _, spec := range vars.Specs {
				for _, e := range spec.(*ast.ValueSpec).Values {
					name := funcName(e)
					used, ok := info.Uses[name].(*types.Func)
					if !ok || used.Origin() != f {
						continue
					}
					args := typeArgsOf(info, name, used)
					same := func(other []types.Type) bool { return slices.EqualFunc(args, other, types.Identical) }
					if len(args) == ir.TypeParams(f).Len() && !slices.ContainsFunc(list, same) {
						list = append(list, args)
						p.noteReached(e)
					}
				}
			}
		}
	}
	return list
}

// noteReached records what an expression of the kernels' package names.
func (p *program) noteReached(e ast.Expr) {
	for node := range ast.Preorder(e) {
		if name, ok := node.(*ast.Ident); ok {
			if t, ok := p.root.TypesInfo.Uses[name].(*types.TypeName); ok {
				p.reached = append(p.reached, t)
			}
		}
	}
}

// typeArgsOf returns the type arguments of f, which is written as name.
func typeArgsOf(info *types.Info, name *ast.Ident, f *types.Func) []types.Type {
	if f.Signature().Recv() != nil {
		return slices.Collect(receiverNamed(f).TypeArgs().Types())
	}
	return slices.Collect(info.Instances[name].TypeArgs.Types())
}

// receiverNamed is the type that a method belongs to.
func receiverNamed(method *types.Func) *types.Named {
	t := types.Unalias(method.Signature().Recv().Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	return t.(*types.Named)
}
