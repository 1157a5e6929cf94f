//go:build !race

package layout_test

import (
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/athrun/athrun/internal/testenv"
)

func isInternal(p *types.Package) bool {
	return p != nil && strings.HasPrefix(p.Path(), "github.com/athrun/athrun/") && slices.Contains(strings.Split(p.Path(), "/"), "internal")
}

// TestNothingInternalIsReachable finds what go doc does not show: a public type that is defined from an
// internal one, or embeds one, gives users its exported fields and methods too.
func TestNothingInternalIsReachable(t *testing.T) {
	testenv.Program(t, "go")
	config := &packages.Config{Dir: testenv.Root(t), Mode: packages.NeedName | packages.NeedTypes}
	loaded, err := packages.Load(config, "./interfaces/...", "./core/...", "./kernel/...", "./physics/...", "./services/...", "./cmd/athrun/...")
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, p := range loaded {
		if len(p.Errors) > 0 {
			t.Fatal(p.Errors)
		}
		if isInternal(p.Types) || p.Name == "main" {
			continue
		}
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				checked++
				for _, part := range reachable(object) {
					leak := isInternal(part.Pkg())
					types.TypeString(part.Type(), func(q *types.Package) string { leak = leak || isInternal(q); return "" })
					if leak {
						t.Errorf("%s.%s exposes %v", p.Name, name, part)
					}
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("found only %d exported names", checked)
	}
}

// reachable lists an object, and for a type its exported methods and fields, promoted ones included.
func reachable(object types.Object) []types.Object {
	parts := []types.Object{object}
	if _, isType := object.(*types.TypeName); !isType {
		return parts
	}
	for _, receiver := range []types.Type{object.Type(), types.NewPointer(object.Type())} {
		for method := range types.NewMethodSet(receiver).Methods() {
			parts = append(parts, method.Obj())
		}
	}
	var addFields func(t types.Type)
	addFields = func(t types.Type) {
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		if s, ok := t.Underlying().(*types.Struct); ok {
			for field := range s.Fields() {
				if parts = append(parts, field); field.Embedded() {
					addFields(field.Type())
				}
			}
		}
	}
	addFields(object.Type())
	return slices.DeleteFunc(parts, func(o types.Object) bool { return !o.Exported() })
}
