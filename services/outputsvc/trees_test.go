package outputsvc_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/internal/jobtest"
)

type (
	vertex struct {
		Position [3]float32
		Tracks   []int16
		Fit      struct {
			Chi2 float64
			Name string
		}
	}
	// report has every way of nesting. testdata/read_trees.py repeats the rule of reportOf.
	report struct {
		Trigger  string
		Names    []string
		Matrix   [2][3]int32
		Layers   [][]float32
		Flags    [][][]bool
		Pairs    [2]string
		Vertices []vertex
		Mass     *float64
		Seeds    *[]uint64
	}
)

func reportOf(entry int) report {
	r := report{Trigger: strings.Repeat("μ", entry*entry), Pairs: [2]string{"a", fmt.Sprint(entry)}}
	r.Matrix[entry%2][entry%3] = int32(-entry)
	r.Names, r.Layers, r.Flags, r.Vertices = []string{}, [][]float32{}, [][][]bool{}, []vertex{}
	for i := range entry % 4 {
		v := vertex{Position: [3]float32{float32(entry), float32(i), 0.5}, Tracks: []int16{-1, int16(entry)}[:i]}
		v.Fit.Chi2, v.Fit.Name = float64(i)/4, "fit"[:i]
		r.Names, r.Vertices = append(r.Names, "name"[:i]), append(r.Vertices, v)
		r.Layers, r.Flags = append(r.Layers, v.Position[:i]), append(r.Flags, [][]bool{{true, false}, {}}[:i])
	}
	if entry%3 != 1 {
		r.Mass, r.Seeds = new(float64(entry)), &[]uint64{1 << 63}
	}
	return r
}

type reporter struct {
	core.Algorithm
	Report core.Out[report]
	Hits   core.Out[struct{ X, Y kernel.Array[float32] }]
}

func (a *reporter) Execute(evt *core.Event) error {
	a.Report.Put(evt, reportOf(int(evt.Entry())))
	a.Hits.Put(evt, struct{ X, Y kernel.Array[float32] }{kernel.Wrap(evt, []float32{1}), kernel.Wrap(evt, []float32{2, 3})})
	return nil
}

type reportChecker struct {
	core.Algorithm
	Report core.In[report]
}

func (a *reportChecker) Execute(evt *core.Event) error {
	got, _ := json.Marshal(a.Report.Get(evt))
	want, _ := json.Marshal(reportOf(int(evt.Entry())))
	if got := strings.ReplaceAll(string(got), "null", "[]"); got != strings.ReplaceAll(string(want), "null", "[]") {
		return fmt.Errorf("got %s, want %s", got, want)
	}
	return nil
}

func init() {
	core.Declare("Reporter", func() *reporter { return new(reporter) })
	core.Declare("ReportChecker", func() *reportChecker { return new(reportChecker) })
}

const reports = 30

// everyFormat runs a job with a stream of each format, and returns its output folder.
func everyFormat(t *testing.T, first string, settings ...string) (dir string, result jobtest.Result) {
	dir = t.TempDir()
	job := jobtest.Job{YAML: `
ApplicationMgr: {TopAlg: [` + first + `OutputStream/TTree, OutputStream/RNTuple, OutputStream/Parquet]}
RNTuple: {Format: RNTuple}
Parquet: {File: Parquet.parquet}`}
	return dir, job.Run(t, append(settings, "ApplicationMgr.OutputDir="+dir)...)
}

func writeReports(t *testing.T) string {
	dir, result := everyFormat(t, "Reporter, ", fmt.Sprint("ApplicationMgr.EvtMax=", reports))
	jobtest.Contains(t, result.Succeeded(t).Log, "Report_mass has missing values, which a TTree holds as NaN")
	return dir
}

