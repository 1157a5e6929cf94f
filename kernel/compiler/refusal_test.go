package compiler_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/athrun/athrun/kernel/compiler"
)

// wish is "// want [+lines] text at the column | part of the message".
var wish = regexp.MustCompile(`// want (?:\+(\d) )?(.*?) \| (.*)`)

// wishes returns the part of the message that is expected at each file:line:column.
func wishes(t *testing.T, dir string) map[string]string {
	files, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	want := map[string]string{}
	for _, file := range files {
		lines := strings.Split(read(t, file), "\n")
		for i, line := range lines {
			if m := wish.FindStringSubmatch(line); m != nil {
				below, _ := strconv.Atoi(m[1])
				want[fmt.Sprintf("%s:%d:%d", file, i+below+1, strings.Index(lines[i+below], m[2])+1)] = m[3]
			}
		}
	}
	return want
}

func TestRefusals(t *testing.T) {
	here, err := os.Getwd()
	must(t, err)
	dirs, _ := filepath.Glob(filepath.Join(here, "testdata", "refused", "*"))
	if len(dirs) == 0 {
		t.Fatal("there are no cases")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			got := strings.Split(fmt.Sprint(compiler.Generate(dir, nil, true)), "\n")
			for at, message := range wishes(t, dir) {
				i := slices.IndexFunc(got, func(line string) bool { return strings.HasPrefix(line, at+": ") && strings.Contains(line, message) })
				if i < 0 {
					t.Errorf("missing: %s: %s", at, message)
					continue
				}
				got = slices.Delete(got, i, i+1)
			}
			for _, line := range got {
				t.Errorf("unexpected: %s", line)
			}
		})
	}
}

func TestLimits(t *testing.T) {
	chain := func(depth int, calls string) (source string) {
		for i := range depth {
			source += fmt.Sprintf("func f%d(x []int) { %s }\n", i, strings.ReplaceAll(calls, "NEXT", fmt.Sprint("f", i+1)))
		}
		return source + fmt.Sprintf("func f%d(x []int) { x[0]++ }\n//athrun:kernel\nfunc k(i int, x []int) { f0(x) }\n", depth)
	}
	for want, source := range map[string]string{
		"nest at most 64 deep":   chain(70, "NEXT(x)"),
		"over 100000 statements": chain(40, "NEXT(x); NEXT(x)"),
		"at most 64 slices":      "//athrun:kernel\nfunc k(i int" + strings.Repeat(", _ []int", 65) + ") {}\n",
		"k.go:4:12: expected":    "//athrun:kernel\nfunc k() { ) }\n",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			dir := newPackage(t, source)
			if err := compiler.Generate(dir, nil, false); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			if files := generated(t, dir); len(files) > 0 {
				t.Errorf("a refused package got %d files", len(files))
			}
		})
	}
}
