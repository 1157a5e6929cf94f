package rootreader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
)

// The types of a TBranchElement.
const (
	ownStreamer             = -1 // a whole object, which its Streamer wrote
	clonesArray, collection = 3, 4
	inClonesArray, inVector = 31, 41
)

func (b *branch) isCollection() bool {
	return b.branchType == clonesArray || b.branchType == collection
}

func (b *branch) isInCollection() bool {
	return b.branchType == inClonesArray || b.branchType == inVector
}

// vectorKind gives the kind of the elements of a std::vector or RVec of plain numbers, or Invalid.
func vectorKind(class string) columnar.Kind {
	if class = plainName(class); isTrusted(class) {
		return kindsByName[elementName(class)]
	}
	return columnar.Invalid
}

// addElement adds a branch that holds a C++ object, or one member of it.
func (t *Tree) addElement(b *branch, name string) {
	l := b.leaves[0]
	at := layout{branch: b, leaf: l}
	switch {
	case b.isCollection():
		t.addPlain(name, "length of "+b.holds, t.lengthLayout(b))
		return
	case b.id < 0 && vectorKind(b.holds) != columnar.Invalid:
		at.kind, at.shape = vectorKind(b.holds), vector
		t.addPlain(name, b.holds, at)
		return
	case b.id < 0:
		t.addWhole(b, name)
		return
	}
	// Plain numbers need no streamer record.
	if l.elementType > codeBase && l.elementType < codeCountedArray+codeFixedArray && len(l.extents()) <= 1 && strings.Count(b.name, "[") <= 1 {
		switch kind := streamerKinds[l.elementType%codeFixedArray]; {
		case !b.isInCollection() && l.elementType < codeCountedArray:
			at.kind = kind
		case !b.isInCollection():
			at.kind, at.shape, at.before = kind, counted, 1 // after a byte that says "not null"
		case l.elementType < codeFixedArray:
			at.kind, at.shape = kind, counted
		}
	}
	if at.kind != columnar.Invalid {
		t.addPlain(name, "member of "+b.holds, at)
	} else {
		t.addMember(b, name)
	}
}

// lengthLayout is that of a split collection's own branch.
func (t *Tree) lengthLayout(b *branch) layout {
	return layout{tree: t, branch: b, leaf: &leaf{length: 1}, kind: columnar.Int32}
}

// whole is the stream of a branch whose entries are one value each.
func whole(values codec) stream {
	return stream{read: func(r *entry, v *columnar.Vector, _ []*columnar.Vector) { values.read(r, v, 1) }}
}

// addWhole adds an object that is not split.
func (t *Tree) addWhole(b *branch, name string) {
	d, class := t.dictionary, plainName(b.holds)
	values := builtIn(class)
	switch {
	case values.read != nil:
	case elementName(class) != "":
		values = d.containerMember(&element{typeName: class})
	case b.branchType == ownStreamer:
		values = d.objects(class, b.classVersion, b.checksum)
	default:
		values = d.members(class, b.classVersion, b.checksum)
	}
	t.addStreamed(columnar.Column{Name: name, Stored: b.holds}, b, values, whole(values))
}

// members reads the members of a class with no header before them.
func (d *dictionary) members(name string, version int, checksum uint32) codec {
	f, err := d.family(name, version, checksum)
	if err != nil {
		return refusal("%v", err)
	}
	if len(f.elements) == 1 && f.elements[0].name == "This" {
		return d.member(f.elements[0])
	}
	return f.codec(func(r *entry, fields []*columnar.Vector, _ int) { f.read(r, fields, 1, false) })
}

// addObject adds a TBranchObject that is not split. Its entries may start with the name of their class.
func (t *Tree) addObject(b *branch, name string) {
	values := t.dictionary.typeNamed(b.holds)
	t.addStreamed(columnar.Column{Name: name, Stored: b.holds}, b, values, stream{read: func(r *entry, v *columnar.Vector, _ []*columnar.Vector) {
		if b.leaves[0].namesClass {
			if class := r.take(r.u8()); string(class) != b.holds {
				r.fail("it holds a %.100s in place of a %.100s", class, b.holds)
			}
			r.skip(1)
		}
		values.read(r, v, 1)
	}})
}

