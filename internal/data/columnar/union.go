package columnar

import (
	"fmt"
	"math"
	"slices"
)

// A Listing is the part of a Table that names its columns.
type Listing interface {
	Columns() []Column
	Find(name string) int
}

// A Union finds the columns that can hold the entries of several tables. Its zero value has none.
type Union struct {
	members []*member
	tables  int
	// counted has, for each counter, how many tables have it or a list that it counts.
	counted map[string]int
}

// A member is one column of a union.
type member struct {
	Column // as in the first table that has it
	// forms has each distinct type that it has, tables how many have it, and counted in how many of those
	// it has the first one's Counter.
	forms           []form
	tables, counted int
}

type form struct {
	Column
	file string // the first that has it
}

// Add takes in the table of a file. Columns keep the order and the spelling in which they first appear.
func (u *Union) Add(file string, t Listing) {
	columns := t.Columns()
	counters := Counters(t)
	if u.counted == nil {
		u.counted = map[string]int{}
	}
	known := make([]bool, len(columns))
	add := func(m *member, c Column) {
		if counters[c.Name] {
			c = c.AsCounter()
		}
		m.add(file, c)
	}
	for _, m := range u.members {
		if i := t.Find(m.Name); i >= 0 {
			known[i] = true
			add(m, columns[i])
		}
	}
	for i, c := range columns {
		if !known[i] && t.Find(c.Name) == i {
			m := &member{Column: c}
			u.members = append(u.members, m)
			add(m, c)
		}
	}
	u.tables++
	for _, c := range columns {
		if c.Type.Required().Kind.IsInteger() {
			counters[c.Name] = true // it may count lists in another table
		}
	}
	for name := range counters {
		u.counted[name]++
	}
}

// Counters gives the names by which a table's lists are counted.
func Counters(t Listing) map[string]bool {
	counters := map[string]bool{}
	for _, c := range t.Columns() {
		if c.Counter != "" {
			counters[c.Counter] = true
		}
	}
	return counters
}

// AsCounter bounds a column that is known to hold the lengths of lists. NanoAOD's are unsigned in some versions
// and signed in others, and ROOT can count with no wider type.
func (c Column) AsCounter() Column {
	if kind := c.Type.Kind; kind == Int32 || kind == Uint32 {
		c.Range = &Range{Max: math.MaxInt32}
	}
	return c
}

func (m *member) add(file string, c Column) {
	m.tables++
	if c.Counter == m.Counter {
		m.counted++
	}
	i := slices.IndexFunc(m.forms, func(f form) bool { return f.Type == c.Type && (f.Range == nil) == (c.Range == nil) })
	if i < 0 {
		m.forms = append(m.forms, form{c, file})
	} else if seen := m.forms[i].Range; seen != nil {
		m.forms[i].Range = &Range{min(seen.Min, c.Range.Min), max(seen.Max, c.Range.Max)}
	}
}

// Columns gives each the narrowest type that holds its values in all tables, or a Conflict. A list keeps its
// Counter only if that has its lengths in every table, taking a column that a table lacks as zero or empty.
func (u *Union) Columns() []Column {
	columns := make([]Column, len(u.members))
	for i, m := range u.members {
		c := m.Column
		c.Partial = m.tables < u.tables
		if m.counted < m.tables || m.counted < u.counted[c.Counter] {
			c.Counter = ""
		}
		c.Range = m.forms[0].Range
		if len(m.forms) > 1 {
			c.Range = nil
			c.Type, c.Conflict = m.commonType()
		}
		columns[i] = c
	}
	return columns
}

func (m *member) commonType() (t Type, conflict string) {
	columns := make([]Column, len(m.forms))
	for i, f := range m.forms {
		columns[i] = f.Column
	}
	if t, ok := commonType(columns); ok {
		return t, ""
	}
	last := 1
	for _, ok := commonType(columns[:2]); ok; _, ok = commonType(columns[:last+1]) {
		last++
	}
	a, b := m.forms[0], m.forms[last]
	return Type{}, fmt.Sprintf("it is %v (%s) in %s but %v (%s) in %s, and no type holds both",
		a.Type.WithoutOptionals(), a.Stored, a.file, b.Type.WithoutOptionals(), b.Stored, b.file)
}

// commonType finds a type that all the columns are ReadableAs.
func commonType(columns []Column) (t Type, ok bool) {
	first := columns[0].Type
	// within gives the common type of one part of each.
	within := func(part func(Type) Type) (Type, bool) {
		parts := slices.Clone(columns)
		for i, c := range parts {
			parts[i].Type = part(c.Type)
		}
		return commonType(parts)
	}
	some := func(is func(Type) bool) bool {
		return slices.ContainsFunc(columns, func(c Column) bool { return is(c.Type) })
	}
	switch {
	case some(func(t Type) bool { return t.Kind == Optional }):
		t, ok = within(Type.Required)
		return OptionalOf(t), ok
	case first.Kind == List, first.Kind == Array:
		if some(func(t Type) bool { return t.Kind != List && t.Kind != Array }) {
			return t, false
		}
		t, ok = within(Type.Elem)
		if some(func(t Type) bool { return t.Kind != Array || t.Len() != first.Len() }) {
			return ListOf(t), ok
		}
		return ArrayOf(first.Len(), t), ok
	case first.Kind == Record:
		fields := first.Fields()
		sameName := func(a, b Field) bool { return a.Name == b.Name }
		ok = !some(func(t Type) bool { return !slices.EqualFunc(t.Fields(), fields, sameName) })
		for i := 0; ok && i < len(fields); i++ {
			fields[i].Type, ok = within(func(t Type) Type { return t.Fields()[i].Type })
		}
		return RecordOf(fields...), ok
	}
	return commonLeaf(columns)
}

// commonLeaf prefers a type that one of the columns has. Meanings must agree, or days would join nanoseconds.
func commonLeaf(columns []Column) (Type, bool) {
	var candidates []Type
	for _, c := range columns {
		candidates = append(candidates, c.Type)
	}
	for _, kind := range []Kind{Int16, Int32, Int64, Float32, Float64} {
		candidates = append(candidates, Type{Kind: kind})
	}
	for _, t := range candidates {
		misfit := func(c Column) bool { return c.Type.Meaning() != t.Meaning() || !c.ReadableAs(t) }
		if !slices.ContainsFunc(columns, misfit) {
			return t, true
		}
	}
	return Type{}, false
}
