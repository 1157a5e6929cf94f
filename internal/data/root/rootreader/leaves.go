package rootreader

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
)

// leafKinds gives the signed and the unsigned kind of each class of leaf.
var leafKinds = map[string][2]columnar.Kind{
	"TLeafO": {columnar.Bool, columnar.Bool},
	"TLeafB": {columnar.Int8, columnar.Uint8},
	"TLeafS": {columnar.Int16, columnar.Uint16},
	"TLeafI": {columnar.Int32, columnar.Uint32},
	"TLeafL": {columnar.Int64, columnar.Uint64},
	"TLeafG": {columnar.Int64, columnar.Uint64},
	"TLeafF": {columnar.Float32, columnar.Float32},
	"TLeafD": {columnar.Float64, columnar.Float64},
}

var otherLeaves = map[string]string{"TLeafC": "char*", "TLeafF16": "Float16_t", "TLeafD32": "Double32_t"}

// kind gives the kind of a leaf of plain numbers, or Invalid.
func (l *leaf) kind() columnar.Kind {
	if l.unsigned {
		return leafKinds[l.class][1]
	}
	return leafKinds[l.class][0]
}

// extents gives what stands in the brackets of an array's title, without the range of a Float16_t.
func (l *leaf) extents() (extents []string) {
	for _, inside := range bracketed(l.title) {
		if !strings.Contains(inside, ",") {
			extents = append(extents, inside)
		}
	}
	return extents
}

// stored spells the leaf's type as ROOT does.
func (l *leaf) stored() string {
	name := cmp.Or(otherLeaves[l.class], l.class)
	if kind := l.kind(); kind != columnar.Invalid {
		name = cTypes[kind][0]
	}
	for _, extent := range l.extents() {
		name += "[" + extent + "]"
	}
	return name
}

// dimensions gives those of the leaf's fixed array, which may be the element of a counted one.
func (l *leaf) dimensions() (dimensions []int) {
	extents, product := l.extents(), 1
	if l.count != nil && len(extents) > 0 {
		extents = extents[1:]
	}
	for _, extent := range extents {
		n, _ := strconv.Atoi(strings.TrimSpace(extent))
		dimensions, product = append(dimensions, n), min(product*min(max(n, 0), maxRecord), maxRecord+1)
	}
	switch {
	case product == l.length:
		return dimensions
	case l.length == 1 && len(extents) == 0:
		return nil
	}
	return []int{l.length}
}

// isPlain reports whether the leaf is a number or an array of one dimension, which have fast paths.
func (l *leaf) isPlain() bool { return l.kind() != columnar.Invalid && len(l.extents()) <= 1 }

// values is the codec of a leaf's entry or, if it is counted, of one of its elements.
func (l *leaf) values() codec {
	var c codec
	switch l.class {
	case "TLeafC": // its length is that of the longest text, and an empty one may take no bytes
		return oneByOne(texts.Type, func(r *entry, v *columnar.Vector) {
			if r.pos == len(r.data) {
				v.AppendString(nil)
			} else {
				v.AppendString(r.text())
			}
		})
	case "TLeafF16":
		c = basic(codeFloat16, l.title)
	case "TLeafD32":
		c = basic(codeDouble32, l.title)
	default:
		if l.kind() == columnar.Invalid {
			return refusal("athrun does not know the class %.100s", l.class)
		}
		c = numbers(l.kind())
	}
	if l.count != nil {
		return c.arrays(l.dimensions())
	}
	return c.fixedArray(l.dimensions())
}

// fixedArray is arrays for a whole column. One dimension of numbers is a list there, however they are stored.
func (c codec) fixedArray(dimensions []int) codec {
	if len(dimensions) == 1 && dimensions[0] > 0 && c.Kind.IsNumber() {
		return c.lists(func(*entry) int { return dimensions[0] })
	}
	return c.arrays(dimensions)
}

