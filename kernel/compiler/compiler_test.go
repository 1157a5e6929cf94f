package compiler_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/athrun/athrun/kernel/abi"
	"github.com/athrun/athrun/kernel/compiler"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
}

const clause = "package k\n\n"

func newPackage(t *testing.T, source string) (dir string) {
	dir = t.TempDir()
	write(t, dir, "go.mod", "module example.org/k\n\ngo 1.26\n")
	write(t, dir, "k.go", clause+source)
	return dir
}

func generated(t *testing.T, dir string) map[string]string {
	paths, _ := filepath.Glob(filepath.Join(dir, "*kernels_gen*"))
	files := map[string]string{}
	for _, path := range paths {
		files[filepath.Base(path)] = read(t, path)
	}
	return files
}

// twoKernels uses a function that does not exist until it is generated.
const twoKernels = `
type pair struct{ a, b float32 }

func double(x float32) float32 { return 2 * x }
func triple(x float32) float32 { return 3 * x }

//athrun:kernel
func first(i int, x []pair) { x[i].a = double(triple(x[i].b)) + 1 }

//athrun:kernel
func second(i int, x []pair) { x[i].b = double(x[i].a) }

var _ = firstTask
`

func TestGeneratedFilesFollowTheSource(t *testing.T) {
	t.Parallel()
	dir := newPackage(t, twoKernels)
	check := func(want string) {
		t.Helper()
		before := generated(t, dir)
		if err := compiler.Generate(dir, []string{"./..."}, true); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Fatalf("the check gave %v, want %q", err, want)
		}
		if !maps.Equal(before, generated(t, dir)) {
			t.Fatal("the check changed files")
		}
	}
	check("kernels_gen.go is missing; run go generate")
	must(t, compiler.Generate(dir, nil, false))
	check("")
	original := generated(t, dir)

	write(t, dir, "kernels_gen.h", strings.ReplaceAll(original["kernels_gen.h"], "\n", "\r\n"))
	check("")
	write(t, dir, "kernels_gen.go", original["kernels_gen.go"]+"<<<<<<< a merge went wrong")
	check("kernels_gen.go is stale")
	write(t, dir, "k.go", clause+strings.Replace(twoKernels, "+ 1", "+ 2", 1))
	check("kernels_gen.h is stale")

	elsewhere := newPackage(t, twoKernels)
	must(t, compiler.Generate(elsewhere, nil, false))
	if !maps.Equal(generated(t, elsewhere), original) {
		t.Error("the same source gave other files in another folder")
	}

	write(t, dir, "k.go", clause)
	check("is stale")
	must(t, compiler.Generate(dir, nil, false))
	if left := generated(t, dir); len(left) > 0 {
		t.Errorf("%d files outlived their kernels", len(left))
	}
}

func TestAnAuthorsFileIsNotOverwritten(t *testing.T) {
	t.Parallel()
	dir := newPackage(t, twoKernels)
	write(t, dir, "kernels_gen.go", clause)
	err := compiler.Generate(dir, nil, false)
	if err == nil || !strings.Contains(err.Error(), "was not written by athrun gen") || generated(t, dir)["kernels_gen.go"] != clause {
		t.Errorf("got %v", err)
	}
}

// The cache on disk is keyed by a kernel's unit, so a unit that stays the same is not compiled again.
func TestChangingOneKernelChangesOneUnit(t *testing.T) {
	t.Parallel()
	units := func(source string) (list []string) {
		dir := newPackage(t, source)
		must(t, compiler.Generate(dir, nil, false))
		files := generated(t, dir)
		for _, m := range regexp.MustCompile(`Unit\("(.*)"\)`).FindAllStringSubmatch(files["kernels_gen.go"], -1) {
			list = append(list, abi.Split(files["kernels_gen.h"]).Unit(m[1]))
		}
		return list
	}
	before := units(twoKernels)
	for _, edit := range []struct {
		old, new      string
		first, second bool
	}{
		{"+ 1 }", "+ 5\n\n}", true, false},
		{"3 * x", "4 * x", true, false},
		{"2 * x", "x + x", true, true},
	} {
		after := units(strings.Replace(twoKernels, edit.old, edit.new, 1))
		if (before[0] != after[0]) != edit.first || (before[1] != after[1]) != edit.second {
			t.Errorf("%+v changed other units", edit)
		}
	}
}
