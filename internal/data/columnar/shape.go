package columnar

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A Shape is an author's Go type seen as the tree of a column: a slice is a list, a struct a record and
// a pointer an optional. Input and output both name and find its parts by it.
type Shape struct {
	Go   reflect.Type
	Kind Kind
	// Elem is that of a list, array or optional.
	Elem *Shape
	// Fields has those of a record that have columns. The fields of an embedded struct are its own.
	Fields []ShapeField
}

// ShapeField is a field of a struct.
type ShapeField struct {
	*Shape
	// Name is the field's `column` tag if it is Tagged, and otherwise its name in Go.
	Name   string
	Tagged bool
	Index  []int // for reflect.Value.FieldByIndex
	Offset uintptr
}

// Spelling is the field's part of a column's name: Pt is pt.
func (f ShapeField) Spelling() string {
	if f.Tagged {
		return f.Name
	}
	return strings.ToLower(f.Name[:1]) + f.Name[1:]
}

// ShapeOf describes a Go type, or says why no columns can hold it. If otherList is not nil, it gives the
// element of any type that counts as a list although it is no slice, and nil for the rest.
func ShapeOf(t reflect.Type, otherList func(reflect.Type) reflect.Type) (*Shape, error) {
	s := shaper{otherList: otherList}
	return s.shape(t, "", 0)
}

type shaper struct {
	otherList func(reflect.Type) reflect.Type
	leaves    int
}

func (s *shaper) shape(t reflect.Type, field string, depth int) (*Shape, error) {
	if depth > MaxDepth {
		return nil, fmt.Errorf("it holds itself, or is nested more than %d deep", MaxDepth)
	}
	shape := &Shape{Go: t, Kind: KindOf(t)}
	var elem reflect.Type
	if s.otherList != nil {
		elem = s.otherList(t)
	}
	switch {
	case elem != nil:
		shape.Kind = List
	case t.Kind() == reflect.Slice:
		shape.Kind, elem = List, t.Elem()
	case t.Kind() == reflect.Array:
		shape.Kind, elem = Array, t.Elem()
	case t.Kind() == reflect.Pointer:
		shape.Kind, elem = Optional, t.Elem()
	case t.Kind() == reflect.String:
		shape.Kind = String
	case t.Kind() == reflect.Struct:
		shape.Kind = Record
		err := s.addFields(shape, t, ShapeField{}, depth)
		if err == nil && len(shape.Fields) == 0 {
			err = fmt.Errorf("%v has no field that is a column", t)
		}
		return shape, err
	case shape.Kind != Invalid:
	case field != "":
		return nil, fmt.Errorf("the field %s has a %v, and %w; tag it `column:\"-\"`", field, t, errNoColumn)
	default:
		return nil, errNoColumn
	}
	if elem != nil {
		var err error
		shape.Elem, err = s.shape(elem, field, depth+1)
		return shape, err
	}
	s.leaves++
	if s.leaves > MaxLeaves {
		return nil, fmt.Errorf("it has more than %d fields", MaxLeaves)
	}
	return shape, nil
}

var errNoColumn = errors.New("files hold only numbers and strings, and slices, arrays, structs and pointers of these")

// addFields adds the fields of a struct, which lies within the record where outer says.
func (s *shaper) addFields(record *Shape, t reflect.Type, outer ShapeField, depth int) error {
	for f := range t.Fields() {
		tag := f.Tag.Get("column")
		field := ShapeField{Name: cmp.Or(tag, f.Name), Tagged: tag != "", Index: slices.Concat(outer.Index, f.Index), Offset: outer.Offset + f.Offset}
		var err error
		switch {
		case tag == "-" || f.Name == "_":
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
			err = s.addFields(record, f.Type, field, depth)
		case !f.IsExported() && tag == "":
			err = fmt.Errorf("the field %s is not exported; export it, or tag it `column:\"-\"`", f.Name)
		default:
			field.Shape, err = s.shape(f.Type, f.Name, depth+1)
			record.Fields = append(record.Fields, field)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A ShapeLeaf is one number or string within a Shape.
type ShapeLeaf struct {
	// Path has the nodes from the root down to the leaf, and Fields the field that it takes at each record.
	Path   []*Shape
	Fields []ShapeField
	// Type is that of a column for this leaf alone.
	Type Type
}

// Leaves lists the shape's numbers and strings, depth first.
func (s *Shape) Leaves() (leaves []ShapeLeaf) {
	switch s.Kind {
	case Record:
		for _, f := range s.Fields {
			for _, leaf := range f.Leaves() {
				leaf.Fields = slices.Insert(leaf.Fields, 0, f)
				leaves = append(leaves, leaf)
			}
		}
	case List, Array, Optional:
		leaves = s.Elem.Leaves()
	default:
		leaves = []ShapeLeaf{{Type: Type{Kind: s.Kind}}}
	}
	for i := range leaves {
		leaf := &leaves[i]
		leaf.Path = slices.Insert(leaf.Path, 0, s)
		switch s.Kind {
		case List:
			leaf.Type = ListOf(leaf.Type)
		case Array:
			leaf.Type = ArrayOf(s.Go.Len(), leaf.Type)
		case Optional:
			leaf.Type = OptionalOf(leaf.Type)
		}
	}
	return leaves
}
