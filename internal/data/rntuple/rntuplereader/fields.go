package rntuplereader

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
)

const (
	// maxFieldDepth bounds the fields within each other. Records and base classes count here, though not
	// towards columnar.MaxDepth.
	maxFieldDepth = 2 * columnar.MaxDepth
	// maxNameBytes bounds the names of all fields together, each with those of the fields above it.
	maxNameBytes = 64 << 20
	// maxRepresentations bounds those of a field. A float has fewer ways to be stored.
	maxRepresentations = 64
)

// A leaf is a column of the table that is being made.
type leaf struct {
	place
	problem error
}

// A place is the way to a field.
type place struct {
	name string
	// Members that would share a name are told apart by their direct base class, as in hit.Base::x, or
	// failing that by all the base classes on the way.
	byBase, byBases string
	// base and bases are those that no member has followed yet.
	base, bases string
	// stored is the C++ type of the last field that the name mentions.
	stored    string
	path      path
	depth     int
	projected bool
}

func (p place) member(name, stored string) place {
	p.name += "." + name
	p.byBase += "." + p.base + name
	p.byBases += "." + p.bases + name
	p.base, p.bases, p.stored = "", "", stored
	return p
}

func (p place) then(next step) place {
	p.path = p.path.then(next)
	return p
}

// A walker finds the leaves of the tree of fields.
type walker struct {
	descriptor.Schema
	children [][]int // by field
	attached [][]int // the IDs of each field's columns, its own or aliases

	leaves    []leaf
	nameBytes int
	// counters has the name that columnar.Column.Counter gives to a collection, by its column of offsets.
	counters map[int]string
}

// addColumns gives the table a column for each leaf. A record without members has none.
func (t *Table) addColumns() error {
	w := newWalker(t.schema)
	for id, f := range w.Fields {
		if f.Parent == id {
			w.walk(id, place{name: f.Name, byBase: f.Name, byBases: f.Name, stored: typeOf(f), projected: f.IsProjected})
		}
	}
	if w.nameBytes > maxNameBytes {
		return fmt.Errorf("the names of its fields are over the limit of %d MiB", maxNameBytes>>20)
	}
	w.qualify(func(p place) string { return p.byBase })
	w.qualify(func(p place) string { return p.byBases })
	elements, projections := t.elementsPerEntry(), w.projections()
	for _, l := range w.leaves {
		c := columnar.Column{Name: l.name, Stored: l.stored, Also: columnar.OtherNames{Spellings: otherSpellings(l.name)}}
		if id, ok := l.numbers(); ok && !l.projected {
			c.Also.Projections = projections[id]
		}
		if err := cmp.Or(l.problem, l.path.check(w.Columns)); err != nil {
			c.Problem = err.Error()
		} else {
			c.Type = l.path.finish()
			c.Bytes = int64(min(l.path.estimate(elements)*float64(t.Entries()), 1<<62))
		}
		if c.Type.Kind == columnar.List {
			c.Counter = w.counters[l.path[0].columns[0]]
		}
		t.Add(c)
		t.paths = append(t.paths, l.path)
	}
	return nil
}

// elementsPerEntry gives each column's average in the first cluster group.
func (t *Table) elementsPerEntry() []float64 {
	elements := make([]float64, len(t.schema.Columns))
	for _, cluster := range t.pageList.clusters {
		for id, r := range cluster.Columns[:min(len(cluster.Columns), len(elements))] {
			for _, p := range r.Pages {
				elements[id] += float64(p.Elements) / float64(t.groups[0].Entries)
			}
		}
	}
	return elements
}

func newWalker(s descriptor.Schema) *walker {
	w := &walker{Schema: s, children: make([][]int, len(s.Fields)), attached: make([][]int, len(s.Fields)), counters: map[int]string{}}
	for id, f := range s.Fields {
		if f.Parent != id {
			w.children[f.Parent] = append(w.children[f.Parent], id)
		}
	}
	for id, c := range s.Columns {
		w.attached[c.Field] = append(w.attached[c.Field], id)
	}
	for _, a := range s.Aliases {
		w.attached[a.Field] = append(w.attached[a.Field], a.Column)
	}
	return w
}

// numbers gives the first column that holds the leaf's values, unless they are lengths or cannot be read.
func (l leaf) numbers() (id int, ok bool) {
	if l.problem != nil || l.path[len(l.path)-1].move != toNumbers {
		return 0, false
	}
	return l.path[len(l.path)-1].columns[0], true
}

// projections lists the projected leaves by the column of their values.
func (w *walker) projections() map[int][]string {
	names := map[int][]string{}
	for _, l := range w.leaves {
		if id, ok := l.numbers(); ok && l.projected {
			names[id] = append(names[id], l.name)
		}
	}
	return names
}

// qualify renames the leaves that share a name.
func (w *walker) qualify(longer func(place) string) {
	uses := map[string]int{}
	for _, l := range w.leaves {
		uses[l.name]++
	}
	for i, l := range w.leaves {
		if uses[l.name] > 1 {
			w.leaves[i].name = longer(l.place)
		}
	}
}

func typeOf(f descriptor.Field) string {
	if f.Role == descriptor.Collection {
		return cmp.Or(f.Type, "collection")
	}
	return cmp.Or(f.Type, "record")
}

func (w *walker) add(at place)                   { w.leaves = append(w.leaves, leaf{at, nil}) }
func (w *walker) refuse(at place, problem error) { w.leaves = append(w.leaves, leaf{at, problem}) }

