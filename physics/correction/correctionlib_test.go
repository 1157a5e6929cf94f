package correction

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/testenv"
)

// compareWithCorrectionlib evaluates every correction of a file where testdata/answers.py did.
func compareWithCorrectionlib(t *testing.T, path string, least int, scriptArgs ...string) {
	python := os.Getenv("ATHRUN_TEST_CORRECTIONLIB")
	if python == "" {
		testenv.Missing(t, "needs ATHRUN_TEST_CORRECTIONLIB, a Python with correctionlib 2.8")
	}
	command := exec.Command(python, append([]string{"testdata/answers.py"}, scriptArgs...)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	var answers map[string][]struct {
		Args  []string
		Value string
	}
	if err := json.Unmarshal(output, &answers); err != nil {
		t.Fatal(err)
	}
	f := Func{File: core.File(path)}
	values, refusals, worst := 0, 0, 0.0
	for name, points := range answers {
		f.Name = name
		if err := f.Load(); err != nil {
			t.Fatal(err)
		}
		for _, point := range points {
			args := make([]Arg, len(point.Args))
			for i, text := range point.Args {
				number, _ := strconv.ParseFloat(text, 64)
				args[i] = [...]Arg{realKind: Value(number), intKind: Value(int(number)), stringKind: Value(text)}[f.compiled.inputs[i].kind]
			}
			got, err := f.Try(args...)
			want, refused := strconv.ParseFloat(point.Value, 64)
			difference := 0.0
			if got != want && (!math.IsNaN(got) || !math.IsNaN(want)) {
				difference = math.Abs(got-want) / math.Abs(want)
			}
			if (err == nil) != (refused == nil) || !(difference <= 1e-12) {
				t.Errorf("%s%q = %v, %v; want %s", name, point.Args, got, err, point.Value)
				break
			}
			if err != nil {
				refusals++
				continue
			}
			values, worst = values+1, max(worst, difference)
		}
	}
	t.Logf("%d corrections: %d values within a relative %.2g, and %d refused by both", len(answers), values, worst, refusals)
	if len(answers) < least || values < 30*least {
		t.Errorf("only %d values of %d corrections were compared", values, len(answers))
	}
}

func TestTheWholeSchemaEqualsCorrectionlib(t *testing.T) {
	folder := t.TempDir()
	compareWithCorrectionlib(t, filepath.Join(folder, "all.json"), 240, folder)
}

func TestJetCalibrationsEqualCorrectionlib(t *testing.T) {
	path := testenv.Shared(t, "data", "jet_jerc_Summer22_V3.json.gz")
	compareWithCorrectionlib(t, path, 30, t.TempDir(), path)
}
