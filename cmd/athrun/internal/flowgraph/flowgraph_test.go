package flowgraph

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunSeeded(m) }

type builder struct {
	interfaces.Graph
	times []float64
}

func (b *builder) key(name string) int {
	k := slices.IndexFunc(b.Keys, func(k interfaces.Key) bool { return k.Name == name })
	if k < 0 {
		k, b.Keys = len(b.Keys), append(b.Keys, interfaces.Key{Name: name})
	}
	return k
}

// algorithm reads and writes lists of keys. One that ends in ? is optional.
func (b *builder) algorithm(name string, time float64, reads, writes string) int {
	i, node := len(b.Nodes), interfaces.Node{Name: name, Type: name}
	for key := range strings.FieldsSeq(reads) {
		key, optional := strings.CutSuffix(key, "?")
		node.Inputs = append(node.Inputs, interfaces.Input{Key: b.key(key), Optional: optional})
	}
	for key := range strings.FieldsSeq(writes) {
		k := b.key(key)
		b.Keys[k].Producers = append(b.Keys[k].Producers, i)
	}
	b.Nodes, b.times = append(b.Nodes, node), append(b.times, time)
	return i
}

func (b *builder) sequence(name string, sequential bool, members ...int) int {
	b.Nodes = append(b.Nodes, interfaces.Node{Name: name, Sequence: &interfaces.Sequence{Members: members, Sequential: sequential, ShortCircuit: true}})
	b.times = append(b.times, 0)
	return len(b.Nodes) - 1
}

func (b *builder) names(nodes []int) (names []string) {
	for _, i := range nodes {
		names = append(names, b.Nodes[i].Name)
	}
	return names
}

func TestCriticalPath(t *testing.T) {
	for want, build := range map[string]func(b *builder) []int{
		"[A C D] 6": func(b *builder) []int { // a diamond
			return []int{b.algorithm("D", 2, "b c", ""), b.algorithm("B", 2, "a", "b"), b.algorithm("C", 3, "a", "c"), b.algorithm("A", 1, "raw", "a")}
		},
		"[A C D] 9": func(b *builder) []int { // by control flow alone, through an empty and a concurrent sequence
			inner := b.sequence("Inner", false, b.algorithm("B", 1, "", ""), b.algorithm("C", 4, "", ""))
			return []int{b.sequence("S", true, b.algorithm("A", 2, "", ""), b.sequence("Empty", true), inner, b.algorithm("D", 3, "", ""))}
		},
		"[Slow B] 7": func(b *builder) []int { // a shared member runs when it is first reached
			shared := b.algorithm("Shared", 3, "", "")
			return []int{b.sequence("S", true, b.algorithm("Slow", 5, "", ""), shared, b.algorithm("B", 2, "", "")), shared}
		},
		"[Align A] 3": func(b *builder) []int { // a condition is in no sequence
			align := b.algorithm("Align", 1, "", "c")
			b.Nodes[align].OnDemand = true
			return []int{b.algorithm("A", 2, "c", "")}
		},
		"[P Reader Fallback] 7": func(b *builder) []int { // a second producer comes after the reader
			return []int{b.sequence("S", true, b.algorithm("P", 1, "", "k"), b.algorithm("Reader", 2, "k", ""), b.algorithm("Fallback", 4, "", "k"))}
		},
		"[List Views A B Gather] 12": func(b *builder) []int { // the gatherer waits for all that runs in the views
			list, views := b.algorithm("List", 1, "", "list"), b.algorithm("Views", 1, "list", "element made")
			b.Nodes[views].Views = &interfaces.Views{Run: b.sequence("Run", true, b.algorithm("A", 2, "element", "a"), b.algorithm("B", 5, "", ""))}
			gather := b.algorithm("Gather", 3, "made?", "")
			b.Nodes[gather].Gathers = []interfaces.Gathered{{Key: b.key("a"), Made: b.key("made")}}
			return []int{list, views, gather}
		},
		"[] 0": func(b *builder) []int { return []int{b.sequence("Empty", false)} },
	} {
		b := new(builder)
		b.Top = build(b)
		if s := Earliest(&b.Graph, b.times); fmt.Sprint(b.names(s.Path), s.Length) != want {
			t.Errorf("got %v %v, want %s", b.names(s.Path), s.Length, want)
		}
	}
}

