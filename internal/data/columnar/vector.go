package columnar

import (
	"errors"
	"slices"
)

// A Vector holds consecutive entries of one column, or of one part of it. Its memory is reused from
// one Reset to the next.
//
// A reader fills it from the bottom up. For one entry of a list of strings, it calls
// v.Elem().AppendString for each string and then v.EndList. Arrays, records and optionals that are
// not null need nothing beyond what is added to their children.
type Vector struct {
	Type Type
	// Offsets has, for a list or a string, one more element than there are entries:
	// entry i is the elements or bytes from Offsets[i] up to Offsets[i+1].
	Offsets []int
	// Nulls has, for an optional, the entries that are null, in ascending order. Its child has an entry
	// for each of those too, as AppendMissing makes it, so that an optional without nulls costs nothing.
	Nulls []int
	// Children has a record's fields, or the elements of a list, array or optional.
	Children []*Vector

	length int       // of an array
	leaf   Kind      // of values
	values anyValues // shared with the only child; nil in and above a record
}

// NewVector returns an empty vector. The type must pass Check.
func NewVector(t Type) *Vector {
	v := &Vector{Type: t, length: t.Len()}
	switch t.Kind {
	case Record:
		for _, f := range t.Fields() {
			v.Children = append(v.Children, NewVector(f.Type))
		}
	case List, Array, Optional:
		elem := NewVector(t.Elem())
		v.Children, v.leaf, v.values = []*Vector{elem}, elem.leaf, elem.values
	case String:
		v.leaf, v.values = Uint8, newValues[uint8]()
	default:
		v.leaf, v.values = t.Kind, kinds[t.Kind].values()
	}
	if t.Kind == List || t.Kind == String {
		v.Offsets = []int{0}
	}
	return v
}

// Reset empties the vector.
func (v *Vector) Reset() {
	if v.Offsets != nil {
		v.Offsets = append(v.Offsets[:0], 0)
	}
	v.Nulls = v.Nulls[:0]
	for _, child := range v.Children {
		child.Reset()
	}
	if v.Children == nil {
		v.values.reset()
	}
}

// Elem gives the elements of a list, array or optional.
func (v *Vector) Elem() *Vector { return v.Children[0] }

// Required gives the elements of an optional, and any other vector itself.
func (v *Vector) Required() *Vector {
	if v.Type.Kind == Optional {
		return v.Elem()
	}
	return v
}

// Len is the number of entries.
func (v *Vector) Len() int {
	switch v.Type.Kind {
	case List, String:
		return len(v.Offsets) - 1
	case Array:
		return v.Elem().Len() / v.length
	case Record, Optional:
		return v.Children[0].Len()
	}
	return v.values.len()
}

// Size is the number of bytes that the entries take.
func (v *Vector) Size() int64 {
	size := int64(offsetBytes * (len(v.Offsets) + len(v.Nulls)))
	for _, child := range v.Children {
		size += child.Size()
	}
	if v.Children == nil {
		size += int64(v.values.len() * v.leaf.Size())
	}
	return size
}

// Start gives the first element of entry i of a list or array, or its first byte in a string. The
// entry ends at Start(i+1).
func (v *Vector) Start(i int) int {
	if v.Type.Kind == Array {
		return i * v.length
	}
	return v.Offsets[i]
}

// EndList makes an entry of the elements that a list has been given since its last.
func (v *Vector) EndList() { v.Offsets = append(v.Offsets, v.Elem().Len()) }

// AppendString adds an entry to a vector of strings.
func (v *Vector) AppendString(text []byte) {
	copy(Extend[uint8](v, len(text)), text)
	v.Offsets = append(v.Offsets, v.values.len())
}

// Bytes gives entry i of a vector of strings.
func (v *Vector) Bytes(i int) []byte { return Values[uint8](v)[v.Offsets[i]:v.Offsets[i+1]] }

