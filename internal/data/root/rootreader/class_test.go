package rootreader

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/testenv"
)

// chain describes the classes C0 to Cn, of which each has some of the next and the last has an int.
func chain(n int, holds func(next string) []*element) *dictionary {
	records := map[string][]*classRecord{}
	for i := range n + 1 {
		r := &classRecord{name: fmt.Sprint("C", i), version: 1, elements: holds(fmt.Sprint("C", i+1))}
		if i == n {
			r.elements = []*element{{name: "x", code: codeInt}}
		}
		records[r.name] = []*classRecord{r}
	}
	return newDictionary(&File{records: func() (map[string][]*classRecord, error) { return records, nil }})
}

func TestLimitsOnClasses(t *testing.T) {
	member := func(name, class string) *element { return &element{name: name, typeName: class, code: codeAny} }
	one := func(next string) []*element { return []*element{member("a", next)} }
	two := func(next string) []*element { return []*element{member("a", next), member("b", next)} }
	bases := func(next string) []*element {
		return []*element{{class: "TStreamerBase", name: next}, {class: "TStreamerBase", name: next}}
	}
	huge := func(next string) []*element {
		return []*element{{name: "a", code: codeInt + codeFixedArray, dimensions: []int{1 << 20, 1 << 20}}}
	}
	for _, c := range []struct {
		d          *dictionary
		name, want string
	}{
		{chain(10, one), "C0", ""},
		{chain(1000, one), "C0", "nested more than 32 deep"},
		{chain(30, two), "C0", "more than 16384 fields"},
		{chain(30, bases), "C0", "more than 16384 members"},
		{chain(1, func(string) []*element { return one("C0") }), "C0", "holds itself"},
		{chain(1, huge), "C0", "over the limit"},
		{chain(1, huge), "C0*", "more than 8192 bytes"},
		{chain(0, one), "Other", "does not describe the class Other"},
		{chain(0, one), strings.Repeat("vector<", 100) + "int" + strings.Repeat(">", 100), "nested more than 32 deep"},
		{chain(0, one), strings.Repeat("map<int,", 100) + "int" + strings.Repeat(">", 100), "nested more than 32 deep"},
	} {
		values := c.d.typeNamed(c.name)
		got := values.problem
		if err := values.Check(); got == "" && err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%.30s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAnArrayOfObjectsWithoutMembersIsListedAsUnreadable(t *testing.T) {
	records := map[string][]*classRecord{
		"Hit": {{name: "Hit", version: 1}},
		"Frame": {{name: "Frame", version: 1, elements: []*element{
			{name: "n", code: codeInt}, {name: "hits", typeName: "Hit*", code: codeLoop, counter: "n"},
		}}},
	}
	frames := newDictionary(&File{records: func() (map[string][]*classRecord, error) { return records, nil }}).typeNamed("Frame")
	if want := []omission{{".hits", "Hit*", noData}}; frames.problem != "" || !slices.Equal(frames.omitted, want) {
		t.Errorf("it leaves out %v, and has the problem %q", frames.omitted, frames.problem)
	}
}

func TestRanges(t *testing.T) {
	for title, want := range map[string]string{
		"":                      "{0 0 32}",
		"[n][-1.5f, 2e3] in cm": "{-1.5 2000 32}",
		"x[3]/d[0,0,10]":        "{0 0 10}",
		"[-pi/2, 2*Pi, 40]":     "{-1.5707963267948966 6.283185307179586 32}",
	} {
		if got := fmt.Sprint(parseRange(title)); got != want {
			t.Errorf("%q: got %s, want %s", title, got, want)
		}
	}
}

// FuzzObjects reads any bytes as an entry of an object with every kind of member.
func FuzzObjects(f *testing.F) {
	data, err := os.ReadFile(testenv.Root(f, "testdata", "input", "objects.root"))
	if err != nil {
		f.Fatal(err)
	}
	file, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		f.Fatal(err)
	}
	var tree *Tree
	for _, name := range []string{"whole", "objectwise"} {
		o, _ := file.FindTree(name)
		if tree, err = file.Tree(o); err != nil {
			f.Fatal(err)
		}
		c := newObjectCursor(tree.layouts[0], 0, 0)
		if err := c.nextBasket(); err != nil {
			f.Fatal(err)
		}
		f.Add(bytes.Clone(c.basket.data[c.starts[2]:c.starts[3]]))
		c.Close()
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, r := columnar.NewVector(tree.Columns()[0].Type), entry{buffer: buffer{data: data}}
		tree.layouts[0].stream.read(&r, v, nil)
		if err := v.Check(1); r.err == nil && err != nil {
			t.Error(err)
		}
	})
}
