package inputcatalog

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/athrun/athrun/interfaces"
)

const fixture = "testdata/format3.json"

func TestFormat1(t *testing.T) {
	c, err := Read("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	if f := c.Files[0]; f.Path != "/data/a.root" || f.Entries != 10 || c.Columns[0].Type.GoType() != reflect.TypeFor[[]float32]() || !c.LacksCounters {
		t.Errorf("it is read as %+v", c)
	}
}

func TestFormat2(t *testing.T) {
	c, err := Read("testdata/format2.json")
	if err != nil {
		t.Fatal(err)
	}
	if c.Files[0].Tree != "Events" || c.Columns[0].Counter != "nMuon" || c.LacksCounters {
		t.Errorf("it is read as %+v", c)
	}
}

func TestFormat3(t *testing.T) {
	c, err := Read(fixture)
	if err != nil {
		t.Fatal(err)
	}
	tree := c.Columns[1].Type
	if tree.String() != "[]struct{days [3]int32; name *string}" || tree.Leaves()[0].Type.Innermost().Meaning() != "date" {
		t.Errorf("it is read as %+v", c)
	}
	want, _ := os.ReadFile(fixture)
	if got, err := c.Marshal(); err != nil || string(got)+"\n" != string(want) {
		t.Errorf("it is written as %s, %v", got, err)
	}
}

func TestDamage(t *testing.T) {
	good, _ := os.ReadFile(fixture)
	for _, c := range [][3]string{
		{`"format": 3`, `"format": 4`, "has format 4"},
		{`"entries": 10`, `"entries": -1`, `"a.root" is damaged`},
		{"[]float32", "[]complex64", "unknown type"},
		{`"length": 3`, `"length": -3`, "unknown type"},
		{`"files"`, `"piles"`, "lists no file"},
		{"]\n}", "", "unexpected end"},
	} {
		path := filepath.Join(t.TempDir(), "input.json")
		if err := os.WriteFile(path, []byte(strings.Replace(string(good), c[0], c[1], 1)), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s the error is %v", c[1], err)
		}
	}
}

func TestTreesOfFormat1(t *testing.T) {
	want, _ := os.ReadFile(fixture + TreesEnding)
	catalog := filepath.Join(t.TempDir(), "input.json")
	if err := os.WriteFile(catalog+TreesEnding, want, 0o600); err != nil {
		t.Fatal(err)
	}
	frozen, file := TreesOf(catalog), interfaces.InputFile{Name: "late.root", Fingerprint: "6bc49ae5e2e2317e+sample:6476203ca8a1e0cf"}
	if _, err := frozen.Find(file, "Other"); err == nil || !strings.HasSuffix(err.Error(), "lacks the tree Other of late.root") {
		t.Errorf("for a tree that it lacks the error is %v", err)
	}
	if err := os.Remove(catalog + TreesEnding); err != nil { // as it is read only once
		t.Fatal(err)
	}
	tree, err := frozen.Find(file, "Runs")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(tree.Name, tree.Vectors["LHEScaleSumw"].Value(0)); got != "Runs[0.5 2]" {
		t.Errorf("it is read as %s", got)
	}
	if got, err := (&Catalog{Trees: []Tree{tree}}).MarshalTrees(); err != nil || string(got) != string(want) {
		t.Errorf("it is written as %s, %v", got, err)
	}
}
