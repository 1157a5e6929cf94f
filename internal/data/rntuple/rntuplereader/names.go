package rntuplereader

import (
	"slices"
	"strings"
)

// A field's name cannot hold a dot, so ATLAS writes a colon where its TTrees have one. ROOT calls a
// tuple's first member _0.
var (
	dotted     = strings.NewReplacer(":.", ".", ":", ".")
	separators = strings.NewReplacer(":.", "_", "._", "_", ":", "_", ".", "_")
)

// otherSpellings gives the names that a column would have in a TTree.
func otherSpellings(name string) []string {
	spellings := slices.Compact([]string{name, dotted.Replace(name), separators.Replace(name)})
	if len(spellings) == 1 {
		return nil
	}
	return spellings[1:]
}

func (t *Table) respell() {
	t.respelled = map[string]int{}
	for i, c := range t.Columns() {
		name := separators.Replace(c.Name)
		if _, taken := t.respelled[name]; taken {
			i = -1
		}
		t.respelled[name] = i
	}
}

// Find implements columnar.Table. Muon_pt also finds Muon.pt or Muon:pt, so that a job which was written
// for a TTree runs unchanged.
func (t *Table) Find(name string) int {
	if i := t.Index.Find(name); i >= 0 {
		return i
	}
	if i, ok := t.respelled[separators.Replace(name)]; ok {
		return i
	}
	return -1
}
