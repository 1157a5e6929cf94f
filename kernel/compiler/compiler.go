package compiler

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/athrun/athrun/internal/safefile"
	"github.com/athrun/athrun/kernel/compiler/internal/compile"
	"github.com/athrun/athrun/kernel/compiler/internal/load"
)

// Generate writes the code for the kernels of the packages that patterns match,
// as seen from dir; with no patterns, of the package in dir. It removes the
// generated files of a package that no longer has kernels.
//
// With check set it changes nothing, and fails if it would have. Code outside
// the kernel subset is an error that starts with file:line:column, and leaves
// its package untouched.
func Generate(dir string, patterns []string, check bool) error {
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	found, err := load.Packages(dir, patterns)
	if err != nil {
		return err
	}
	var errs []error
	for _, pkg := range found {
		var contents [len(compile.Outputs)][]byte
		if pkg.Checked != nil {
			contents, err = compile.Package(pkg.Checked)
			if err != nil {
				errs = append(errs, err)
				continue
			}
		}
		for i, name := range compile.Outputs {
			errs = append(errs, update(filepath.Join(pkg.Dir, name), contents[i], check))
		}
	}
	return errors.Join(errs...)
}

// update makes a file hold want, or not exist if want is nil.
func update(path string, want []byte, check bool) error {
	have, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist)
	have = bytes.ReplaceAll(have, []byte("\r\n"), []byte("\n")) // as git may check it out
	switch {
	case err != nil && !missing:
		return err
	case missing && want == nil, !missing && want != nil && bytes.Equal(have, want):
		return nil
	case len(have) > 0 && !bytes.Contains(have, []byte(compile.Heading)):
		if want == nil {
			return nil
		}
		return fmt.Errorf("%s was not written by athrun gen; rename it", path)
	case check && missing:
		return fmt.Errorf("%s is missing; run go generate or athrun gen", path)
	case check:
		return fmt.Errorf("%s is stale; run go generate or athrun gen", path)
	case want == nil:
		return os.Remove(path)
	}
	return safefile.WriteFile(path, want, 0o666)
}