func TestAnyGraphIsScheduledAndLayeredInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := new(builder)
		var longest []float64 // ending with each algorithm
		for i := range rapid.IntRange(1, 30).Draw(t, "algorithms") {
			reads, start, time := "", 0.0, float64(rapid.IntRange(0, 9).Draw(t, "time"))
			for from := range i {
				if rapid.IntRange(0, 4).Draw(t, "reads") == 4 {
					reads, start = reads+fmt.Sprint(" k", from), max(start, longest[from])
				}
			}
			b.Top, longest = append(b.Top, b.algorithm("A", time, reads, fmt.Sprint("k", i))), append(longest, start+time)
		}
		s, along := Earliest(&b.Graph, b.times), 0.0
		for _, i := range s.Path {
			along += b.times[i]
		}
		if !slices.Equal(s.End, longest) || s.Length != slices.Max(longest) || along != s.Length {
			t.Fatalf("%+v, want the ends %v", s, longest)
		}
		order := slices.Concat(Layers(&b.Graph)...)
		if !slices.Equal(slices.Sorted(slices.Values(order)), b.Top) {
			t.Fatalf("the layers hold %v", order)
		}
		for _, l := range Links(&b.Graph) {
			if slices.Index(order, l.From) > slices.Index(order, l.To) {
				t.Fatalf("%+v points back in %v", l, order)
			}
		}
	})
}

// experiment reads one of the real graphs, with its recorded times.
func experiment(t *testing.T, file string) *builder {
	text, err := os.ReadFile(testenv.Shared(t, "gaudi", file))
	var job map[string]struct {
		AvgRuntime       *float64
		InpKeys, OutKeys []string
	}
	if err != nil || json.Unmarshal(text, &job) != nil {
		t.Fatal("cannot read ", file, err)
	}
	b, members := new(builder), []int{}
	for _, name := range slices.Sorted(maps.Keys(job)) {
		if a := job[name]; a.AvgRuntime != nil {
			members = append(members, b.algorithm(name, *a.AvgRuntime, strings.Join(a.InpKeys, " "), strings.Join(a.OutKeys, " ")))
		}
	}
	b.Top = []int{b.sequence("Top", false, members...)}
	return b
}

func TestCriticalPathsOfTheExperiments(t *testing.T) {
	for file, want := range map[string]float64{"atlas_q431.json": 8.338, "cms_reco.json": 8.387, "lhcb_brunel.json": 0.234} {
		b := experiment(t, file)
		if got := Earliest(&b.Graph, b.times).Length; math.Abs(got-want) > 0.0005 {
			t.Errorf("%s: %v s, want %v", file, got, want)
		}
	}
}

func TestViews(t *testing.T) {
	b := new(builder)
	a, c := b.algorithm("A", 0, "raw", "a"), b.algorithm("C", 0, "b", "c")
	inner := b.sequence("Inner", true, b.algorithm("B", 0, "a", "b"), c)
	b.Top = []int{b.sequence("Outer", false, a, inner), b.algorithm("D", 0, "c?", ""), b.algorithm("Apart", 0, "", "")}
	for want, view := range map[string]View{
		"input A C B Inner Outer D Apart, 8 arrows": {Control: true, Data: true},
		"input A C B D Apart, 4 arrows":             {Data: true},
		"A C B Inner Outer D Apart, 4 arrows":       {Control: true},
		"C B Inner Outer D, 5 arrows":               {Control: true, Data: true, Around: []int{c}, Steps: 1},
		"input A C B D, 4 arrows":                   {Data: true, Around: []int{c}, Steps: 2},
		"C B, 1 arrows":                             {Data: true, Around: []int{inner}},
	} {
		d := Draw(&b.Graph, view)
		var names []string
		for _, s := range d.shapes {
			names = append(names, s.lines[0])
		}
		if got := fmt.Sprintf("%s, %d arrows", strings.Join(names, " "), len(d.arrows)); got != want {
			t.Errorf("%+v: got %s, want %s", view, got, want)
		}
	}
}
