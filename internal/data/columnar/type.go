package columnar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unique"
)

// The limits on a column.
const (
	// MaxDepth bounds the lists, arrays, records and optionals within each other.
	MaxDepth = 32
	// MaxLeaves bounds the numbers and strings in a type's tree.
	MaxLeaves = 1 << 14
	// MaxEntryBytes bounds one entry once it is decoded.
	MaxEntryBytes = 256 << 20
)

// Type is the type of one entry of a column. Type{Kind: k} is a number or a string, and the functions
// that end in Of make the rest. Equal types compare equal with ==.
type Type struct {
	Kind Kind
	node unique.Handle[node] // zero for a number or string that has no meaning
}

type node struct {
	elem    Type   // of a list, array or optional; a record's first field
	name    string // of that field
	rest    Type   // the record of the other fields
	length  int    // of an array
	meaning string

	// These are kept so that Check need not walk a tree of any size. They stop growing past their limits.
	depth, leaves, bytes int
	// flawed marks a tree with an invalid type, or an empty array or record.
	flawed bool
}

// Field is one part of a record.
type Field struct {
	Name string
	Type Type
}

func (t Type) details() node {
	switch {
	case t.node != unique.Handle[node]{}:
		return t.node.Value()
	case t.Kind.IsNumber():
		return node{leaves: 1, bytes: t.Kind.Size()}
	}
	return node{leaves: 1, bytes: offsetBytes, flawed: t.Kind != String}
}

const offsetBytes = 8

func around(elem Type) node {
	inner := elem.details()
	return node{elem: elem, depth: inner.depth + 1, leaves: inner.leaves, bytes: inner.bytes, flawed: inner.flawed}
}

// ListOf is the type of any number of elements. Sets are lists too, and maps are lists of records.
func ListOf(elem Type) Type {
	n := around(elem)
	n.bytes = max(n.bytes, offsetBytes)
	return Type{List, unique.Make(n)}
}

// ArrayOf is the type of a fixed number of elements, which must be at least one.
func ArrayOf(length int, elem Type) Type {
	n := around(elem)
	n.length, n.flawed = length, n.flawed || length < 1
	n.bytes = min(n.bytes*min(max(length, 0), MaxEntryBytes+1), MaxEntryBytes+1)
	return Type{Array, unique.Make(n)}
}

// OptionalOf is the type of an element that may be null. An optional stays as it is.
func OptionalOf(elem Type) Type {
	if elem.Kind == Optional {
		return elem
	}
	return Type{Optional, unique.Make(around(elem))}
}

// RecordOf is the type of some named fields, which must be at least one. A variant is a record of optionals.
func RecordOf(fields ...Field) Type {
	var record Type
	for _, f := range slices.Backward(fields) {
		n := around(f.Type)
		n.name, n.rest = f.Name, record
		if record.Kind == Record {
			rest := record.details()
			n.depth, n.flawed = max(n.depth, rest.depth), n.flawed || rest.flawed
			n.leaves, n.bytes = min(n.leaves+rest.leaves, MaxLeaves+1), min(n.bytes+rest.bytes, MaxEntryBytes+1)
		}
		record = Type{Record, unique.Make(n)}
	}
	return record
}

// WithMeaning marks a number or string that stands for something else, such as a date. Only the
// format that gave the meaning understands it, and keeps it in a copy.
func (t Type) WithMeaning(meaning string) Type {
	if meaning == "" {
		return Type{Kind: t.Kind}
	}
	n := t.details()
	n.meaning = meaning
	return Type{t.Kind, unique.Make(n)}
}

// Meaning is what WithMeaning gave, or "".
func (t Type) Meaning() string { return t.details().meaning }

// Elem is the type within a list, array or optional.
func (t Type) Elem() Type { return t.details().elem }

// Len is the length of an array.
func (t Type) Len() int { return t.details().length }

// LeastBytes is about what one entry takes in a Vector if it is missing.
func (t Type) LeastBytes() int { return t.details().bytes }

// Fields lists those of a record.
func (t Type) Fields() (fields []Field) {
	for t.Kind == Record {
		n := t.details()
		fields, t = append(fields, Field{n.name, n.elem}), n.rest
	}
	return fields
}

// Required is the type within an optional, and any other type itself.
func (t Type) Required() Type {
	if t.Kind == Optional {
		return t.Elem()
	}
	return t
}

// Innermost is the number, string or record within any lists, arrays and optionals.
func (t Type) Innermost() Type {
	for t.Kind == List || t.Kind == Array || t.Kind == Optional {
		t = t.Elem()
	}
	return t
}

// Flat reports whether t is a number or a list of numbers, which have fast paths, and gives their kind.
func (t Type) Flat() (kind Kind, ok bool) {
	if t.Kind == List {
		t = t.Elem()
	}
	return t.Kind, t.Kind.IsNumber()
}

// Map rebuilds the tree from the bottom up, and passes each node through change.
func (t Type) Map(change func(Type) Type) Type {
	switch t.Kind {
	case List, Array, Optional:
		t = t.withElem(t.Elem().Map(change))
	case Record:
		fields := t.Fields()
		for i, f := range fields {
			fields[i].Type = f.Type.Map(change)
		}
		t = RecordOf(fields...)
	}
	return change(t)
}

// Plain is the type without its optionals and meanings, and with lists for arrays.
func (t Type) Plain() Type {
	return t.Map(func(t Type) Type {
		switch t.Kind {
		case Array:
			return ListOf(t.Elem())
		case Optional:
			return t.Elem()
		case List, Record:
			return t
		}
		return Type{Kind: t.Kind}
	})
}

// Check says why no column can have the type, or returns nil.
func (t Type) Check() error {
	switch n := t.details(); {
	case n.flawed:
		return errors.New("it has a part that holds no data, or cannot be read")
	case n.depth > MaxDepth:
		return fmt.Errorf("it is nested more than %d deep", MaxDepth)
	case n.leaves > MaxLeaves:
		return fmt.Errorf("it has more than %d fields", MaxLeaves)
	case n.bytes > MaxEntryBytes:
		return fmt.Errorf("one value of it is over the limit of %d MiB", MaxEntryBytes>>20)
	}
	return nil
}

// String spells the type as Go does, with a pointer for an optional.
func (t Type) String() string {
	switch t.Kind {
	case Invalid:
		return "unsupported"
	case String:
		return "string"
	case List:
		return "[]" + t.Elem().String()
	case Array:
		return fmt.Sprintf("[%d]%v", t.Len(), t.Elem())
	case Optional:
		return "*" + t.Elem().String()
	case Record:
		var fields []string
		for _, f := range t.Fields() {
			fields = append(fields, f.Name+" "+f.Type.String())
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	}
	return kinds[t.Kind].goType.String()
}