// walk adds the leaves in and below a field, and reports whether there are any.
func (w *walker) walk(id int, at place) bool {
	had := len(w.leaves)
	at.depth++
	w.nameBytes += len(at.byBases) + len(at.bases) + len(at.stored)
	if w.nameBytes > maxNameBytes {
		return true
	}
	if err := w.visit(id, at); err != nil {
		w.refuse(at, err)
	}
	return len(w.leaves) > had
}

func (w *walker) visit(id int, at place) error {
	f, children := w.Fields[id], w.children[id]
	columns, err := w.columnsOf(id)
	switch {
	case at.depth > maxFieldDepth:
		return fmt.Errorf("its fields are nested more than %d deep", maxFieldDepth)
	case f.Role == descriptor.Streamer:
		return errors.New("it is an unsplit object, which only ROOT can read")
	case f.Role > descriptor.Streamer || f.Version != 0:
		return errors.New("it is a kind of field from a later version of the format")
	case err != nil:
		return err
	}
	if f.IsArray {
		at = at.then(step{move: intoArray, length: f.Length})
	}
	switch {
	case f.Role == descriptor.Record && len(columns) == 0:
		w.visitMembers(children, at)
	case f.Role == descriptor.Collection && len(columns) == 1 && len(children) == 1:
		w.visitCollection(f, columns[0], children[0], at)
	case f.Role == descriptor.Variant && len(columns) == 1:
		for i, child := range children {
			alternative := at.member(strconv.Itoa(i), typeOf(w.Fields[child])+" in a variant")
			w.walk(child, alternative.then(step{move: intoAlternative, columns: columns[0], tag: uint32(i + 1)}))
		}
	case f.Role != descriptor.Plain:
		return errColumns
	case len(columns) == 0 && len(children) == 1: // an array, an enum or an atomic
		w.walk(children[0], at)
	case len(columns) == 2 && f.Type == "std::string":
		at = at.then(step{move: intoList, columns: columns[0], kind: columnar.String})
		w.add(at.then(step{move: toNumbers, columns: columns[1], kind: columnar.Uint8}))
	case len(columns) == 1 && strings.Contains(f.Type, "RNTupleCardinality<"):
		w.addLengths(columns[0], strings.Contains(f.Type, "64"), at)
	case len(columns) == 1 && len(children) == 0:
		w.add(at.then(step{move: toNumbers, columns: columns[0], kind: w.kindOf(f, columns[0])}))
	default:
		return errColumns
	}
	return nil
}

// columnsOf gives, for each of a field's columns, its ID in every representation.
func (w *walker) columnsOf(field int) (columns [][]int, err error) {
	var counts [maxRepresentations]int
	for _, id := range w.attached[field] {
		representation := w.Columns[id].Representation
		if representation >= maxRepresentations {
			return nil, fmt.Errorf("it has more than %d representations", maxRepresentations)
		}
		i := counts[representation]
		counts[representation]++
		if i == len(columns) {
			columns = append(columns, nil)
		}
		columns[i] = append(columns[i], id)
	}
	if slices.ContainsFunc(columns, func(ids []int) bool { return len(ids) != len(columns[0]) }) {
		return nil, errColumns
	}
	return columns, nil
}

// visitMembers names them as uproot does. Those of a base class count as the record's own, and those of a
// pair or tuple are 0, 1 and so on.
func (w *walker) visitMembers(members []int, at place) {
	for i, id := range members {
		f := w.Fields[id]
		switch number := strconv.Itoa(i); {
		case strings.HasPrefix(f.Name, ":_"):
			inherited := at
			inherited.bases += f.Type + "::"
			inherited.base = cmp.Or(at.base, inherited.bases)
			w.walk(id, inherited)
		case f.Name == "_"+number:
			w.walk(id, at.member(number, typeOf(f)))
		default:
			w.walk(id, at.member(f.Name, typeOf(f)))
		}
	}
}

func (w *walker) visitCollection(f descriptor.Field, offsets []int, element int, at place) {
	if strings.HasPrefix(f.Type, "std::optional<") || strings.HasPrefix(f.Type, "std::unique_ptr<") {
		w.walk(element, at.then(step{move: intoOptional, columns: offsets}))
		return
	}
	if w.Fields[element].Role == descriptor.Record && w.counters[offsets[0]] == "" {
		w.counters[offsets[0]] = at.name
	}
	if !w.walk(element, at.then(step{move: intoList, columns: offsets})) {
		// Such are ATLAS's containers, whose members are fields of their own.
		at.stored = "length of " + at.stored
		w.addLengths(offsets, false, at)
	}
}

func (w *walker) addLengths(offsets []int, wide bool, at place) {
	kind := columnar.Uint32
	if wide {
		kind = columnar.Uint64
	}
	if len(at.path) == 0 {
		w.counters[offsets[0]] = at.name
	}
	w.add(at.then(step{move: toLengths, columns: offsets, kind: kind}))
}

// kindOf gives that of a field's C++ type, or a wider one if its columns need that.
func (w *walker) kindOf(f descriptor.Field, columns []int) columnar.Kind {
	kind := descriptor.KindOf(f.Type)
	for _, id := range columns {
		c := w.Columns[id]
		if c.Check() == nil && c.Encoding.Kind() != columnar.Invalid && !c.Encoding.Kind().WidensTo(kind) {
			kind = c.Encoding.Kind()
		}
	}
	return kind
}
