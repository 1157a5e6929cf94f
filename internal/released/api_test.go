//go:build !race

package released_test

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/athrun/athrun/internal/testenv"
)

const module = "github.com/athrun/athrun/"

func publicPackages(t *testing.T) (public []*types.Package) {
	testenv.Program(t, "go")
	config := &packages.Config{Dir: testenv.Root(t), Mode: packages.NeedName}
	all, err := packages.Load(config, "./...")
	check(t, err)
	var paths []string
	for _, p := range all {
		folders := strings.Split(strings.TrimPrefix(p.PkgPath, module), "/")
		if p.Name != "main" && !slices.Contains(folders, "internal") && folders[0] != "bench" && folders[0] != "docs" {
			paths = append(paths, p.PkgPath)
		}
	}
	config.Mode |= packages.NeedTypes
	loaded, err := packages.Load(config, paths...)
	check(t, err)
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		public = append(public, p.Types)
	}
	return public
}

// api describes what a program can rely on, a fact to a line. Text outlasts the compiler's export data,
// and can leave out what is free to change: names of parameters, unexported parts, and where a type that
// has a public name is defined.
type api struct {
	// names has the one name by which the lines call a type, for each of its names.
	names map[string]string
	lines []string
}

func qualifier(p *types.Package) string { return strings.TrimPrefix(p.Path(), module) }

func nameOf(o types.Object) string { return qualifier(o.Pkg()) + "." + o.Name() }

// goSurface calls a type that has several names by the one under which it is pinned.
func goSurface(public []*types.Package, pinned []string) []string {
	a := api{names: map[string]string{}}
	var exported []types.Object
	for _, p := range public {
		a.lines = append(a.lines, "go package "+qualifier(p))
		for _, name := range p.Scope().Names() {
			if token.IsExported(name) {
				exported = append(exported, p.Scope().Lookup(name))
			}
		}
	}
	for _, o := range exported {
		alias, ok := o.Type().(*types.Alias)
		if !ok || alias.Obj() != o {
			continue
		}
		if named, ok := types.Unalias(alias).(*types.Named); ok && slices.Contains(pinned, "go "+nameOf(o)+": type") {
			a.names[nameOf(named.Obj())] = nameOf(o)
		}
	}
	for _, o := range exported {
		a.describe(o)
	}
	return a.lines
}

func (a *api) add(subject, fact string) { a.lines = append(a.lines, "go "+subject+": "+fact) }

func (a *api) describe(o types.Object) {
	name := nameOf(o)
	switch o := o.(type) {
	case *types.Const:
		a.add(name, fmt.Sprintf("const %s = %s", a.spell(o.Type()), o.Val().ExactString()))
	case *types.Var:
		a.add(name, "var "+a.spell(o.Type()))
	case *types.Func:
		a.add(name, a.spell(o.Type()))
	case *types.TypeName:
		named, isNamed := types.Unalias(o.Type()).(*types.Named)
		if !isNamed || a.call(named.Obj()) != name {
			a.add(name, "alias of "+a.spell(o.Type()))
			return
		}
		a.describeType(name, named.Origin())
	}
}

func (a *api) describeType(name string, t *types.Named) {
	a.add(name, "type")
	if t.TypeParams().Len() > 0 {
		a.add(name, "generic in "+a.spellParameters(t.TypeParams()))
	}
	values := types.NewMethodSet(t)
	var methods []string
	for _, set := range []*types.MethodSet{values, types.NewMethodSet(types.NewPointer(t))} {
		for method := range set.Methods() {
			if m := method.Obj(); m.Exported() {
				methods = append(methods, m.Name())
				a.add(name+"."+m.Name(), "method "+a.spell(method.Type()))
				if set == values && !types.IsInterface(t) {
					a.add(name+"."+m.Name(), "callable on a value")
				}
			}
		}
	}
	switch under := t.Underlying().(type) {
	case *types.Struct:
		a.describeFields(name, under)
	case *types.Interface:
		// One more method would break those who implement it.
		if under.NumMethods() > len(methods) {
			methods = append(methods, "unexported")
		}
		a.add(name, fmt.Sprintf("interface of exactly %v", methods))
		if !under.IsMethodSet() {
			a.add(name, "constraint "+a.spell(under))
		}
	default:
		a.add(name, "defined as "+a.spell(under))
	}
}

