package catalog

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/athrun/athrun/internal/wiring"
)

// Columns aligns rows of cells, indented, with no space at the ends of the lines.
func Columns(rows [][]string) string {
	var aligned, out strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // a Builder takes every write
	}
	_ = w.Flush()
	for line := range strings.Lines(aligned.String()) {
		out.WriteString("  " + strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}

// Text describes a type for a terminal.
func (e Entry) Text() string {
	const widest = 40 // a longer default gets a line of its own
	var out strings.Builder
	fmt.Fprintf(&out, "%s (%s, from %s)\n", e.Name, e.Kind, Package(e.Type))
	if summary := Summary(e.Type); summary != "" {
		fmt.Fprintf(&out, "  %s\n", summary)
	}
	for _, role := range Roles {
		var rows [][]string
		var long []string
		for _, f := range e.With(role) {
			value := f.Value.String()
			if len(value) > widest {
				long, value = append(long, fmt.Sprintf("  %s = %s\n", f.Name, value)), "(below)"
			}
			rows = append(rows, []string{f.Name, f.TypeName, value, f.Doc})
		}
		if rows != nil {
			fmt.Fprintf(&out, "\n%s:\n%s%s", role, Columns(rows), strings.Join(long, ""))
		}
	}
	return out.String()
}

// Markdown describes a type as a section of the manual, without its common properties.
func (e Entry) Markdown() string {
	out := fmt.Sprintf("### %s\n", e.Name)
	if summary := Summary(e.Type); summary != "" {
		out += fmt.Sprintf("\n%s%s.\n", strings.ToUpper(summary[:1]), markdownText(summary[1:]))
	}
	var fields []Field
	for _, role := range Roles {
		if role != Common {
			fields = append(fields, e.With(role)...)
		}
	}
	return out + MarkdownTable(fields)
}

// MarkdownTable has a row for each field. It is empty if there are none.
func MarkdownTable(fields []Field) string {
	if len(fields) == 0 {
		return ""
	}
	code := func(text string) string { return "`" + strings.ReplaceAll(text, "|", `\|`) + "`" }
	verbs := map[Role]string{Input: "reads ", Output: "writes ", Uses: "uses "}
	var out strings.Builder
	out.WriteString("\n| Property | Type | Default | Meaning |\n|---|---|---|---|\n")
	for _, f := range fields {
		fmt.Fprintf(&out, "| %s | %s%s | %s | %s |\n", code(f.Name), verbs[f.Role], code(f.TypeName), code(f.Value.String()), markdownText(f.Doc))
	}
	return out.String()
}

var markdownText = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`).Replace

// Kinds is the order in which the kinds of component are shown.
var Kinds = []wiring.Kind{wiring.Algorithm, wiring.Service, wiring.Tool}
