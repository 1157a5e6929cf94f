package inferencesvc_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/internal/models"
	"github.com/athrun/athrun/internal/models/onnx/onnxtest"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics/inference"
)

type option = athruntest.Option

func write(t *testing.T, name string, contents []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, contents, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// copying is a model whose outputs are its inputs, so that a test sees what it was given. An input is such as "x N 3".
func copying(t *testing.T, inputs ...string) string {
	var lines []string
	for _, input := range inputs {
		name := strings.Fields(input)[0]
		lines = append(lines, "input "+input, name+"_copy = Identity "+name, "output "+name+"_copy")
	}
	return write(t, "copy.onnx", onnxtest.Model(lines...))
}

// job has the algorithm Tagger, whose properties are given in YAML.
func job(t *testing.T, model, properties string, more ...option) []option {
	text := fmt.Sprintf("ApplicationMgr: {TopAlg: [Inference/Tagger]}\nKernelRunnerSvc: {PoisonMemory: true}\nTagger: {Model: %q, %s}", model, properties)
	return append(more, athruntest.File(write(t, "job.yaml", []byte(text))))
}

func keys(n int) string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint("s", i)
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func devices() [][]string {
	all := [][]string{{"KernelRunnerSvc.Placement=cpu"}, {"KernelRunnerSvc.Placement=gpu", "StreamPoolSvc.Backend=host"}}
	if os.Getenv("ATHRUN_TEST_GPU") != "" {
		all = append(all, []string{"ApplicationMgr.Device=gpu", "StreamPoolSvc.Backend=cuda"})
	}
	return all
}

// checkObjects compares the n outputs of keys, printed by event and then by row.
func checkObjects(t *testing.T, n int, want string, options []option) {
	t.Helper()
	for _, device := range devices() {
		columns, options := make([][][]float32, n), append(options, athruntest.Set(device...))
		for i := range columns {
			options = append(options, athruntest.Output(fmt.Sprint("s", i), &columns[i]))
		}
		athruntest.Run(t, options...)
		events := make([][][]float32, len(columns[0]))
		for event := range events {
			events[event] = make([][]float32, len(columns[0][event]))
			for _, column := range columns {
				for row, x := range column[event] {
					events[event][row] = append(events[event][row], x)
				}
			}
		}
		if got := fmt.Sprint(events); got != want {
			t.Errorf("%v:\n got %s\nwant %s", device, got, want)
		}
	}
}

func checkEvents(t *testing.T, n int, want string, options []option) {
	t.Helper()
	for _, device := range devices() {
		columns, options := make([][]float32, n), append(options, athruntest.Set(device...))
		for i := range columns {
			options = append(options, athruntest.Output(fmt.Sprint("s", i), &columns[i]))
		}
		athruntest.Run(t, options...)
		if got := fmt.Sprint(columns); got != want {
			t.Errorf("%v:\n got %s\nwant %s", device, got, want)
		}
	}
}

var (
	met    = athruntest.Input("MET", 10.0, 20, math.NaN())
	jetPt  = athruntest.Input("Jet_pt", []float32{1, 2}, nil, []float32{3})
	jetTag = athruntest.Input("Jet_tight", []bool{true, false}, nil, []bool{true})
	pt     = athruntest.Input("pt", [][]float32{{1, 2, 3, 4}, {}}, nil, [][]float32{{5}})
	hits   = athruntest.Input("hits", [][]uint8{{6, 7, 8, 9}, {}}, nil, [][]uint8{{10}})
)

func TestNumbersAreARowAnEvent(t *testing.T) {
	checkEvents(t, 2, "[[1 -2 3] [10 20 NaN]]", job(t, copying(t, "x N 2"), "Inputs: [n, MET], Outputs: [s0, s1]", met, athruntest.Input("n", 1, -2, 3)))
}

func TestListsAreARowAnObject(t *testing.T) {
	checkObjects(t, 3, "[[[10 1 1] [10 2 0]] [] [[NaN 3 1]]]", job(t, copying(t, "x N 3"), "Inputs: [MET, Jet_pt, Jet_tight], Outputs: "+keys(3), met, jetPt, jetTag))
}

func TestNestedListsAreCutOrPadded(t *testing.T) {
	model := copying(t, "input.1 N 3 2", "mask N 3 1", "jet N 1")
	checkObjects(t, 10, "[[[1 6 2 7 3 8 1 1 1 1] [0 0 0 0 0 0 0 0 0 2]] [] [[5 10 0 0 0 0 1 0 0 3]]]",
		job(t, model, "Inputs: {input.1: [pt, hits], jet: Jet_pt}, Mask: mask, Outputs: "+keys(10), pt, hits, jetPt))
	model = copying(t, "a N 2 3", "b N 3", "mask N 1 3")
	checkObjects(t, 7, "[[[1 2 3 6 7 8 1] [0 0 0 0 0 0 0]] [] [[5 0 0 10 0 0 0]]]",
		job(t, model, `Inputs: {a: [pt, hits], b: pt}, Mask: {mask: a}, Outputs: {a_copy: `+keys(6)+`, mask_copy: ["", s6, ""]}`, pt, hits))
	checkObjects(t, 10, "[[[1 -1 -1 1 6 2 -2 -2 2 7] [0 0 0 0 0 0 0 0 0 0]] [] [[5 -5 -5 5 10 0 0 0 0 0]]]", job(t, copying(t, "x N 2 5"),
		"Inputs: [pt, d0, d0, pt, hits], Outputs: "+keys(10), pt, hits, athruntest.Input("d0", [][]float32{{-1, -2, -3, -4}, {}}, nil, [][]float32{{-5}})))
	checkObjects(t, 2, "[[[1 2] [0 0]] [] [[5 0]]]", job(t, copying(t, "x N T 1"), "Inputs: pt, Lengths: {x: 2}, Outputs: [s0, s1]", pt))
}

func TestAnEventsListsCanBeItsOneRow(t *testing.T) {
	checkEvents(t, 4, "[[1 0 3] [2 0 0] [1 0 1] [1 0 0]]",
		job(t, copying(t, "x N 2 1", "mask N 2"), "Inputs: {x: Jet_pt}, Mask: mask, Outputs: "+keys(4), jetPt))
}

// repeater puts each jet's pt twice, as the whole of a tensor.
type repeater struct {
	core.Algorithm
	Pt   core.In[[]float32] `key:"Jet_pt"`
	Rows core.Out[kernel.Array[float32]]
}

func init() { core.Declare("Repeater", func() *repeater { return new(repeater) }) }

func (a *repeater) Execute(evt *core.Event) error {
	var rows []float32
	for _, pt := range a.Pt.Get(evt) {
		rows = append(rows, pt, -pt)
	}
	a.Rows.Put(evt, kernel.Wrap(evt, rows))
	return nil
}

func TestOneArrayIsAWholeTensor(t *testing.T) {
	checkObjects(t, 2, "[[[1 -1] [2 -2]] [] [[3 -3]]]", job(t, copying(t, "x N 2"), "Inputs: Rows, Outputs: [s0, s1]", jetPt, athruntest.Algorithm("Repeater")))
}

func TestScoresFeedAnotherModelOnTheDevice(t *testing.T) {
	square := write(t, "square.onnx", onnxtest.Model("input x N 1", "y = Mul x x", "output y"))
	options := job(t, copying(t, "x N 18"), "Inputs: [MET"+strings.Repeat(", Squared", 17)+"], Outputs: "+keys(18), met, jetPt,
		athruntest.Algorithm("Inference/First"), athruntest.Set("First.Model="+square, "First.Inputs=Jet_pt", "First.Outputs=Squared", "Tagger.Cardinality=2"))
	row := func(met, squared string) string { return "[" + met + strings.Repeat(" "+squared, 17) + "]" }
	checkObjects(t, 18, "[["+row("10", "1")+" "+row("10", "4")+"] [] ["+row("NaN", "9")+"]]", options)
	kernels := athruntest.Run(t, append(options, athruntest.Set(devices()[1]...))...).Kernels
	for _, name := range []string{"inference.square.onnx", "inference.SetColumns", "inference.copy.onnx"} {
		if tasks := kernels[name].Tasks; tasks["cpu"] > 0 || tasks["host0"] == 0 {
			t.Errorf("%s ran on %v", name, tasks)
		}
	}
}

// viewScores lists the score of each view.
type viewScores struct {
	core.Algorithm
	Scores core.Gather[float32] `key:"Score"`
	List   core.Out[[]float32]  `key:"s0"`
}

func init() { core.Declare("ViewScores", func() *viewScores { return new(viewScores) }) }

func (a *viewScores) Execute(evt *core.Event) error {
	var list []float32
	for _, score := range a.Scores.All(evt) {
		list = append(list, score)
	}
	a.List.Put(evt, list)
	return nil
}

func TestAViewIsARow(t *testing.T) {
	checkObjects(t, 1, "[[[1] [2]] [] [[3]]]", job(t, copying(t, "x N 2"), `Inputs: [Pt, MET], Outputs: [Score, ""]`, jetPt, met, athruntest.Set(
		"ApplicationMgr.TopAlg=[EventViews, ViewScores]", "EventViews.ForEach=Jet_pt", "EventViews.As=Pt", "EventViews.Run=Inference/Tagger", "EventViews.MinPassed=0")))
}

func TestColumnsOfAFileThroughAStream(t *testing.T) {
	input, skim := write(t, "events.csv", []byte("n,x\n1,0.5\n,1e3\n")), filepath.Join(t.TempDir(), "skim.parquet")
	model := copying(t, "x N 2")
	checkEvents(t, 2, "[[1 NaN] [0.5 1000]]", job(t, model, "Inputs: [n, x], Outputs: [s0, s1]", athruntest.Set("EventSelector.Input="+input)))

	athruntest.Run(t, job(t, model, "Inputs: [Jet_pt, Jet_tight], Outputs: [Jet_b, Jet_c]", jetPt, jetTag, pt, hits,
		athruntest.Algorithm("OutputStream"), athruntest.Set("OutputStream.File="+skim))...)
	checkObjects(t, 8, "[[[1 6 2 7 3 8 1 1] [0 0 0 0 0 0 2 0]] [] [[5 10 0 0 0 0 3 1]]]", job(t, copying(t, "x N 3 2", "jet N 2"),
		"Inputs: {x: [pt, hits], jet: [Jet_b, Jet_c]}, Outputs: "+keys(8), athruntest.Set("EventSelector.Input="+skim)))
}

func TestONNXRuntimeTakesEachRowsOwnLength(t *testing.T) {
	model := write(t, "mean.onnx", onnxtest.Model("input x N 2 T", "y = GlobalAveragePool x", "output y", "z = Abs x", "output z"))
	if _, err := models.Open(core.File(model), inference.Options{}); err != nil {
		testenv.Missing(t, "%v", err)
	}
	checkObjects(t, 2, "[[[2.5 7.5] [0 0]] [] [[5 10]]]", job(t, model, "Inputs: [pt, hits], Outputs: [s0, s1]", pt, hits))
	checkObjects(t, 1, "[[[1] [2]] [] [[3]]]", job(t, copying(t, "x N 1"), "Inputs: Jet_pt, Outputs: s0, Engine: onnxruntime", jetPt))
}

func TestMistakesAreRefusedBeforeTheFirstEvent(t *testing.T) {
	two, sets := copying(t, "x N 2"), copying(t, "x N 3 2", "mask N 3")
	outputs := func(n int) string { return ", Outputs: " + keys(n) }
	for _, c := range []struct{ model, properties, want string }{
		{"", "", "it needs a Model"},
		{"absent.onnx", "", "absent.onnx: no such file"},
		{two, "Inputs: [Jet_pt, MET, Jet_tight]" + outputs(2), `its Inputs has 3 keys for the features of the tensor "x" [rows, 2]`},
		{two, "Inputs: [Jet_pt]" + outputs(2), "its Inputs has 1 keys"},
		{two, "Inputs: [Jet_pt, pt]" + outputs(2), `"pt" is a [][]float32, but the 2 keys of the tensor "x" [rows, 2] must be numbers or lists`},
		{two, "Inputs: [Jet_pt, name]" + outputs(2), `"name" is a string; want numbers`},
		{two, "Inputs: {y: [Jet_pt, MET]}" + outputs(2), `names the tensor "y", but the model has "x" [rows, 2]`},
		{two, "Inputs: [Jet_pt, MET]" + outputs(3), "its Outputs has 3 keys, but the model gives 2 columns"},
		{two, "Inputs: [Jet_pt, MET], Outputs: [a, a]", "a different key for each column"},
		{two, "Inputs: [Jet_pt, MET], Outputs: {x_copy: a}", "1 keys for the 2 columns"},
		{two, "Inputs: [s0, s1]" + outputs(2), "Tagger"},
		{sets, "Inputs: [pt, hits]" + outputs(9), "must map each tensor's name to its keys"},
		{sets, "Inputs: {x: [pt, hits]}" + outputs(9), `"mask" [rows, 3] must either have keys in Inputs, or be named in Mask`},
		{sets, "Inputs: [pt, Jet_pt], Mask: mask" + outputs(9), "must be all lists, or all lists of lists"},
		{sets, "Inputs: {x: [Jet_pt, Jet_pt], mask: pt}" + outputs(9), "are the whole event's"},
		{copying(t, "x N 3 2", "mask N 4"), "Inputs: [pt, hits], Mask: mask" + outputs(10), "for no tensor of lists of that length"},
		{copying(t, "a N 3", "b N 3", "m N 3"), "Inputs: {a: pt, b: pt}, Mask: m" + outputs(9), "say which, as in {m: a}"},
		{write(t, "named.json", []byte(`{"learner": {"feature_names": ["MET", "Jet_pt"], "objective": {"name": "reg:linear"},
			"learner_model_param": {"base_score": "0", "num_feature": "2"}, "gradient_booster": {"name": "gbtree"}}}`)),
			"Inputs: [Jet_pt, MET]" + outputs(1), `in another order than ["MET" "Jet_pt"]`},
	} {
		_, err := athruntest.Try(t, job(t, c.model, cmp.Or(c.properties, "Inputs: []"), met, jetPt, jetTag, pt, hits, athruntest.Input("name", "a", "b", "c"))...)
		if !strings.Contains(fmt.Sprint(err), c.want) || !errors.Is(err, app.ErrRefused) {
			t.Errorf("%s: got %v, want a refusal with %q", c.properties, err, c.want)
		}
	}
}

func TestListsThatDoNotMatchFailTheEvent(t *testing.T) {
	for want, options := range map[string][]option{
		`"b" has 1 entries, but there are 2 rows by "Jet_pt"`: job(t, copying(t, "x N 2"), "Inputs: [Jet_pt, b], Outputs: "+keys(2),
			jetPt, athruntest.Input("b", []int{1}, nil, []int{1})),
		`the list of row 1 has 1 entries in "b", but 0 in "pt"`: job(t, copying(t, "x N 3 4"), "Inputs: [pt, pt, b, pt], Outputs: "+keys(12),
			pt, athruntest.Input("b", [][]float32{{1, 2, 3, 4}, {1}}, nil, [][]float32{{1}})),
		`"b" has 1 entries, but there are 2 rows by "pt"`: job(t, copying(t, "m N 2", "x N 3", "y N 2"), "Inputs: {x: pt, y: b}, Mask: m, Outputs: "+keys(7),
			pt, athruntest.Input("b", [][]int{{1}}, nil, [][]int{{1}})),
		`"Rows" has 4 numbers, which are not 1 rows`: job(t, copying(t, "x N 3"), "Inputs: Rows, Outputs: "+keys(3), jetPt, athruntest.Algorithm("Repeater")),
	} {
		if _, err := athruntest.Try(t, options...); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
