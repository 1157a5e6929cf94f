package columnar

import (
	"reflect"
	"strconv"
)

// GoType is a Go type that holds one entry. An optional is a pointer, and a record's fields have their
// names in `column` tags. The type must pass Check.
func (t Type) GoType() reflect.Type {
	switch t.Kind {
	case String:
		return reflect.TypeFor[string]()
	case List:
		return reflect.SliceOf(t.Elem().GoType())
	case Array:
		return reflect.ArrayOf(t.Len(), t.Elem().GoType())
	case Optional:
		return reflect.PointerTo(t.Elem().GoType())
	case Record:
		var fields []reflect.StructField
		for i, f := range t.Fields() {
			tag := reflect.StructTag("column:" + strconv.Quote(f.Name))
			fields = append(fields, reflect.StructField{Name: "F" + strconv.Itoa(i), Type: f.Type.GoType(), Tag: tag})
		}
		return reflect.StructOf(fields)
	}
	return kinds[t.Kind].goType
}

// FlatTypeOf gives the type of a number or a slice of numbers, if t is exactly the GoType of one.
func FlatTypeOf(t reflect.Type) (Type, bool) {
	for k := Bool; k <= Float64; k++ {
		switch t {
		case kinds[k].goType:
			return Type{Kind: k}, true
		case reflect.SliceOf(kinds[k].goType):
			return ListOf(Type{Kind: k}), true
		}
	}
	return Type{}, false
}

// FlatOf is the type of a number, or of a list of them.
func FlatOf(kind Kind, list bool) Type {
	if list {
		return ListOf(Type{Kind: kind})
	}
	return Type{Kind: kind}
}
