// Package flowgraph turns a job's control flow and data flow into pictures: DOT and Mermaid source,
// a layered layout, and the earliest schedule with its critical path.
package flowgraph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/variations"
)

// Input stands for the job's input at the tail of a Link.
const Input = -1

// Link is the data that one node passes to another.
type Link struct {
	From, To int
	Keys     []string
	// Optional means that the reader can do without all of it.
	Optional bool
	// ForViews marks one that stands for the others to or from the algorithms in a node's views.
	ForViews bool
}

// Links lists the data flow by reader.
func Links(g *interfaces.Graph) (links []Link) {
	for to, node := range g.Nodes {
		index := map[int]int{}
		inputs := slices.Clip(node.Inputs)
		for _, gathered := range node.Gathers {
			inputs = append(inputs, interfaces.Input{Key: gathered.Key, Optional: true})
		}
		for _, in := range inputs {
			forViews := node.Views != nil && in.Optional || slices.ContainsFunc(node.Gathers, func(g interfaces.Gathered) bool { return g.Made == in.Key })
			key, producers := g.Keys[in.Key], g.Keys[in.Key].Producers
			if len(producers) == 0 {
				producers = []int{Input}
			}
			for _, from := range producers {
				if _, known := index[from]; !known {
					index[from], links = len(links), append(links, Link{From: from, To: to, Optional: true, ForViews: true})
				}
				l := &links[index[from]]
				l.Keys, l.Optional = append(l.Keys, key.Name), l.Optional && in.Optional
				l.ForViews = l.ForViews && forViews
			}
		}
	}
	return links
}

// Mode says how a sequence combines its members, as in "AND, in order, stops early".
func Mode(s *interfaces.Sequence) string {
	words := []string{"AND"}
	if s.ModeOR {
		words[0] = "OR"
	}
	if s.IgnoreFilterPassed {
		words[0] = "always passes"
	} else if s.Invert {
		words[0] = "NOT " + words[0]
	}
	if s.Sequential {
		words = append(words, "in order")
	}
	if s.Skips() {
		words = append(words, "stops early")
	}
	return strings.Join(words, ", ")
}

// ViewsMode says how a node's views decide for it.
func ViewsMode(v *interfaces.Views) string {
	if v.MinPassed == 0 {
		return "views, always passes"
	}
	return fmt.Sprintf("views, of which %d must pass", v.MinPassed)
}

// View chooses what a Drawing shows.
type View struct {
	Control, Data bool
	// Around, unless empty, keeps only these nodes and those within Steps links of them.
	Around []int
	Steps  int
	// Variations are drawn beside the algorithms that they concern.
	Variations []*variations.Family
}

// Drawing is a graph reduced to shapes and arrows.
type Drawing struct {
	shapes []shape
	arrows []arrow
	// rows has every node, shown or not: the sequences by depth, the input, and the Layers.
	rows [][]int
}

type kind int

const (
	algorithm kind = iota
	blocking
	condition
	sequence
	source
	variation
	views
	kinds
)

// styles gives each kind's class name, fill and outline.
var styles = [kinds]struct{ class, fill, line string }{
	algorithm: {"algorithm", "#dbe9f8", "#1b4f8f"},
	blocking:  {"blocking", "#fdebd0", "#a35a00"},
	condition: {"condition", "#e3f3e1", "#2f6f2f"},
	sequence:  {"sequence", "#f1f1f1", "#707070"},
	source:    {"source", "#ffffff", "#1b4f8f"},
	variation: {"variation", "#f6e3f4", "#82307a"},
	views:     {"views", "#fbf6d5", "#7a6a00"},
}

type shape struct {
	id    string
	kind  kind
	lines []string
}

type arrow struct {
	from, to          string
	lines             []string
	control, optional bool
}

// id names a node, the input, or below that a family of variations.
func id(node int) string {
	if node < Input {
		return fmt.Sprint("v", Input-node)
	}
	if node == Input {
		return "input"
	}
	return fmt.Sprint("n", node)
}

