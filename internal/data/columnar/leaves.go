package columnar

import (
	"regexp"
	"slices"
	"strings"
)

// A Leaf is one number or string within a type.
type Leaf struct {
	// Suffix has a dot and the name of each field on the way to it.
	Suffix string
	// Fields has their places in their records.
	Fields []int
	// Type is that of a column for this leaf alone, with the lists, arrays and optionals around it.
	Type Type
}

// Leaves lists the type's numbers and strings, depth first. A type with no record has one.
func (t Type) Leaves() (leaves []Leaf) {
	switch {
	case t.Innermost().Kind != Record:
		return []Leaf{{Type: t}}
	case t.Kind != Record:
		leaves = t.Elem().Leaves()
		for i, leaf := range leaves {
			leaves[i].Type = t.withElem(leaf.Type)
		}
		return leaves
	}
	for i, f := range t.Fields() {
		for _, leaf := range f.Type.Leaves() {
			leaves = append(leaves, Leaf{"." + f.Name + leaf.Suffix, slices.Insert(leaf.Fields, 0, i), leaf.Type})
		}
	}
	return leaves
}

var dimensions = regexp.MustCompile(`\[[0-9]+\]`)

// WithoutDimensions takes out of a name the lengths that ROOT adds to that of an array, as in fVtx[3].
func WithoutDimensions(name string) string {
	if !strings.Contains(name, "[") {
		return name
	}
	return dimensions.ReplaceAllString(name, "")
}

// withElem gives a list, array or optional like t, of another element.
func (t Type) withElem(elem Type) Type {
	switch t.Kind {
	case List:
		return ListOf(elem)
	case Array:
		return ArrayOf(t.Len(), elem)
	}
	return OptionalOf(elem)
}

// WithoutOptionals is the type that an algorithm reads if it does not ask where the nulls are.
func (t Type) WithoutOptionals() Type { return t.Map(Type.Required) }

// DecimalMeaning starts the Meaning of a decimal number.
const DecimalMeaning = "decimal"

// IsDecimal reports whether t is a decimal number. What is stored for one is not its value, so it can
// only be copied to a format that knows its meaning.
func (t Type) IsDecimal() bool { return strings.HasPrefix(t.Meaning(), DecimalMeaning) }
