package stream

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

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
}

func codecOf[T columnar.Element](get func(reflect.Value) T) kindCodec {
	put := records.Appender[T]()
	putAll := func(row []byte, values []T) []byte {
		row = records.AppendLength(row, len(values))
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

// field is a number within a record; index is nil if the record is that number.
type field struct {
	name  string
	index []int
	kind  columnar.Kind
}

// fieldsOf names a struct's columns as the input expects them: Pt of the product Muon is Muon_pt.
func fieldsOf(name string, record reflect.Type, index []int) (fields []field, err error) {
	if kind := columnar.KindOf(record); kind != columnar.Invalid {
		return []field{{name, index, kind}}, nil
	}
	if record.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s, a %v, is not a number or a struct of numbers", name, record)
	}
	for f := range record.Fields() {
		tag := f.Tag.Get("column")
		column := name + "_" + cmp.Or(tag, strings.ToLower(f.Name[:1])+f.Name[1:])
		switch {
		case tag == "-" || f.Name == "_":
			continue
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
			column = name
		case !f.IsExported() && tag == "":
			return nil, fmt.Errorf("its field %s is not exported; export it, or tag it `column:\"-\"`", f.Name)
		}
		inner, err := fieldsOf(column, f.Type, slices.Concat(index, f.Index))
		if err != nil {
			return nil, err
		}
		fields = append(fields, inner...)
	}
	if len(fields) == 0 {
		return nil, errors.New("it has no field to write")
	}
	return fields, nil
}

// encoderOf gives a product's columns and its encoder. The product is a record, or a slice, array or
// kernel.Array of records; a record is a number or a struct of records.
func encoderOf(name string, t reflect.Type) ([]records.Column, encoder, error) {
	if exact, ok := columnar.FlatTypeOf(t); ok {
		if exact.Kind == columnar.List {
			return []records.Column{{Name: name, Type: exact}}, codecs[exact.Elem().Kind].list, nil
		}
		return []records.Column{{Name: name, Type: exact}}, codecs[exact.Kind].scalar, nil
	}
	record, read := launch.SliceReader(t)
	list := read != nil
	if exact, ok := columnar.FlatTypeOf(record); list && ok {
		return []records.Column{{Name: name, Type: columnar.ListOf(exact)}}, func(row []byte, c *slot.Cursor, product any) []byte {
			return codecs[exact.Kind].slice(row, read(c, product).Interface())
		}, nil
	}
	if !list {
		record, read = t, func(_ *slot.Cursor, product any) reflect.Value { return reflect.ValueOf(product).Elem() }
		list = t.Kind() == reflect.Slice || t.Kind() == reflect.Array
		if list {
			record = t.Elem()
		}
	}
	fields, err := fieldsOf(name, record, nil)
	var columns []records.Column
	for _, f := range fields {
		columns = append(columns, records.Column{Name: f.name, Type: columnar.FlatOf(f.kind, list)})
	}
	return columns, func(row []byte, c *slot.Cursor, product any) []byte {
		v := read(c, product)
		for _, f := range fields {
			if !list {
				row = f.append(row, v)
				continue
			}
			row = records.AppendLength(row, v.Len())
			for i := range v.Len() {
				row = f.append(row, v.Index(i))
			}
		}
		return row
	}, err
}

func (f field) append(row []byte, record reflect.Value) []byte {
	for _, i := range f.index {
		record = record.Field(i)
	}
	return codecs[f.kind].value(row, record)
}