// Draw selects and labels what the view asks for.
func Draw(g *interfaces.Graph, view View) *Drawing {
	d, links := &Drawing{rows: slices.Concat(sequenceRows(g), [][]int{{Input}}, Layers(g))}, Links(g)
	shown := view.shown(g, links)
	for i, node := range g.Nodes {
		if shown[i] && (node.Sequence == nil || view.Control) {
			d.shapes = append(d.shapes, shapeOf(i, &node))
		}
		if !shown[i] || !view.Control {
			continue
		}
		for place, member := range node.Below() {
			if a := (arrow{from: id(i), to: id(member), control: true}); shown[member] {
				if node.Views != nil {
					a.lines = []string{"in each view"}
				} else if node.Sequence.Sequential {
					a.lines = []string{fmt.Sprint(place + 1)}
				}
				d.arrows = append(d.arrows, a)
			}
		}
	}
	readsInput := false
	for _, l := range links {
		if view.Data && !l.ForViews && shown[l.To] && (l.From == Input || shown[l.From]) {
			d.arrows = append(d.arrows, arrow{from: id(l.From), to: id(l.To), lines: abridge(l.Keys), optional: l.Optional})
			readsInput = readsInput || l.From == Input
		}
	}
	d.addVariations(view.Variations, shown)
	if readsInput {
		d.shapes = slices.Insert(d.shapes, 0, shape{id(Input), source, []string{"input"}})
	}
	return d
}

func sequenceRows(g *interfaces.Graph) (rows [][]int) {
	placed := make([]bool, len(g.Nodes))
	for level := g.Top; len(level) > 0; {
		var row, next []int
		for _, i := range level {
			if placed[i] {
				continue
			}
			placed[i], next = true, append(next, g.Nodes[i].Below()...)
			if g.Nodes[i].Sequence != nil {
				row = append(row, i)
			}
		}
		rows, level = append(rows, row), next
	}
	return rows
}

// shown finds the nodes up and down the data flow from those asked for, the members of any sequence
// asked for, and the sequences above them all.
func (v View) shown(g *interfaces.Graph, links []Link) []bool {
	shown := make([]bool, len(g.Nodes))
	if len(v.Around) == 0 {
		return slices.Repeat([]bool{true}, len(g.Nodes))
	}
	next := [4][][]int{}
	const up, down, members, parents = 0, 1, 2, 3
	for i := range next {
		next[i] = make([][]int, len(g.Nodes))
	}
	for _, l := range links {
		if l.From != Input {
			next[up][l.To], next[down][l.From] = append(next[up][l.To], l.From), append(next[down][l.From], l.To)
		}
	}
	for i, node := range g.Nodes {
		next[members][i] = node.Below()
		for _, member := range node.Below() {
			next[parents][member] = append(next[parents][member], i)
		}
	}
	centre := reach(v.Around, next[members], len(g.Nodes))
	near := append(reach(centre, next[up], v.Steps), reach(centre, next[down], v.Steps)...)
	for _, i := range reach(near, next[parents], len(g.Nodes)) {
		shown[i] = true
	}
	return shown
}

// reach lists the nodes within so many steps of some others.
func reach(from []int, next [][]int, steps int) (found []int) {
	seen := make([]bool, len(next))
	for ; len(from) > 0 && steps >= 0; steps-- {
		var further []int
		for _, i := range from {
			if !seen[i] {
				seen[i], found, further = true, append(found, i), append(further, next[i]...)
			}
		}
		from = further
	}
	return found
}

func shapeOf(i int, node *interfaces.Node) shape {
	s := shape{id: id(i), lines: []string{node.Name}}
	if node.Sequence != nil {
		s.kind, s.lines = sequence, append(s.lines, Mode(node.Sequence))
		return s
	}
	if node.Type != node.Name {
		s.lines = append(s.lines, node.Type)
	}
	switch {
	case node.Views != nil:
		s.kind, s.lines = views, append(s.lines, ViewsMode(node.Views))
	case node.OnDemand:
		s.kind, s.lines = condition, append(s.lines, "(on demand)")
	case node.Blocking:
		s.kind, s.lines = blocking, append(s.lines, "(blocking)")
	}
	return s
}

func abridge(keys []string) []string {
	const most = 5
	if len(keys) <= most {
		return keys
	}
	return append(slices.Clone(keys[:most-1]), fmt.Sprintf("and %d more", len(keys)-most+1))
}

// longestLine is a length that every renderer takes.
const longestLine = 200

// label joins lines, each shortened and escaped.
func label(lines []string, separator string, escape func(string) string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		if runes := []rune(line); len(runes) > longestLine {
			line = string(runes[:longestLine]) + "…"
		}
		escaped[i] = escape(line)
	}
	return strings.Join(escaped, separator)
}