// addLeaves adds the columns of a branch of C types.
func (t *Tree) addLeaves(b *branch, name string) {
	entrySize, packed := 0, true
	for _, l := range b.leaves {
		if extents := l.extents(); l.count == nil && len(extents) > 0 {
			l.count = t.leavesByName[extents[0]] // an early go-hep wrote references that lead nowhere
		}
		t.leavesByName[l.name] = l
		if l.kind() != columnar.Invalid && l.count == nil {
			entrySize += l.kind().Size() * l.length
		} else {
			packed = false
		}
	}
	if len(b.leaves) > 1 && !packed {
		t.addLeafList(b, name)
		return
	}
	before := 0
	for _, l := range b.leaves {
		at, column := layout{branch: b, leaf: l, kind: l.kind(), shape: counted}, name
		if len(b.leaves) > 1 {
			column += "." + l.name
		}
		if packed {
			at.shape, at.before = fixed, before
			before += l.kind().Size() * l.length
			at.after = entrySize - before
		}
		if l.isPlain() {
			t.addPlain(column, l.stored(), at)
		} else {
			t.addLeaf(column, at)
		}
	}
}

// addLeaf adds a leaf of text, of packed floats or of several dimensions.
func (t *Tree) addLeaf(name string, at layout) {
	c := columnar.Column{Name: name, Stored: at.leaf.stored()}
	values, before, after := at.leaf.values(), at.before, at.after
	if at.leaf.count == nil || at.leaf.class == "TLeafC" {
		t.addStreamed(c, at.branch, values, stream{read: func(r *entry, v *columnar.Vector, _ []*columnar.Vector) {
			r.skip(before)
			values.read(r, v, 1)
			r.skip(after)
		}})
		return
	}
	count, ok := t.countLayout(at.leaf.count)
	if !ok {
		values = refusal("its length is in %.100s, which is not a plain integer", at.leaf.count.name)
	}
	c.Counter = counterName(at.leaf.count)
	t.addStreamed(c, at.branch, values.lists(storedLength), stream{counts: []layout{count}, read: func(r *entry, v *columnar.Vector, counts []*columnar.Vector) {
		n := r.count(integerAt(counts[0], 0))
		values.read(r, v.Elem(), n)
		endList(v, n)
	}})
}

// addLeafList adds a record of leaves that can only be found by reading those before them.
func (t *Tree) addLeafList(b *branch, name string) {
	var fields []columnar.Field
	var codecs []codec
	var counters []int // by leaf: a place among the fields and then the counts, or -1
	var counts []layout
	var record codec
	places := map[*leaf]int{}
	for i, l := range b.leaves {
		values, counter := l.values(), -1
		field := columnar.Field{Name: l.name, Type: values.Type}
		if l.count != nil && l.class != "TLeafC" {
			place, own := places[l.count]
			if count, ok := t.countLayout(l.count); ok && !own {
				place, counts = len(b.leaves)+len(counts), append(counts, count)
			} else if !own || !fields[place].Type.Kind.IsInteger() {
				values = refusal("the length of %.100s is not a plain integer", l.name)
			}
			counter, field.Type = place, columnar.ListOf(values.Type)
		}
		if values.problem != "" {
			record.problem = values.problem
		}
		places[l], fields, codecs, counters = i, append(fields, field), append(codecs, values), append(counters, counter)
	}
	if record.problem == "" {
		record.Type = columnar.RecordOf(fields...)
	}
	read := func(r *entry, v *columnar.Vector, counts []*columnar.Vector) {
		for i := 0; i < len(codecs) && r.err == nil; i++ {
			var count *columnar.Vector
			switch counter := counters[i]; {
			case counter < 0:
				codecs[i].read(r, v.Children[i], 1)
				continue
			case counter < len(codecs):
				count = v.Children[counter]
			default:
				count = counts[counter-len(codecs)]
			}
			n := r.count(integerAt(count, count.Len()-1))
			codecs[i].read(r, v.Children[i].Elem(), n)
			endList(v.Children[i], n)
		}
	}
	t.addStreamed(columnar.Column{Name: name, Stored: "leaf list"}, b, record, stream{counts, read})
}
