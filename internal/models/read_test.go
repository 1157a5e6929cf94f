package models

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/models/onnx/onnxtest"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics/inference"
)

// inCaller runs tasks on the CPU.
type inCaller struct{ interfaces.IKernelRunnerSvc }

func (inCaller) Execute(_ *interfaces.Event, task interfaces.IKernelTask) error {
	err := task.Execute(interfaces.StreamHolder{})
	task.Finished(err, true)
	return err
}

func run(m *Model, rows int, inputs ...[]float32) ([]float32, error) {
	var arrays []kernel.Array[float32]
	for _, input := range inputs {
		arrays = append(arrays, kernel.Wrap(nil, input))
	}
	scores, err := m.Run(nil, inCaller{}, rows, arrays)
	if err != nil {
		return nil, err
	}
	return scores.Values.Host(nil)
}

// stump gives 1.5 if its second feature is under 2, and otherwise, or if that is missing, 3.5.
const stump = `{"learner": {"objective": {"name": "reg:squarederror"}, "learner_model_param": {"base_score": "5E-1", "num_class": "0", "num_feature": "2"},
"gradient_booster": {"name": "gbtree", "model": {"gbtree_model_param": {"num_trees": "1"}, "tree_info": [0], "trees": [{
"left_children": [1,-1,-1], "right_children": [2,-1,-1], "split_indices": [1,0,0], "split_conditions": [2,1,3], "default_left": [0,0,0], "base_weights": [NaN]}]}}}}`

func changed(old, new string) []byte { return []byte(strings.Replace(stump, old, new, 1)) }

