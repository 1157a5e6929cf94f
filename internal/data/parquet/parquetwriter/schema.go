package parquetwriter

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/parquet/parquettypes"
	"github.com/athrun/athrun/internal/data/records"
)

// A leaf is a column in Parquet's sense: one number or string within a column of the table.
type leaf struct {
	format.SchemaElement
	column int
	fields []int // the one to take in each record
	path   []string
	// The highest repetition and definition levels.
	repeats, present uint8
}

type schema struct {
	elements []format.SchemaElement // depth first
	leaves   []leaf
}

func some[T any](value T) thrift.Null[T] { return thrift.Null[T]{V: value, Valid: true} }

func schemaOf(columns []records.Column) *schema {
	s := &schema{elements: []format.SchemaElement{{Name: "schema", NumChildren: some(int32(len(columns)))}}}
	for i, c := range columns {
		s.add(c.Name, c.Type, leaf{column: i})
	}
	return s
}

// add adds a node. at says where its parent is.
func (s *schema) add(name string, t columnar.Type, at leaf) {
	repetition := some(format.Required)
	if t.Kind == columnar.Optional {
		repetition, t = some(format.Optional), t.Elem()
		at.present++
	}
	at.path = append(slices.Clip(at.path), name)
	switch t.Kind {
	case columnar.List, columnar.Array:
		list := format.SchemaElement{Name: name, RepetitionType: repetition, NumChildren: some[int32](1), ConvertedType: some(deprecated.List)}
		list.LogicalType.Value = new(format.ListType)
		s.elements = append(s.elements, list, format.SchemaElement{Name: "list", RepetitionType: some(format.Repeated), NumChildren: some[int32](1)})
		at.path, at.repeats, at.present = append(at.path, "list"), at.repeats+1, at.present+1
		s.add("element", t.Elem(), at)
	case columnar.Record:
		fields, outer := t.Fields(), slices.Clip(at.fields)
		s.elements = append(s.elements, format.SchemaElement{Name: name, RepetitionType: repetition, NumChildren: some(int32(len(fields)))})
		for i, f := range fields {
			at.fields = append(outer, i)
			s.add(f.Name, f.Type, at)
		}
	default:
		at.SchemaElement = parquettypes.ElementOf(t)
		at.Name, at.RepetitionType = name, repetition
		s.elements, s.leaves = append(s.elements, at.SchemaElement), append(s.leaves, at)
	}
}
