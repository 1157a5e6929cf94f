package compiler_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/athrun/athrun/kernel/compiler"
)

// A test before launch that good input cannot pass would silently cost a kernel its fast loop.
func TestOnlyUnguardedAccessesAreTestedBeforeLaunch(t *testing.T) {
	t.Parallel()
	cases := []struct {
		body    string
		demands int
	}{
		{"x[i] = y[i]", 2},
		{"for k := range 3 { x[3*i+k] = 0 }", 1},
		{"if x[i] > 0 { y[i] = 0 }", 2},
		{"if i < len(y) { y[i] = 0 }", 0},
		{"x[i] = 0; if i+1 >= len(y) { return }; y[i+1] = 0", 1},
		{"for k := range 9 { if k < 2 { y[2*i+k] = 0 } }", 0},
		{"var a [3]int; for k := range 9 { if x[i] > k { a[k] = 1 } }; x[i] = a[0]", 1},
		{"x[y[i]] = 0", 1},
	}
	source := ""
	for i, c := range cases {
		source += fmt.Sprintf("//athrun:kernel\nfunc k%d(i int, x, y []int) { %s }\n", i, c.body)
	}
	dir := newPackage(t, source)
	must(t, compiler.Generate(dir, nil, false))
	tests := regexp.MustCompile(`boolean fits_k\d+.*\n([^;]*);`).FindAllStringSubmatch(generated(t, dir)["kernels_gen.h"], -1)
	for i, c := range cases {
		if test := tests[i][1]; strings.Count(test, " < ") != c.demands {
			t.Errorf("%s is tested by %s, want %d demands", c.body, test, c.demands)
		}
	}
}
