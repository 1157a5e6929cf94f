package emitgo

import (
	"go/types"
	"slices"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

// bundleOf returns the description of t if it is a struct of slices, and otherwise nil.
func (f *file) bundleOf(t types.Type) *ir.Bundle {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return f.bundles[named.Obj()]
	}
	return nil
}

// taskType spells the type that a task takes where its kernel takes t.
func (f *file) taskType(t types.Type) string {
	if elem, isPointer := pointedAt(t); isPointer {
		return "*" + f.taskType(elem)
	}
	if slice, ok := t.Underlying().(*types.Slice); ok {
		return f.use(kernelPath) + ".Array[" + f.sourceName(slice.Elem()) + "]"
	}
	bundle := f.bundleOf(t)
	if bundle == nil {
		return f.sourceName(t)
	}
	name := bundle.Twin
	if home := bundle.Type.Obj().Pkg(); bundle.Foreign {
		name = f.useAs(home.Path(), home.Name()) + "." + name
	}
	if args := types.Unalias(t).(*types.Named).TypeArgs(); args != nil {
		name += "[" + f.typeList(slices.Collect(args.Types())) + "]"
	}
	return name
}

// leaves calls visit for each field of a struct of slices that is not another such struct, with the
// selectors that lead to it. elem is nil unless the field is a slice.
func (f *file) leaves(t types.Type, path string, visit func(path string, elem types.Type)) {
	for field := range t.Underlying().(*types.Struct).Fields() {
		path := path + "." + field.Name()
		switch slice, isSlice := field.Type().Underlying().(*types.Slice); {
		case field.Name() == "_":
		case isSlice:
			visit(path, slice.Elem())
		case f.bundleOf(field.Type()) != nil:
			f.leaves(field.Type(), path, visit)
		default:
			visit(path, nil)
		}
	}
}

// bundle notes a struct of slices, and queues the definition of its twin.
func (f *file) bundle(b *ir.Bundle) {
	f.bundles[b.Type.Obj()] = b
	if !b.Foreign {
		f.once("twin "+b.Twin, func() { f.twin(b) })
	}
}

func (f *file) twin(b *ir.Bundle) {
	kernel, event := f.use(kernelPath), "evt *"+f.use(interfacesPath)+".Event"
	declared, passed := f.typeParams(b.Type.TypeParams())
	source, twin := b.Type.Obj().Name(), b.Twin+passed
	if home := b.Type.Obj().Pkg(); home != f.pkg {
		source = f.useAs(home.Path(), home.Name()) + "." + source
	}

	f.line("\n// %s is %s as a task takes it, with an array for each slice.", b.Twin, source)
	f.line("type %s%s struct {", b.Twin, declared)
	for field := range b.Type.Underlying().(*types.Struct).Fields() {
		if field.Name() != "_" {
			f.line("%s %s", field.Name(), f.taskType(field.Type()))
		}
	}
	f.line("}")

	f.line("\n// %s returns arrays of n zeroed elements each, as kernel.Make does.", b.Make)
	f.line("func %s%s(%s, n int) (arrays %s) {", b.Make, declared, event, twin)
	f.leaves(b.Type, "", func(path string, elem types.Type) {
		if elem != nil {
			f.line("arrays%s = %s.Make[%s](evt, n)", path, kernel, f.sourceName(elem))
		}
	})
	f.line("return arrays\n}")

	f.line("\n// %s makes each slice an array, as kernel.Wrap does.", b.Wrap)
	f.line("func %s%s(%s, values %s) (arrays %s) {", b.Wrap, declared, event, source+passed, twin)
	f.leaves(b.Type, "", func(path string, elem types.Type) {
		if elem != nil {
			f.line("arrays%s = %s.Wrap(evt, values%[1]s)", path, kernel)
		} else {
			f.line("arrays%s = values%[1]s", path)
		}
	})
	f.line("return arrays\n}")

	f.line("\n// Host returns the elements of all the arrays, as kernel.Array.Host does.")
	f.line("func (arrays %s) Host(%s) (values %s, err error) {", twin, event, source+passed)
	f.leaves(b.Type, "", func(path string, elem types.Type) {
		if elem != nil {
			f.line("values%s, err = arrays%[1]s.Host(evt)\nif err != nil {\nreturn %s{}, err\n}", path, source+passed)
		} else {
			f.line("values%s = arrays%[1]s", path)
		}
	})
	f.line("return values, nil\n}")
}
