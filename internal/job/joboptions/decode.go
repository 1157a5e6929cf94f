package joboptions

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/athrun/athrun/internal/suggest"
)

// Groups is a property that is a map of lists, or else one list, which it then holds under the empty name.
type Groups map[string][]string

var (
	groupsType   = reflect.TypeFor[Groups]()
	durationType = reflect.TypeFor[time.Duration]()
	textType     = reflect.TypeFor[encoding.TextUnmarshaler]()
)

// Decodable reports whether [Value.Decode] can fill a t.
func Decodable(t reflect.Type) bool { return decodable(t, map[reflect.Type]bool{}) }

func decodable(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || isScalarType(t) {
		return true
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return decodable(t.Elem(), seen)
	case reflect.Map:
		return isScalarType(t.Key()) && decodable(t.Elem(), seen)
	case reflect.Struct:
		fields := SettableFields(t)
		return len(fields) > 0 && !slices.ContainsFunc(fields, func(f reflect.StructField) bool { return !decodable(f.Type, seen) })
	}
	return false
}

func isScalarType(t reflect.Type) bool {
	zero := reflect.Zero(t)
	return reflect.PointerTo(t).Implements(textType) || t.Kind() == reflect.Bool || t.Kind() == reflect.String ||
		zero.CanInt() || zero.CanFloat() || zero.CanUint() && t.Kind() != reflect.Uintptr
}

// SettableFields lists the exported fields of t, with those of embedded structs in their place.
func SettableFields(t reflect.Type) []reflect.StructField {
	var fields []reflect.StructField
	for f := range t.Fields() {
		switch {
		case f.Anonymous && f.Type.Kind() == reflect.Struct && (!f.IsExported() || !isScalarType(f.Type)):
			for _, inner := range SettableFields(f.Type) {
				inner.Index = slices.Concat(f.Index, inner.Index)
				fields = append(fields, inner)
			}
		case f.IsExported():
			fields = append(fields, f)
		}
	}
	return fields
}

// Decode stores the value in into, which must be settable. Lists and maps are replaced; a
// struct keeps the fields that the value does not name. A lone value counts as a list of one.
// The error gives the cause alone, and leaves into unchanged.
func (v Value) Decode(into reflect.Value) error {
	if !into.CanSet() {
		return errors.New("the property cannot be set")
	}
	result := reflect.New(into.Type()).Elem()
	result.Set(into)
	if err := v.decode(result, 0); err != nil {
		return err
	}
	into.Set(result)
	return nil
}

func (v Value) want(what string) error { return fmt.Errorf("want %s, got %s", what, v.describe()) }

func (v Value) decode(into reflect.Value, depth int) error {
	t := into.Type()
	switch {
	case v.kind == broken:
		return errors.New(v.text)
	case depth > 4*maxDepth: // a type such as "type T []T" would wrap a lone value for ever
		return errTooDeep
	case v.kind == mapping && t.Kind() == reflect.Struct && len(SettableFields(t)) > 0:
		// A struct that can also be given as text, such as a histogram by its name.
	case isScalarType(t):
		return v.decodeScalar(into)
	case t == groupsType && v.kind != mapping && !v.empty():
		var only []string
		err := v.decodeList(reflect.ValueOf(&only).Elem(), depth)
		into.Set(reflect.ValueOf(Groups{"": only}))
		return err
	}
	switch t.Kind() {
	case reflect.Pointer:
		if v.kind == null {
			into.SetZero()
			return nil
		}
		fresh := reflect.New(t.Elem()) // the default's target may be shared
		if !into.IsNil() {
			fresh.Elem().Set(into.Elem())
		}
		into.Set(fresh)
		return v.decode(fresh.Elem(), depth+1)
	case reflect.Slice, reflect.Array:
		return v.decodeList(into, depth)
	case reflect.Map:
		return v.decodeMap(into, depth)
	case reflect.Struct:
		return v.decodeStruct(into, depth)
	}
	return fmt.Errorf("a %s cannot be set from job options", t)
}

func (v Value) decodeScalar(into reflect.Value) error {
	if reflect.PointerTo(into.Type()).Implements(textType) {
		if !v.scalar() {
			return v.want("a string")
		}
		if into.Kind() != reflect.Struct { // a struct keeps what the text does not name
			into.SetZero()
		}
		return into.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(v.text))
	}
	switch {
	case into.Kind() == reflect.String:
		if !v.scalar() {
			return v.want("a string")
		}
		into.SetString(v.text)
		return nil
	case into.Kind() == reflect.Bool:
		word := strings.ToLower(strings.TrimSpace(v.text))
		if word != "true" && word != "false" {
			return v.want("true or false")
		}
		into.SetBool(word == "true")
		return nil
	case into.Type() == durationType:
		return v.decodeDuration(into)
	case into.CanFloat():
		return v.decodeFloat(into)
	}
	return v.decodeInteger(into)
}

func (v Value) decodeList(into reflect.Value, depth int) error {
	t := into.Type()
	if v.kind == mapping && !v.empty() && isScalarType(t.Elem()) {
		return v.want("a list")
	}
	items := v.Items()
	if t.Kind() == reflect.Slice {
		into.Set(reflect.MakeSlice(t, len(items), len(items)))
	} else if len(items) != t.Len() {
		return fmt.Errorf("want a list of %d items, got %d", t.Len(), len(items))
	}
	for i, item := range items {
		if err := item.decode(into.Index(i), depth+1); err != nil {
			if v.kind != list {
				return err
			}
			return fmt.Errorf("%w in item %d%s", err, i+1, v.whereIs(item))
		}
	}
	return nil
}

// whereIs locates a part of v that was written elsewhere than v's own origin.
func (v Value) whereIs(part Value) string {
	if part.origin == v.origin {
		return ""
	}
	return " (" + part.origin.String() + ")"
}

func (v Value) decodeMap(into reflect.Value, depth int) error {
	if v.kind != mapping && !v.empty() {
		return v.want("a map")
	}
	t := into.Type()
	into.Set(reflect.MakeMapWithSize(t, len(v.keys)))
	for i, k := range v.keys {
		key, item := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		if err := k.decode(key, depth+1); err != nil {
			return fmt.Errorf("%w as a key%s", err, v.whereIs(k))
		}
		if into.MapIndex(key).IsValid() {
			return fmt.Errorf("duplicate key %s%s", k.describe(), v.whereIs(k))
		}
		if err := v.items[i].decode(item, depth+1); err != nil {
			return fmt.Errorf("%w for key %s%s", err, k.describe(), v.whereIs(k))
		}
		into.SetMapIndex(key, item)
	}
	return nil
}

func (v Value) decodeStruct(into reflect.Value, depth int) error {
	fields := SettableFields(into.Type())
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	if v.kind != mapping && !v.empty() {
		return v.want("a map with keys from " + strings.Join(names, ", "))
	}
	set := make([]bool, len(fields))
	for i, k := range v.keys {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, k.text) })
		if at < 0 {
			return fmt.Errorf("unknown field %s%s%s", k.describe(), v.whereIs(k), suggest.Nearest(k.text, names))
		}
		if set[at] {
			return fmt.Errorf("duplicate field %s%s", k.describe(), v.whereIs(k))
		}
		set[at] = true
		if err := v.items[i].decode(into.FieldByIndex(fields[at].Index), depth+1); err != nil {
			return fmt.Errorf("%w for %s%s", err, names[at], v.whereIs(k))
		}
	}
	return nil
}
