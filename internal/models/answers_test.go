package models_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/models"
	"github.com/athrun/athrun/internal/models/onnxruntime"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics/inference"
)

var extraCases = flag.String("cases", "", "instead of the usual ones, these arguments of testdata/answers.py, separated by spaces")

// answer is what testdata/answers.py has written of a model.
type answer struct {
	Model   core.File
	Lengths map[string]int
	// RuledOut is part of the reason why the kernels must not take the model.
	RuledOut string
	Rows     int
	Inputs   [][]byte
	Want     []byte
}

func floats(bytes []byte) []float32 {
	values := make([]float32, len(bytes)/4)
	_, _ = binary.Decode(bytes, binary.LittleEndian, values) // the sizes agree
	return values
}

// answers has XGBoost and ONNX Runtime score some cases, and returns the files of their answers.
func answers(t testing.TB, cases ...string) []string {
	python, folder := os.Getenv("ATHRUN_TEST_MODELS"), t.TempDir()
	if python == "" {
		testenv.Missing(t, "needs ATHRUN_TEST_MODELS, a Python with xgboost, onnx and onnxruntime")
	}
	if output, err := exec.Command(python, append([]string{"-B", "testdata/answers.py", folder}, cases...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	files, err := filepath.Glob(filepath.Join(folder, "*.case"))
	if err != nil || len(files) < len(cases) {
		t.Fatalf("there are %d answers: %v", len(files), err)
	}
	return files
}

func readAnswer(file string) (a answer, err error) {
	text, err := os.ReadFile(file)
	return a, errors.Join(err, json.Unmarshal(text, &a))
}

// scorer gives each event some of the rows of every model.
type scorer struct {
	core.Algorithm
	Answers []string
	// Stretch has the first row and the one after the last, as far as the model has them.
	Stretch core.In[[2]int]
	Scores  core.Out[[][]float32]

	InferenceSvc inference.IInferenceSvc

	answers []answer
	models  []inference.IModel
}

func init() { core.Declare("Scorer", func() *scorer { return new(scorer) }) }

func (s *scorer) Validate() error {
	for _, file := range s.Answers {
		a, err := readAnswer(file)
		m, openErr := s.InferenceSvc.Open(a.Model, inference.Options{Lengths: a.Lengths})
		if err := errors.Join(err, openErr); err != nil {
			return err
		}
		s.answers, s.models = append(s.answers, a), append(s.models, m)
	}
	return nil
}

func (s *scorer) Execute(evt *core.Event) error {
	var all [][]float32
	for i, a := range s.answers {
		first, end := min(s.Stretch.Get(evt)[0], a.Rows), min(s.Stretch.Get(evt)[1], a.Rows)
		var inputs []kernel.Array[float32]
		for _, input := range a.Inputs {
			size := len(input) / a.Rows
			inputs = append(inputs, kernel.Wrap(evt, floats(input[first*size:end*size])))
		}
		scores, err := s.models[i].Run(evt, end-first, inputs...)
		values, hostErr := scores.Values.Host(evt)
		if err := errors.Join(err, hostErr); err != nil {
			return fmt.Errorf("%s: %w", a.Model, err)
		}
		all = append(all, slices.Clone(values))
	}
	s.Scores.Put(evt, all)
	return nil
}

// stretches are of no rows, of all, and of the sizes at which a product changes its tiles.
var stretches = [][2]int{{0, math.MaxInt}, {3, 3}, {0, 1}, {1, 3}, {3, 10}, {10, 18}, {12, 45}, {44, 45}}

func score(t *testing.T, files []string, settings ...string) (scores [][][]float32) {
	list, _ := json.Marshal(files)
	athruntest.Run(t, athruntest.Algorithm("Scorer"), athruntest.Input("Stretch", stretches...), athruntest.Output("Scores", &scores),
		athruntest.Set("Scorer.Answers="+string(list), "KernelRunnerSvc.PoisonMemory=true", "MessageSvc.OutputLevel=warning"), athruntest.Set(settings...))
	return scores
}

func near(got, want float32) bool {
	return got == want || got != got && want != want || math.Abs(float64(got-want)) <= 1e-5*max(1, math.Abs(float64(want))) && !math.IsInf(float64(want), 0)
}

func sameBits(x, y []float32) bool {
	return slices.EqualFunc(x, y, func(x, y float32) bool { return math.Float32bits(x) == math.Float32bits(y) })
}

// compare checks the scores of all rows at once against the library's. For the kernels, it checks the bits
// of every other stretch and device against those.
func compare(t *testing.T, cases ...string) {
	t.Parallel()
	var files []string
	var engines []inference.Engine
	for _, file := range answers(t, cases...) {
		a, err := readAnswer(file)
		m, openErr := models.Open(a.Model, inference.Options{Lengths: a.Lengths})
		if strings.HasSuffix(string(a.Model), "recurrent.onnx") {
			a.RuledOut = "the operator LSTM"
		}
		switch {
		case errors.As(openErr, new(onnxruntime.AbsentError)) && a.RuledOut != "":
			t.Run(filepath.Base(file), func(t *testing.T) { testenv.Missing(t, "%v", openErr) })
		case err != nil || openErr != nil:
			t.Error(err, openErr)
		case (m.RuledOut == nil) != (a.RuledOut == "") || !strings.Contains(fmt.Sprint(m.RuledOut), a.RuledOut):
			t.Errorf("%s: the kernels are ruled out by %v, want %q", a.Model, m.RuledOut, a.RuledOut)
		default:
			files, engines = append(files, file), append(engines, m.Engine)
		}
	}
	results := map[string][][][]float32{
		"cpu":  score(t, files, "KernelRunnerSvc.Placement=cpu"),
		"host": score(t, files, "KernelRunnerSvc.Placement=gpu", "StreamPoolSvc.Backend=host"),
	}
	if os.Getenv("ATHRUN_TEST_GPU") != "" {
		results["GPU"] = score(t, files, "ApplicationMgr.Device=gpu", "StreamPoolSvc.Backend=cuda")
	}
	for i, file := range files {
		a, _ := readAnswer(file)
		name, got, want := filepath.Base(string(a.Model)), results["cpu"][0][i], floats(a.Want)
		if len(got) != len(want) {
			t.Errorf("%s: got %d scores, want %d", name, len(got), len(want))
			continue
		}
		for j := range got {
			if !near(got[j], want[j]) {
				t.Errorf("%s: row %d has %v in column %d, want %v", name, j%a.Rows, got[j], j/a.Rows, want[j])
				break
			}
		}
		for device, scores := range results {
			for event, stretch := range stretches {
				var part []float32
				for column := range slices.Chunk(got, a.Rows) {
					part = append(part, column[stretch[0]:min(stretch[1], a.Rows)]...)
				}
				mixesRows := strings.HasSuffix(a.RuledOut, " rows") && !strings.Contains(name, "fixed")
				if engines[i] == inference.Kernels && !sameBits(scores[event][i], part) || !mixesRows && !slices.EqualFunc(scores[event][i], part, near) {
					t.Errorf("%s: rows %v on the %s differ from the same rows among all", name, stretch, device)
				}
			}
		}
	}
	t.Logf("compared %d models on %d devices", len(files), len(results))
}

func TestScoresEqualTheLibraries(t *testing.T) {
	if *extraCases != "" {
		compare(t, strings.Fields(*extraCases)...)
		return
	}
	t.Run("made", func(t *testing.T) { compare(t, "operators", "ensembles", "boosters") })
	t.Run("shared", func(t *testing.T) {
		var paths []string
		for _, pattern := range []string{"*.onnx", "*.json", "*.ubj"} {
			found, _ := filepath.Glob(filepath.Join(testenv.Shared(t, "models"), pattern)) // the patterns are sound
			paths = append(paths, found...)
		}
		compare(t, paths...)
	})
}
