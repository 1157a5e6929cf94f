package connect

import (
	"fmt"
	"reflect"

	"github.com/athrun/athrun/internal/job/properties"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/wiring"
)

// StrayHandles finds handles and accumulators in exported fields where they are not connected, such
// as in a map. A component that calls Use is taken to know that, and may have passed it copies.
func StrayHandles(instances []*resolve.Instance) (errs []error) {
	for _, in := range instances {
		if len(wiring.BaseOf(in.Component).Added) > 0 {
			continue
		}
		met := map[any]bool{in.Component: true}
		in.Handles(func(handle any, _ string) { met[handle] = true })
		for _, f := range reflect.VisibleFields(in.Value().Type()) {
			if !f.IsExported() || f.Anonymous {
				continue
			}
			if stray := strayHandle(in.Value().FieldByIndex(f.Index), met); stray != nil {
				errs = append(errs, in.At(fmt.Errorf(
					"%s.%s holds a %v in a map, a nested list or behind a pointer, where it is not connected; make the field a []%[3]v, or keep pointers and pass each to Use in Validate",
					in.Name, f.Name, stray)))
			}
		}
	}
	return errs
}

// strayHandle returns the type of a handle in v that is not among the pointers met so far, or nil.
func strayHandle(v reflect.Value, met map[any]bool) reflect.Type {
	var parts []reflect.Value
	switch kind := v.Kind(); {
	case properties.IsHandle(v.Type()):
		if v.CanAddr() && met[v.Addr().Interface()] {
			return nil
		}
		return v.Type()
	case kind == reflect.Pointer && !v.IsNil() && !met[v.Interface()]:
		if !properties.IsHandle(v.Type().Elem()) {
			met[v.Interface()] = true
		}
		parts = append(parts, v.Elem())
	case kind == reflect.Struct:
		for f, field := range v.Fields() {
			if f.IsExported() {
				parts = append(parts, field)
			}
		}
	case (kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map) && v.Type().Elem().Kind() > reflect.Complex128:
		for _, item := range v.Seq2() {
			parts = append(parts, item)
		}
	}
	for _, part := range parts {
		if stray := strayHandle(part, met); stray != nil {
			return stray
		}
	}
	return nil
}
