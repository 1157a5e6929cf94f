package flowgraph

import (
	"fmt"
	"strings"
	"unicode"
)

// Graphviz needs minutes or hours to lay out more than crowded arrows. Such a drawing brings its own
// positions, its arrows are straight, and their labels are tooltips.
const crowded = 300

// DOT returns the drawing in Graphviz's language.
func (d *Drawing) DOT() string {
	var out strings.Builder
	layout, labelling, opacity := "rankdir=LR, nodesep=0.25", "label", ""
	var positions map[string]string
	if len(d.arrows) > crowded {
		layout, labelling, opacity, positions = "layout=nop, splines=false, outputorder=edgesfirst", "tooltip", "50", d.positions()
	}
	fmt.Fprintf(&out, `digraph job {
  graph [%s];
  node [shape=box, style=filled, fontname="Helvetica", fontsize=11];
  edge [color="#1b4f8f%s", arrowsize=0.7, fontname="Helvetica", fontsize=9];
`, layout, opacity)
	outlines := [kinds]string{sequence: `, style="filled,rounded"`, source: ", shape=cylinder", variation: ", shape=note"}
	for _, s := range d.shapes {
		fmt.Fprintf(&out, "  %s [label=\"%s\", fillcolor=%q, color=%q%s%s];\n", s.id, label(s.lines, `\n`, escapeDOT), styles[s.kind].fill, styles[s.kind].line, outlines[s.kind], positions[s.id])
	}
	for _, a := range d.arrows {
		var attributes []string
		if a.control {
			attributes = append(attributes, `style=dashed, color="#909090`+opacity+`", arrowhead=empty`)
		} else if a.optional {
			attributes = append(attributes, "arrowhead=odot")
		}
		if len(a.lines) > 0 {
			attributes = append(attributes, fmt.Sprintf(`%s="%s"`, labelling, label(a.lines, `\n`, escapeDOT)))
		}
		fmt.Fprintf(&out, "  %s -> %s [%s];\n", a.from, a.to, strings.Join(attributes, ", "))
	}
	return out.String() + "}\n"
}

// positions returns each shape's attribute, in points: the rows are centred, from the top down.
func (d *Drawing) positions() map[string]string {
	const rowPitch, glyphWidth, gap = 80, 7, 40
	widths, positions := map[string]int{}, map[string]string{}
	for _, s := range d.shapes {
		for _, line := range s.lines {
			widths[s.id] = max(widths[s.id], 2*gap, gap+glyphWidth*min(len(line), longestLine))
		}
	}
	y := 0
	for _, row := range d.rows {
		x := 0
		for _, node := range row {
			x -= widths[id(node)] / 2
		}
		if x < 0 { // some of the row is shown
			y -= rowPitch
		}
		for _, node := range row {
			positions[id(node)] = fmt.Sprintf(`, pos="%d,%d"`, x+widths[id(node)]/2, y)
			x += widths[id(node)]
		}
	}
	return positions
}

// In a label, Graphviz reads backslash escapes and HTML's entities.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func escapeDOT(text string) string { return dotEscapes.Replace(printable(text)) }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
