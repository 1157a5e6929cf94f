package joboptions

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Origin is where a value was set: a line of a file or, with Line 0, a flag or variable.
// The zero Origin stands for a property's default.
type Origin struct {
	File string
	Line int
}

// String gives "job.yaml:12", "--set", "ATHRUN_THREADS" or "default".
func (o Origin) String() string {
	switch {
	case o.File == "":
		return "default"
	case o.Line == 0:
		return o.File
	}
	return o.File + ":" + strconv.Itoa(o.Line)
}

func (o Origin) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", o, fmt.Errorf(format, args...))
}

type kind uint8

const (
	null   kind = iota
	plain       // a scalar written without quotes
	quoted      // a scalar written as a string; it differs from plain only in how it is printed
	list
	mapping
	copyNow  // .opts "B.y"; text is the name. Gone once the statement is applied.
	copyLate // .opts "@B.y"; text is the name. Gone once the options are read out.
	broken   // a copyLate that could not be resolved; text says why
)

// Value is a property's value as written. It is immutable.
type Value struct {
	kind   kind
	text   string
	items  []Value // of a list, or the values of a mapping
	keys   []Value // of a mapping: scalars, parallel to items
	origin Origin
	// onlyDuration marks a unit of time that #units left out, which no plain number may have.
	onlyDuration bool
}

func (v Value) scalar() bool { return v.kind == plain || v.kind == quoted }

func (v Value) empty() bool {
	return v.kind == null || (v.kind == list || v.kind == mapping) && len(v.items) == 0
}

func (v *Value) addEntry(key, item Value) {
	v.keys = append(v.keys, key)
	v.items = append(v.items, item)
}

// Origin says where the value was set.
func (v Value) Origin() Origin { return v.origin }

// Items gives the items of a list, each with its own origin. As in Decode, anything else
// counts as a list of one, and a missing value as an empty list.
func (v Value) Items() []Value {
	if v.kind == list || v.empty() {
		return slices.Clone(v.items)
	}
	return []Value{v}
}

// String gives the value on one line, in the syntax of JSON.
func (v Value) String() string { return string(appendJSON(nil, v, false)) }

// describe names the value in an error message.
func (v Value) describe() string {
	switch v.kind {
	case null:
		return "no value"
	case list:
		return "a list"
	case mapping:
		return "a map"
	}
	return excerpt(v.text)
}

func excerpt(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}

// ValueOf turns a Go value of a [Decodable] type into a Value. Text is taken literally.
func ValueOf(goValue any, from Origin) (Value, error) {
	return valueOf(reflect.ValueOf(goValue), from, 0)
}

func valueOf(r reflect.Value, from Origin, depth int) (Value, error) {
	v := Value{origin: from}
	if depth > maxDepth {
		return v, errTooDeep
	}
	switch r.Kind() {
	case reflect.Invalid:
		return v, nil
	case reflect.Pointer, reflect.Interface:
		return valueOf(r.Elem(), from, depth+1)
	}
	addressable := reflect.New(r.Type())
	addressable.Elem().Set(r)
	scalar := func(k kind, text string) (Value, error) { return Value{kind: k, text: text, origin: from}, nil }
	switch x := addressable.Interface().(type) {
	case *Value:
		return *x, nil
	case *Groups:
		if only, unnamed := (*x)[""]; unnamed && len(*x) == 1 {
			return valueOf(reflect.ValueOf(only), from, depth+1)
		}
	case *time.Duration:
		return scalar(quoted, x.String())
	case encoding.TextMarshaler:
		text, err := x.MarshalText()
		return Value{kind: quoted, text: string(text), origin: from}, err
	case interface {
		fmt.Stringer
		encoding.TextUnmarshaler
	}:
		return scalar(quoted, x.String())
	}
	switch k := r.Kind(); {
	case k == reflect.Bool:
		return scalar(plain, strconv.FormatBool(r.Bool()))
	case r.CanInt():
		return scalar(plain, strconv.FormatInt(r.Int(), 10))
	case r.CanUint():
		return scalar(plain, strconv.FormatUint(r.Uint(), 10))
	case r.CanFloat():
		return scalar(plain, strconv.FormatFloat(r.Float(), 'g', -1, r.Type().Bits()))
	case k == reflect.String:
		return scalar(quoted, r.String())
	case k == reflect.Slice || k == reflect.Array:
		v.kind = list
		for i := range r.Len() {
			item, err := valueOf(r.Index(i), from, depth+1)
			if err != nil {
				return v, err
			}
			v.items = append(v.items, item)
		}
		return v, nil
	case k == reflect.Map:
		return valueOfMap(r, from, depth)
	case k == reflect.Struct:
		v.kind = mapping
		for _, f := range SettableFields(r.Type()) {
			item, err := valueOf(r.FieldByIndex(f.Index), from, depth+1)
			if err != nil {
				return v, err
			}
			v.addEntry(Value{kind: quoted, text: f.Name, origin: from}, item)
		}
		return v, nil
	}
	return v, fmt.Errorf("a %s cannot be an option's value", r.Type())
}

func valueOfMap(r reflect.Value, from Origin, depth int) (Value, error) {
	v := Value{kind: mapping, origin: from}
	var entries [][2]Value
	for it := r.MapRange(); it.Next(); {
		key, err := valueOf(it.Key(), from, depth+1)
		if err != nil {
			return v, err
		}
		if !key.scalar() {
			return v, fmt.Errorf("a %s cannot be the key of an option's map", it.Key().Type())
		}
		item, err := valueOf(it.Value(), from, depth+1)
		if err != nil {
			return v, err
		}
		entries = append(entries, [2]Value{key, item})
	}
	slices.SortFunc(entries, func(a, b [2]Value) int { return strings.Compare(a[0].text, b[0].text) })
	for _, e := range entries {
		v.addEntry(e[0], e[1])
	}
	return v, nil
}
