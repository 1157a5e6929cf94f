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

// TestTutorial follows the tutorial in an empty folder. It saves the blocks that it is told to save,
// runs the shell blocks, and looks for each line of a text block in the output of the one before.
func TestTutorial(t *testing.T) {
	shell, root := testenv.Program(t, "sh"), testenv.Root(t)
	dir, whereNow := t.TempDir(), filepath.Join(t.TempDir(), "pwd")
	saveAs := regexp.MustCompile("Save this as `(.*)`:$")
	squeeze := func(text string) string { return " " + strings.Join(strings.Fields(text), " ") + " " }
	var output []byte
	for _, b := range readPage(t, filepath.Join(root, "docs", "tutorial.md")).blocks {
		switch file := saveAs.FindStringSubmatch(b.lead); {
		case file != nil:
			write(t, filepath.Join(dir, file[1]), b.text)
		case b.language == "sh" && b.lead != "<!-- not run -->":
			command := exec.CommandContext(t.Context(), shell, "-ec", strings.ReplaceAll(b.text, "~/athrun", `"$1"`)+`printf %s "$PWD" >"$2"`, "sh", root, whereNow)
			command.Dir = dir
			var err error
			if output, err = command.CombinedOutput(); err != nil {
				t.Fatalf("tutorial.md:%d: %v\n%s", b.line, err, output)
			}
			now, err := os.ReadFile(whereNow)
			if err != nil {
				t.Fatal(err)
			}
			dir = string(now)
		case b.language == "text":
			for line := range strings.Lines(b.text) {
				if !strings.Contains(squeeze(string(output)), squeeze(line)) {
					t.Errorf("tutorial.md:%d: want %q in:\n%s", b.line, line, output)
				}
			}
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "output", "again", "energy.png")); err != nil {
		t.Errorf("the tutorial did not get to its last plot: %v", err)
	}
}
