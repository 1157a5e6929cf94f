package columnar

// An Entry is one entry of a vector. It is the product through which a stream copies an input column
// that is not flat, with its nulls and without making Go values of it. It has no Vector in a
// file that lacks the column.
type Entry struct {
	Vector *Vector
	Index  int
}

// ReadableAs reports whether the column can be read as t with no loss. Nulls and the lengths of lists
// show only in the data, so an optional can be read as its element and a list as an array.
func (c Column) ReadableAs(t Type) bool {
	from, to := c.Type.Required(), t.Required()
	switch from.Kind {
	case List, Array:
		fits := to.Kind == List || to.Kind == Array && (from.Kind == List || from.Len() == to.Len())
		c.Type = from.Elem()
		return fits && c.ReadableAs(to.Elem())
	case Record:
		have, want := from.Fields(), to.Fields()
		fits := len(have) == len(want)
		for i := 0; fits && i < len(have); i++ {
			fits = have[i].Name == want[i].Name && Column{Type: have[i].Type}.ReadableAs(want[i].Type)
		}
		return fits
	}
	if from.Meaning() != to.Meaning() && (to.Meaning() != "" || from.IsDecimal()) {
		return false
	}
	return from.Kind.WidensTo(to.Kind) || (c.Range != nil && from.Kind.IsNumber() && c.Range.fits(to.Kind))
}

// AppendConverted is AppendRange for a vector of any type that is ReadableAs v's. It returns false, and
// leaves v in no good state, at a list that does not fit an array or at a null that v cannot hold. A null
// float becomes NaN, and a null list or string empty.
func (v *Vector) AppendConverted(from *Vector, first, end int) bool {
	switch {
	case v.Type == from.Type:
		v.AppendRange(from, first, end)
	case from.Type.Kind == Optional:
		for _, null := range from.NullsIn(first, end) {
			if !v.AppendConverted(from.Elem(), first, null) || !v.Type.HasStandInForNull() {
				return false
			}
			v.AppendMissing(1)
			first = null + 1
		}
		return v.AppendConverted(from.Elem(), first, end)
	case v.Type.Kind == Optional:
		return v.Elem().AppendConverted(from, first, end)
	case v.Type.Kind == Record:
		for i, field := range v.Children {
			if !field.AppendConverted(from.Children[i], first, end) {
				return false
			}
		}
	case v.Type.Kind == List, v.Type.Kind == Array:
		for i := first; i < end; i++ {
			length := from.Start(i+1) - from.Start(i)
			if v.Type.Kind == List {
				v.Offsets = append(v.Offsets, v.Offsets[len(v.Offsets)-1]+length)
			} else if length != v.Type.Len() {
				return false
			}
		}
		return v.Elem().AppendConverted(from.Elem(), from.Start(first), from.Start(end))
	case v.Type.Kind == from.Type.Kind:
		v.AppendRange(from, first, end)
	default:
		v.appendNumbers(from, first, end)
	}
	return true
}

// HasStandInForNull reports whether what AppendMissing adds is plainly no measurement: null, NaN or empty.
func (t Type) HasStandInForNull() bool {
	switch t.Kind {
	case Array:
		return t.Elem().HasStandInForNull()
	case Record:
		for _, f := range t.Fields() {
			if !f.Type.HasStandInForNull() {
				return false
			}
		}
	}
	return t.Kind != Bool && !t.Kind.IsInteger()
}