// elementOf gives the member that a branch of a split object holds.
func (d *dictionary) elementOf(b *branch) (*element, error) {
	record, err := d.record(b.holds, b.classVersion, b.checksum)
	if err != nil {
		return nil, err
	}
	if b.id >= len(record.elements) {
		return nil, fmt.Errorf("the file describes no member %d of %.200s", b.id, b.holds)
	}
	return record.elements[b.id], nil
}

// addMember adds one member or base of a split object, or of each object in a split collection.
func (t *Tree) addMember(b *branch, name string) {
	c := columnar.Column{Name: name, Stored: "member of " + b.holds}
	e, err := t.dictionary.elementOf(b)
	if err != nil {
		t.addStreamed(c, b, refusal("%v", err), stream{})
		return
	}
	c.Stored = e.typeName + " in " + b.holds
	if e.class == "TStreamerBase" {
		c.Stored = e.name + " as a base of " + b.holds
	}
	if kind := vectorKind(e.typeName); kind != columnar.Invalid && len(e.dimensions) == 0 && !b.isInCollection() {
		t.addPlain(name, c.Stored, layout{branch: b, leaf: b.leaves[0], kind: kind, shape: vector})
		return
	}
	var counts []layout
	if b.isInCollection() {
		owner := b.parent
		for owner != nil && !owner.isCollection() {
			owner = owner.parent
		}
		if owner == nil {
			t.addStreamed(c, b, refusal("it is in no collection"), stream{})
			return
		}
		c.Counter, counts = owner.label, append(counts, t.lengthLayout(owner))
	}
	// The member is read as a class of its own, with its counter if it has one.
	alone := &class{}
	if counter, ok := t.counterOf(b, e); ok {
		counts = append(counts, counter)
		alone.addField(columnar.Field{Name: e.counter, Type: columnar.Type{Kind: counter.kind}})
	}
	inherited := len(alone.fields)
	if code := e.code - codeFixedArray; code > codeBase && code < codeFixedArray && !b.isInCollection() {
		alone.addMember(e.name, e.typeName, basic(code, e.title).fixedArray(e.dimensions))
	} else {
		t.dictionary.add(alone, e)
	}
	values, isBase := alone.codec(nil), e.class == "TStreamerBase"
	switch {
	case len(alone.fields) == inherited && len(alone.omitted) > 0:
		values = refusal("%s", alone.omitted[0].problem)
	case values.hasData() && !isBase:
		values.Type, values.omitted = alone.fields[len(alone.fields)-1].Type, slices.Clone(values.omitted)
		for i, o := range values.omitted {
			values.omitted[i].suffix = strings.TrimPrefix(o.suffix, "."+e.name)
		}
		if len(alone.fields) == inherited {
			values.Type = columnar.Type{}
		}
	}
	read := func(r *entry, v *columnar.Vector, counts []*columnar.Vector, n int) {
		switch {
		case isBase:
			alone.read(r, v.Children, n, b.isInCollection())
		case inherited == 0:
			r.fields = append(r.fields[:0], v)
			alone.read(r, r.fields, n, b.isInCollection())
		default:
			counter := counts[len(counts)-1]
			if b.isInCollection() {
				counter = counter.Elem()
			}
			if counter.Len() != n {
				r.fail("it has %d lengths for %d objects", counter.Len(), n)
			}
			r.fields = append(r.fields[:0], counter, v)
			alone.read(r, r.fields, n, b.isInCollection())
		}
	}
	if !b.isInCollection() {
		t.addStreamed(c, b, values, stream{counts, func(r *entry, v *columnar.Vector, counts []*columnar.Vector) { read(r, v, counts, 1) }})
		return
	}
	t.addStreamed(c, b, values.lists(storedLength), stream{counts, func(r *entry, v *columnar.Vector, counts []*columnar.Vector) {
		n := r.count(integerAt(counts[0], 0))
		if n > 0 || len(r.data) > r.pos && r.bounded { // some versions write a header for no objects
			read(r, v.Elem(), counts, n)
		}
		endList(v, n)
	}})
}

// counterOf finds the branch beside b that has the lengths of a member which is a counted array.
func (t *Tree) counterOf(b *branch, e *element) (layout, bool) {
	if e.counter == "" || b.parent == nil {
		return layout{}, false
	}
	name := strings.TrimSuffix(b.name, e.name) + e.counter
	at, ok := t.plainLayouts[b.parent][name]
	return at, ok && at.kind.IsInteger() && (at.shape == counted) == b.isInCollection()
}
