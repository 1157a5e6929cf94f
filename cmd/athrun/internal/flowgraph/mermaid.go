package flowgraph

import (
	"fmt"
	"strings"
	"unicode"
)

// Mermaid draws no more than this unless the page that holds the diagram raises its limits.
const (
	mermaidEdges = 500
	mermaidText  = 50_000
)

// Mermaid returns the drawing as a flowchart, and whether that is within Mermaid's default limits.
func (d *Drawing) Mermaid() (text string, fits bool) {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	var used [kinds]bool
	for _, s := range d.shapes {
		outline := `["%s"]`
		switch s.kind {
		case sequence:
			outline = `("%s")`
		case source:
			outline = `[("%s")]`
		}
		used[s.kind] = true
		fmt.Fprintf(&out, "  %s"+outline+":::%s\n", s.id, label(s.lines, "<br>", escapeMermaid), styles[s.kind].class)
	}
	for _, a := range d.arrows {
		line := "-->"
		if a.control {
			line = "-.->"
		} else if a.optional {
			line = "--o"
		}
		if len(a.lines) > 0 {
			line += `|"` + label(a.lines, "<br>", escapeMermaid) + `"|`
		}
		fmt.Fprintf(&out, "  %s %s %s\n", a.from, line, a.to)
	}
	for k, style := range styles {
		if used[k] {
			fmt.Fprintf(&out, "  classDef %s fill:%s,stroke:%s,color:#000\n", style.class, style.fill, style.line)
		}
	}
	return out.String(), len(d.arrows) <= mermaidEdges && out.Len() <= mermaidText
}

// escapeMermaid keeps only what means nothing to Mermaid, HTML, Markdown or KaTeX, and writes the
// rest as character codes.
func escapeMermaid(text string) string {
	var out strings.Builder
	runes := []rune(printable(text))
	plain := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		if plain(i) || strings.ContainsRune(",/()", r) || r == ' ' && i > 0 && (plain(i-1) || runes[i-1] == ',') || strings.ContainsRune("_-.", r) && plain(i-1) && plain(i+1) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
