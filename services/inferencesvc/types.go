package inferencesvc

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/inputcatalog"
	"github.com/athrun/athrun/internal/wiring"
)

// types has what the job knows of its keys' types.
type types struct {
	// binding has those that algorithms put or vary, which must be read as they are.
	binding map[string]reflect.Type
	// stored has the input's columns, and read those that other algorithms ask for.
	stored, read map[string]reflect.Type
	// arrayLengths has the length of each column that is a fixed array.
	arrayLengths map[string]int
}

func findTypes(products []wiring.Product, selector interfaces.IEventSelector) (*types, error) {
	t := &types{map[string]reflect.Type{}, map[string]reflect.Type{}, map[string]reflect.Type{}, map[string]int{}}
	for _, p := range products {
		if p.Produced || p.Varied && t.binding[p.Key] == nil {
			t.binding[p.Key] = p.Type
		}
		t.read[p.Key] = p.Type
	}
	stored, err := storedColumns(selector)
	for _, column := range stored {
		t.addColumn(column)
	}
	catalog, lists := selector.(interfaces.IInputCatalog)
	if err != nil || len(stored) > 0 || !lists {
		return t, err
	}
	columns, err := catalog.InputColumns()
	for _, column := range columns {
		t.stored[column.Name] = column.Type
	}
	return t, err
}

// storedColumns lists the columns of the input's files, sample after sample.
func storedColumns(selector interfaces.IEventSelector) (stored []columnar.Column, err error) {
	switch s := selector.(type) {
	case inputcatalog.Sampled:
		samples, err := s.SampleColumns()
		for _, columns := range samples {
			stored = append(stored, columns...)
		}
		return stored, err
	case inputcatalog.Typed:
		return s.StoredColumns()
	}
	return nil, nil
}

// addColumn chooses a type for each of a column's leaves. A float64 holds most kinds of number, also where
// another file has a wider one, and has NaN for a missing value.
func (t *types) addColumn(column columnar.Column) {
	for _, leaf := range column.Type.Leaves() {
		key, number := column.Name+leaf.Suffix, leaf.Type.Innermost()
		if number.Kind == columnar.Invalid {
			continue
		}
		wider := t.stored[key] != nil && !strings.HasSuffix(t.stored[key].String(), "float32")
		if wider {
			continue
		}
		double := columnar.Type{Kind: columnar.Float64}
		widens := number.Kind != columnar.Float32 && columnar.Column{Type: number, Range: column.Range}.ReadableAs(double)
		t.stored[key] = leaf.Type.Plain().Map(func(part columnar.Type) columnar.Type {
			if widens && part.Kind.IsNumber() {
				return double
			}
			return part
		}).GoType()
		if outer := leaf.Type.Required(); outer.Kind == columnar.Array {
			t.arrayLengths[key] = outer.Len()
		}
	}
}

// of returns a key's type. One that nothing tells of is taken for float32 within some lists, and the
// input will say if it has no such column.
func (t *types) of(key string, depth int) reflect.Type {
	guess := reflect.TypeFor[float32]()
	for range depth {
		guess = reflect.SliceOf(guess)
	}
	return cmp.Or(t.binding[key], t.stored[key], t.read[key], guess)
}
