package flowgraph

import (
	"fmt"
	"strings"
	"unicode"
)

// crowded is the number of arrows from which Graphviz needs minutes for curves and labels. They are
// then straight, and their keys are tooltips.
const crowded = 300

// DOT returns the drawing in Graphviz's language.
func (d *Drawing) DOT() string {
	var out strings.Builder
	out.WriteString("digraph job {\n  graph [rankdir=LR, nodesep=0.25];\n")
	labelling := "label"
	if len(d.arrows) > crowded {
		labelling = "tooltip"
		out.WriteString("  graph [splines=line, ranksep=1.2, nslimit=1, mclimit=0.2];\n")
	}
	out.WriteString(`  node [shape=box, style=filled, fontname="Helvetica", fontsize=11];
  edge [color="#1b4f8f", arrowsize=0.7, fontname="Helvetica", fontsize=9];
`)
	outlines := [kinds]string{sequence: `, style="filled,rounded"`, source: ", shape=cylinder"}
	for _, s := range d.shapes {
		fmt.Fprintf(&out, "  %s [label=\"%s\", fillcolor=%q, color=%q%s];\n", s.id, label(s.lines, `\n`, escapeDOT), styles[s.kind].fill, styles[s.kind].line, outlines[s.kind])
	}
	for _, a := range d.arrows {
		var attributes []string
		if a.control {
			attributes = append(attributes, `style=dashed, color="#909090", arrowhead=empty`)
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
