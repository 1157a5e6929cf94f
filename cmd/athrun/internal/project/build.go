package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/athrun/athrun/internal/device/toolkit"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/version"
)

// shippedJobs is the package that makes a binary the standard one.
const shippedJobs = version.Module + "/joboptions"

// Binary is a request to build an athrun.
type Binary struct {
	Output string
	CUDA   bool
	// With holds further packages, as PKG, PKG@VERSION or a folder.
	With []string
	// Framework is the checkout to build from outside any module; by default this binary's version.
	Framework string
}

// builder builds in one module, and changes nothing there but its generated kernels.
type builder struct {
	goTool
	scratch string
	imports []string
	flags   []string // for go build
}

// Build links every package of the module around the working directory into an athrun. In athrun's
// own checkout, or outside any module, it links the examples instead.
func Build(ctx context.Context, request Binary, log io.Writer) error {
	scratch, err := os.MkdirTemp("", "athrun-build-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := builder{scratch: scratch}
	output, env, err := b.prepare(ctx, request, log)
	if err != nil {
		return guard.Refuse(err)
	}
	if err := b.addOwnPackages(); err != nil {
		return err
	}
	if err := b.addPackages(request.With); err != nil {
		return err
	}
	main, err := b.writeMain()
	if err != nil {
		return err
	}
	if request.CUDA {
		b.env = append(env, b.workspaceSetting()...)
	}
	_, _ = fmt.Fprintf(log, "Building athrun with %s\n", strings.Join(b.imports, ", "))
	if err := b.run(slices.Concat([]string{"build", "-o", output}, b.flags, []string{main})...); err != nil {
		return err
	}
	_, err = fmt.Fprintf(log, "Wrote %s\n", request.Output)
	return err
}

// prepare finds or makes the module, and for CUDA the environment to build in.
func (b *builder) prepare(ctx context.Context, request Binary, log io.Writer) (output string, cudaEnv []string, err error) {
	here, err := os.Getwd()
	if err != nil {
		return "", nil, err
	}
	if b.goTool, err = newGoTool(ctx, moduleRoot(here), log); err != nil {
		return "", nil, err
	}
	if output, err = filepath.Abs(request.Output); err != nil {
		return "", nil, err
	}
	if info, err := os.Stat(output); err == nil && info.IsDir() {
		return "", nil, fmt.Errorf("%s is a folder; name the binary with -o FILE", output)
	}
	if request.CUDA {
		found, err := toolkit.Find()
		if err != nil {
			return "", nil, err
		}
		_, _ = fmt.Fprintf(log, "Using CUDA %d.%d from %s\n", found.Major, found.Minor, found.Include)
		if cudaEnv, err = found.Env(); err != nil {
			return "", nil, err
		}
	}
	if b.dir != "" {
		if request.Framework != "" {
			err = fmt.Errorf("--framework is for use outside a module; here %s decides which athrun is used", filepath.Join(b.dir, "go.mod"))
		}
		return output, cudaEnv, err
	}
	found, err := findFramework(b.goTool, request.Framework)
	if err != nil {
		return "", nil, fmt.Errorf("there is no module here ('athrun new DIR' makes one), and %w", err)
	}
	files, err := found.moduleFiles("example.com/athrun")
	if err != nil {
		return "", nil, err
	}
	b.dir = b.scratch
	b.env = append(os.Environ(), b.workspaceSetting()...)
	return output, cudaEnv, writeFiles(b.dir, files)
}

func (b *builder) workspaceSetting() []string {
	if b.dir == b.scratch {
		return []string{"GOWORK=off"}
	}
	return nil
}

func (b *builder) addOwnPackages() error {
	own := modulePathAt(b.dir)
	switch {
	case b.dir == b.scratch:
		b.imports = []string{shippedJobs}
		return nil
	case own == version.Module:
		b.imports = []string{shippedJobs}
		return generate(b.goTool, "./examples/...")
	}
	if _, err := b.output("list", "-find", version.Module+"/cmd/athrun/cli"); err != nil {
		return guard.Refuse(fmt.Errorf("%w\nthe module %s cannot use athrun; add it with: go get -tool %s/cmd/athrun", err, own, version.Module))
	}
	if err := generate(b.goTool, "./..."); err != nil {
		return err
	}
	listed, err := b.output("list", "-e", "-find", "-f", `{{if and (ne .Name "main") (or .GoFiles .CgoFiles .InvalidGoFiles)}}{{.ImportPath}}{{end}}`, "./...")
	for path := range strings.FieldsSeq(listed) {
		// Go lets only its parent import a deeper internal package, which then brings it in.
		if strings.LastIndex(strings.TrimPrefix(path, own)+"/", "/internal/") <= 0 {
			b.imports = append(b.imports, path)
		}
	}
	if err == nil && len(b.imports) == 0 {
		err = guard.Refuse(fmt.Errorf("the module %s has no package to link in; components cannot be in package main", own))
	}
	return err
}

// addPackages makes further packages available through a copy of go.mod.
func (b *builder) addPackages(specs []string) error {
	var replace, get []string
	for _, spec := range specs {
		path, _, versioned := strings.Cut(spec, "@")
		if modfile.IsDirectoryPath(spec) {
			root, found, err := packageAt(spec)
			if err != nil {
				return guard.Refuse(fmt.Errorf("--with %s: %w", spec, err))
			}
			path = found
			if root != b.dir {
				replace = append(replace, "-replace="+modulePathAt(root)+"="+root)
				replace = append(replace, "-require="+modulePathAt(root)+"@"+localVersionOf(modulePathAt(root)))
			}
		} else if err := module.CheckImportPath(path); err != nil {
			return guard.Refuse(fmt.Errorf("--with: %w", err))
		} else if _, missing := b.output("list", "-find", "-mod=readonly", path); versioned || missing != nil {
			get = append(get, spec)
		}
		if !slices.Contains(b.imports, path) {
			b.imports = append(b.imports, path)
		}
	}
	if get == nil && replace == nil {
		return nil
	}
	if workspace, _ := b.output("env", "GOWORK"); workspace != "" && workspace != "off" {
		return guard.Refuse(fmt.Errorf("--with cannot add modules to the workspace %s; add them with go get or go work use, or set GOWORK=off", workspace))
	}
	copies := map[string][]byte{}
	for _, ending := range []string{".mod", ".sum"} {
		text, err := os.ReadFile(filepath.Join(b.dir, "go"+ending))
		if err != nil {
			return err
		}
		copies["with"+ending] = text
	}
	modFile := "-modfile=" + filepath.Join(b.scratch, "with.mod")
	b.flags = append(b.flags, modFile, "-mod=mod")
	err := writeFiles(b.scratch, copies)
	if err == nil && replace != nil {
		err = b.run(slices.Concat([]string{"mod", "edit", modFile}, replace)...)
	}
	if err == nil && get != nil {
		err = b.run(slices.Concat([]string{"get", modFile}, get)...)
	}
	if err != nil {
		return fmt.Errorf("adding the packages of --with: %w", err)
	}
	return nil
}

// packageAt returns the root of the module that a folder is in, and the folder's import path.
func packageAt(folder string) (root, path string, err error) {
	dir, err := filepath.Abs(folder)
	if err == nil {
		_, err = os.ReadDir(dir)
	}
	if err != nil {
		return "", "", err
	}
	root = moduleRoot(dir)
	if root == "" {
		return "", "", errors.New("the folder is in no Go module")
	}
	return root, modulePathAt(root) + filepath.ToSlash(strings.TrimPrefix(dir, root)), nil
}

// localVersionOf is localVersion with the major version that a module's path demands.
func localVersionOf(path string) string {
	if _, major, _ := module.SplitPathVersion(path); major != "" {
		return module.PathMajorPrefix(major) + ".0.0"
	}
	return localVersion
}

// writeMain returns the main package. Only the go command sees it, through an overlay.
func (b *builder) writeMain() (string, error) {
	if slices.Equal(b.imports, []string{shippedJobs}) {
		return version.Module + "/cmd/athrun", nil
	}
	source := fmt.Appendf(nil, "package main\n\nimport %q\n", version.Module+"/cmd/athrun/cli")
	for _, path := range b.imports {
		source = fmt.Appendf(source, "import _ %q\n", path)
	}
	const main = "./_athrun"
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(main, "main.go"): filepath.Join(b.scratch, "main.txt")}})
	if err != nil {
		return "", err
	}
	b.flags = append(b.flags, "-overlay="+filepath.Join(b.scratch, "overlay.json"))
	return main, writeFiles(b.scratch, map[string][]byte{"main.txt": append(source, "\nfunc main() { cli.Main() }\n"...), "overlay.json": overlay})
}
