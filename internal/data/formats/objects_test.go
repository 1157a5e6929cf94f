package formats

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/storage"
	"github.com/athrun/athrun/internal/testenv"
)

func openTree(t *testing.T, path, tree string) columnar.Table {
	t.Helper()
	f, err := Open(t.Context(), path, storage.DefaultOptions)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	table, err := f.Table(tree)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// leafTexts spells each entry of each leaf of a table, or why it cannot be read. It checks that reading
// can start at any entry.
func leafTexts(t *testing.T, table columnar.Table) map[string][]string {
	texts := map[string][]string{}
	for i, c := range table.Columns() {
		if c.Problem != "" {
			texts[c.Name] = slices.Repeat([]string{c.Problem}, int(table.Entries()))
			continue
		}
		whole := mustRead(t, table, c.Name)
		for entry := range whole.Len() {
			v, err := read(table, i, int64(entry), 2)
			if err != nil || v.Check(whole.Len()-entry) != nil || fmt.Sprint(v.Value(0)) != fmt.Sprint(whole.Value(entry)) {
				t.Fatalf("%s differs if it is read from entry %d: %v", c.Name, entry, err)
			}
			for _, leaf := range c.Type.Leaves() {
				name := columnar.WithoutDimensions(c.Name + leaf.Suffix)
				texts[name] = append(texts[name], fmt.Sprint(leafValue(c.Type, whole.Value(entry), leaf.Fields)))
			}
		}
	}
	return texts
}

func checkEntry(t *testing.T, texts map[string][]string, entry int, want map[string]string) {
	t.Helper()
	for name, want := range want {
		if len(texts[name]) == 0 {
			t.Errorf("there is no column %s", name)
		} else if got := texts[name][entry]; got != want && (!strings.HasSuffix(want, "...") || !strings.Contains(got, want[:len(want)-3])) {
			t.Errorf("entry %d of %s is %s, want %s", entry, name, got, want)
		}
	}
}

// testdata/input/make_objects.C has the rules for these values.
func TestObjects(t *testing.T) {
	split := leafTexts(t, openTree(t, fixture(t, "objects.root"), "Events"))
	checkEntry(t, split, 3, map[string]string{
		"event.text": "xxx", "event.label": "e3", "event.numbers": "[3 3.5 4]", "event.nested": "[[] [3] [3 3]]",
		"event.words": "[w ww www]", "event.ids": "[1 2 3]", "event.colours": "[0 1 0]", "event.bits": "[true true false]",
		"event.table.first": "[a b c]", "event.table.second": "[[] [0.5] [0.5 0.5]]",
		"event.hits.index": "[0 1 2]", "event.hits.cov": "[[[0 1] [-3 0]] [[0 2] [-3 0]] [[0 3] [-3 0]]]",
		"event.hits.name": "[h hh hhh]", "event.hits.cells": "[[] [7] [7 7]]", "event.hits.samples": "[[] [1.5] [1.5 2.5]]",
		"event.links.key": "[[] [3] [3 3]]", "event.links.index": "[[] [1] [2 2]]",
		"event.vertex": "[0 0 3]", "event.grid": "[[0 0 0] [3 0 0]]", "event.coarse": "-4.5", "event.angle": "0",
		"event.p4.fP.fY": "2", "event.p4.fE": "3", "event.maybe.key": "<nil>", "event.anything": "any class...", "event.last": "3",
		"Track.fUniqueID": "[1 2 0]", "Track.next.ref": "[0 1 2]", "Track.all.refs": "[[] [1] [1 2]]",
		"Track.p4.fP.fX": "[0 1 2]", "Track.chi2": "[0.5 1.5 2.5]",
	})
	checkEntry(t, split, 6, map[string]string{"event.text": strings.Repeat("x", 300), "event.maybe.index": "6"})
	for _, tree := range []string{"whole", "objectwise"} {
		whole := leafTexts(t, openTree(t, fixture(t, "objects.root"), tree))
		for name, want := range split {
			if strings.HasPrefix(name, "event.") && !slices.Equal(whole[name], want) {
				t.Errorf("%s in the tree %s is %v, want %v", name, tree, whole[name], want)
			}
		}
	}
}

func TestLeaves(t *testing.T) {
	table := openTree(t, fixture(t, "objects.root"), "leaves")
	texts := leafTexts(t, table)
	checkEntry(t, texts, 6, map[string]string{
		"text": "tt", "word": "tt", "matrix": "[[6 7] [8 9]]", "rows": "[[6 0] [6 1]]", "half": "[0 -0.75]", "ranged": "6.5",
		"list.m": "2", "list.x": "[0 1]", "p4.fE": "6", "old.fP.fZ": "3", "packed": "a Streamer of its own...", "twin": "1", "twin_2": "2",
	})
	checkEntry(t, texts, 4, map[string]string{"text": "", "word": "", "rows": "[]"})
	if doubt := table.Columns()[table.Find("twin")].Doubt; !strings.Contains(doubt, "twin_2") {
		t.Errorf("the first of two branches of one name has the doubt %q", doubt)
	}
}

func TestFriends(t *testing.T) {
	server := httptest.NewServer(http.FileServer(http.Dir(fixture(t, ""))))
	t.Cleanup(server.Close)
	for _, path := range []string{fixture(t, "with_friends.root"), server.URL + "/with_friends.root"} {
		table := openTree(t, path, "")
		checkEntry(t, leafTexts(t, table), 2, map[string]string{
			"x": "2", "weight": "12", "far.x": "102", "score": "102",
			"gone": "in gone.root cannot be read...", "indexed": "by an index...", "few": "3 of the tree's 7 entries...",
		})
		if doubt := table.(columnar.Doubter).Doubt(); !strings.Contains(doubt, "gone.root") {
			t.Errorf("the warning is %q", doubt)
		}
		if table.Find("far.score") != table.Find("score") {
			t.Error("a friend's column is not found by its alias")
		}
	}
}

func TestAFriendsURLIsNotFollowed(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "f.root"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for beside, want := range map[string]string{
		filepath.Join(folder, "a.root"):    filepath.Join(folder, "f.root"),
		"root://here.invalid//data/a.root": "root://here.invalid//data/f.root",
	} {
		if got, err := (&friendFiles{beside: beside}).find("https://elsewhere.invalid/x/f.root?token=1"); got != want {
			t.Errorf("beside %s: got %q and %v", beside, got, err)
		}
	}
}

// These are the columns that uproot misreads.
func TestAgreesWithROOT(t *testing.T) {
	links := mustRead(t, openTable(t, testenv.Shared(t, "data", "PHYSLITE_example.root")), "METAssoc_AnalysisMETAux.jetLink")
	if got := fmt.Sprint(links.Value(0).([]any)[7:]); got != "[[452794649 7] [0 4294967295]]" {
		t.Errorf("the first event's last links are %s", got)
	}
	delphes := openTable(t, testenv.Shared(t, "formats", "ttree", "uproot-issue513.root"))
	for name, objects := range map[string]int{"Track": 818, "EFlowTrack": 818, "EFlowPhoton": 520, "EFlowNeutralHadron": 760} {
		const referenced = 0x3000010
		if bits := columnar.Values[uint32](mustRead(t, delphes, name+".fBits")); !slices.Equal(bits, slices.Repeat([]uint32{referenced}, objects)) {
			t.Errorf("%s has %d objects, the first with the bits %#x", name, len(bits), bits[0])
		}
	}
}
