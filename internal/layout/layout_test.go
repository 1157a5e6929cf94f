// Package layout_test keeps the folders in their layers.
package layout_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/testenv"
)

// layers may import only those before them. The top-level internal folder serves all but the examples.
var layers = []string{"interfaces", "core", "kernel", "services", "examples", "cmd"}

// violation says what is wrong with one package of the module importing another.
func violation(from, to string) string {
	f, t := strings.Split(from, "/"), strings.Split(to, "/")
	switch own := slices.Index(layers, f[0]); {
	case own >= 0 && slices.Index(layers, t[0]) > own:
		return "imports point to earlier layers only"
	case f[0] == "examples" && t[0] != "examples" && slices.Contains(t, "internal") && to != "internal/testenv":
		return "examples use only what an outside user can"
	case f[0] == "services" && t[0] == "services" && len(f) > 1 && t[min(1, len(t)-1)] != "internal" && !strings.HasPrefix(from+"/", path.Join(t[:min(2, len(t))]...)+"/"):
		return "services know each other only through interfaces"
	}
	return ""
}

func TestRules(t *testing.T) {
	for _, c := range []struct {
		from, to string
		allowed  bool
	}{
		{"kernel", "core", true},
		{"core/app", "kernel", false},
		{"examples/dimuon", "internal/slot", false},
		{"services", "services/inputsvc", true},
		{"services/outputsvc", "services/inputsvc", false},
		{"services/outputsvc", "services/internal/glob", true},
	} {
		if why := violation(c.from, c.to); (why == "") != c.allowed {
			t.Errorf("%s importing %s: %q", c.from, c.to, why)
		}
	}
}

func TestImports(t *testing.T) {
	root, checked := os.DirFS(testenv.Root(t)), 0
	for _, layer := range layers {
		err := fs.WalkDir(root, layer, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "testdata" {
				return fs.SkipDir
			}
			if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
				return err
			}
			source, err := fs.ReadFile(root, name)
			if err != nil {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range file.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				if to, ours := strings.CutPrefix(imported, "github.com/athrun/athrun/"); ours {
					if checked++; violation(path.Dir(name), to) != "" {
						t.Errorf("%s imports %s: %s", name, to, violation(path.Dir(name), to))
					}
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if checked == 0 {
		t.Error("no import was found")
	}
}