func (a *api) describeFields(name string, s *types.Struct) {
	plainData := s.NumFields() > 0
	for field := range s.Fields() {
		plainData = plainData && field.Exported()
	}
	if plainData && types.Comparable(s) {
		a.add(name, "comparable")
	}
	var addFields func(s *types.Struct)
	addFields = func(s *types.Struct) {
		for field := range s.Fields() {
			if field.Exported() {
				a.add(name+"."+field.Name(), "field "+a.spell(field.Type()))
			}
			if inner, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
				addFields(inner)
			}
		}
	}
	addFields(s)
}

func (a *api) call(o *types.TypeName) string {
	if o.Pkg() == nil {
		return o.Name()
	}
	return cmp.Or(a.names[nameOf(o)], nameOf(o))
}

func (a *api) spell(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		var arguments []string
		for argument := range t.TypeArgs().Types() {
			arguments = append(arguments, a.spell(argument))
		}
		if len(arguments) == 0 {
			return a.call(t.Obj())
		}
		return a.call(t.Obj()) + "[" + strings.Join(arguments, ", ") + "]"
	case *types.TypeParam:
		return fmt.Sprint("T", t.Index())
	case *types.Pointer:
		return "*" + a.spell(t.Elem())
	case *types.Slice:
		return "[]" + a.spell(t.Elem())
	case *types.Map:
		return "map[" + a.spell(t.Key()) + "]" + a.spell(t.Elem())
	case *types.Signature:
		text := "func" + a.spellParameters(t.TypeParams()) + a.spellTuple(t.Params(), t.Variadic())
		if t.Results().Len() > 0 {
			text += " " + a.spellTuple(t.Results(), false)
		}
		return text
	case *types.Interface:
		if t.Empty() {
			return "any"
		}
	}
	return types.TypeString(types.Unalias(t), qualifier)
}

func (a *api) spellTuple(tuple *types.Tuple, variadic bool) string {
	var parts []string
	for v := range tuple.Variables() {
		parts = append(parts, a.spell(v.Type()))
	}
	if variadic {
		parts[len(parts)-1] = "..." + strings.TrimPrefix(parts[len(parts)-1], "[]")
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (a *api) spellParameters(list *types.TypeParamList) string {
	var parts []string
	for p := range list.TypeParams() {
		parts = append(parts, a.spell(p)+" "+a.spell(p.Constraint()))
	}
	if len(parts) == 0 {
		return ""
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// oneImport is a types.Importer that has one package.
type oneImport struct{ *types.Package }

func (i oneImport) Import(string) (*types.Package, error) { return i.Package, nil }

func TestWhichChangesBreakTheAPI(t *testing.T) {
	compile := func(path, source string, imported *types.Package) *types.Package {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "", source, 0)
		check(t, err)
		p, err := (&types.Config{Importer: oneImport{imported}}).Check(module+path, files, []*ast.File{file}, nil)
		check(t, err)
		return p
	}
	home := compile("internal/home", `package home; type Moved struct{ N int }; func (Moved) Len() int`, nil)
	const released = `package p; import "home"; var _ home.Moved
		type Event struct{ N int }; func (Event) Len() int
		type Alias = Event
		type Runner interface{ Run(evt *Event) error }
		func Make[T any](evt *Event, n int) []T { return nil }
		const Limit = 3`
	pinned := goSurface([]*types.Package{compile("p", released, home)}, nil)
	for _, c := range []struct {
		from, to string
		breaks   bool
	}{
		{`N int`, `N, M int`, false},
		{`const`, `func New(); const`, false},
		{`evt \*Event`, `e *Alias`, false},
		{`\bT\b`, `Element`, false},
		{`type Event .*`, `type Event = home.Moved`, false},
		{`error }`, `error; Stop() }`, true},
		{`error }`, `error; stop() }`, true},
		{`n int`, `n int64`, true},
		{`n int`, `n ...int`, true},
		{`T any`, `T comparable`, true},
		{`N int`, `M int`, true},
		{`N int`, `N int; More []int`, true},
		{`\(Event\)`, `(*Event)`, true},
		{`Alias = `, `Alias `, true},
		{`= 3`, `= 4`, true},
	} {
		changed := compile("p", regexp.MustCompile(c.from).ReplaceAllString(released, c.to), home)
		if lost := broken(pinned, goSurface([]*types.Package{changed}, pinned)); (len(lost) > 0) != c.breaks {
			t.Errorf("%s to %s breaks %q", c.from, c.to, lost)
		}
	}
}
