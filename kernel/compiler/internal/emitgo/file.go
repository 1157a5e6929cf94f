// Package emitgo writes the Go side of a package's kernels: the functions that
// authors call, the bridge to C, and a copy of each kernel with explicit
// rounding, which runs without cgo and in checking mode.
//
// The copy has types of its own with the layout of the author's, because it may
// need fields that another package does not export.
package emitgo

import (
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/ir"
)

const (
	abiPath        = "github.com/athrun/athrun/kernel/abi"
	kmathPath      = "github.com/athrun/athrun/kernel/kmath"
	interfacesPath = "github.com/athrun/athrun/interfaces"
	kernelPath     = "github.com/athrun/athrun/kernel"
)

// maxCopiedValue is the size in bytes above which an argument is read in place.
const maxCopiedValue = 64

// file is a Go file in the making.
type file struct {
	pkg     *types.Package
	text    *strings.Builder
	imports map[string]string // path to name
	defined map[string]bool
	bundles map[*types.TypeName]*ir.Bundle
	later   []func() // definitions that follow the kernels
}

func newFile(pkg *types.Package) *file {
	return &file{pkg: pkg, text: &strings.Builder{}, imports: map[string]string{}, defined: map[string]bool{}, bundles: map[*types.TypeName]*ir.Bundle{}}
}

func (f *file) line(format string, args ...any) { fmt.Fprintf(f.text, format+"\n", args...) }

// use imports a package whose name is the end of its path.
func (f *file) use(path string) string { return f.useAs(path, path[strings.LastIndex(path, "/")+1:]) }

func (f *file) useAs(path, name string) string {
	if f.imports[path] == "" {
		for f.pkg.Scope().Lookup(name) != nil || slices.Contains(slices.Collect(maps.Values(f.imports)), name) {
			name += "_"
		}
		f.imports[path] = name
	}
	return f.imports[path]
}

// sourceName spells one of the author's types.
func (f *file) sourceName(t types.Type) string {
	return types.TypeString(t, func(p *types.Package) string {
		if p == f.pkg {
			return ""
		}
		return f.useAs(p.Path(), p.Name())
	})
}

func (f *file) typeList(list []types.Type) string {
	var names []string
	for _, t := range list {
		names = append(names, f.sourceName(t))
	}
	return strings.Join(names, ", ")
}

// typeParams returns the brackets that declare type parameters and those that pass them on, or nothing.
func (f *file) typeParams(list *types.TypeParamList) (declared, passed string) {
	var declarations, names []string
	for param := range list.TypeParams() {
		names = append(names, param.Obj().Name())
		declarations = append(declarations, param.Obj().Name()+" "+f.sourceName(param.Constraint()))
	}
	if names == nil {
		return "", ""
	}
	return "[" + strings.Join(declarations, ", ") + ",]", "[" + strings.Join(names, ", ") + "]"
}

// once queues a definition, unless it has been queued. It returns name.
func (f *file) once(name string, write func()) string {
	if !f.defined[name] {
		f.defined[name], f.later = true, append(f.later, write)
	}
	return name
}

func (f *file) typeName(t *ir.Type) string {
	switch t.Kind {
	case ir.Boolean:
		return "bool"
	case ir.Signed:
		return fmt.Sprint("int", t.Bits())
	case ir.Unsigned:
		return fmt.Sprint("uint", t.Bits())
	case ir.Float:
		return fmt.Sprint("float", t.Bits())
	case ir.Array:
		return fmt.Sprintf("[%d]%s", t.Len, f.typeName(t.Elem))
	}
	return f.once("t_"+t.Name, func() {
		f.line("\ntype t_%s struct {", t.Name)
		for i, field := range t.Fields {
			f.line("%s %s", t.FieldName(i), f.typeName(field.Type))
		}
		f.line("}")
	})
}

func (f *file) funcName(fn *ir.Func) string {
	return f.once("f_"+fn.Name, func() {
		var params []string
		for _, p := range fn.Params {
			params = append(params, p.Name+" "+f.typeName(p.T))
		}
		f.line("\nfunc f_%s(%s) %s {", fn.Name, strings.Join(params, ", "), f.typeName(fn.Result))
		f.newWriter(nil, fn.Body).stmts(fn.Body)
		f.line("}")
	})
}

// finish puts the heading, the package clause, preamble and the imports before
// what has been written, and formats it.
func (f *file) finish(heading, preamble string) ([]byte, error) {
	for i := 0; i < len(f.later); i++ {
		f.later[i]()
	}
	var standard, others []string
	for _, path := range slices.Sorted(maps.Keys(f.imports)) {
		spec := fmt.Sprintf("%q", path)
		if name := f.imports[path]; name != path && !strings.HasSuffix(path, "/"+name) {
			spec = name + " " + spec
		}
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") {
			others = append(others, spec)
		} else {
			standard = append(standard, spec)
		}
	}
	source := fmt.Sprintf("%s\npackage %s\n\n%s\nimport (\n%s\n\n%s\n)\n%s",
		heading, f.pkg.Name(), preamble, strings.Join(standard, "\n"), strings.Join(others, "\n"), f.text)
	formatted, err := format.Source([]byte(source))
	if err != nil {
		return nil, fmt.Errorf("the kernel compiler wrote bad Go for %s, which is a bug in athrun: %w", f.pkg.Path(), err)
	}
	return formatted, nil
}
