package inputsvc

import (
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

func TestCatalogsKeepTreesAndCounters(t *testing.T) {
	surveyor := newSelector()
	surveyor.Input = []string{testenv.Root(t, "testdata", "input", "types.root") + ":analysis/events"}
	if err := surveyor.Validate(); err != nil {
		t.Fatal(err)
	}
	catalog, err := surveyor.Survey()
	if err != nil {
		t.Fatal(err)
	}
	surveyor.closeFirst()
	text, err := catalog.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	withoutCounters := strings.NewReplacer(`"format": 3`, `"format": 1`, `"counter": "n"`, `"counter": ""`).Replace(string(text))
	for _, saved := range []string{string(text), withoutCounters} {
		s := newSelector()
		s.Catalog = saveAs(t, "input.json", saved)
		if err := s.Validate(); err != nil {
			t.Fatal(err)
		}
		columns, err := s.InputColumns()
		counted := slices.ContainsFunc(columns, func(c interfaces.Column) bool { return c.Name == "int64_list" && c.Counter == "n" })
		if err != nil || !counted || s.sources[0].tree != "analysis/events" {
			t.Errorf("the catalog gives %v and %v, %v", s.sources, columns, err)
		}
	}
}
