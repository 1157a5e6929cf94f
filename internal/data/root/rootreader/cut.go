package rootreader

import "github.com/athrun/athrun/internal/data/columnar"

// repeatedShare is how many times as much a stretch must decode as the next one will decode again.
const repeatedShare = 8

var _ columnar.Cutter = (*Tree)(nil)

// Cut implements columnar.Cutter. It tries the ends of the longest baskets. In a tree with clusters all
// branches soon end a basket together; in any other the stretch grows until those that it splits do not matter.
func (t *Tree) Cut(columns []int, first, least int64) int64 {
	var coarsest *branch
	bytes := 0.0
	for _, column := range columns {
		b := t.layouts[column].branch
		bytes += float64(b.bytes)
		if coarsest == nil || b.written < coarsest.written {
			coarsest = b
		}
	}
	if coarsest == nil {
		return t.entries
	}
	for i := coarsest.basketOf(least-1) + 1; i < coarsest.written; i++ {
		end := coarsest.firstEntryOf(i)
		if repeatedShare*t.repeatedAt(columns, end) <= bytes*float64(end-first) {
			return end
		}
	}
	return t.entries
}

// repeatedAt estimates the bytes of the baskets that lie across the start of an entry, times the tree's entries.
func (t *Tree) repeatedAt(columns []int, entry int64) (repeated float64) {
	for _, column := range columns {
		b := t.layouts[column].branch
		i := b.basketOf(entry)
		if start := b.firstEntryOf(i); start != entry {
			repeated += float64(b.bytes) * float64(b.firstEntryOf(i+1)-start)
		}
	}
	return repeated
}
