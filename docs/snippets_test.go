//go:build !race

package docs_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/tools/go/packages"

	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/internal/version"
	"github.com/athrun/athrun/kernel/compiler"
)

// TestGoSnippets type-checks every Go block, after compiling its kernels.
//
// The blocks of a page form one package, unless they have a package clause; those with the same
// clause form another. Without a clause, imports are added by name. Statements are put in a function
// of evt, ctx and t that returns an error, and may leave variables unused.
func TestGoSnippets(t *testing.T) {
	root, dir := testenv.Root(t), t.TempDir()
	importable := importableByName(t, root)
	goLine := goDirective(t)
	// In a workspace, the framework's packages come from the build cache as they are.
	files := map[string]string{
		"go.mod":  fmt.Sprintf("module example.com/snippets\n%s\n", goLine),
		"go.work": fmt.Sprintf("%s\nuse .\nuse %q\n", goLine, root),
	}
	for _, p := range readPages(t) {
		maps.Copy(files, goFiles(t, p, importable))
	}
	for name, text := range files {
		write(t, filepath.Join(dir, name), text)
	}
	t.Setenv("GOWORK", filepath.Join(dir, "go.work"))
	if err := compiler.Generate(dir, []string{"./..."}, false); err != nil {
		t.Error(err)
	}
	checked, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.LoadSyntax}, "./...")
	if err != nil || len(checked) == 0 {
		t.Fatalf("%d packages: %v", len(checked), err)
	}
	unused := regexp.MustCompile(`declared and not used|imported( as \w+)? and not used`)
	for _, p := range checked {
		for _, e := range p.Errors {
			// The compiler's own report repeats the type errors.
			repeated := e.Kind == packages.ListError && len(p.TypeErrors) > 0
			if !repeated && (p.Name != "snippets" || !unused.MatchString(e.Msg)) {
				t.Error(e)
			}
		}
	}
}

// goDirective returns the line of athrun's go.mod that gives the version of Go.
func goDirective(t *testing.T) []byte {
	goMod, err := os.ReadFile(testenv.Root(t, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(`(?m)^go \S+`).Find(goMod)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// importableByName prefers athrun's packages to the standard library's, and then shorter paths.
func importableByName(t *testing.T, root string) map[string]string {
	list := exec.Command("go", "list", "-e", "-find", "-f", "{{.Name}} {{.ImportPath}}", "std", "./...", "gonum.org/v1/gonum/blas", "gonum.org/v1/gonum/mat")
	list.Dir = root
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	rank := func(path string) int {
		if strings.HasPrefix(path, version.Module) {
			return len(path) - 1000
		}
		return len(path)
	}
	paths := map[string]string{}
	for line := range strings.Lines(string(out)) {
		name, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		hidden := strings.Contains("/"+path+"/", "/internal/") || strings.HasPrefix(path, "vendor/")
		if !hidden && (paths[name] == "" || rank(path) < rank(paths[name])) {
			paths[name] = path
		}
	}
	paths["rand"] = "math/rand/v2"
	return paths
}

var (
	packageClause = regexp.MustCompile(`^(?:\s*//.*\n)*\s*package (\w+)`)
	importLines   = regexp.MustCompile(`^(?:\s*import\s*(?:\([^)]*\)|.*)\n)*`)
)

// goFiles makes a file of each Go block. Their errors point into the page.
func goFiles(t *testing.T, p page, importable map[string]string) map[string]string {
	folder := strings.TrimSuffix(filepath.Base(p.path), ".md")
	files, parsed, declared := map[string]string{}, map[string]*ast.File{}, map[string]bool{}
	at := func(line int) string { return fmt.Sprintf("\n//line %s:%d\n", p.path, line) }
	for _, b := range p.blocks {
		if b.language != "go" {
			continue
		}
		if m := packageClause.FindStringSubmatch(b.text); m != nil {
			files[fmt.Sprintf("%s/%s/line%d.go", folder, m[1], b.line)] = at(b.line) + b.text
			continue
		}
		imports := importLines.FindString(b.text)
		head, body := at(b.line)+imports, at(b.line+strings.Count(imports, "\n"))+b.text[len(imports):]
		source := head + body
		file, err := parser.ParseFile(token.NewFileSet(), "", "package snippets"+source, 0)
		if err != nil {
			var asStatements error
			source = head + "func _(evt *core.Event, ctx context.Context, t *testing.T) error {{" + body + "}\nreturn nil\n}\n"
			if file, asStatements = parser.ParseFile(token.NewFileSet(), "", "package snippets"+source, 0); asStatements != nil {
				t.Errorf("neither declarations (%v) nor statements (%v)", err, asStatements)
				continue
			}
		}
		name := fmt.Sprintf("%s/line%d.go", folder, b.line)
		files[name], parsed[name] = source, file
		for object := range file.Scope.Objects { //nolint:staticcheck // names alone are wanted, before types can be checked
			declared[object] = true
		}
	}
	for name, file := range parsed {
		var imports []string
		for _, id := range file.Unresolved { //nolint:staticcheck // as above
			named := slices.ContainsFunc(file.Imports, func(i *ast.ImportSpec) bool {
				return i.Name != nil && i.Name.Name == id.Name || i.Name == nil && filepath.Base(strings.Trim(i.Path.Value, `"`)) == id.Name
			})
			if line := fmt.Sprintf("import %s %q\n", id.Name, importable[id.Name]); importable[id.Name] != "" && !declared[id.Name] && !named && !slices.Contains(imports, line) {
				imports = append(imports, line)
			}
		}
		files[name] = "package snippets\n" + strings.Join(imports, "") + files[name]
	}
	return files
}

// TestJobSnippets reads every YAML block as a job file. What it includes need not exist.
func TestJobSnippets(t *testing.T) {
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.language != "yaml" {
				continue
			}
			err := joboptions.New().LoadFS(fstest.MapFS{"block.yaml": {Data: []byte(b.text)}}, "block.yaml")
			for line := range strings.Lines(fmt.Sprint(err)) {
				if err != nil && !strings.Contains(line, "cannot read") {
					t.Errorf("%s:%d: %s", p.path, b.line, line)
				}
			}
		}
	}
}
