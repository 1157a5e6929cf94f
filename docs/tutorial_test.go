//go:build !race

package docs_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/testenv"
)

func TestTutorial(t *testing.T) { follow(t, "tutorial.md", "myana", "output/again/energy.png") }

func TestAnalysis(t *testing.T) { follow(t, "analysis.md", "top", "output/ht.png") }

// follow does what a page says, in an empty folder. It saves the blocks that it is told to save,
// runs the shell blocks, and looks for each line of a text block in the output of the one before.
func follow(t *testing.T, name, module, lastPlot string) {
	shell, root := testenv.Program(t, "sh"), testenv.Root(t)
	dir, whereNow := t.TempDir(), filepath.Join(t.TempDir(), "pwd")
	shareCompiledPackages(t, filepath.Join(dir, module))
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
	// The workspace would hide a requirement or a checksum that the new module lacks.
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-test", "./...", "tool")
	list.Dir, list.Env = dir, append(os.Environ(), "GOWORK=off")
	if output, err := list.CombinedOutput(); err != nil {
		t.Errorf("the module does not stand by itself: %v\n%s", err, output)
	}
}

// shareCompiledPackages puts a module that is yet to be made in a workspace with the checkout. Under -trimpath, Go
// would otherwise compile all of athrun again for it. .ci/check.d/60-outside.sh builds modules without a workspace.
func shareCompiledPackages(t *testing.T, module string) {
	root, workspace := testenv.Root(t), filepath.Join(t.TempDir(), "go.work")
	write(t, workspace, fmt.Sprintf("%s\nuse %q\nuse %q\n", goDirective(t), module, root))
	flags, err := exec.CommandContext(t.Context(), "go", "env", "GOFLAGS").Output()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOWORK", workspace)
	t.Setenv("GOFLAGS", strings.TrimSpace(string(flags))+" -ldflags=-w") // debugging data are half of a link's time
}
