package flowgraph

import (
	"bytes"
	"context"
	"encoding/xml"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/internal/testenv/browser"
)

// awkward names mean something to DOT, Mermaid, Markdown or HTML.
var awkward = []string{
	"Muon::Fit-2", "end", "graph", `quo"te`, `back\N\`, "<b>bold</b>", "a&amp;b", "_under_", "**stars**", "`code`", "a|b]c)d}", "#35;", "%%x",
	"style:#f00;", "μ⁺μ⁻", "1.", "-->", "Jet_pt",
}

// awkwardDrawing is a chain with every kind of shape and arrow. Each name is a node's and a key's.
func awkwardDrawing() *Drawing {
	b, members := new(builder), []int{}
	for i, name := range awkward {
		members = append(members, b.algorithm(name, 0, "", ""))
		b.Keys = append(b.Keys, interfaces.Key{Name: name})
		if b.Nodes[i].Inputs = []interfaces.Input{{Key: i, Optional: i == 3}}; i > 0 {
			b.Keys[i].Producers = []int{i - 1}
		}
	}
	b.Nodes[0].OnDemand, b.Nodes[1].Blocking = true, true
	b.Top = []int{b.sequence("Top", true, members[1:3]...)}
	return Draw(&b.Graph, View{Control: true, Data: true})
}

func checkShown(t *testing.T, what string, lines []string) {
	t.Helper()
	for _, name := range awkward {
		if !slices.Contains(lines, name) {
			t.Errorf("no %s shows %q, among %q", what, name, lines)
		}
	}
}

// graphviz draws DOT, and returns the lines of text and the number of groups by class.
func graphviz(t *testing.T, source string) (lines map[string][]string, groups map[string]int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var complaints bytes.Buffer
	dot := exec.CommandContext(ctx, testenv.Program(t, "dot"), "-Tsvg")
	dot.Stdin, dot.Stderr = strings.NewReader(source), &complaints
	picture, err := dot.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%v: %s", err, &complaints)
	}
	var svg struct {
		Groups []struct {
			Class string   `xml:"class,attr"`
			Lines []string `xml:"text"`
		} `xml:"g>g"`
	}
	if err := xml.Unmarshal(picture, &svg); err != nil {
		t.Fatal(err)
	}
	lines, groups = map[string][]string{}, map[string]int{}
	for _, g := range svg.Groups {
		lines[g.Class] = append(lines[g.Class], g.Lines...)
		groups[g.Class]++
	}
	return lines, groups
}

func TestGraphvizShowsNamesAsTyped(t *testing.T) {
	lines, _ := graphviz(t, awkwardDrawing().DOT())
	checkShown(t, "node", lines["node"])
	checkShown(t, "edge", lines["edge"])
}

func TestGraphvizDrawsTheLargestExperiment(t *testing.T) {
	d := Draw(&experiment(t, "cms_reco.json").Graph, View{Control: true, Data: true})
	if _, groups := graphviz(t, d.DOT()); groups["node"] != 708 || groups["edge"] != len(d.arrows) {
		t.Errorf("drawn: %v, of 708 shapes and %d arrows", groups, len(d.arrows))
	}
	if _, fits := d.Mermaid(); fits {
		t.Error("it is said to be within Mermaid's limits")
	}
}

func TestMermaidShowsNamesAsTyped(t *testing.T) {
	library, err := os.ReadFile(os.Getenv("ATHRUN_TEST_MERMAID"))
	if err != nil {
		testenv.Missing(t, "needs the path of mermaid.min.js in ATHRUN_TEST_MERMAID")
	}
	source, fits := awkwardDrawing().Mermaid()
	shown := browser.Run[struct{ Nodes, Edges []string }](t, map[string][]byte{"mermaid.js": library, "graph.txt": []byte(source)}, `
		await new Promise((onload) => document.body.append(Object.assign(document.createElement("script"), {src: "mermaid.js", onload})));
		const {svg} = await mermaid.render("graph", await (await fetch("graph.txt")).text());
		document.body.innerHTML = svg;
		const lines = (selector) => [...document.querySelectorAll(selector)].map((label) => label.textContent.replace(/\((on demand|blocking)\)$/, ""));
		return {Nodes: lines(".node"), Edges: lines(".edgeLabel")};`)
	checkShown(t, "node", shown.Nodes)
	checkShown(t, "edge", shown.Edges)
	if !fits {
		t.Error("it is said to be beyond Mermaid's limits")
	}
}
