package batch

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/athrun/athrun/cmd/athrun/internal/batch/engine"
	"github.com/athrun/athrun/internal/data/inputcatalog"
)

func TestShardsAreBalancedAndCoverEveryEntryOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := plan{First: rapid.Int64Range(0, 1e9).Draw(t, "first"), Events: rapid.Int64Range(0, math.MaxInt64-1e9).Draw(t, "events"), Shards: rapid.IntRange(1, 300).Draw(t, "shards")}
		next, least := p.First, p.Events/int64(p.Shards)
		for shard := range p.Shards {
			first, end := p.entries(shard)
			if first != next || end-first < least || end-first > least+1 {
				t.Fatalf("shard %d has [%d, %d), after %d", shard, first, end, next)
			}
			next = end
		}
		if next != p.First+p.Events {
			t.Fatalf("the shards end at %d", next)
		}
	})
}

func TestShardGetsJustTheFilesThatItReads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var catalog inputcatalog.Catalog
		var fileOf []string // by entry
		for i, entries := range rapid.SliceOfN(rapid.IntRange(0, 4), 1, 8).Draw(t, "entries") {
			file := inputcatalog.File{Path: "/data"}
			file.Entries = int64(entries)
			catalog.Files, fileOf = append(catalog.Files, file), append(fileOf, slices.Repeat([]string{inputLink(i)}, entries)...)
		}
		if len(fileOf) == 0 {
			return
		}
		first := rapid.IntRange(0, len(fileOf)-1).Draw(t, "first")
		end := rapid.IntRange(first+1, len(fileOf)).Draw(t, "end")
		if got, want := indexInputs(&catalog).links(int64(first), int64(end)), slices.Compact(fileOf[first:end]); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestShareOfProcessors(t *testing.T) {
	for _, c := range []struct {
		asked                  engine.Resources
		shards, cpus, parallel int
	}{
		{engine.Resources{}, 100, 1, 16},
		{engine.Resources{}, 4, 4, 4},
		{engine.Resources{CPUs: 5}, 100, 5, 3},
		{engine.Resources{CPUs: 32}, 100, 32, 1},
		{engine.Resources{Parallel: 2}, 100, 8, 2},
	} {
		if cpus, parallel := share(c.asked, c.shards, 16); cpus != c.cpus || parallel != c.parallel {
			t.Errorf("%+v: %d shards at once on %d processors each", c, parallel, cpus)
		}
	}
}

func TestFormat1(t *testing.T) {
	f, err := Open("testdata/format1")
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := f.Status(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"0 [0, 3) done 3 1 node", "1 [3, 6) failed 0 2 node exit status 1", "2 shard(s): 1 done, 1 failed"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, &out)
		}
	}
}
