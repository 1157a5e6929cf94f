package core

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/athrun/athrun/interfaces"
)

// AddSums implements wiring.Ledger.
func (g *ledger[V]) AddSums(to map[string]interfaces.Number) {
	g.Flush()
	if total, ok := g.total.(stateful); ok {
		addSums(to, g.name, total.stateValue())
	}
}

// stateful is the total of a user's accumulator.
type stateful interface{ stateValue() reflect.Value }

func (t *userTotal[V, S]) stateValue() reflect.Value { return reflect.ValueOf(t.state) }

// addSums finds the Sums in what encoding/json saves of v, and names them by their place in it.
func addSums(to map[string]interfaces.Number, path string, v reflect.Value) {
	if v.Kind() == reflect.Pointer {
		if !v.IsNil() {
			addSums(to, path, v.Elem())
		}
		return
	}
	if v.Type() == reflect.TypeFor[Sum]() {
		to[path] = interfaces.Number(v.Interface().(Sum).Value())
		return
	}
	if savesItself(v.Type()) && !embedsSum(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			switch {
			case field.Tag.Get("json") == "-":
			case field.Anonymous && name == "":
				addSums(to, path, value)
			case field.IsExported():
				addSums(to, path+"."+cmp.Or(name, field.Name), value)
			}
		}
	case reflect.Array, reflect.Slice:
		if v.Type().Elem().Kind() <= reflect.Complex128 {
			return
		}
		for i := range v.Len() {
			addSums(to, fmt.Sprintf("%s[%d]", path, i), v.Index(i))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			addSums(to, fmt.Sprintf("%s[%v]", path, key), value)
		}
	}
}

func savesItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return p.Implements(reflect.TypeFor[json.Marshaler]()) || p.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func embedsSum(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	field, ok := t.FieldByName("Sum")
	return ok && field.Anonymous && field.Type == reflect.TypeFor[Sum]()
}