func TestXGBoostAsEditorsAndVersionsSaveIt(t *testing.T) {
	for name, contents := range map[string][]byte{
		"plain":           []byte(stump),
		"byte order mark": []byte("\ufeff\r\n " + strings.ReplaceAll(stump, "\n", "\r\n") + "\r\n"),
		"bools":           changed(`"default_left": [0,0,0]`, `"default_left": [false,false,false]`),
		"list of bases":   changed(`"5E-1"`, `"[5E-1]"`),
		"words in text":   changed(`"objective"`, `"note": "NaN \" -Infinity", "objective"`),
	} {
		m, err := read(name, contents, inference.Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, err := run(m, 3, []float32{9, 1, 0, 2, 0, float32(math.NaN())}); err != nil || !slices.Equal(got, []float32{1.5, 3.5, 3.5}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestBadModelsAreRefused(t *testing.T) {
	model, message, integer := onnxtest.Model, onnxtest.Message, onnxtest.Integer
	square := model("input x N 2", "y = Mul x x", "output y")
	withConstant := func(fields ...[]byte) []byte {
		return append(slices.Clip(square), message(7, message(5, append(fields, message(8, []byte("w")), integer(2, 1))...))...)
	}
	nested := []byte{}
	for range 20 {
		nested = message(1, message(5, message(6, nested)))
	}
	for _, c := range []struct {
		want     string
		contents []byte
	}{
		{"it is empty", nil},
		{"git lfs pull", []byte("version https://git-lfs.github.com/spec/v1\n")},
		{"neither ONNX nor XGBoost's", []byte("<html>Not found</html>")},
		{"dump_model", []byte(`[{"nodeid": 0}]`)},
		{`no "learner"`, []byte(`{"layers": []}`)},
		{"JSON is damaged", []byte(stump[:200])},
		{"UBJSON is damaged: it ends too soon", []byte("{L\x00\x00\x00\x00\x00\x00\x00\x01a[$d#L\x7f\xff\xff\xff\xff\xff\xff\xff")},
		{"items of no size", []byte("{U\x01a[$Z#U\x01}")},
		{"nested over 64 deep", []byte("{U\x01a" + strings.Repeat("[", 1000))},
		{"tree 0: a tree has a cycle", changed("[2,-1,-1]", "[0,-1,-1]")},
		{"a node that it does not have", changed("[2,-1,-1]", "[3,-1,-1]")},
		{"lists of nodes differ", changed("[2,1,3]", "[2,1]")},
		{"lists of trees differ", changed(`"num_trees": "1"`, `"num_trees": "2"`)},
		{"feature number 2, but there are only 2", changed("[1,0,0]", "[2,0,0]")},
		{"a column that the model does not have", changed(`"tree_info": [0]`, `"tree_info": [1]`)},
		{`the objective "mine"`, changed("reg:squarederror", "mine")},
		{"2 base scores for 1 columns", changed(`"5E-1"`, `"[1,2]"`)},
		{"over 4194304 classes", changed(`"num_class": "0"`, `"num_class": "2000000000"`)},
		{"more than 67108864 numbers", changed(`"num_feature": "2"`, `"num_feature": "2000000000"`)},
		{"weights are in another file", withConstant(integer(14, 1))},
		{`"w" has 1 numbers, but its shape needs 1000000000000`, withConstant(integer(1, 1e12), message(9, make([]byte, 4)))},
		{"nested over 32 deep", append(slices.Clip(square), message(7, nested)...)},
		{`uses "z", which nothing defines`, model("input x N 2", "y = Mul x z", "output y")},
		{`defines "y" twice`, model("input x N 2", "y = Abs x", "y = Exp x", "output y")},
		{`the operator Add at "y": the shapes [1 2] and [1 3] do not fit together`, model("input x N 2", "input z N 3", "y = Add x z", "output y")},
		{"it lacks input 2", model("input x N 2", "y = MatMul x", "output y")},
		{"over 4194304 numbers", model("input x N 100000 100000", "y = Abs x", "output y")},
		{"several open axes", model("input x N A B", "y = Abs x", "output y")},
		{"0 inputs", model("y = Constant", "output y")},
	} {
		if _, err := read("bad", c.contents, inference.Options{}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestOpenRefusesBadOptionsAndSizes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.onnx")
	if err := os.WriteFile(path, onnxtest.Model("input x N 2", "y = Sin x", "output y"), 0o666); err != nil {
		t.Fatal(err)
	}
	for want, options := range map[string]inference.Options{
		`the Engine is "fast"`:                             {Engine: "fast"},
		"m.onnx: the kernels do not have the operator Sin": {Engine: inference.Kernels},
		`which "z": 4 is not`:                              {Lengths: map[string]int{"z": 4}},
	} {
		if _, err := Open(core.File(path), options); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	err := os.Truncate(path, MaxBytes+1)
	if _, openErr := Open(core.File(path), inference.Options{}); !strings.Contains(fmt.Sprint(openErr), "over the limit") {
		t.Error(errors.Join(err, openErr))
	}
}

func TestRunRefusesArraysOfTheWrongSize(t *testing.T) {
	m, err := read("stump", []byte(stump), inference.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, rows := range []int{-1, 0, 1, 3, math.MaxInt} {
		if _, err := run(m, rows, make([]float32, 4)); !strings.Contains(fmt.Sprint(err), "is given 4 numbers for") {
			t.Errorf("%d rows: %v", rows, err)
		}
	}
	if _, err := run(m, 1); !strings.Contains(fmt.Sprint(err), "takes 1 tensors, but is given 0") {
		t.Error(err)
	}
}

// seeds are small models of each kind, which testdata/answers.py has made.
func seeds(t testing.TB) (all [][]byte) {
	paths, _ := filepath.Glob("testdata/seeds/*") // the pattern is sound
	for _, path := range paths {
		contents, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, contents)
	}
	if len(all) == 0 {
		t.Fatal("there are no seeds")
	}
	return all
}

var onlyKernels = inference.Options{Engine: inference.Kernels}

func TestAModelThatIsCutShortIsRefused(t *testing.T) {
	for _, whole := range seeds(t) {
		if _, err := read("whole", whole, onlyKernels); err != nil {
			t.Fatal(err)
		}
		// An ONNX file ends in its operators' versions, of which it may not need the last.
		for length := len(bytes.TrimSpace(whole)) - 1; length > 0; length -= 1 + length/50 {
			if _, err := read("cut", whole[:length], onlyKernels); err == nil && whole[length] != 8<<3|2 {
				t.Errorf("%d of %d bytes were accepted", length, len(whole))
			}
		}
	}
}

// checkAnyFile also runs what is accepted, on one row and on three, which must give that row the same scores.
func checkAnyFile(t *testing.T, contents []byte) {
	m, err := read("fuzzed", contents, onlyKernels)
	if err != nil {
		return
	}
	var three, last [][]float32
	for _, in := range m.Inputs {
		rows := make([]float32, 3*in.Size())
		for i := range rows {
			rows[i] = []float32{1, -2.5, 0, 7, float32(math.NaN())}[i%5]
		}
		three, last = append(three, rows), append(last, rows[2*in.Size():])
	}
	all, err := run(m, 3, three...)
	one, oneErr := run(m, 1, last...)
	if err := errors.Join(err, oneErr); err != nil {
		t.Fatal(err)
	}
	for column, x := range one {
		if math.Float32bits(x) != math.Float32bits(all[3*column+2]) {
			t.Fatalf("column %d is %v alone, and %v among others", column, x, all[3*column+2])
		}
	}
}

func TestAnyOneByteMayBeWrong(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, seed := range seeds(t) {
		for range *damages {
			damaged := slices.Clone(seed)
			damaged[rng.IntN(len(seed))] ^= byte(1 + rng.IntN(1<<(1+rng.IntN(8))-1))
			checkAnyFile(t, damaged)
		}
	}
}

var damages = flag.Int("damages", 200, "how often each seed is damaged")

func FuzzRead(f *testing.F) {
	for _, seed := range append(seeds(f), []byte(stump)) {
		f.Add(seed)
	}
	f.Fuzz(checkAnyFile)
}
