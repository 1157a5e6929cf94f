package rootwriter

import (
	"encoding/binary"
	"fmt"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

// branch is a TBranch with its one leaf.
type branch struct {
	name string
	kind columnar.Kind
	// column supplies the values or, if lengths is set, the lengths of its lists.
	column  int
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
}

type basket struct {
	seek, firstEntry int64
	bytes            int32
}

// planBranches makes a branch of each column, and puts each counter before the first of its lists.
func planBranches(columns []records.Column) (branches []*branch) {
	byName := map[string]*branch{}
	for i, c := range columns {
		byName[c.Name] = &branch{name: c.Name, kind: c.Type.Innermost().Kind, column: i}
	}
	placed := map[*branch]bool{}
	place := func(b *branch) {
		if !placed[b] {
			placed[b], branches = true, append(branches, b)
		}
	}
	for i, c := range columns {
		b := byName[c.Name]
		if c.Type.Kind == columnar.List {
			if byName[c.Counter] == nil {
				byName[c.Counter] = &branch{name: c.Counter, kind: columnar.Int32, column: i, lengths: true}
			}
			b.counter = byName[c.Counter]
			b.counter.counts = true
			place(b.counter)
		}
		place(b)
	}
	return branches
}

// count checks the lengths of each list against its counter, and raises the counter's maximum.
// The cluster starts at the row first.
func count(branches []*branch, c *records.Cluster, first int64) error {
	for _, b := range branches {
		if b.counter == nil {
			continue
		}
		counts := c.Chunks[b.counter.column]
		for row, length := range c.Chunks[b.column].Lengths {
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