func TestNestedProductsAreReadBack(t *testing.T) {
	dir := writeReports(t)
	for _, name := range []string{"Parquet.parquet", "RNTuple.root"} {
		copies, result := everyFormat(t, "ReportChecker, ", "ApplicationMgr.EvtMax=-1", "EventSelector.Input="+filepath.Join(dir, name))
		if got := result.Succeeded(t).Events.Processed; got != reports {
			t.Errorf("%s has %d events", name, got)
		}
		_, original := open(t, filepath.Join(dir, name))
		_, copied := open(t, filepath.Join(copies, name))
		for _, c := range original.Columns() {
			if !reflect.DeepEqual(valuesOf(vector(t, copied, c.Name)), valuesOf(vector(t, original, c.Name))) {
				t.Errorf("%s changes in a copy of %s", c.Name, name)
			}
		}
	}
}

func TestNestedProductsInUprootAndPyarrow(t *testing.T) {
	python := testenv.Python(t, "testdata/read_trees.py")
	python.Args = append(python.Args, writeReports(t))
	if out, err := python.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestNestedProductsInROOT(t *testing.T) {
	root := testenv.ROOT(t, "root", "-l", "-b", "-q")
	root.Args = append(root.Args, fmt.Sprintf("testdata/read_trees.C(%q)", filepath.Join(writeReports(t), "TTree.root")))
	out, err := root.CombinedOutput()
	const want = "entry 3: 18 name[2]=na matrix=-3 position=2 fit=fi layer=2 track=3 flag=1"
	if err != nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "Error") || strings.Contains(string(out), "Warning") {
		t.Errorf("%v\n%s", err, out)
	}
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestCopiesOfMissingValues(t *testing.T) {
	input := "EventSelector.Input=" + writeFile(t, "gaps.csv", "x,n\n10.5,\n,2\n,3\n")
	dir, result := everyFormat(t, "", input, "ApplicationMgr.EvtMax=-1", "TTree.Drop=n")
	if log := result.Succeeded(t).Log; strings.Count(log, "missing values") != 1 {
		t.Errorf("the log is\n%s", log)
	}
	for name, want := range map[string]string{"TTree.root": "[10.5 NaN NaN]", "RNTuple.root": "[10.5 <nil> <nil>]", "Parquet.parquet": "[10.5 <nil> <nil>]"} {
		_, table := open(t, filepath.Join(dir, name))
		if got := fmt.Sprint(valuesOf(vector(t, table, "x"))); got != want {
			t.Errorf("%s has %s, want %s", name, got, want)
		}
	}
	_, result = everyFormat(t, "", input, "ApplicationMgr.EvtMax=-1")
	jobtest.Contains(t, fmt.Sprint(result.Err), "n has a missing value, which a TTree cannot hold in int64; write Parquet or an RNTuple")
}

// The first release made the shard, of a job that copies words.csv. It lacks the column of text.
func TestWorkThatLacksColumnsWhichCanNowBeCopied(t *testing.T) {
	released, err := filepath.Abs("testdata/format1/words")
	check(t, err)
	runJob := func(dir string, settings ...string) jobtest.Result {
		job := jobtest.Job{YAML: "ApplicationMgr: {TopAlg: [OutputStream/Skim], EvtMax: -1}\nSkim: {File: skim.parquet}"}
		return job.Run(t, append(settings, "EventSelector.Input="+filepath.Join(released, "words.csv"), "ApplicationMgr.OutputDir="+dir)...).Succeeded(t)
	}
	first, second, merged := t.TempDir(), t.TempDir(), t.TempDir()
	check(t, os.CopyFS(first, os.DirFS(filepath.Join(released, "second_half"))))
	runJob(second, "OutputSvc.Shard=[0, 2]")
	log := runJob(merged, fmt.Sprintf("OutputSvc.Merge=[%s, %s]", first, second)).Log
	jobtest.Contains(t, log, "Leaving out 1 input column(s) that the stored work lacks")
	_, table := open(t, filepath.Join(merged, "skim.parquet"))
	if got := fmt.Sprint(columnNames(table), valuesOf(vector(t, table, "x"))); got != "n x[0.5 1.5 2.5 3.5]" {
		t.Errorf("the merged skim has %s", got)
	}
}
