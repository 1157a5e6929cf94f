package joboptions

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// everyTOMLForm has each kind of node that toml.go takes from the library's unstable parser.
const everyTOMLForm = `# a comment
A.dotted.B = 1
[C]
text = "a\tb \u00e9"
literal = 'a\b'
long = """
one \
  two"""
numbers = [1_000, -2,
  1.5e3, # a comment
]
flags = [[true], [false], []]
inline = {z = 1, a.b = "x", 'q r' = {}}
[C.table]
k = 1
[[C.rows]]
a = 1
[[C.rows]]
a = 2
[C.rows.inner]
b = 3
`

// plainGo gives a value in the types of a decoder, with every number a float64.
func plainGo(t *testing.T, v Value) any {
	switch v.kind {
	case list:
		items := []any{}
		for _, item := range v.items {
			items = append(items, plainGo(t, item))
		}
		return items
	case mapping:
		entries := map[string]any{}
		for i, key := range v.keys {
			entries[key.text] = plainGo(t, v.items[i])
		}
		return entries
	case quoted:
		return v.text
	}
	if v.text == "true" || v.text == "false" {
		return v.text == "true"
	}
	number, err := strconv.ParseFloat(v.text, 64)
	if err != nil {
		t.Fatal(err)
	}
	return number
}

func TestTOMLAgreesWithTheStableDecoder(t *testing.T) {
	var want map[string]any
	if err := toml.Unmarshal([]byte(everyTOMLForm), &want); err != nil {
		t.Fatal(err)
	}
	got := map[string]map[string]any{}
	for _, c := range mustLoad(t, "j.toml", everyTOMLForm).Components() {
		got[c.Name] = map[string]any{}
		for _, s := range c.Settings {
			got[c.Name][s.Name] = plainGo(t, s.Value)
		}
	}
	asJSON := func(v any) string {
		text, err := json.Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	equal(t, asJSON(got), asJSON(want))
}

func TestTOMLKeepsLinesAndOrder(t *testing.T) {
	var got []string
	for _, c := range mustLoad(t, "j.toml", everyTOMLForm).Components() {
		for _, s := range c.Settings {
			got = append(got, fmt.Sprint(s.Name, ":", s.Value.Origin().Line))
		}
	}
	equal(t, strings.Join(got, " "), "dotted:2 text:4 literal:5 long:6 numbers:9 flags:12 inline:13 table:14 rows:16")

	const edits = "[A]\nl = [1, 2]\n'l-' = [1]\n'l+' = [1]\nm = {z = 1, a = 2}\n"
	equal(t, dump(mustLoad(t, "j.toml", edits), false), `A.l=[2, 1]; A.m={"z": 1, "a": 2}`)
}
