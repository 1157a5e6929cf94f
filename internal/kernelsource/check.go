package kernelsource

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// listed is what the go command says of a package.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	Module          *module
}

type module struct {
	Version string
	Replace *module
}

// editable reports whether the module is a folder of the user's, not a download.
func (m *module) editable() bool { return m != nil && (m.Version == "" || m.Replace.editable()) }

// list asks the go command in dir for packages, as the kernel compiler sees them. It finds none where
// there is no Go or no source, as when a test binary has been copied to another machine.
func list(dir string, paths []string) map[string]listed {
	found := map[string]listed{}
	if len(paths) == 0 {
		return found
	}
	command := exec.Command("go", append([]string{"list", "-e", "-find", "-json=ImportPath,Dir,GoFiles,Module", "--"}, paths...)...)
	command.Dir = dir
	command.Env = append(command.Environ(), "CGO_ENABLED=0")
	output, _ := command.Output()
	for decoder := json.NewDecoder(bytes.NewReader(output)); ; {
		var p listed
		if decoder.Decode(&p) != nil {
			return found
		}
		if p.Dir != "" {
			found[p.ImportPath] = p
		}
	}
}

// Check fails if the source of a package's kernels has changed since they were generated. The import
// paths are resolved from dir. Generated files of the first release have no record of their source, and pass.
func Check(dir string, paths []string) error {
	found := list(dir, paths)
	var errs []error
	for _, path := range paths {
		if p := found[path]; p.Module.editable() && slices.Contains(p.GoFiles, Generated) {
			errs = append(errs, p.check(dir))
		}
	}
	return errors.Join(errs...)
}

// record is one comment of the generated file.
type record struct{ pkg, name, digest string }

func (p listed) records() (records []record, err error) {
	text, err := os.ReadFile(filepath.Join(p.Dir, Generated))
	for line := range strings.Lines(string(text)) {
		rest, ok := strings.CutPrefix(line, prefix)
		if words := strings.Fields(rest); ok && len(words) == 3 {
			records = append(records, record{words[0], words[1], words[2]})
		}
	}
	return records, err
}

func (p listed) digests() (map[string]string, error) {
	var paths []string
	for _, name := range p.GoFiles {
		if name != Generated {
			paths = append(paths, filepath.Join(p.Dir, name))
		}
	}
	return Digests(paths)
}

func (p listed) check(dir string) error {
	records, err := p.records()
	if err != nil {
		return err
	}
	var others []string
	for _, r := range records {
		if r.pkg != Own && !slices.Contains(others, r.pkg) {
			others = append(others, r.pkg)
		}
	}
	sources := list(dir, others)
	sources[Own] = p
	digests := map[string]map[string]string{}
	for path, source := range sources {
		if digests[path], err = source.digests(); err != nil {
			return err
		}
	}
	for _, r := range records {
		if digests[r.pkg][r.name] == r.digest {
			continue
		}
		name := r.name
		if r.pkg != Own {
			name = r.pkg + "." + name
		}
		return fmt.Errorf("the kernels of %s are stale: %s has changed since they were generated; run go generate or athrun gen in %s", p.ImportPath, name, p.Dir)
	}
	return nil
}
