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

func TestWhatVectorises(t *testing.T) {
	t.Parallel()
	const heavy = "; for range 20 { v = v*v + 1 }"
	cases := []struct{ body, want string }{
		{"x[i] = y[i]", ""},
		{"for _, v := range y { x[i] += v }", ""},
		{"v := x[i]; for v < 100 { v = v*v + 2 }; x[i] = v", ""},
		{"for _, v := range y[at[i]:] { x[i] += v }", "Scalar: the data decide the length of the loop at k.go:10"},
		{"v := x[i]; for _, w := range y[at[i]:] { v += w }" + heavy + "; x[i] = v", "Partly: the data decide the length of the loop at k.go:12"},
	}
	source := ""
	for i, c := range cases {
		source += fmt.Sprintf("//athrun:kernel\nfunc k%d(i int, x, y []float32, at []int) { %s }\n", i, c.body)
	}
	dir := newPackage(t, source)
	must(t, compiler.Generate(dir, nil, false))
	specs := strings.Split(generated(t, dir)["kernels_gen.go"], ".Register(")[1:]
	for i, c := range cases {
		got := ""
		if m := regexp.MustCompile(`(Scalar:|Partly:) +"(.*)"`).FindStringSubmatch(specs[i]); m != nil {
			got = m[1] + " " + m[2]
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.body, got, c.want)
		}
	}
}
