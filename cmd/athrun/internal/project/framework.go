package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/athrun/athrun/internal/version"
)

// localVersion is what a module that is replaced by a folder is required at.
const localVersion = "v0.0.0"

// framework is the athrun that a new module depends on.
type framework struct {
	dir     string // holds its source
	version string // empty for a checkout
	sums    string // its own lines of go.sum
}

// findFramework uses the checkout at path, or with no path the athrun that this binary was built from.
func findFramework(g goTool, path string) (framework, error) {
	if path != "" {
		dir, err := filepath.Abs(path)
		if err == nil && modulePathAt(dir) != version.Module {
			err = fmt.Errorf("--framework %s is not a checkout of athrun: it has no go.mod for %s", path, version.Module)
		}
		return framework{dir: dir}, err
	}
	built := version.Framework()
	if built.Sum == "" { // it was not downloaded, so its version may be unknown to anyone else
		executable, _ := os.Executable()
		here, _ := os.Getwd()
		places := []string{filepath.Dir(executable), here}
		if _, source, _, _ := runtime.Caller(0); filepath.IsAbs(source) { // built without -trimpath
			places = slices.Insert(places, 0, filepath.Dir(source))
		}
		if built.Replace != nil && filepath.IsAbs(built.Replace.Path) {
			places = []string{built.Replace.Path}
		}
		for _, place := range places {
			if root := moduleRoot(place); root != "" && modulePathAt(root) == version.Module {
				return framework{dir: root}, nil
			}
		}
	}
	const fix = "name a checkout of athrun with --framework PATH"
	if built.Version == version.Unknown || built.Replace != nil {
		return framework{}, errors.New("this athrun has no version that a module could depend on, and does not know where its source is, as after a build with -trimpath; " + fix)
	}
	g.dir = os.TempDir() // outside the user's module, whose go.sum the download would add to
	var downloaded struct{ Dir, Sum, GoModSum, Error string }
	out, err := g.output("mod", "download", "-json", version.Module+"@"+built.Version)
	if unreadable := json.Unmarshal([]byte(out), &downloaded); downloaded.Error != "" {
		err = errors.New(downloaded.Error)
	} else {
		err = cmp.Or(err, unreadable)
	}
	if err != nil {
		return framework{}, fmt.Errorf("cannot download athrun %s: %w\n%s", built.Version, err, fix)
	}
	sums := fmt.Sprintf("%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", version.Module, built.Version, downloaded.Sum, downloaded.GoModSum)
	return framework{downloaded.Dir, built.Version, sums}, nil
}

// moduleRoot returns the nearest folder with a go.mod at or above dir, which is absolute; or "".
func moduleRoot(dir string) string {
	for ; modulePathAt(dir) == ""; dir = filepath.Dir(dir) {
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
	return dir
}

func modulePathAt(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // without one it is no module
	return modfile.ModulePath(text)
}

// moduleFiles returns go.mod and go.sum for a module that uses the framework. They take its
// requirements as they are, so nothing is looked up and the versions are those it was tested with.
func (f framework) moduleFiles(path string) (map[string][]byte, error) {
	name := filepath.Join(f.dir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	theirs, err := modfile.Parse(name, text, nil)
	if err != nil {
		return nil, err
	}
	sums, err := os.ReadFile(filepath.Join(f.dir, "go.sum"))
	if err != nil {
		return nil, err
	}
	// The tool line keeps the command line's dependencies through "go mod tidy".
	text = fmt.Appendf(nil, "module %s\n\ngo %s\n\ntool %s/cmd/athrun\n\nrequire %[3]s %s\n\n",
		modfile.AutoQuote(path), theirs.Go.Version, version.Module, cmp.Or(f.version, localVersion))
	if f.version == "" {
		text = fmt.Appendf(text, "replace %s => %s\n\n", version.Module, modfile.AutoQuote(f.dir))
	}
	text = append(text, "require (\n"...)
	for _, r := range theirs.Require {
		text = fmt.Appendf(text, "\t%s %s // indirect\n", r.Mod.Path, r.Mod.Version)
	}
	return map[string][]byte{"go.mod": append(text, ")\n"...), "go.sum": append(sums, f.sums...)}, nil
}

func writeFiles(dir string, files map[string][]byte) error {
	err := os.MkdirAll(dir, 0o777)
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o666)
		}
	}
	return err
}
