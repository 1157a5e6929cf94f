package formats

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/testenv"
)

// wantCounting checks that the column i counts from 0 up to the number of entries.
func wantCounting(t *testing.T, table columnar.Table, entries int) {
	t.Helper()
	want := make([]int32, entries)
	for i := range want {
		want[i] = int32(i)
	}
	if got := columnar.Values[int32](mustRead(t, table, "i")); !slices.Equal(got, want) {
		t.Errorf("got %d entries, want 0 to %d: %v", len(got), entries-1, got[:min(len(got), 20)])
	}
}

func TestFolderWithoutAListOfKeysIsEmpty(t *testing.T) {
	if table := openTable(t, fixture(t, "empty_folder.root")); table.Entries() != 1 || mustRead(t, table, "i").NumValues() != 1 {
		t.Errorf("it has %d entries", table.Entries())
	}
}

func TestUnclosedFileIsRecovered(t *testing.T) {
	wantCounting(t, openTable(t, fixture(t, "never_closed.root")), 1000)
	data := content(t, fixture(t, "never_closed.root"))
	for cut := len("root\x00"); cut < len(data); cut++ {
		if _, err := openBytes(data[:cut]); err == nil {
			t.Fatalf("the first %d bytes, which lack the tree's record, were read", cut)
		}
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		readAll(t, damage(rng, data))
	}
}

func TestTreeInAFolderOfAnUnclosedFile(t *testing.T) {
	const script = `
import array, os, sys, ROOT
file = ROOT.TFile(sys.argv[1], "RECREATE", "", 0)
file.mkdir("a").mkdir("a").cd()
tree, i = ROOT.TTree("Events", ""), array.array("i", [0])
tree.Branch("i", i, "i/I")
for i[0] in range(100000):
    tree.Fill()
    if i[0] % 30000 == 29999:
        tree.AutoSave()
        file.Get("a").SaveSelf(True)
file.Flush()
os._exit(0)
`
	path := filepath.Join(t.TempDir(), "killed.root")
	if out, err := testenv.ROOT(t, "python", "-c", script, path).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	f, err := Open(t.Context(), path, storage.DefaultOptions)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	table, err := f.Table("a/a/Events")
	if err != nil || !f.ROOT.Recovered() || len(f.ROOT.Objects()) != 1 {
		t.Fatalf("it holds %v: %v", f.ROOT.Objects(), err)
	}
	wantCounting(t, table, 90000)
}
