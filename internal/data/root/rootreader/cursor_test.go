package rootreader

import (
	"bytes"
	"os"
	"slices"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/testenv"
)

// The readers' values are tested in formats. This shows that arrays whose baskets end at different
// entries share one counter, take the shortcut, and keep only a window of the counts.
func TestArraysShareTheirCounter(t *testing.T) {
	data, err := os.ReadFile(testenv.Root(t, "testdata", "input", "zlib.root"))
	if err != nil {
		t.Fatal(err)
	}
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	tree, err := f.Tree(f.Objects()[0])
	if err != nil {
		t.Fatal(err)
	}
	const first = 5
	columns := []int{tree.Find("float32_list"), tree.Find("int64_list")}
	decoders, err := tree.Decoders(columns, first)
	if err != nil {
		t.Fatal(err)
	}
	var vectors []*columnar.Vector
	for _, i := range columns {
		vectors = append(vectors, columnar.NewVector(tree.Columns()[i].Type))
	}
	predicted := 0
	for range tree.Entries() - first {
		for _, d := range decoders {
			if err := d.Decode(1, vectors); err != nil {
				t.Fatal(err)
			}
			c := d.(*cursor)
			if c.counter != decoders[0].(*cursor).counter || len(c.counter.counts) > 150 {
				t.Fatalf("at entry %d the counter is not shared, or keeps %d counts", c.entry, len(c.counter.counts))
			}
			if c.misses == 0 {
				predicted++
			}
		}
	}
	if predicted < int(tree.Entries()) || !slices.Equal(vectors[0].Offsets, vectors[1].Offsets) {
		t.Errorf("%d entries were predicted; offsets %v and %v", predicted, vectors[0].Offsets, vectors[1].Offsets)
	}
}
