package inputcatalog

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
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
	trees, err := ReadTrees(fixture)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(trees[0].Name, trees[0].Vectors["LHEScaleSumw"].Value(0)); got != "Runs[0.5 2]" {
		t.Errorf("it is read as %s", got)
	}
	want, _ := os.ReadFile(fixture + TreesEnding)
	if got, err := (&Catalog{Trees: trees}).MarshalTrees(); err != nil || string(got) != string(want) {
		t.Errorf("it is written as %s, %v", got, err)
	}
}
