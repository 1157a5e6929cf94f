package rootwriter

import (
	"encoding/binary"
	"hash/maphash"
	"strings"

	"github.com/athrun/athrun/internal/columnar"
	"github.com/athrun/athrun/services/internal/records"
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

// planBranches gives each list column the counter that ROOT needs. As in NanoAOD, Muon_pt and
// Muon_eta share nMuon, provided that the lengths agree in every row; otherwise Muon_pt gets
// nMuon_pt. A column of that name and those values serves as the counter itself.
func planBranches(t records.Table) ([]*branch, error) {
	counts, err := surveyCounts(t)
	if err != nil {
		return nil, err
	}
	byName := map[string]*branch{}
	for i, c := range t.Columns {
		byName[c.Name] = &branch{name: c.Name, kind: c.Type.Kind, column: i}
	}
	var branches []*branch
	placed := map[*branch]bool{}
	place := func(b *branch) {
		if !placed[b] {
			placed[b], branches = true, append(branches, b)
		}
	}
	for i, c := range t.Columns {
		b := byName[c.Name]
		if c.Type.List {
			collection, _, _ := strings.Cut(c.Name, "_")
			for name, next := "n"+collection, "n"+c.Name; b.counter == nil; name, next = next, next+"_" {
				switch known := byName[name]; {
				case known == nil:
					b.counter = &branch{name: name, kind: columnar.Int32, column: i, lengths: true}
					byName[name] = b.counter
				case (known.lengths || canCount(t.Columns[known.column].Type)) && counts[known.column].same(counts[i]):
					b.counter = known
				}
			}
			b.counter.counts, b.counter.maximum = true, counts[i].maximum
			place(b.counter)
		}
		place(b)
	}
	return branches, nil
}

func canCount(t columnar.Type) bool {
	return !t.List && (t.Kind == columnar.Int32 || t.Kind == columnar.Uint32)
}

// counts summarises the lengths of a list column, or the values of a column that could count one.
type counts struct {
	hashes  [2]maphash.Hash // 128 bits, so that unequal columns never pass for equal
	maximum uint32
}

func (c *counts) same(other *counts) bool {
	return c.hashes[0].Sum64() == other.hashes[0].Sum64() && c.hashes[1].Sum64() == other.hashes[1].Sum64()
}

func surveyCounts(t records.Table) ([]*counts, error) {
	all := make([]*counts, len(t.Columns))
	seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
	hasLists := false
	for i, c := range t.Columns {
		hasLists = hasLists || c.Type.List
		if c.Type.List || canCount(c.Type) {
			all[i] = new(counts)
			all[i].hashes[0].SetSeed(seeds[0])
			all[i].hashes[1].SetSeed(seeds[1])
		}
	}
	if !hasLists {
		return all, nil
	}
	var scratch []byte
	return all, t.Clusters(func(cluster *records.Cluster) error {
		for i, c := range all {
			if c == nil {
				continue
			}
			data := cluster.Chunks[i].Data
			if t.Columns[i].Type.List {
				scratch = appendLengths(scratch[:0], cluster.Chunks[i].Lengths)
				data = scratch
				for _, n := range cluster.Chunks[i].Lengths {
					c.maximum = max(c.maximum, n)
				}
			}
			_, _ = c.hashes[0].Write(data) // a hash takes every write
			_, _ = c.hashes[1].Write(data)
		}
		return nil
	})
}

func appendLengths(b []byte, lengths []uint32) []byte {
	for _, n := range lengths {
		b = binary.BigEndian.AppendUint32(b, n)
	}
	return b
}
