package inputsvc

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
)

// A product is something that algorithms read from the input: a record or a slice of records. A
// record is one number, or a struct with a column behind each field.
type product struct {
	interfaces.Column
	list     bool
	isStruct bool
	size     int // of a record
	fields   []field
	// keys are the job's, of which its reader may have meant another.
	keys []interfaces.Key
	// copied means that only a stream needs the product.
	copied bool
}

type field struct {
	name   string // "" unless the record is a struct
	tagged bool
	kind   columnar.Kind
	offset int
}

func newProduct(column interfaces.Column, graph *interfaces.Graph) (*product, error) {
	p := &product{Column: column, keys: graph.Keys, list: column.Type.Kind() == reflect.Slice}
	p.copied = slices.ContainsFunc(graph.Nodes, func(node interfaces.Node) bool { return node.Name == column.Reader && wiring.IsCollector(node) })
	record := column.Type
	if p.list {
		record = record.Elem()
	}
	p.size, p.isStruct = int(record.Size()), record.Kind() == reflect.Struct
	var err error
	if p.isStruct {
		err = p.addFields(record, 0)
	} else if kind := columnar.KindOf(record); kind != columnar.Invalid {
		p.fields = []field{{kind: kind}}
	}
	if err == nil && len(p.fields) == 0 {
		err = fmt.Errorf("files hold only numbers, structs of numbers and slices of these")
	}
	switch {
	case err == nil:
	case column.Optional: // it is meant for a producer that this job lacks
		p.fields = nil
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

// addFields accepts no type that has pointers, which the records' memory relies on.
func (p *product) addFields(record reflect.Type, offset int) error {
	for f := range record.Fields() {
		kind, tag := columnar.KindOf(f.Type), f.Tag.Get("column")
		switch {
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
			if err := p.addFields(f.Type, offset+int(f.Offset)); err != nil {
				return err
			}
		case kind == columnar.Invalid:
			return fmt.Errorf("the field %s is not a number", f.Name)
		case tag == "-" || f.Name == "_":
		case !f.IsExported() && tag == "":
			return fmt.Errorf("the field %s is not exported; export it, or tag it `column:\"-\"`", f.Name)
		default:
			p.fields = append(p.fields, field{cmp.Or(tag, f.Name), tag != "", kind, offset + int(f.Offset)})
		}
	}
	return nil
}

// columnNames lists the names that a field's column may have, the usual one first. In a key with a
// star, the field's name takes the star's place.
func (p *product) columnNames(f field) (names []string) {
	if !p.isStruct {
		return []string{p.Name}
	}
	spellings := []string{f.name}
	if !f.tagged {
		spellings = append(spellings, strings.ToLower(f.name[:1])+f.name[1:])
		if len(f.name) > 1 { // Muon_pt is usual, and so is Muon_E
			slices.Reverse(spellings)
		}
	}
	for _, spelling := range spellings {
		if strings.Contains(p.Name, "*") {
			names = append(names, strings.Replace(p.Name, "*", spelling, 1))
		} else {
			names = append(names, p.Name+"_"+spelling, p.Name+"."+spelling)
		}
	}
	return names
}

// find gives the column of a field, or -1. Go spells names in its own way, so a field also matches
// the only column that differs from it just in letter case.
func (p *product) find(t columnar.Table, f field) int {
	names := p.columnNames(f)
	for _, name := range names {
		if i := t.Find(name); i >= 0 {
			return i
		}
	}
	found := -1
	if p.isStruct && !f.tagged {
		for i, c := range t.Columns() {
			if strings.EqualFold(c.Name, names[0]) || strings.EqualFold(c.Name, names[1]) {
				if found >= 0 {
					return -1
				}
				found = i
			}
		}
	}
	return found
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
