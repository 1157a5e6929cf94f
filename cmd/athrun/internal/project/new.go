package project

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/version"
)

// templates has a folder for each of [Templates], with a new module's files. Each has .txt after its name, and
// PACKAGE for the package's.
//
//go:embed all:template
var templates embed.FS

// Templates are the starting points for a new module. The first is the default.
var Templates = []string{"reconstruction", "analysis"}

// Module is a request for a new module.
type Module struct {
	Dir string
	// Path is the module's; by default example.com/ and the folder's name.
	Path string
	// Framework is a checkout of athrun; by default the module depends on this binary's version.
	Framework string
	// Template is one of [Templates].
	Template string
}

// NextCommands returns what to run in the new module, in order.
func (m Module) NextCommands() []string {
	if m.Template == "analysis" {
		return []string{"athrun build", "./athrun toy.yaml", "./athrun job.yaml", "go test"}
	}
	return []string{"athrun build", "./athrun job.yaml", "go test"}
}

// New writes a module and compiles its kernels. It never replaces a file.
func New(ctx context.Context, m Module, log io.Writer) error {
	g, err := newGoTool(ctx, m.Dir, log)
	if err != nil {
		return guard.Refuse(err)
	}
	files, err := m.files(g)
	if err != nil {
		return guard.Refuse(err)
	}
	if err := writeFiles(m.Dir, files); err != nil {
		return err
	}
	g.env = append(os.Environ(), "GOWORK=off") // a workspace around the folder does not list it yet
	if err := generate(g, "."); err != nil {
		return fmt.Errorf("%w\nthe module is written; run 'athrun build' in %s to finish it", err, m.Dir)
	}
	return nil
}

func (m Module) files(g goTool) (map[string][]byte, error) {
	if m.Dir == "" {
		return nil, errors.New("the folder's name is empty")
	}
	if !slices.Contains(Templates, m.Template) {
		return nil, fmt.Errorf("--template is %q; want %s", m.Template, strings.Join(Templates, " or "))
	}
	dir, err := filepath.Abs(m.Dir)
	if err != nil {
		return nil, err
	}
	present, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range present {
		if entry.Name()[0] != '.' {
			return nil, fmt.Errorf("%s is not empty: it holds %s; choose a new folder", m.Dir, entry.Name())
		}
	}
	name := packageName(filepath.Base(dir))
	path := cmp.Or(m.Path, "example.com/"+name)
	if err := module.CheckImportPath(path); err != nil {
		return nil, fmt.Errorf("--module: %w", err)
	}
	if path == version.Module {
		return nil, fmt.Errorf("--module %s is athrun's own path; choose another", path)
	}
	found, err := findFramework(g, m.Framework)
	if err != nil {
		return nil, err
	}
	files, err := found.moduleFiles(path)
	if err != nil {
		return nil, err
	}
	folder := "template/" + m.Template
	entries, _ := templates.ReadDir(folder) // embedded files cannot fail
	for _, entry := range entries {
		text, _ := templates.ReadFile(folder + "/" + entry.Name())
		target := strings.TrimSuffix(entry.Name(), ".txt")
		if _, err := os.Lstat(filepath.Join(dir, target)); err != nil { // the user's .gitignore stays
			files[target] = bytes.ReplaceAll(text, []byte("PACKAGE"), []byte(name))
		}
	}
	return files, nil
}

// packageName makes a folder's name into one that Go takes for a package that can be imported.
func packageName(folder string) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(folder))
	_, suffix, _ := module.SplitPathVersion("example.com/" + name)
	if !token.IsIdentifier(name) || name == "main" || name == "init" || name == "internal" || name == "vendor" || suffix != "" ||
		module.CheckImportPath(name) != nil {
		return "analysis" + name
	}
	return name
}

// generate compiles kernels with the compiler of the athrun that the module depends on, which need
// not be this binary's.
func generate(g goTool, pattern string) error {
	if _, err := g.output("run", version.Module+"/kernel/gen", pattern); err != nil {
		if g.ctx.Err() != nil {
			return err
		}
		return fmt.Errorf("cannot compile the kernels:\n%s", strings.TrimSuffix(err.Error(), "\nexit status 1"))
	}
	return nil
}
