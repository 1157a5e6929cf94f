package inputsvc

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
)

// A product is something that algorithms read from the input. Each number and string within its Go type
// is a field, and has a column or a part of one behind it.
type product struct {
	interfaces.Column
	// shape is nil for a columnar.Entry, whose one field is a whole column.
	shape  *columnar.Shape
	fields []field
	// keys are the job's, of which its reader may have meant another.
	keys []interfaces.Key
	// copied means that only a stream needs the product.
	copied bool
	// partial marks a columnar.Entry of a column that some files lack. There it has no vector.
	partial bool
	demand  demand
}

type field = columnar.ShapeLeaf

// newProduct prepares to supply a key. stored gives the input's columns, as streams know them.
func newProduct(column interfaces.Column, graph *interfaces.Graph, stored func() (*columnar.Index, error)) (*product, error) {
	p := &product{Column: column, keys: graph.Keys}
	p.copied = slices.ContainsFunc(graph.Nodes, func(node interfaces.Node) bool { return node.Name == column.Reader && wiring.IsCollector(node) })
	if column.Type == reflect.TypeFor[columnar.Entry]() {
		columns, err := stored()
		if err != nil {
			return nil, err
		}
		p.fields = []field{{}}
		if i := columns.Find(column.Name); i >= 0 {
			p.fields[0].Type, p.partial = columns.Columns()[i].Type, columns.Columns()[i].Partial
		}
		return p, nil
	}
	shape, err := columnar.ShapeOf(column.Type, nil)
	switch {
	case err == nil:
		p.shape, p.fields = shape, shape.Leaves()
	case column.Optional: // it is meant for a producer that this job lacks
	default:
		return nil, fmt.Errorf("%s reads %q, which no algorithm produces and the input cannot give as %v: %w%s", column.Reader, column.Name, column.Type, err, p.productHint())
	}
	return p, nil
}

// productHint offers a similar key under which some algorithm puts a value of this type.
func (p *product) productHint() string {
	var produced []string
	for _, key := range p.keys {
		if len(key.Producers) > 0 && key.Type == p.Type {
			produced = append(produced, key.Name)
		}
	}
	return suggest.Nearest(p.Name, produced)
}

// columnNames lists the names that a field's column may have, the usual one first. In a key with a
// star, the field's name takes the star's place.
func (p *product) columnNames(f field) (names []string) {
	if len(f.Fields) == 0 {
		return []string{p.Name}
	}
	var usual, other []string
	for _, part := range f.Fields {
		first, second := part.Spelling(), part.Name
		if len(part.Name) == 1 { // Muon_pt is usual, and so is Muon_E
			first, second = second, first
		}
		usual, other = append(usual, first), append(other, second)
	}
	for _, parts := range [][]string{usual, other} {
		for _, mark := range []string{"_", "."} {
			if path := strings.Join(parts, mark); strings.Contains(p.Name, "*") {
				names = append(names, strings.Replace(p.Name, "*", path, 1))
			} else {
				names = append(names, p.Name+mark+path)
			}
		}
	}
	return slices.Compact(names)
}

// resembles reports whether a name is a field's but for letter case, and for dots in place of underscores.
// Go spells names in its own way, so that is enough. A tag must be there to the letter.
func resembles(name, usual string, f field) bool {
	if len(f.Fields) == 0 || len(name) != len(usual) {
		return false
	}
	untagged := false
	for _, part := range f.Fields {
		if part.Tagged && !strings.Contains(name, part.Name) {
			return false
		}
		untagged = untagged || !part.Tagged
	}
	name, usual = strings.ReplaceAll(name, ".", "_"), strings.ReplaceAll(usual, ".", "_")
	return name == usual || untagged && strings.EqualFold(name, usual)
}

// An origin is where a field's values are: a column, or a leaf of one that has records.
type origin struct {
	// Column has the leaf's name and type.
	columnar.Column
	index int   // of the column, in its table and later in the plan
	path  []int // the field to take in each record
}

// find gives the origin of a field: a column or leaf that has one of its names, or else the only one that
// resembles it.
func (p *product) find(t columnar.Listing, f field) (origin, bool) {
	names := p.columnNames(f)
	for _, name := range names {
		if i := t.Find(name); i >= 0 {
			return origin{Column: t.Columns()[i], index: i}, true
		}
	}
	if p.partial {
		return origin{}, false
	}
	var similar []origin
	for i, c := range t.Columns() {
		for _, leaf := range c.Type.Leaves() {
			o := origin{c, i, leaf.Fields}
			o.Name, o.Type = c.Name+leaf.Suffix, leaf.Type
			bare := columnar.WithoutDimensions(o.Name)
			if slices.Contains(names, o.Name) || slices.Contains(names, bare) {
				return o, true
			}
			if resembles(o.Name, names[0], f) || resembles(bare, names[0], f) {
				similar = append(similar, o)
			}
		}
	}
	if len(similar) != 1 {
		return origin{}, false
	}
	return similar[0], true
}

// describe names the product's columns.
func (p *product) describe() string {
	if len(p.fields) == 0 {
		return p.Name
	}
	names := make([]string, len(p.fields))
	for i, f := range p.fields {
		names[i] = p.columnNames(f)[0]
	}
	return strings.Join(names, ", ")
}
