//go:build !race

package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/testenv"
)

func TestTutorial(t *testing.T) { follow(t, "tutorial.md", "output/again/energy.png") }

func TestAnalysis(t *testing.T) { follow(t, "analysis.md", "output/ht.png") }

// follow does what a page says, in an empty folder. It saves the blocks that it is told to save,
// runs the shell blocks, and looks for each line of a text block in the output of the one before.
func follow(t *testing.T, name, lastPlot string) {
	shell, root := testenv.Program(t, "sh"), testenv.Root(t)
	dir, whereNow := t.TempDir(), filepath.Join(t.TempDir(), "pwd")
	saveAs := regexp.MustCompile("Save this as `(.*)`:$")
	squeeze := func(text string) string { return " " + strings.Join(strings.Fields(text), " ") + " " }
	var output []byte
	for _, b := range readPage(t, filepath.Join(root, "docs", name)).blocks {
		switch file := saveAs.FindStringSubmatch(b.lead); {
		case file != nil:
			write(t, filepath.Join(dir, file[1]), b.text)
		case b.language == "sh" && b.lead != "<!-- not run -->":
			command := exec.CommandContext(t.Context(), shell, "-ec", strings.ReplaceAll(b.text, "~/athrun", `"$1"`)+`printf %s "$PWD" >"$2"`, "sh", root, whereNow)
			command.Dir = dir
			var err error
			if output, err = command.CombinedOutput(); err != nil {
				t.Fatalf("%s:%d: %v\n%s", name, b.line, err, output)
			}
			now, err := os.ReadFile(whereNow)
			if err != nil {
				t.Fatal(err)
			}
			dir = string(now)
		case b.language == "text":
			for line := range strings.Lines(b.text) {
				if !strings.Contains(squeeze(string(output)), squeeze(line)) {
					t.Errorf("%s:%d: want %q in:\n%s", name, b.line, line, output)
				}
			}
		}
	}
	if _, err := os.Stat(filepath.Join(dir, lastPlot)); err != nil {
		t.Errorf("%s did not get to its last plot: %v", name, err)
	}
}
