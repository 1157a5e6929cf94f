package rootwriter

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

// branch is a TBranch with its one leaf, or a TBranchElement that holds a string or a vector.
type branch struct {
	name string
	kind columnar.Kind // of the numbers
	// dimensions has those of a fixed array of numbers, which may be the element of a counted list.
	dimensions []int
	// class is that of a TBranchElement, and otherwise empty.
	class string
	// column supplies the values or, if lengths is set, the lengths of its lists. In each record of the
	// column, fields says which to take.
	column  int
	fields  []int
	lengths bool
	counter *branch // of a list
	maximum uint32  // of a counter
	counts  bool    // whether it is the counter of some list

	baskets        []basket
	raw, stored    int64
	leafTag        uint32
	pending        []byte // the compressed contents of the basket being written
	pendingKey     key
	compressionErr error
	packed         sync.WaitGroup // is done once those three are set
}

type basket struct {
	seek, firstEntry int64
	bytes            int32
}

// planBranches makes a branch of each leaf of each column, and puts each counter before the first of its lists.
func planBranches(columns []records.Column) (branches []*branch) {
	var leaves []*branch
	byName, isCounted := map[string]*branch{}, map[*branch]bool{}
	taken := map[string]bool{}
	for _, c := range columns {
		for _, leaf := range c.Type.Leaves() {
			taken[c.Name+leaf.Suffix] = true
		}
	}
	for i, c := range columns {
		for _, leaf := range c.Type.Leaves() {
			b := &branch{name: branchName(c.Name+leaf.Suffix, taken), column: i, fields: leaf.Fields}
			isCounted[b] = b.setType(leaf.Type.WithoutOptionals(), c.Counter != "")
			byName[b.name], leaves = b, append(leaves, b)
		}
	}
	placed := map[*branch]bool{}
	place := func(b *branch) {
		if !placed[b] {
			placed[b], branches = true, append(branches, b)
		}
	}
	for _, b := range leaves {
		if isCounted[b] {
			counter := columnar.WithoutDimensions(columns[b.column].Counter)
			if byName[counter] == nil {
				byName[counter] = &branch{name: counter, kind: columnar.Int32, column: b.column, fields: b.fields, lengths: true}
			}
			b.counter = byName[counter]
			b.counter.counts = true
			place(b.counter)
		}
		place(b)
	}
	return branches
}

// branchName takes the dimensions out of a name such as fVtx[3], since ROOT would read them as the branch's own.
// It adds underscores until that is free.
func branchName(column string, taken map[string]bool) string {
	name := columnar.WithoutDimensions(column)
	if name == column {
		return name
	}
	for taken[name] {
		name += "_"
	}
	taken[name] = true
	return name
}

// setType chooses a C array where one will do, and otherwise a class. It reports whether the branch needs a counter.
func (b *branch) setType(t columnar.Type, mayBeCounted bool) (counted bool) {
	inner := t
	counted = mayBeCounted && t.Kind == columnar.List
	if counted {
		inner = t.Elem()
	}
	for ; inner.Kind == columnar.Array; inner = inner.Elem() {
		b.dimensions = append(b.dimensions, inner.Len())
	}
	if inner.Kind.IsNumber() {
		b.kind = inner.Kind
		return counted
	}
	b.dimensions, b.class = nil, className(t)
	return false
}

// width is the number of values in the branch's fixed array, or 1.
func (b *branch) width() int {
	width := 1
	for _, n := range b.dimensions {
		width *= n
	}
	return width
}

// levels gives the branch's lists and arrays in a cluster, from the outermost, and last its numbers or
// strings. A TTree has no nulls, so their stand-ins are written.
func (b *branch) levels(c *records.Cluster) (levels []*records.Chunk) {
	chunk, fields := &c.Chunks[b.column], b.fields
	for chunk.Children != nil {
		child := 0
		switch chunk.Type.Kind {
		case columnar.Record:
			child, fields = fields[0], fields[1:]
		case columnar.List, columnar.Array:
			levels = append(levels, chunk)
		}
		chunk = &chunk.Children[child]
	}
	return append(levels, chunk)
}

// count checks the lengths of each list against its counter, and raises the counter's maximum.
// The cluster starts at the row first.
func count(branches []*branch, c *records.Cluster, first int64) error {
	for _, b := range branches {
		if b.counter == nil {
			continue
		}
		counts := c.Chunks[b.counter.column].Required()
		for row, length := range c.Chunks[b.column].Required().Lengths {
			var counted uint32
			if b.counter.lengths {
				counted = counts.Lengths[row]
			} else {
				counted = binary.BigEndian.Uint32(counts.Data[4*row:])
			}
			if length != counted {
				return fmt.Errorf("in row %d, %s has %d values and its counter %s is %d; only some of the inputs count it so: write Parquet, or leave it out with Drop",
					first+int64(row), b.name, length, b.counter.name, counted)
			}
			b.counter.maximum = max(b.counter.maximum, length)
		}
	}
	return nil
}

func appendLengths(b []byte, lengths []uint32) []byte {
	for _, n := range lengths {
		b = binary.BigEndian.AppendUint32(b, n)
	}
	return b
}
