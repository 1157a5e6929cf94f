package inputsvc

import (
	"slices"
	"sort"

	"github.com/athrun/athrun/internal/data/columnar"
)

// A track is the way through a decoded column to one field's values. It has a level for the entries, and
// another for the elements of each list or array. Optionals and records add none.
type track struct {
	name   string
	levels []level
}

type level struct {
	// vector is a list or array, and in the last level the numbers or strings.
	vector *columnar.Vector
	nulls  []int // ascending
}

// follow sets the track to a leaf of a column.
func (t *track) follow(o origin, v *columnar.Vector) {
	t.name, t.levels = o.Name, t.levels[:0]
	path := o.path
	var nulls []int
	for {
		switch v.Type.Kind {
		case columnar.Optional:
			nulls, v = union(nulls, v.Nulls), v.Elem()
		case columnar.Record:
			v, path = v.Children[path[0]], path[1:]
		case columnar.List, columnar.Array:
			t.levels = append(t.levels, level{v, nulls})
			nulls, v = nil, v.Elem()
		default:
			t.levels = append(t.levels, level{v, nulls})
			return
		}
	}
}

// union merges ascending positions. It changes neither, and may return one of them.
func union(a, b []int) []int {
	switch {
	case len(a) == 0:
		return b
	case len(b) == 0:
		return a
	}
	both := slices.Concat(a, b)
	slices.Sort(both)
	return slices.Compact(both)
}

// entryOf gives the entry that holds element i of a level, and whether a list around that element is null.
func (t *track) entryOf(depth, i int) (entry int, inNull bool) {
	for _, l := range slices.Backward(t.levels[:depth]) {
		element := i
		i = sort.Search(l.vector.Len(), func(k int) bool { return l.vector.Start(k+1) > element })
		inNull = inNull || contains(l.nulls, i)
	}
	return i, inNull
}

func contains(ascending []int, i int) bool {
	_, found := slices.BinarySearch(ascending, i)
	return found
}

// firstUnequal gives the first of two vectors' lists that differ in length, or -1.
func firstUnequal(a, b *columnar.Vector) int {
	if a == b || a.Offsets != nil && sameOffsets(a.Offsets, b.Offsets) {
		return -1
	}
	for i := range a.Len() {
		if a.Start(i+1) != b.Start(i+1) {
			return i
		}
	}
	return -1
}
