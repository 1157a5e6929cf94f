package rootreader

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/testenv"
)

// The readers' values are tested in formats. This shows that arrays whose baskets end at different
// entries share one counter, take the shortcut, and keep only a window of the counts.
func TestArraysShareTheirCounter(t *testing.T) {
	tree := firstTree(t, testenv.Root(t, "testdata", "input", "zlib.root"))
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

func firstTree(t *testing.T, path string) *Tree {
	data, err := os.ReadFile(path)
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
	return tree
}

func TestUprootsArraysTakeTheShortcut(t *testing.T) {
	const script = `import sys, awkward, uproot
with uproot.recreate(sys.argv[1]) as f:
    f.mktree("Events", {"x": "var * float64"}).extend({"x": awkward.Array([[1.5] * (i % 3) for i in range(300)])})`
	path := filepath.Join(t.TempDir(), "uproot.root")
	if out, err := testenv.Python(t, "-c", script, path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	tree := firstTree(t, path)
	decoders, err := tree.Decoders([]int{tree.Find("x")}, 0)
	if err != nil {
		t.Fatal(err)
	}
	v := columnar.NewVector(tree.Columns()[tree.Find("x")].Type)
	if err := decoders[0].Decode(300, []*columnar.Vector{v}); err != nil || v.NumValues() != 300 || decoders[0].(*cursor).misses > 0 {
		t.Errorf("%v, with %d values and %d miss(es)", err, v.NumValues(), decoders[0].(*cursor).misses)
	}
}
