package variations

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/suggest"
)

// matchType prepares a source whose handle has another type than its key.
func (b *builder) matchType(source *analysis.Source, handle reflect.Type) error {
	key := b.graph.Keys[source.Key]
	if handle == key.Type {
		return nil
	}
	element, asSlice := launch.SliceReader(handle)
	if asSlice == nil || key.Type.Kind() != reflect.Slice || key.Type.Elem() != element {
		return fmt.Errorf("%s varies %q as %v, but it is written as %v", source.Path, key.Name, handle, key.Type)
	}
	source.Convert = func(c *slot.Cursor, array any) any {
		cell := reflect.New(key.Type)
		cell.Elem().Set(asSlice(c, array))
		return cell.Interface()
	}
	return nil
}

// hintAtKey offers a key of the varied one's type that algorithms do read.
func (b *builder) hintAtKey(source *analysis.Source) string {
	var names []string
	varied := b.graph.Keys[source.Key]
	for k, key := range b.graph.Keys {
		if k != source.Key && key.Type == varied.Type && len(key.Consumers) > 0 {
			names = append(names, key.Name)
		}
	}
	return suggest.Nearest(varied.Name, names)
}

// shape is how the input makes a key: as one record or a list of them, with a column behind each field.
type shape struct {
	list   bool
	fields []field
}

type field struct {
	column string // in lower case, with _ for a dot, as the input accepts these spellings alike
	index  []int  // empty if the record is not a struct
	typ    reflect.Type
}

func shapeOf(key string, t reflect.Type) (s shape) {
	s.list = t.Kind() == reflect.Slice
	if s.list {
		t = t.Elem()
	}
	s.addFields(key, t, nil)
	return s
}

func (s *shape) addFields(name string, t reflect.Type, index []int) {
	if t.Kind() != reflect.Struct {
		s.fields = append(s.fields, field{strings.ToLower(strings.ReplaceAll(name, ".", "_")), index, t})
		return
	}
	for f := range t.Fields() {
		tag, inner := f.Tag.Get("column"), name
		switch {
		case tag == "-" || f.Name == "_":
			continue
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
		case strings.Contains(name, "*"):
			inner = strings.Replace(name, "*", cmp.Or(tag, f.Name), 1)
		default:
			inner = name + "_" + cmp.Or(tag, f.Name)
		}
		s.addFields(inner, f.Type, slices.Concat(index, f.Index))
	}
}

// deriveColumns finds the other keys that the input makes from a varied key's columns: a collection that has
// the column as a field, a field's column on its own, or the same as another type.
func (b *builder) deriveColumns(source *analysis.Source) error {
	varied := b.graph.Keys[source.Key]
	if len(varied.Producers) > 0 {
		return nil
	}
	from := shapeOf(varied.Name, varied.Type)
	for k, key := range b.graph.Keys {
		if k == source.Key || len(key.Producers) > 0 {
			continue
		}
		if len(key.Consumers) == 0 && key.Name == varied.Name {
			return fmt.Errorf("%s varies %q, which SampleSvc takes as the events' weight; vary that with a core.Weight", source.Path, key.Name)
		}
		to := shapeOf(key.Name, key.Type)
		o := overlay{from: varied.Name, to: key.Name, list: to.list}
		for _, f := range to.fields {
			at := slices.IndexFunc(from.fields, func(other field) bool { return other.column == f.column })
			if at < 0 {
				o.keepsSome = true
				continue
			}
			o.pairs = append(o.pairs, [2]field{f, from.fields[at]})
			if from.list != to.list || !canCarry(key.Type, f, varied.Type, from.fields[at]) {
				return fmt.Errorf("%s varies %q as %v, which cannot be carried over to %q as %v, although they share a column; read both alike, with exported fields",
					source.Path, varied.Name, varied.Type, key.Name, key.Type)
			}
		}
		if len(o.pairs) > 0 {
			source.Derived = append(source.Derived, analysis.Derived{Key: k, Overlay: o.apply})
		}
	}
	return nil
}

func canCarry(toKey reflect.Type, to field, fromKey reflect.Type, from field) bool {
	isNumber := func(t reflect.Type) bool { return t.Kind() <= reflect.Float64 }
	return isExported(toKey, to) && isExported(fromKey, from) && (to.typ == from.typ || isNumber(to.typ) && isNumber(from.typ))
}

func isExported(key reflect.Type, f field) bool {
	if key.Kind() == reflect.Slice {
		key = key.Elem()
	}
	return len(f.index) == 0 || key.FieldByIndex(f.index).IsExported()
}

// overlay copies the shared columns of a varied key into another.
type overlay struct {
	from, to string
	list     bool
	pairs    [][2]field // to and from
	// keepsSome is whether the other key also has columns that are not varied.
	keepsSome bool
}

func (o overlay) apply(toCell, baseCell, variedCell any) error {
	to, base, varied := reflect.ValueOf(toCell).Elem(), reflect.ValueOf(baseCell).Elem(), reflect.ValueOf(variedCell).Elem()
	if !o.list {
		to.Set(base)
		o.copyFields(to, varied)
		return nil
	}
	n := varied.Len()
	if o.keepsSome && n != base.Len() {
		return fmt.Errorf("it gives %q %d elements for %d, so that no longer fits the other columns of %q", o.from, n, base.Len(), o.to)
	}
	if n > to.Cap() {
		to.Grow(n - to.Len())
	}
	to.SetLen(n)
	if o.keepsSome {
		reflect.Copy(to, base)
	}
	for i := range n {
		o.copyFields(to.Index(i), varied.Index(i))
	}
	return nil
}

func (o overlay) copyFields(toRecord, fromRecord reflect.Value) {
	for _, pair := range o.pairs {
		to, from := pair[0].of(toRecord), pair[1].of(fromRecord)
		switch {
		case to.CanFloat() && from.CanFloat():
			to.SetFloat(from.Float())
		case to.Type() == from.Type():
			to.Set(from)
		case to.Kind() == reflect.Bool:
			to.SetBool(!from.IsZero())
		case from.Kind() == reflect.Bool && from.Bool():
			to.Set(reflect.ValueOf(1).Convert(to.Type()))
		case from.Kind() == reflect.Bool:
			to.SetZero()
		default:
			to.Set(from.Convert(to.Type()))
		}
	}
}

func (f field) of(record reflect.Value) reflect.Value {
	for _, i := range f.index {
		record = record.Field(i)
	}
	return record
}
