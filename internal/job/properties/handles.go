package properties

import (
	"fmt"
	"reflect"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/wiring"
)

var handleType = reflect.TypeFor[core.Handle]()

// IsHandle reports whether a type is one of core's handles or accumulators.
func IsHandle(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && reflect.PointerTo(t).Implements(handleType)
}

// EachHandle visits a pointer to every handle and accumulator in a component's exported fields, however
// nested, with a path such as ".Jets[2]".
func EachHandle(component reflect.Value, visit func(handle any, path string)) {
	eachHandle(component, "", reflect.StructField{}, func(handle any, path string, _ reflect.StructField) { visit(handle, path) })
}

func eachHandle(v reflect.Value, path string, field reflect.StructField, visit func(handle any, path string, field reflect.StructField)) {
	switch {
	case path != "" && IsHandle(v.Type()):
		visit(v.Addr().Interface(), path, field)
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); f.Anonymous && f.Type.Kind() == reflect.Struct && !IsHandle(f.Type) {
				eachHandle(v.Field(i), path, f, visit)
			} else if f.IsExported() {
				eachHandle(v.Field(i), path+"."+f.Name, f, visit)
			}
		}
	case (v.Kind() == reflect.Slice || v.Kind() == reflect.Array) && v.Type().Elem().Kind() == reflect.Struct:
		for i := range v.Len() {
			eachHandle(v.Index(i), fmt.Sprintf("%s[%d]", path, i), reflect.StructField{}, visit)
		}
	}
}

// SetDefaultKeys gives each handle without a key that of its tag, or else its field's name.
func SetDefaultKeys(component reflect.Value) {
	eachHandle(component, "", reflect.StructField{}, func(handle any, _ string, field reflect.StructField) {
		if port := wiring.PortOf(handle); port.Link != nil && port.Key == "" {
			key, tagged := field.Tag.Lookup("key")
			if !tagged {
				key = field.Name
			}
			port.Key = key
		}
	})
}
