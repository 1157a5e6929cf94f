package stream

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
)

// An encoder appends the columns of one product, given a pointer to it, to a row.
type encoder func(row []byte, c *slot.Cursor, product any) []byte

// kindCodec encodes the numbers of one kind.
type kindCodec struct {
	scalar, list encoder // of exactly T and []T, without reflection
	slice        func(row []byte, values any) []byte
	value        func(row []byte, v reflect.Value) []byte // of any type of that kind
	push         func(to *columnar.Vector, v reflect.Value)
}

func codecOf[T columnar.Element](get func(reflect.Value) T) kindCodec {
	put, size := records.Appender[T](), int(reflect.TypeFor[T]().Size())
	putAll := func(row []byte, values []T) []byte {
		row = slices.Grow(records.AppendLength(row, len(values)), size*len(values))
		for _, x := range values {
			row = put(row, x)
		}
		return row
	}
	return kindCodec{
		scalar: func(row []byte, _ *slot.Cursor, product any) []byte { return put(row, *product.(*T)) },
		list:   func(row []byte, _ *slot.Cursor, product any) []byte { return putAll(row, *product.(*[]T)) },
		slice:  func(row []byte, values any) []byte { return putAll(row, values.([]T)) },
		value:  func(row []byte, v reflect.Value) []byte { return put(row, get(v)) },
		push:   func(to *columnar.Vector, v reflect.Value) { columnar.Extend[T](to, 1)[0] = get(v) },
	}
}

func signed[T columnar.Number](v reflect.Value) T   { return T(v.Int()) }
func unsigned[T columnar.Number](v reflect.Value) T { return T(v.Uint()) }
func floating[T columnar.Number](v reflect.Value) T { return T(v.Float()) }

var codecs = [...]kindCodec{
	columnar.Bool: codecOf(reflect.Value.Bool),
	columnar.Int8: codecOf(signed[int8]), columnar.Uint8: codecOf(unsigned[uint8]),
	columnar.Int16: codecOf(signed[int16]), columnar.Uint16: codecOf(unsigned[uint16]),
	columnar.Int32: codecOf(signed[int32]), columnar.Uint32: codecOf(unsigned[uint32]),
	columnar.Int64: codecOf(signed[int64]), columnar.Uint64: codecOf(unsigned[uint64]),
	columnar.Float32: codecOf(floating[float32]), columnar.Float64: codecOf(floating[float64]),
}

// A field is one number or string within a product, and makes one column.
type field struct {
	records.Column
	// Path and Fields are as in columnar.ShapeLeaf.
	Path   []*columnar.Shape
	Fields []columnar.ShapeField
	// list names the outermost list around it. Fields within the same one have the same lengths.
	list string
	// views has, for each node of the path that is a kernel.Array, the function that reads it.
	views []func(*slot.Cursor, any) reflect.Value
	codec *kindCodec   // of a number
	tree  *treeEncoder // nil if the column is flat
}

func arrayElement(t reflect.Type) reflect.Type {
	elem, _ := launch.SliceReader(t)
	return elem
}

// newField names a struct's columns as the input expects them: Pt of the product Muon is Muon_pt.
func (s *Stream) newField(key string, leaf columnar.ShapeLeaf) *field {
	f := &field{Path: leaf.Path, Fields: leaf.Fields, Column: records.Column{Name: key, Type: leaf.Type}}
	if leaf.Path[0].Kind == columnar.Array { // as the first release wrote it, with a counter
		f.Type = columnar.ListOf(leaf.Type.Elem())
	}
	fields := leaf.Fields
	for _, node := range leaf.Path {
		_, view := launch.SliceReader(node.Go)
		f.views = append(f.views, view)
		switch {
		case node.Kind == columnar.Record:
			f.Name, fields = f.Name+"_"+fields[0].Spelling(), fields[1:]
		case node.Kind == columnar.List, node.Kind == columnar.Array:
			f.list = cmp.Or(f.list, f.Name)
		case node.Kind.IsNumber():
			f.codec = &codecs[node.Kind]
		}
	}
	if _, flat := f.Type.Flat(); !flat {
		f.tree = s.newTreeEncoder(f.Column)
	}
	return f
}

// encoderOf gives a product's fields and its encoder.
func (s *Stream) encoderOf(key string, t reflect.Type) ([]*field, encoder, error) {
	shape, err := columnar.ShapeOf(t, arrayElement)
	if err != nil {
		return nil, nil, err
	}
	var fields []*field
	for _, leaf := range shape.Leaves() {
		f := s.newField(key, leaf)
		if err := f.Type.Check(); err != nil {
			return nil, nil, err
		}
		fields = append(fields, f)
	}
	first := fields[0]
	_, isExact := columnar.FlatTypeOf(t)
	switch {
	case isExact && shape.Kind == columnar.List:
		return fields, first.codec.list, nil
	case isExact:
		return fields, first.codec.scalar, nil
	case first.views[0] != nil && shape.Elem.Kind.IsNumber() && shape.Elem.Go == first.Type.Elem().GoType():
		return fields, func(row []byte, c *slot.Cursor, product any) []byte {
			return first.codec.slice(row, first.views[0](c, product).Interface())
		}, nil
	}
	return fields, func(row []byte, c *slot.Cursor, product any) []byte {
		value := reflect.ValueOf(product).Elem()
		for _, f := range fields {
			if f.tree == nil {
				row = f.appendFlat(row, c, value)
			} else {
				row = f.tree.build(row, func(v *columnar.Vector) { f.fill(v, c, value, 0, f.Fields) })
			}
		}
		return row
	}, nil
}

// elements gives a slice or array for the list at a depth of the path.
func (f *field) elements(c *slot.Cursor, value reflect.Value, depth int) reflect.Value {
	if view := f.views[depth]; view != nil {
		return view(c, value.Addr().Interface())
	}
	return value
}

// appendFlat appends a number, or a list of numbers, straight to the row.
func (f *field) appendFlat(row []byte, c *slot.Cursor, value reflect.Value) []byte {
	depth := 0
	for ; f.Path[depth].Kind == columnar.Record; depth++ {
		value = value.FieldByIndex(f.Fields[depth].Index)
	}
	if f.Type.Kind != columnar.List {
		return f.codec.value(row, value)
	}
	list, inner := f.elements(c, value, depth), f.Fields[depth:]
	n := list.Len()
	row = slices.Grow(records.AppendLength(row, n), n*f.Path[len(f.Path)-1].Kind.Size())
	for i := range n {
		element := list.Index(i)
		for k := range inner {
			for _, index := range inner[k].Index {
				element = element.Field(index)
			}
		}
		row = f.codec.value(row, element)
	}
	return row
}

// fill adds to v the field's part of a value, which is the node of the path at depth.
func (f *field) fill(v *columnar.Vector, c *slot.Cursor, value reflect.Value, depth int, fields []columnar.ShapeField) {
	switch f.Path[depth].Kind {
	case columnar.Record:
		f.fill(v, c, value.FieldByIndex(fields[0].Index), depth+1, fields[1:])
	case columnar.Optional:
		if value.IsNil() {
			v.AppendMissing(1)
		} else {
			f.fill(v, c, value.Elem(), depth+1, fields)
		}
	case columnar.List, columnar.Array:
		list, lists := f.elements(c, value, depth), v.Required()
		for i := range list.Len() {
			f.fill(lists.Elem(), c, list.Index(i), depth+1, fields)
		}
		if lists.Type.Kind == columnar.List {
			lists.EndList()
		}
	case columnar.String:
		v.Required().AppendString([]byte(value.String()))
	default:
		f.codec.push(v, value)
	}
}
