package correction

import (
	"math"
	"os"
	"testing"
)

// FuzzFile looks for a file that makes loading or evaluating panic.
func FuzzFile(f *testing.F) {
	sample, err := os.ReadFile("testdata/sample.json")
	if err != nil {
		f.Fatal(err)
	}
	for _, x := range []float64{1, -1e300, math.Inf(1), math.NaN()} {
		f.Add(sample, x, int64(3))
	}
	f.Fuzz(func(t *testing.T, stored []byte, x float64, n int64) {
		s, err := parseSet(stored)
		if err != nil {
			return
		}
		for _, name := range []string{"muon", "smear", "twice"} {
			c, err := s.find(name)
			if (c == nil) == (err == nil) {
				t.Fatalf("%s: got %v and %v", name, c, err)
			}
			if err != nil {
				continue
			}
			for _, word := range []string{"nominal", "up"} {
				var args []Arg
				for _, in := range c.inputs {
					args = append(args, [...]Arg{Value(x), Value(n), Value(word)}[in.kind])
				}
				_, _ = c.eval(args) // a value may be out of range
			}
		}
	})
}

// FuzzFormula checks that brackets around a formula change neither whether it is accepted, nor its value.
func FuzzFormula(f *testing.F) {
	f.Add("max(0.1, [0]*x[1]^-2) >= log10(y) && 1e-3", 2.0)
	f.Fuzz(func(t *testing.T, text string, x float64) {
		bare, err := parseExpression(text, []int{0, 1})
		if err != nil || len(text) > maxExpression-2 {
			return
		}
		bracketed, err := parseExpression("("+text+")", []int{0, 1})
		if err != nil {
			t.Fatal(err)
		}
		args, parameters := []Arg{Value(x), Value(3.0)}, make([]float64, bare.parameters)
		a, b := bare.root.eval(args, parameters), bracketed.root.eval(args, parameters)
		if a != b && !math.IsNaN(a) {
			t.Errorf("%v, but in brackets %v", a, b)
		}
	})
}
