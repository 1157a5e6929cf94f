package descriptor

import (
	"errors"
	"fmt"
	"math"
)

// MaxFields bounds the fields of an RNTuple, and likewise its columns.
const MaxFields = 1 << 20

// A Role is what a field is to its subfields.
type Role uint16

// The roles. A Plain field is a leaf, a fixed array, or a wrapper such as an enum.
const (
	Plain Role = iota
	Collection
	Record
	Variant
	Streamer
)

// A Field is a node in the tree of types. Its ID is its place in the schema.
type Field struct {
	Name, Type string
	// Parent is the field's own ID at the top level.
	Parent int
	Role   Role
	// Version is that of the way in which the field's type is mapped to columns.
	Version uint32
	// IsArray says that there are Length copies of the field for each of its parent.
	IsArray bool
	Length  int64
	// IsProjected says that the field shows the columns of Source in another form.
	IsProjected bool
	Source      int
}

// A Column is a sequence of elements. Its ID is its place in the schema.
type Column struct {
	Encoding Encoding
	Bits     int
	Field    int
	// Representation numbers the alternative sets of a field's columns. Each cluster uses one set.
	Representation int
	// FirstElement is positive for a column that was added late, whose earlier elements are zero. It is
	// negative for one that was added late as an unused representation.
	FirstElement int64
	HasRange     bool
	Min, Max     float64
}

// An Alias gives a projected field a column of another.
type Alias struct{ Column, Field int }

// A Schema describes the fields and columns of a header, or those that a footer adds.
type Schema struct {
	Fields  []Field
	Columns []Column
	Aliases []Alias
}

// The flags of fields, and those of columns.
const (
	arrayFlag, projectedFlag = 1, 2
	deferredFlag, rangeFlag  = 1, 2
)

var errTooManyFields = fmt.Errorf("it is over the limit of %d fields or columns", MaxFields)

func parseAll[T any](f *frame, parse func(*frame) T) (items []T) {
	for item := range f.records() {
		if len(items) == MaxFields {
			f.fail(errTooManyFields)
			break
		}
		items = append(items, parse(item))
	}
	return items
}

// schema leaves out the extra type information, which only ROOT's streamers need.
func (f *frame) schema() Schema {
	return Schema{parseAll(f, (*frame).field), parseAll(f, (*frame).column), parseAll(f, (*frame).alias)}
}

func (s Schema) put(b *builder) {
	putRecords(b, s.Fields, Field.put)
	putRecords(b, s.Columns, Column.put)
	putRecords(b, s.Aliases, Alias.put)
	b.list(0, func() {})
}

func (f *frame) field() Field {
	field := Field{Version: f.u32()}
	f.u32() // the type's version
	field.Parent = int(f.u32())
	field.Role = Role(f.u16())
	flags := f.u16()
	field.Name = f.str()
	field.Type = f.str()
	f.str() // the type's alias
	f.str() // the description
	if flags&arrayFlag != 0 {
		field.IsArray, field.Length = true, f.count()
	}
	if flags&projectedFlag != 0 {
		field.IsProjected, field.Source = true, int(f.u32())
	}
	return field
}

func flagIf(set bool, flag uint16) uint16 {
	if set {
		return flag
	}
	return 0
}

func (f Field) put(b *builder) {
	b.u32(f.Version)
	b.u32(0)
	b.u32(uint32(f.Parent))
	b.u16(uint16(f.Role))
	b.u16(flagIf(f.IsArray, arrayFlag) | flagIf(f.IsProjected, projectedFlag))
	for _, text := range []string{f.Name, f.Type, "", ""} {
		b.str(text)
	}
	if f.IsArray {
		b.u64(uint64(f.Length))
	}
	if f.IsProjected {
		b.u32(uint32(f.Source))
	}
}

func (f *frame) column() Column {
	c := Column{Encoding: Encoding(f.u16()), Bits: int(f.u16()), Field: int(f.u32())}
	flags := f.u16()
	c.Representation = int(f.u16())
	if flags&deferredFlag != 0 {
		c.FirstElement = int64(f.u64())
	}
	if flags&rangeFlag != 0 {
		c.HasRange, c.Min, c.Max = true, f.f64(), f.f64()
	}
	return c
}

func (c Column) put(b *builder) {
	b.u16(uint16(c.Encoding))
	b.u16(uint16(c.Bits))
	b.u32(uint32(c.Field))
	b.u16(flagIf(c.FirstElement != 0, deferredFlag) | flagIf(c.HasRange, rangeFlag))
	b.u16(uint16(c.Representation))
	if c.FirstElement != 0 {
		b.u64(uint64(c.FirstElement))
	}
	if c.HasRange {
		b.u64(math.Float64bits(c.Min))
		b.u64(math.Float64bits(c.Max))
	}
}

func (f *frame) alias() Alias { return Alias{Column: int(f.u32()), Field: int(f.u32())} }

func (a Alias) put(b *builder) {
	b.u32(uint32(a.Column))
	b.u32(uint32(a.Field))
}

// Extend adds what a footer describes to a header's schema, and checks every ID in the whole.
func (s *Schema) Extend(more Schema) error {
	s.Fields = append(s.Fields, more.Fields...)
	s.Columns = append(s.Columns, more.Columns...)
	s.Aliases = append(s.Aliases, more.Aliases...)
	if max(len(s.Fields), len(s.Columns), len(s.Aliases)) > MaxFields {
		return errTooManyFields
	}
	for _, f := range s.Fields {
		if f.Parent >= len(s.Fields) || f.Source >= len(s.Fields) {
			return fmt.Errorf("the field %.100q refers to one that is not there", f.Name)
		}
	}
	for _, c := range s.Columns {
		if c.Field >= len(s.Fields) {
			return errors.New("a column belongs to a field that is not there")
		}
	}
	for _, a := range s.Aliases {
		if a.Field >= len(s.Fields) || a.Column >= len(s.Columns) {
			return errors.New("an alias refers to a field or a column that is not there")
		}
	}
	return nil
}
