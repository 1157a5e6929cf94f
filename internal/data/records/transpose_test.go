package records_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

func TestClustersDoNotDependOnThreads(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	bytes := columnar.Type{Kind: columnar.Uint8}
	table := records.Table{ClusterBytes: 1 << 20, Columns: []records.Column{
		{Name: "list", Type: columnar.ListOf(bytes)}, {Name: "maybe", Type: columnar.OptionalOf(bytes)},
	}}
	for segment := range 2 {
		w, err := records.Create(filepath.Join(t.TempDir(), "segment"))
		check(t, err)
		for entry := range 20_000 {
			n := rng.IntN(400)
			if entry == 7000 {
				n = 600_000 << (2 * segment) // a frame of its own, and then more than two clusters
			}
			row := append(records.AppendLength(nil, n), slices.Repeat([]byte{byte(entry)}, n)...)
			check(t, w.Append(append(row, [][]byte{{0, 7}, {1, 0, 0}}[rng.IntN(2)]...)))
		}
		closed, err := w.Close()
		check(t, err)
		table.Segments = append(table.Segments, closed)
	}
	digests := func(threads int) (all []string) {
		table.Threads = threads
		check(t, table.Clusters(func(c *records.Cluster) error {
			list, maybe := &c.Chunks[0], &c.Chunks[1]
			text := fmt.Append(nil, list.Len, list.Elem().Len, list.Lengths, maybe.Len, maybe.Nulls)
			all = append(all, fmt.Sprintf("%d rows: %x", c.Rows, sha256.Sum256(slices.Concat(text, list.Elem().Data, maybe.Elem().Data))))
			return nil
		}))
		return all
	}
	want := digests(1)
	for _, threads := range []int{2, 7} {
		if got := digests(threads); len(got) < 8 || !slices.Equal(got, want) {
			t.Errorf("%d threads give\n%v, and one gives\n%v", threads, got, want)
		}
	}
}
