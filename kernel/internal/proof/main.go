// Proof writes a module of seeded random kernels, compiles them, and builds the
// test that compares each in all its forms, on a GPU too if there is one:
//
//	go run ./kernel/internal/proof [-kernels 500] [-seed 1] -o proof.test
//	./proof.test
//
// Run it under cmd/withcuda for a test that can use a GPU.
//
// The forms are the author's function, the Go copy, checking mode, both vector widths and the GPU. "bench/gpu.sh
// build DIR proof" and "bench/gpu.sh run DIR proof" do 500 kernels with a GPU.
package main

import (
	"flag"
	"fmt"
	"go/format"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/athrun/athrun/kernel/compiler"
)

// module lies below kernel/, so that it may import that folder's internal packages.
const module = "github.com/athrun/athrun/kernel/proof"

// perPackage lets the C compiler work on several packages at once.
const perPackage = 20

func main() {
	kernels := flag.Int("kernels", 500, "how many kernels")
	seed := flag.Uint64("seed", 1, "the seed of the first kernel; the others count on from it")
	output := flag.String("o", "proof.test", "the test binary to write")
	keep := flag.String("keep", "", "a folder in which to keep the source")
	flag.Parse()
	if err := run(*keep, *output, *seed, *kernels); err != nil {
		fmt.Fprintln(os.Stderr, "proof:", err)
		os.Exit(1)
	}
}

func run(dir, output string, seed uint64, kernels int) (err error) {
	if dir == "" {
		if dir, err = os.MkdirTemp("", "athrun-proof"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	if output, err = filepath.Abs(output); err != nil {
		return err
	}
	if err := write(dir, seed, kernels); err != nil {
		return err
	}
	if err := compiler.Generate(dir, []string{"./..."}, false); err != nil {
		return err
	}
	build := exec.Command("go", "test", "-c", "-vet=off", "-ldflags=-s", "-o", output)
	build.Dir, build.Stderr = dir, os.Stderr
	return build.Run()
}

func write(dir string, seed uint64, kernels int) error {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/athrun/athrun").Output()
	if err != nil {
		return fmt.Errorf("run it inside the checkout: %w", err)
	}
	files := map[string]string{
		"go.mod":  "module " + module + "\n\ngo 1.26.0\n",
		"go.work": fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", strings.TrimSpace(string(root))),
	}
	var imports, calls string
	for first := 0; first < kernels; first += perPackage {
		name := fmt.Sprint("p", first/perPackage)
		source, tests := "package "+name+preamble, "package "+name+testPreamble
		for n := first; n < min(first+perPackage, kernels); n++ {
			g := &generator{r: rand.New(rand.NewPCG(seed+uint64(n), 0)), name: fmt.Sprint("seed", seed+uint64(n))}
			tests += g.kernel()
			source += g.text.String()
		}
		files[name+"/kernels.go"], files[name+"/run.go"] = source, tests+"}\n"
		imports += fmt.Sprintf("%q\n", module+"/"+name)
		calls += name + ".Run(t)\n"
	}
	files["proof_test.go"] = fmt.Sprintf("package proof\nimport (\n\"testing\"\n%s)\nfunc TestProof(t *testing.T) {\n%s}\n", imports, calls)
	for name, text := range files {
		data, path := []byte(text), filepath.Join(dir, name)
		if filepath.Ext(name) == ".go" {
			if data, err = format.Source(data); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

// preamble is what every random kernel may use.
const preamble = `
import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/atomic"
	"github.com/athrun/athrun/kernel/group"
	"github.com/athrun/athrun/kernel/kmath"
)

var _, _, _, _, _, _, _ = fmt.Println, kmath.Abs[float32], atomic.Add[int], group.Sum[int], kernel.Group.Size, slices.Sort[[]int], cmp.Less[int]

type record struct {
	flag bool
	wide float64
	tiny int8
	list [4]float32
	word uint16
	big  int64
}

// This one makes sure that the twin of columns is generated.
//
//athrun:kernel
func takesColumns(int, columns) {}

// bump changes its receiver and has a result, so the order of calls matters.
func (r *record) bump(by int64) int64 {
	if by&3 == 0 {
		return r.big
	}
	r.big, r.word = r.big*3+by, r.word+uint16(r.big)
	return r.big ^ by
}

// either copies whole structs along two paths.
func either(first bool, a, b record) record {
	if first {
		return a
	}
	b.list = a.list
	return b
}

// tame brings a float into the range of every integer type.
func tame[T float32 | float64](x T) T {
	if x > 0 && x < 127 {
		return x
	}
	return 5
}

func mix(h uint32, x uint64) uint32 { return (h^uint32(x))*16777619 + uint32(x>>32) }

func mixFloat(h uint32, x float64) uint32 {
	if x != x {
		return h + 1
	}
	return mix(h, math.Float64bits(x))
}

func number(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func exchange[T any](p *T, v T) (old T) {
	old, *p = *p, v
	return
}

func window[T any](s []T, at uint16) []T {
	if from := int(at) % len(s); from+3 < len(s) {
		return s[from : from+3]
	}
	return s[:2]
}

// guarded has a check that its condition makes needless.
func guarded[T any](s []T, at int) (v T) {
	if at < 0 || at >= len(s) {
		return v
	}
	return s[at]
}

type columns struct {
	a     []float32
	inner scaled
}

type scaled struct {
	b  []int16
	by int16
}

func (c *columns) at(i int) float32 { return c.a[i] * float32(c.inner.b[i]+c.inner.by) }

type sink[T any] struct{ values []T }

func (s sink[T]) put(i int, v T) { s.values[i] = v }

type stirrer interface{ stir(uint32) uint32 }

type doubler struct{ by uint32 }

type shifter struct{ by uint8 }

func (d doubler) stir(h uint32) uint32 { return 2*h + d.by }
func (s shifter) stir(h uint32) uint32 { return h ^ h>>s.by }

func stirred[S stirrer](s S, h uint32) uint32 { return s.stir(s.stir(h) + 1) }

func applied[T any](f func(T) T, x T) T { return f(f(x)) }

// steps is the usual kind of iterator.
func steps(n uint8) iter.Seq2[uint8, float32] {
	return func(yield func(uint8, float32) bool) {
		for k := range n {
			if k != 2 && !yield(k, float32(k)/3) {
				return
			}
		}
	}
}

// counted passes on what another yields, and afterwards adds to h how often.
func counted[K, V any](h *uint32, seq iter.Seq2[K, V]) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		var n uint32
		seq(func(k K, v V) bool {
			n++
			return yield(k, v)
		})
		*h += n
	}
}
`

const testPreamble = `
import (
	"math/rand/v2"
	"testing"

	c "github.com/athrun/athrun/kernel/internal/crosscheck"
)

// n takes in a whole run of probed indices, and a ragged end.
const n = 333

func of[T any](r *rand.Rand) c.Slice { return c.Of(c.Random[T](r, n)) }
func ofColumns(r *rand.Rand) c.Struct {
	return c.Struct{Value: columns{c.Random[float32](r, n), scaled{c.Random[int16](r, n), one[int16](r)}}, Wrap: wrapColumnsArrays}
}
func one[T any](r *rand.Rand) T { return c.Random[T](r, 1)[0] }

// Run compares the forms of each kernel on several inputs.
func Run(t *testing.T) {
	try := func(name string, run func(*testing.T, *rand.Rand) error) {
		t.Run(name, func(t *testing.T) {
			for input := range uint64(3) {
				if err := run(t, rand.New(rand.NewPCG(input, 1))); err != nil {
					t.Log("all forms fail alike:", err)
				}
			}
		})
	}
`
