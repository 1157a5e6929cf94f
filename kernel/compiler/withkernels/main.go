// Withkernels runs a command in an environment in which Go sees the generated code of the packages in
// kernel/testdata, which is not committed:
//
//	go run ./kernel/compiler/withkernels go test -bench CPU ./kernel/testdata/speed
//
// The code is laid over the checkout with Go's flag -overlay, so the checkout stays as it is and the build
// cache serves every package whose code is the same as before. ATHRUN_TEST_GENERATED names the folder that
// holds it. The test of this package runs the tests of all those packages in the same way.
//
// To add a kernel, write it in kernel/testdata/corpus, or in a new folder beside that, and call it from a test there.
// The second command writes the generated code, for you or an editor to read:
//
//	go test ./kernel/compiler/withkernels -run TestLanguage
//	go run ./kernel/gen ./kernel/testdata/corpus
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/athrun/athrun/kernel/compiler/internal/compile"
	"github.com/athrun/athrun/kernel/compiler/internal/load"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withkernels:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: withkernels COMMAND [ARGUMENT...]")
	}
	dir, err := os.MkdirTemp("", "athrun-kernels")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	overlay, err := generate(dir)
	if err != nil {
		return err
	}
	flags, err := askGo("env", "GOFLAGS")
	if err != nil {
		return err
	}
	command := exec.Command(args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	command.Env = append(os.Environ(), "GOFLAGS="+flags+" '-overlay="+overlay+"'", "ATHRUN_TEST_GENERATED="+dir)
	return command.Run()
}

// fixtures returns a pattern for each folder in kernel/testdata, which "./..." passes over.
func fixtures() ([]string, error) {
	root, err := askGo("list", "-m", "-f", "{{.Dir}}", "github.com/athrun/athrun")
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(root, "kernel", "testdata")
	entries, err := os.ReadDir(dir)
	var patterns []string
	for _, entry := range entries {
		if entry.IsDir() {
			patterns = append(patterns, filepath.Join(dir, entry.Name(), "..."))
		}
	}
	return patterns, err
}

// generate writes the generated files into dir, and returns the overlay that puts them in their packages.
func generate(dir string) (overlay string, err error) {
	patterns, err := fixtures()
	if err != nil {
		return "", err
	}
	found, err := load.Packages(".", patterns)
	if err != nil {
		return "", err
	}
	replace := map[string]string{}
	for number, pkg := range found {
		if pkg.Checked == nil {
			continue
		}
		contents, err := compile.Package(pkg.Checked)
		if err != nil {
			return "", err
		}
		folder := filepath.Join(dir, strconv.Itoa(number))
		if err := os.Mkdir(folder, 0o777); err != nil {
			return "", err
		}
		for i, name := range compile.Outputs {
			path := filepath.Join(folder, name)
			if err := os.WriteFile(path, contents[i], 0o666); err != nil {
				return "", err
			}
			replace[filepath.Join(pkg.Dir, name)] = path
		}
	}
	text, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		return "", err
	}
	overlay = filepath.Join(dir, "overlay.json")
	return overlay, os.WriteFile(overlay, text, 0o666)
}

func askGo(args ...string) (string, error) {
	command := exec.Command("go", args...)
	command.Stderr = os.Stderr
	answer, err := command.Output()
	return strings.TrimSpace(string(answer)), err
}
