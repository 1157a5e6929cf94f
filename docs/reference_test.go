//go:build !race

package docs_test

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/job/catalog"
	"github.com/athrun/athrun/internal/wiring"
)

var update = flag.Bool("update", false, "write reference.md")

const referenceHead = "<!-- Generated from the components' doc tags by: go test ./docs -run TestReference -update -->\n" + `
# Component reference

These are the types in the standard binary. ` + "`athrun list` and `athrun describe TYPE`" + ` show the same for any
binary, with your own types. The default of an input or output is its key, and that of a service or tool
is the name of the one that is used.

## Common properties

Every algorithm has these. Services and tools have ` + "`OutputLevel`" + `.
`

func TestReference(t *testing.T) {
	var common string
	sections := map[string]string{}
	for _, typ := range wiring.Types() {
		entry, err := catalog.Describe(typ)
		if err != nil {
			t.Fatal(err)
		}
		if catalog.Summary(typ) == "" {
			t.Errorf("%s (%s) has no doc tag on its embedded struct", typ.Name, catalog.Package(typ))
		}
		for _, f := range entry.With(catalog.Property) {
			if f.Doc == "" {
				t.Errorf("%s.%s (%s) has no doc tag", typ.Name, f.Name, catalog.Package(typ))
			}
		}
		section := string(typ.Kind)
		if strings.Contains(catalog.Package(typ), "/examples/") {
			section = "example"
		} else if typ.Kind == wiring.Algorithm {
			common = catalog.MarkdownTable(entry.With(catalog.Common))
		}
		sections[section] += "\n" + entry.Markdown()
	}
	want := referenceHead + common
	for _, section := range []string{"algorithm", "service", "tool", "example"} {
		if sections[section] != "" {
			want += "\n## " + strings.ToUpper(section[:1]) + section[1:] + "s\n" + sections[section]
		}
	}
	if *update {
		write(t, "reference.md", want)
	}
	if have, _ := os.ReadFile("reference.md"); strings.ReplaceAll(string(have), "\r\n", "\n") != want {
		t.Error("reference.md is stale; run: go test ./docs -run TestReference -update")
	}
}

// TestCommandLinePage holds the page to naming every command, and every flag of a run.
func TestCommandLinePage(t *testing.T) {
	help, err := exec.Command("athrun", "--help").Output()
	if err != nil {
		t.Fatal(err)
	}
	prose := readPage(t, "command-line.md").prose
	_, listed, _ := strings.Cut(string(help), "Look into a job:")
	words := regexp.MustCompile(`(?m)^  (\w+) |^ +(?:-\w, )?(--[\w-]+)`).FindAllStringSubmatch(listed, -1)
	if len(words) < 20 {
		t.Fatalf("found only %q in:\n%s", words, help)
	}
	for _, m := range words {
		want := m[2]
		if want == "" {
			want = "athrun " + m[1]
		}
		if !strings.Contains(prose, "`"+want) && !slices.Contains([]string{"athrun help", "--help"}, want) {
			t.Errorf("command-line.md lacks `%s`", want)
		}
	}
}
