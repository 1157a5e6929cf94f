package properties

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/job/joboptions"
)

var fileType = reflect.TypeFor[core.File]()

// loader is a property that reads its own core.File.
type loader interface{ Load() error }

// LoadFiles finds every core.File in a component's properties, and has the structs that hold them load them.
func LoadFiles(component reflect.Value) (paths []string, err error) {
	var found fileSearch
	for _, f := range joboptions.SettableFields(component.Type()) {
		if holdsFile(f.Type, map[reflect.Type]bool{}) {
			found.visit(component.FieldByIndex(f.Index), f.Name)
		}
	}
	return found.paths, errors.Join(found.errs...)
}

func holdsFile(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return holdsFile(t.Elem(), seen)
	case reflect.Struct:
		return slices.ContainsFunc(joboptions.SettableFields(t), func(f reflect.StructField) bool { return holdsFile(f.Type, seen) })
	}
	return t == fileType
}

type fileSearch struct {
	paths []string
	errs  []error
}

// visit searches an addressable value, which messages call name.
func (s *fileSearch) visit(v reflect.Value, name string) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == fileType && v.Len() > 0 {
			s.paths = append(s.paths, v.String())
			s.note(name, checkRegular(v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			s.visit(v.Elem(), name)
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			s.visit(v.Index(i), fmt.Sprintf("%s[%d]", name, i))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			item := reflect.New(v.Type().Elem()).Elem()
			item.Set(v.MapIndex(key))
			s.visit(item, fmt.Sprintf("%s[%v]", name, key))
			v.SetMapIndex(key, item)
		}
	case reflect.Struct:
		s.visitStruct(v, name)
	}
}

func (s *fileSearch) visitStruct(v reflect.Value, name string) {
	errsBefore, hasFile := len(s.errs), false
	for _, f := range joboptions.SettableFields(v.Type()) {
		hasFile = hasFile || f.Type == fileType
		s.visit(v.FieldByIndex(f.Index), name+"."+f.Name)
	}
	property, loads := v.Addr().Interface().(loader)
	if loads && hasFile && len(s.errs) == errsBefore {
		s.note(name, guard.Isolate(property.Load))
	}
}

func (s *fileSearch) note(name string, err error) {
	if err != nil {
		s.errs = append(s.errs, fmt.Errorf("%s: %w", name, err))
	}
}

func checkRegular(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	return nil
}
