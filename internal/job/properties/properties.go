// Package properties reads a component type by reflection: the fields that a job file can set, their
// defaults, and the handles among them.
package properties

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/wiring"
)

// Field is an exported field of a component, which a job file can set.
type Field struct {
	reflect.StructField
	// Wants is the interface of the service or tool to inject, or nil for a plain property.
	Wants reflect.Type
}

// Default names what is injected unless the job says otherwise; empty for nothing.
func (f Field) Default() string {
	if spec, tagged := f.Tag.Lookup("use"); tagged || f.Type.Kind() == reflect.Slice {
		return spec
	}
	name := f.Wants.Name()
	if len(name) > 1 && name[0] == 'I' && name[1] >= 'A' && name[1] <= 'Z' {
		return name[1:]
	}
	return name
}

var fieldCache sync.Map // reflect.Type to func() ([]Field, error)

// Of lists the settable fields of a component type.
func Of(t wiring.Type) ([]Field, error) {
	list, ok := fieldCache.Load(t.Go)
	if !ok {
		list, _ = fieldCache.LoadOrStore(t.Go, sync.OnceValues(func() ([]Field, error) { return listFields(t.Go.Elem()) }))
	}
	return list.(func() ([]Field, error))()
}

func listFields(t reflect.Type) (fields []Field, err error) {
	errs := missedSteps(t)
	for _, f := range reflect.VisibleFields(t) {
		element := f.Type
		if element.Kind() == reflect.Slice {
			element = element.Elem()
		}
		switch {
		case f.Anonymous && f.Type.Kind() == reflect.Pointer:
			errs = append(errs, fmt.Errorf("%v embeds the pointer %v; embed the struct itself", t, f.Type))
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
		case !f.IsExported():
			if IsHandle(f.Type) && f.Tag != "" {
				errs = append(errs, fmt.Errorf("the handle %v.%s must be exported", t, f.Name))
			}
		case element.Kind() == reflect.Interface:
			fields = append(fields, Field{f, element})
		case wiring.AccountOf(reflect.New(element).Interface()) != nil && !hasExported(element):
		case joboptions.Decodable(f.Type):
			fields = append(fields, Field{StructField: f})
		default:
			errs = append(errs, fmt.Errorf("%v.%s is exported, but a %v cannot be a property; unexport it", t, f.Name, f.Type))
		}
	}
	return fields, errors.Join(errs...)
}

// missedSteps finds the methods that look like steps of the life cycle, but would never be called.
func missedSteps(t reflect.Type) (errs []error) {
	component := reflect.New(t)
	for _, step := range []string{"Validate", "Initialize", "Start", "Stop", "Finalize"} {
		method, british := component.MethodByName(step), strings.Replace(step, "ize", "ise", 1)
		switch {
		case method.IsValid() && method.Type() != reflect.TypeFor[func() error]():
			errs = append(errs, fmt.Errorf("%v.%s is a %v, and would never be called; declare it as %[2]s() error, or rename it", t, step, method.Type()))
		case !method.IsValid() && component.MethodByName(british).IsValid():
			errs = append(errs, fmt.Errorf("%v.%s would never be called; the step is spelled %s", t, british, step))
		}
	}
	return errs
}

func hasExported(t reflect.Type) bool {
	for f := range t.Fields() {
		if f.IsExported() {
			return true
		}
	}
	return false
}

// Find looks a field up by its name, in any letter case.
func Find(fields []Field, name string) (Field, bool) {
	for _, f := range fields {
		if strings.EqualFold(f.Name, name) {
			return f, true
		}
	}
	return Field{}, false
}
