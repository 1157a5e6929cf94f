package rntuplewriter

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
)

// CheckName says why no RNTuple or field can have a name, or returns nil. Dots are allowed, as they are in
// a column's name.
func CheckName(name string) error {
	forbidden := func(r rune) bool { return unicode.IsControl(r) || strings.ContainsRune(` /\`, r) }
	if name == "" || !utf8.ValidString(name) || strings.ContainsFunc(name, forbidden) {
		return fmt.Errorf("%.100q cannot be a name in an RNTuple, which allows no spaces, slashes or control characters", name)
	}
	return nil
}

// CheckColumn says why an RNTuple cannot hold a column, or returns nil.
func CheckColumn(c records.Column) error {
	err := CheckName(c.Name)
	c.Type.Map(func(t columnar.Type) columnar.Type {
		for _, f := range t.Fields() {
			if err == nil {
				err = CheckName(f.Name)
			}
		}
		return t
	})
	if err != nil {
		return fmt.Errorf("%w; leave the column out with Drop, or write another format", err)
	}
	return nil
}

// A layout is the schema for a stream's columns, and which of its own columns each of those fills.
type layout struct {
	descriptor.Schema
	split   bool
	sources []source // by the stream's columns
}

// A source fills consecutive columns of the schema, in the order in which its type's tree has them.
type source struct {
	firstColumn int
	// leader is the stream's column whose lengths this one's outermost list uses, which may be its own.
	leader int
}

// A group is the stream's columns whose names start alike, up to a dot. One with no members is a column.
type group struct {
	name, fullName string
	columns        []int // in and below it
	members        []*group
	byName         map[string]*group
}

func (g *group) member(name string) *group {
	if g.byName[name] == nil {
		if g.byName == nil {
			g.byName = map[string]*group{}
		}
		g.byName[name] = &group{name: name, fullName: strings.TrimPrefix(g.fullName+"."+name, ".")}
		g.members = append(g.members, g.byName[name])
	}
	return g.byName[name]
}

// groupColumns makes the tree of their names. A name that cannot be parted at its dots, as when a part
// is itself a column, has colons for them instead. That is ATLAS's spelling, and readers here accept it.
func groupColumns(columns []records.Column) *group {
	const mostParts = 16
	taken := map[string]bool{}
	for _, c := range columns {
		taken[c.Name] = true
	}
	names := make([][]string, len(columns))
	for i, c := range columns {
		parts := strings.Split(c.Name, ".")
		fits := len(parts) <= mostParts && !slices.Contains(parts, "")
		for n := 1; fits && n < len(parts); n++ {
			fits = !taken[strings.Join(parts[:n], ".")]
		}
		if fits {
			names[i] = parts
		}
	}
	tops := map[string]bool{}
	for _, parts := range names {
		if parts != nil {
			tops[parts[0]] = true
		}
	}
	root := &group{}
	for i, parts := range names {
		if parts == nil {
			parts = []string{undotted(columns[i].Name, tops)}
		}
		g := root
		for _, part := range parts {
			g = g.member(part)
			g.columns = append(g.columns, i)
		}
	}
	return root
}

// undotted gives a name without dots that is not yet taken, and takes it.
func undotted(name string, taken map[string]bool) string {
	name = strings.ReplaceAll(name, ".", ":")
	for taken[name] {
		name += "_"
	}
	taken[name] = true
	return name
}

// isCollection reports whether the group's columns are the fields of one list of structs.
func (g *group) isCollection(columns []records.Column) bool {
	counter := columns[g.columns[0]].Counter
	for _, i := range g.columns {
		if columns[i].Type.Kind != columnar.List || columns[i].Counter != counter {
			return false
		}
	}
	return counter != "" && (len(g.columns) > 1 || counter == "n"+g.fullName)
}

// newLayout splits the bytes of numbers if they are to be compressed, as ROOT does.
func newLayout(columns []records.Column, split bool) *layout {
	l := &layout{split: split, sources: make([]source, len(columns))}
	for _, g := range groupColumns(columns).members {
		l.addGroup(g, topLevel, columns, nil)
	}
	return l
}

const topLevel = -1

// addGroup adds the fields of a group. It is within a collection if that is not nil.
func (l *layout) addGroup(g *group, parent int, columns []records.Column, collection *group) {
	first := g.columns[0]
	if g.members == nil {
		t := columns[first].Type
		l.sources[first] = source{firstColumn: len(l.Columns), leader: first}
		if collection != nil {
			t, l.sources[first].leader = t.Elem(), collection.columns[0]
			if collection.columns[0] == first {
				l.sources[first].firstColumn-- // it fills the collection's offsets too
			}
		}
		l.addType(g.name, parent, t)
		return
	}
	name := g.name
	if collection == nil && g.isCollection(columns) {
		parent = l.addField(descriptor.Field{Name: name, Parent: parent, Role: descriptor.Collection}, l.offsets())
		name, collection = "_0", g
	}
	record := l.addField(descriptor.Field{Name: name, Parent: parent, Role: descriptor.Record})
	for _, member := range g.members {
		l.addGroup(member, record, columns, collection)
	}
}

func (l *layout) addType(name string, parent int, t columnar.Type) {
	f := descriptor.Field{Name: name, Parent: parent, Type: typeName(t)}
	switch {
	case t.Kind == columnar.String:
		l.addField(f, l.offsets(), descriptor.Char)
	case t.Kind == columnar.Record:
		f.Role = descriptor.Record
		record := l.addField(f)
		taken := map[string]bool{}
		for _, member := range t.Fields() {
			l.addType(undotted(member.Name, taken), record, member.Type)
		}
	case isFixedArray(t):
		f.IsArray, f.Length = true, int64(t.Len())
		l.addType("_0", l.addField(f), t.Elem())
	case t.Kind.IsNumber():
		l.addField(f, l.numbers(t.Kind))
	default:
		f.Role = descriptor.Collection
		l.addType("_0", l.addField(f, l.offsets()), t.Elem())
	}
}

// isFixedArray is false for an array of records, which is written as a collection: only that can lack a type.
func isFixedArray(t columnar.Type) bool {
	return t.Kind == columnar.Array && t.Innermost().Kind != columnar.Record
}

// typeName gives the C++ type, or "" for a record and whatever holds one.
func typeName(t columnar.Type) string {
	switch {
	case t.Innermost().Kind == columnar.Record:
		return ""
	case t.Kind == columnar.String:
		return "std::string"
	case t.Kind == columnar.List:
		return "std::vector<" + typeName(t.Elem()) + ">"
	case t.Kind == columnar.Optional:
		return "std::optional<" + typeName(t.Elem()) + ">"
	case t.Kind == columnar.Array:
		return fmt.Sprintf("std::array<%s,%d>", typeName(t.Elem()), t.Len())
	}
	return descriptor.TypeName(t.Kind)
}

func (l *layout) addField(f descriptor.Field, columns ...descriptor.Encoding) (id int) {
	id = len(l.Fields)
	if f.Parent == topLevel {
		f.Parent = id
	}
	l.Fields = append(l.Fields, f)
	for _, e := range columns {
		l.Columns = append(l.Columns, descriptor.Column{Encoding: e, Bits: e.Bits(), Field: id})
	}
	return id
}

func (l *layout) offsets() descriptor.Encoding {
	if l.split {
		return descriptor.SplitIndex64
	}
	return descriptor.Index64
}

var encodings = [...]struct{ plain, split descriptor.Encoding }{
	columnar.Bool: {descriptor.Bit, descriptor.Bit},
	columnar.Int8: {descriptor.Int8, descriptor.Int8}, columnar.Uint8: {descriptor.UInt8, descriptor.UInt8},
	columnar.Int16: {descriptor.Int16, descriptor.SplitInt16}, columnar.Uint16: {descriptor.UInt16, descriptor.SplitUInt16},
	columnar.Int32: {descriptor.Int32, descriptor.SplitInt32}, columnar.Uint32: {descriptor.UInt32, descriptor.SplitUInt32},
	columnar.Int64: {descriptor.Int64, descriptor.SplitInt64}, columnar.Uint64: {descriptor.UInt64, descriptor.SplitUInt64},
	columnar.Float32: {descriptor.Real32, descriptor.SplitReal32}, columnar.Float64: {descriptor.Real64, descriptor.SplitReal64},
}

func (l *layout) numbers(k columnar.Kind) descriptor.Encoding {
	if l.split {
		return encodings[k].split
	}
	return encodings[k].plain
}
