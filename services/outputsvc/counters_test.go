package outputsvc_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/testenv"
)

// copyOf copies an input to a ROOT file, and returns its path.
func copyOf(t *testing.T, input string, settings ...string) string {
	t.Helper()
	dir := t.TempDir()
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[OutputStream/Skim]", "MessageSvc.OutputLevel=FATAL", "EventSelector.Input="+input).Set(settings...)
	app.SetValue(job, "ApplicationMgr", "OutputDir", dir)
	_, err := job.Run(t.Context())
	check(t, err)
	return filepath.Join(dir, "Skim.root")
}

// shapes lists a ROOT file's branches, each list with its counter.
func shapes(t *testing.T, path string) string {
	t.Helper()
	_, table := open(t, path)
	var all []string
	for _, c := range table.Columns() {
		if c.Type.Kind == columnar.List {
			c.Name += "[" + c.Counter + "]"
		}
		all = append(all, c.Name)
	}
	return strings.Join(all, " ")
}

func TestCountersFollowTheSchema(t *testing.T) {
	const maker = "ApplicationMgr.TopAlg=[Maker, OutputStream/Skim]"
	for _, c := range []struct {
		input    string
		settings []string
		want     string
	}{
		// In these files all the lists happen to have the same lengths.
		{"zlib.root", nil, "n float32 float32_list[n] int64 int64_list[n] nfloat64_vector float64_vector[nfloat64_vector]"},
		{"zlib.root", []string{"Skim.Keep='*_list'"}, "n float32_list[n] int64_list[n]"},
		{"types.parquet", []string{"Skim.Keep=['object*', 'float*_list']"},
			"nfloat32_list float32_list[nfloat32_list] nfloat64_list float64_list[nfloat64_list] nobject object.int16[nobject] object.float64[nobject]"},
		{"zlib.root", []string{maker, "Maker.Entry=n", "Skim.Keep=[n, '*_list']"}, "n n_ float32_list[n_] int64_list[n_]"},
		{"zlib.root", []string{maker, "Maker.Cells=int64_list", "Maker.Clusters=Hit_fit", "Skim.Keep=['Hit*', '*_list']"},
			"n float32_list[n] nint64_list int64_list[nint64_list] nHit Hit_energy[nHit] Hit_L[nHit] nHit_fit Hit_fit_energy[nHit_fit] Hit_fit_L[nHit_fit]"},
	} {
		for _, events := range []int{0, 1, 50} {
			skim := copyOf(t, testenv.Root(t, "testdata", "input", c.input), append(c.settings, noPlots, fmt.Sprint("ApplicationMgr.EvtMax=", events))...)
			if got := shapes(t, skim); got != c.want {
				t.Errorf("%d events of %s with %v:\n got %s\nwant %s", events, c.input, c.settings, got, c.want)
			}
		}
	}
}

func TestListsShareACounterOnlyIfTheyDoInEveryFile(t *testing.T) {
	type row struct {
		A []float32 `parquet:"float32_list,list"`
		B []int64   `parquet:"int64_list,list"`
	}
	later := filepath.Join(t.TempDir(), "later.parquet")
	check(t, parquet.WriteFile(later, []row{{[]float32{1}, []int64{1, 2}}}))
	inputs := fmt.Sprintf("EventSelector.Input=[%q, %q]", testenv.Root(t, "testdata", "input", "zlib.root"), later)
	skim := copyOf(t, later, inputs, "Skim.Keep='*_list'")
	equal(t, shapes(t, skim), "nfloat32_list float32_list[nfloat32_list] nint64_list int64_list[nint64_list]")
}

// merged joins skims with hadd, and gives the values that ROOT reads from some branches of the result.
func merged(t *testing.T, skims []string, branches ...string) string {
	t.Helper()
	const script = `
import sys, ROOT
file = ROOT.TFile.Open(sys.argv[1])
for name in sys.argv[2:]:
    print([[round(x) for x in getattr(event, name)] for event in file.Get("Events")])
`
	path := filepath.Join(t.TempDir(), "merged.root")
	out, err := testenv.ROOT(t, "hadd", append([]string{"-v", "0", "-ff", path}, skims...)...).CombinedOutput()
	if err == nil && len(out) == 0 {
		out, err = testenv.ROOT(t, "python", append([]string{"-c", script, path}, branches...)...).CombinedOutput()
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return strings.NewReplacer(",", "", "\n", "").Replace(string(out))
}

func TestHaddJoinsSkimsWhoseLengthsAgreeOnlyByChance(t *testing.T) {
	type row struct {
		Pt    []float64 `parquet:"jet_pt,list"`
		Truth []float64 `parquet:"jet_truth_pt,list"`
	}
	var skims []string
	for _, rows := range [][]row{
		{{[]float64{1, 2}, []float64{10, 20}}},
		{{[]float64{3, 4, 5}, []float64{30}}, {[]float64{6}, []float64{60, 61, 62}}, {[]float64{7, 8}, nil}},
	} {
		input := filepath.Join(t.TempDir(), "input.parquet")
		check(t, parquet.WriteFile(input, rows))
		skims = append(skims, copyOf(t, input))
	}
	if got, want := merged(t, skims, "jet_pt", "jet_truth_pt"), "[[1 2] [3 4 5] [6] [7 8]][[10 20] [30] [60 61 62] []]"; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestHaddJoinsTheSkimsOfParts(t *testing.T) {
	input := testenv.Root(t, "testdata", "input", "types.root")
	var parts []string
	// The first has no event, and the second only empty lists.
	for _, part := range [][2]int{{0, 0}, {0, 1}, {1, 2}, {3, 297}} {
		parts = append(parts, copyOf(t, input, fmt.Sprint("ApplicationMgr.SkipEvents=", part[0]), fmt.Sprint("ApplicationMgr.EvtMax=", part[1])))
	}
	want := make([][]int, 300)
	for i := range want {
		for j := range i % 4 {
			want[i] = append(want[i], (7*i+3*j)%101-50) // the rule of make.py
		}
	}
	if got := merged(t, parts, "int16_list", "int64_list"); got != strings.Repeat(fmt.Sprint(want), 2) {
		t.Errorf("ROOT reads %s", got)
	}
}