// NullsIn gives those of Nulls from entry first up to end.
func (v *Vector) NullsIn(first, end int) []int {
	if len(v.Nulls) == 0 {
		return nil
	}
	return within(v.Nulls, first, end)
}

func within(ascending []int, first, end int) []int {
	from, _ := slices.BinarySearch(ascending, first)
	to, _ := slices.BinarySearch(ascending, end)
	return ascending[from:to]
}

// HasNulls reports whether any part of any entry is null.
func (v *Vector) HasNulls() bool {
	for len(v.Nulls) == 0 && len(v.Children) == 1 {
		v = v.Elem()
	}
	return len(v.Nulls) > 0 || v.Children != nil && slices.ContainsFunc(v.Children, (*Vector).HasNulls)
}

// AppendMissing adds n entries that have no value. They are null, NaN, zero, false or empty,
// whichever comes first of what the type can be.
func (v *Vector) AppendMissing(n int) {
	switch v.Type.Kind {
	case List, String:
		last := v.Offsets[len(v.Offsets)-1]
		for range n {
			v.Offsets = append(v.Offsets, last)
		}
	case Array:
		v.Elem().AppendMissing(n * v.length)
	case Record:
		for _, field := range v.Children {
			field.AppendMissing(n)
		}
	case Optional:
		had := v.Len()
		for i := range n {
			v.Nulls = append(v.Nulls, had+i)
		}
		v.Elem().AppendMissing(n)
	default:
		v.values.appendMissing(n)
	}
}

// AppendRange adds the entries from first up to end of another vector of the same type.
func (v *Vector) AppendRange(from *Vector, first, end int) {
	switch v.Type.Kind {
	case List, String:
		shift := v.Offsets[len(v.Offsets)-1] - from.Offsets[first]
		for _, offset := range from.Offsets[first+1 : end+1] {
			v.Offsets = append(v.Offsets, offset+shift)
		}
		first, end = from.Start(first), from.Start(end)
	case Array:
		first, end = from.Start(first), from.Start(end)
	case Optional:
		shift := v.Len() - first
		for _, null := range from.NullsIn(first, end) {
			v.Nulls = append(v.Nulls, null+shift)
		}
	}
	for i, child := range v.Children {
		child.AppendRange(from.Children[i], first, end)
	}
	if v.Children == nil {
		v.values.appendRange(from.values, first, end)
	}
}

// Value gives entry i as a number, a string, nil for a null, or a []any of elements or fields.
// It is slow, and meant for tests and messages.
func (v *Vector) Value(i int) any {
	parts := []any{}
	switch v.Type.Kind {
	case String:
		return string(v.Bytes(i))
	case List, Array:
		for k := v.Start(i); k < v.Start(i+1); k++ {
			parts = append(parts, v.Elem().Value(k))
		}
		return parts
	case Record:
		for _, field := range v.Children {
			parts = append(parts, field.Value(i))
		}
		return parts
	case Optional:
		if len(v.NullsIn(i, i+1)) > 0 {
			return nil
		}
		return v.Elem().Value(i)
	}
	return v.Slice().Index(i).Interface()
}

var errShape = errors.New("its parts do not agree in their lengths")

// Check makes sure that the vector has n entries, and that its parts fit each other.
func (v *Vector) Check(n int) error {
	switch v.Type.Kind {
	case List, String:
		if len(v.Offsets) != n+1 || v.Offsets[0] != 0 || !slices.IsSorted(v.Offsets) {
			return errShape
		}
		n = v.Offsets[n]
	case Array:
		n *= v.length
	case Optional:
		previous := -1
		for _, null := range v.Nulls {
			if null <= previous || null >= n {
				return errShape
			}
			previous = null
		}
	}
	for _, child := range v.Children {
		if err := child.Check(n); err != nil {
			return err
		}
	}
	if v.Children == nil && v.values.len() != n {
		return errShape
	}
	return nil
}
