package columnar

import (
	"encoding/json"
	"fmt"
	"strings"
)

// storedType is a Type in JSON. Catalogs hold it, so its spelling is kept for good.
type storedType struct {
	Name    string       `json:"name,omitempty"` // of a field
	Kind    string       `json:"kind"`
	Length  int          `json:"length,omitempty"`
	Meaning string       `json:"meaning,omitempty"`
	Of      []storedType `json:"of,omitempty"`
}

var branchingKinds = map[Kind]string{List: "list", Array: "array", Record: "record", Optional: "optional"}

func (t Type) stored(name string) storedType {
	s := storedType{Name: name, Kind: branchingKinds[t.Kind], Length: t.Len(), Meaning: t.Meaning()}
	switch t.Kind {
	case Record:
		for _, f := range t.Fields() {
			s.Of = append(s.Of, f.Type.stored(f.Name))
		}
	case List, Array, Optional:
		s.Of = []storedType{t.Elem().stored("")}
	default:
		s.Kind = t.String()
	}
	return s
}

// parse gives an invalid type for one that it does not know.
func (s storedType) parse() Type {
	var fields []Field
	for _, part := range s.Of {
		fields = append(fields, Field{part.Name, part.parse()})
	}
	switch {
	case s.Kind == branchingKinds[Record]:
		return RecordOf(fields...)
	case len(fields) != 1:
	case s.Kind == branchingKinds[List]:
		return ListOf(fields[0].Type)
	case s.Kind == branchingKinds[Array]:
		return ArrayOf(s.Length, fields[0].Type)
	case s.Kind == branchingKinds[Optional]:
		return OptionalOf(fields[0].Type)
	}
	for k := Bool; k <= String; k++ {
		if t := (Type{Kind: k}); t.String() == s.Kind {
			return t.WithMeaning(s.Meaning)
		}
	}
	return Type{}
}

// MarshalJSON spells a flat type as Go does, and gives the tree of any other.
func (t Type) MarshalJSON() ([]byte, error) {
	if kind, flat := t.Flat(); flat && t == FlatOf(kind, t.Kind == List) {
		return json.Marshal(t.String())
	}
	return json.Marshal(t.stored(""))
}

// UnmarshalJSON accepts only a type that passes Check.
func (t *Type) UnmarshalJSON(text []byte) error {
	var s storedType
	if json.Unmarshal(text, &s.Kind) != nil {
		if err := json.Unmarshal(text, &s); err != nil {
			return err
		}
	} else if elem, isList := strings.CutPrefix(s.Kind, "[]"); isList {
		s = storedType{Kind: branchingKinds[List], Of: []storedType{{Kind: elem}}}
	}
	*t = s.parse()
	if err := t.Check(); err != nil {
		return fmt.Errorf("a column has the unknown type %.100s: %w", text, err)
	}
	return nil
}
