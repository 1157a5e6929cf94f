// Package parquettypes relates the leaves of a Parquet schema to the numbers and strings of package columnar,
// for the reader and the writer alike.
//
// A leaf whose stored values stand for something else, such as a date, has a columnar meaning: a word
// for it, and its whole description in hexadecimal. A copy thereby keeps any logical type.
package parquettypes

import (
	"encoding/hex"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/athrun/athrun/internal/data/columnar"
)

var (
	physicalKinds = map[format.Type]columnar.Kind{
		format.Boolean: columnar.Bool, format.Int32: columnar.Int32, format.Int64: columnar.Int64,
		format.Float: columnar.Float32, format.Double: columnar.Float64,
		format.ByteArray: columnar.String, format.FixedLenByteArray: columnar.String, format.Int96: columnar.String,
	}
	integers = map[columnar.Kind]struct {
		converted deprecated.ConvertedType
		logical   format.IntType
	}{
		columnar.Int8:   {deprecated.Int8, format.IntType{BitWidth: 8, IsSigned: true}},
		columnar.Int16:  {deprecated.Int16, format.IntType{BitWidth: 16, IsSigned: true}},
		columnar.Int32:  {deprecated.Int32, format.IntType{BitWidth: 32, IsSigned: true}},
		columnar.Int64:  {deprecated.Int64, format.IntType{BitWidth: 64, IsSigned: true}},
		columnar.Uint8:  {deprecated.Uint8, format.IntType{BitWidth: 8}},
		columnar.Uint16: {deprecated.Uint16, format.IntType{BitWidth: 16}},
		columnar.Uint32: {deprecated.Uint32, format.IntType{BitWidth: 32}},
		columnar.Uint64: {deprecated.Uint64, format.IntType{BitWidth: 64}},
	}
)

func some[T any](value T) thrift.Null[T] { return thrift.Null[T]{V: value, Valid: true} }

// Width is the size of each value of a leaf of fixed-length bytes, and 0 for any other.
func Width(e *format.SchemaElement) int {
	switch e.Type.V {
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		return int(e.TypeLength.V)
	}
	return 0
}

// TypeOf gives the type of a leaf's values, or an invalid one if its description contradicts itself.
// A float16 is a float32, which holds each exactly, and so is a column that can have only nulls.
func TypeOf(e *format.SchemaElement) columnar.Type {
	kind := physicalKinds[e.Type.V]
	if kind == columnar.Invalid || e.Type.V == format.FixedLenByteArray && Width(e) < 1 {
		return columnar.Type{}
	}
	is := func(converted deprecated.ConvertedType) bool {
		return e.LogicalType.Value == nil && e.ConvertedType == some(converted)
	}
	logicalInteger, isInteger := e.LogicalType.Value.(*format.IntType)
	for annotated, integer := range integers {
		if isInteger && *logicalInteger == integer.logical || is(integer.converted) {
			if !kind.IsInteger() || max(annotated.Size(), 4) != kind.Size() {
				return columnar.Type{}
			}
			return columnar.Type{Kind: annotated}
		}
	}
	_, isString := e.LogicalType.Value.(*format.StringType)
	_, isHalf := e.LogicalType.Value.(*format.Float16Type)
	_, isDecimal := e.LogicalType.Value.(*format.DecimalType)
	_, isNull := e.LogicalType.Value.(*format.NullType)
	word := "other"
	switch {
	case isHalf && Width(e) == 2, isNull && kind == columnar.Int32:
		return columnar.Type{Kind: columnar.Float32}
	case isHalf, isInteger:
		return columnar.Type{}
	case e.Type.V == format.ByteArray && (isString || is(deprecated.UTF8)),
		kind != columnar.String && e.LogicalType.Value == nil && !e.ConvertedType.Valid:
		return columnar.Type{Kind: kind}
	case isDecimal, is(deprecated.Decimal):
		word = columnar.DecimalMeaning
	}
	described := *e
	described.Name, described.RepetitionType, described.FieldID = "", thrift.Null[format.FieldRepetitionType]{}, 0
	description, err := thrift.Marshal(new(thrift.CompactProtocol), &described)
	if err != nil {
		return columnar.Type{}
	}
	return columnar.Type{Kind: kind}.WithMeaning(word + " parquet:" + hex.EncodeToString(description))
}

// ElementOf describes a leaf for a number or string. It lacks its name and repetition.
func ElementOf(t columnar.Type) (e format.SchemaElement) {
	if _, text, ok := strings.Cut(t.Meaning(), " parquet:"); ok {
		description, err := hex.DecodeString(text)
		if err == nil && thrift.Unmarshal(new(thrift.CompactProtocol), description, &e) == nil && physicalKinds[e.Type.V] == t.Kind {
			return e
		}
		e = format.SchemaElement{}
	}
	switch t.Kind {
	case columnar.Bool:
		e.Type = some(format.Boolean)
	case columnar.Float32:
		e.Type = some(format.Float)
	case columnar.Float64:
		e.Type = some(format.Double)
	case columnar.String:
		e.Type, e.ConvertedType = some(format.ByteArray), some(deprecated.UTF8)
		e.LogicalType.Value = new(format.StringType)
	default:
		integer := integers[t.Kind]
		e.Type, e.ConvertedType = some(format.Int32), some(integer.converted)
		e.LogicalType.Value = &integer.logical
		if t.Kind.Size() == 8 {
			e.Type = some(format.Int64)
		}
	}
	return e
}
