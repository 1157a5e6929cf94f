package compiler_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/kernelsource"
	"github.com/athrun/athrun/kernel/compiler"
)

const (
	staleKernel = clause + `import "example.org/k/geometry"

const (
	_ = iota
	barrel
)

type hit struct{ x, y float32 }

func (h hit) size() float32   { return h.x + 1 }
func (h hit) unused() float32 { return h.x + 7 }

func twice[T float32 | float64](x T) T { return x + x }

// measure is documented.
//
//athrun:kernel
func measure(i int, out []float32, hits []hit) {
	out[i] = geometry.Scale(twice(hits[i].size())) * barrel
}

func host() int { return 8 }
`
	staleHelper = "package geometry\n\nconst radius = 3\n\nfunc Scale(x float32) float32 { return radius * x }\n"
)

func TestAChangedSourceIsNoticed(t *testing.T) {
	t.Parallel()
	dir := newPackage(t, "")
	must(t, os.Mkdir(filepath.Join(dir, "geometry"), 0o777))
	edit := func(old, replacement string) {
		write(t, dir, "k.go", strings.ReplaceAll(staleKernel, old, replacement))
		write(t, dir, "geometry/geometry.go", strings.ReplaceAll(staleHelper, old, replacement))
	}
	check := func() error { return kernelsource.Check(dir, []string{"example.org/k"}) }
	edit("", "")
	must(t, compiler.Generate(dir, nil, false))
	for _, c := range []struct{ old, replacement, changed string }{
		{"\n", "\r\n", ""},
		{"is documented", "has\n// a longer comment", ""},
		{"* barrel", "*barrel // why", ""},
		{"+ 7", "+ 9", ""},
		{"return 8", "return 9", ""},
		{"* barrel", "+ barrel", "measure"},
		{"//athrun:kernel", "//athrun:kernel 2d", "measure"},
		{"_ = iota", "_ = iota + 1", "barrel"},
		{"x, y float32", "y, x float32", "hit"},
		{"h.x + 1", "h.x + 2", "hit.size"},
		{"x + x", "x * x", "twice"},
		{"radius = 3", "radius = 4", "example.org/k/geometry.radius"},
	} {
		edit(c.old, c.replacement)
		err := check()
		if (err == nil) != (c.changed == "") || err != nil && !strings.Contains(err.Error(), ": "+c.changed+" has changed since they were generated; run go generate") {
			t.Errorf("%+v: %v", c, err)
		}
	}

	// The first release recorded no sources.
	code, _, _ := strings.Cut(read(t, filepath.Join(dir, kernelsource.Generated)), "//athrun:source")
	write(t, dir, kernelsource.Generated, code)
	must(t, check())
}
