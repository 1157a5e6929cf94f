package outputsvc_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

func init() { core.Declare("RunsReader", func() *runsReader { return &runsReader{Tree: "Runs"} }) }

// runsReader logs a tree of all files, and then that of each file as it begins.
type runsReader struct {
	core.Algorithm
	Tree          string
	Charges       core.In[[]int] `key:"Muon_charge"`
	EventSelector interfaces.IEventSelector
	IncidentSvc   interfaces.IIncidentSvc
}

func (a *runsReader) logRuns(files ...string) error {
	type run struct {
		Run          int
		GenEventSumw float64
	}
	runs, err := core.ReadTree[run](a.EventSelector, a.Tree, files...)
	a.Log(nil).Warn().Msgf("runs of %d file(s): %v", len(files), runs)
	return err
}

func (a *runsReader) Initialize() error {
	a.IncidentSvc.Listen(interfaces.BeginFile, func(i interfaces.Incident) error { return a.logRuns(i.File) })
	return a.logRuns()
}

func (*runsReader) Execute(*core.Event) error { return nil }

// mixedSkim is a job that copies files, of which those without a folder are in testdata/input/mixed.
type mixedSkim struct {
	*app.Job
	dir string
	log *bytes.Buffer
}

func newMixedSkim(t *testing.T, inputs string, settings ...string) mixedSkim {
	t.Helper()
	paths := strings.Fields(inputs)
	for i, path := range paths {
		if !filepath.IsAbs(path) {
			paths[i] = filepath.Join(testenv.Root(t, "testdata", "input", "mixed"), path)
		}
	}
	s := mixedSkim{app.NewJob().Set("ApplicationMgr.TopAlg=[OutputStream/Skim]", "MessageSvc.OutputLevel=WARNING", noPlots), t.TempDir(), new(bytes.Buffer)}
	app.SetValue(s.Job, "EventSelector", "Input", paths)
	app.SetValue(s.Job, "ApplicationMgr", "OutputDir", s.dir)
	s.Set(settings...).Log = s.log
	return s
}

func (s mixedSkim) run(t *testing.T) *interfaces.Summary {
	t.Helper()
	summary, err := s.Run(t.Context())
	check(t, err)
	return summary
}

func (s mixedSkim) warnsOnce(t *testing.T, want string) {
	t.Helper()
	if strings.Count(s.log.String(), want) != 1 {
		t.Errorf("want %q once in\n%s", want, s.log)
	}
}

func (s mixedSkim) refused(t *testing.T, wants ...string) {
	t.Helper()
	_, err := s.Run(t.Context())
	for _, want := range wants {
		if !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant a refusal with %q", err, want)
		}
	}
}

// dump gives all the values of a tree, with its columns in the order of their names.
func dump(t *testing.T, path, tree string) string {
	t.Helper()
	file, _ := open(t, path)
	table, err := file.Table(tree)
	check(t, err)
	var columns []string
	for _, c := range table.Columns() {
		columns = append(columns, fmt.Sprint(c.Name, "=", valuesOf(vector(t, table, c.Name))))
	}
	slices.Sort(columns)
	return strings.Join(columns, " ")
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestSkimsHaveTheColumnsOfAllFiles(t *testing.T) {
	const keep = "Skim.Keep=['HLT*', MET, 'Muon*', 'Tau*']"
	for _, c := range []struct{ inputs, file, format, want string }{
		{"no_events.root early.root late.root", "skim.root", "TTree", "HLT_New=[false false true true] HLT_Old=[true true true true] MET=[NaN NaN 5 6] " +
			"Muon_charge=[[1] [-1 1] [70000] [-1 1]] Muon_iso=[[] [] [1] [2 3]] Tau_pt=[[] [] [7] [8 9]] nMuon=[1 2 1 2] nMuon_iso=[0 0 1 2] nTau=[0 0 1 2]"},
		{"late.root early.root", "skim.root", "RNTuple", "HLT_New=[true true false false] HLT_Old=[true true true true] MET=[5 6 NaN NaN] " +
			"Muon_charge=[[70000] [-1 1] [1] [-1 1]] Muon_iso=[[1] [2 3] [] []] Tau_pt=[[7] [8 9] [] []]"},
		{"early.root late.root", "skim.parquet", "", "HLT_New=[<nil> <nil> true true] HLT_Old=[true true true true] MET=[<nil> <nil> 5 6] " +
			"Muon_charge=[[1] [-1 1] [70000] [-1 1]] Muon_iso=[<nil> <nil> [1] [2 3]] Tau_pt=[<nil> <nil> [7] [8 9]]"},
	} {
		s := newMixedSkim(t, c.inputs, keep, "Skim.File="+c.file, fmt.Sprintf("Skim.Format=%q", c.format))
		s.run(t)
		equal(t, dump(t, filepath.Join(s.dir, c.file), ""), c.want)
		s.warnsOnce(t, "Some input files lack 4 column(s)")
	}
}

func TestSkimsWidenInEitherOrder(t *testing.T) {
	dir := t.TempDir()
	whole, decimal := filepath.Join(dir, "whole.csv"), filepath.Join(dir, "decimal.csv")
	check(t, errors.Join(os.WriteFile(whole, []byte("x\n1\n"), 0o666), os.WriteFile(decimal, []byte("X\n2.5\n"), 0o666)))
	for inputs, want := range map[string]string{whole + " " + decimal: "x=[1 2.5]", decimal + " " + whole: "X=[2.5 1]"} {
		s := newMixedSkim(t, inputs)
		s.run(t)
		equal(t, dump(t, filepath.Join(s.dir, "Skim.root"), ""), want)
	}
	newMixedSkim(t, "late.root words.parquet").refused(t, "cannot copy MET, which Drop can leave out: it is float32", "late.root but string", "words.parquet", "Drop")
	newMixedSkim(t, "late.root words.parquet", "Skim.Drop=[MET]").run(t)
}

func TestAFileWithoutEventsDemandsNothing(t *testing.T) {
	const reader = "ApplicationMgr.TopAlg+=[RunsReader]"
	for inputs, want := range map[string]int64{"no_events.root early.root": 2, "no_events.root": 0} {
		if got := newMixedSkim(t, inputs, reader, "Skim.Keep=['*', 'Muon*']").run(t).Events.Processed; got != want {
			t.Errorf("%s gives %d events", inputs, got)
		}
	}
}

func TestTreesMustAgree(t *testing.T) {
	newMixedSkim(t, "only_runs.root early.root").refused(t, "the files' trees differ", "only_runs.root has Runs", "early.root has Events")
	newMixedSkim(t, "only_runs.root early.root:Runs").run(t)
	others := testenv.Root(t, "testdata", "input", "zlib.root") + " early.root"
	newMixedSkim(t, others).refused(t, "the files' trees differ")
	newMixedSkim(t, others+":Events").run(t)
}

func TestDropHasExceptions(t *testing.T) {
	s := newMixedSkim(t, "late.root", "Skim.Keep=[MET, 'HLT_*', HLT_Old]", "Skim.Drop=['HLT_*']")
	s.run(t)
	s.warnsOnce(t, `add "!HLT_Old" to Drop`)
	s = newMixedSkim(t, "late.root", "Skim.Keep=['HLT_*']", "Skim.Drop=['HLT_*', '!HLT_Old']")
	s.run(t)
	equal(t, dump(t, filepath.Join(s.dir, "Skim.root"), ""), "HLT_Old=[true true]")
	equal(t, s.log.String(), "")
}

const threeFiles = "early.root no_events.root late.root"

func TestSkimsCarryOtherTrees(t *testing.T) {
	const sums = " genEventSumw=[10.5 100 20.25] "
	for _, c := range []struct{ file, format, want string }{
		{"skim.root", "TTree", "LHEScaleSumw=[[] [] [0.5 2]]" + sums + "nLHEScaleSumw=[0 0 2] run=[1 3 2]"},
		{"skim.root", "RNTuple", "LHEScaleSumw=[[] [] [0.5 2]]" + sums + "nLHEScaleSumw=[0 0 2] run=[1 3 2]"},
		{"skim.parquet", "", "LHEScaleSumw=[<nil> <nil> [0.5 2]]" + sums + "nLHEScaleSumw=[<nil> <nil> 2] run=[1 3 2]"},
	} {
		s := newMixedSkim(t, threeFiles, "Skim.Keep=[HLT_Old]", "Skim.File="+c.file, fmt.Sprintf("Skim.Format=%q", c.format))
		s.run(t)
		skim := filepath.Join(s.dir, c.file)
		equal(t, dump(t, skim, "Runs"), c.want)
		equal(t, dump(t, skim, "LuminosityBlocks"), "luminosityBlock=[3 4]")
		equal(t, s.log.String(), "")

		again := newMixedSkim(t, skim)
		again.run(t)
		equal(t, dump(t, filepath.Join(again.dir, "Skim.root"), "LuminosityBlocks"), "luminosityBlock=[3 4]")
	}
	equal(t, dump(t, "testdata/format1/trees.parquet", "LuminosityBlocks"), "luminosityBlock=[3 4]")
}

func TestRangesCarryTheTreesOfTheirFiles(t *testing.T) {
	for _, c := range []struct {
		skip, most int
		want       string
	}{{0, 2, "[1 3]"}, {2, 2, "[2]"}, {1, 2, "[1 3 2]"}} {
		s := newMixedSkim(t, threeFiles, fmt.Sprint("ApplicationMgr.SkipEvents=", c.skip), fmt.Sprint("ApplicationMgr.EvtMax=", c.most))
		s.run(t)
		_, got, _ := strings.Cut(dump(t, filepath.Join(s.dir, "Skim.root"), "Runs"), "run=")
		equal(t, got, c.want)
		if warned := strings.Contains(s.log.String(), "all 4 events of their files, but only 2"); warned != (c.skip == 1) {
			t.Errorf("%v logs %s", c, s.log)
		}
	}
}

func TestShardsAndResumingCarryEachEntryOnce(t *testing.T) {
	job := func(settings ...string) mixedSkim {
		return newMixedSkim(t, threeFiles, append(settings, "ApplicationMgr.TopAlg+=[Maker, Spoiler]", "Skim.Drop=[Label]", "EventLoopMgr.MaxLead=1")...)
	}
	whole, a, b := job(), job("OutputSvc.Shard=[0, 1]"), job("OutputSvc.Shard=[1, -1]")
	merged := job(fmt.Sprintf("OutputSvc.Merge=[%q, %q]", a.dir, b.dir))
	for _, s := range []mixedSkim{whole, a, b, merged} {
		s.run(t)
	}
	sameFiles(t, merged.dir, contents(t, whole.dir))

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	setHook(t, func(*core.Event) { cancel() })
	broken := job("OutputSvc.Resume=true")
	if _, err := broken.Run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("the job ended with %v", err)
	}
	broken.run(t)
	sameFiles(t, broken.dir, contents(t, whole.dir))
}

func TestROOTMergesCarriedTrees(t *testing.T) {
	s := newMixedSkim(t, threeFiles)
	s.run(t)
	const script = `
import sys, ROOT
file = ROOT.TFile.Open(sys.argv[1])
print([run.genEventSumw for run in file.Get("Runs")], [len(event.Muon_iso) for event in file.Get("Events")])
`
	skim, joined := filepath.Join(s.dir, "Skim.root"), filepath.Join(s.dir, "joined.root")
	check(t, testenv.ROOT(t, "hadd", joined, skim, skim).Run())
	out, err := testenv.ROOT(t, "python", "-c", script, joined).CombinedOutput()
	check(t, err)
	equal(t, string(out), "[10.5, 100.0, 20.25, 10.5, 100.0, 20.25] [0, 0, 1, 2, 0, 0, 1, 2]\n")
}

func TestAlgorithmsReadOtherTrees(t *testing.T) {
	const reader = "ApplicationMgr.TopAlg=[RunsReader]"
	s := newMixedSkim(t, threeFiles, reader)
	s.run(t)
	s.warnsOnce(t, "runs of 0 file(s): [{1 10.5} {3 100} {2 20.25}]")
	s.warnsOnce(t, "runs of 1 file(s): [{2 20.25}]")
	for tree, want := range map[string]string{"Run": "early.root: cannot read the tree Run: the file has none", "LuminosityBlocks": "it has no column run"} {
		if _, err := newMixedSkim(t, "early.root", reader, "RunsReader.Tree="+tree).Run(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBadFilesAreAllNamedOrSkipped(t *testing.T) {
	dir := t.TempDir()
	good, err := os.ReadFile(testenv.Root(t, "testdata", "input", "mixed", "early.root"))
	check(t, err)
	files := map[string][]byte{"good.root": good, "cut.root": good[:len(good)/2]}
	names := []string{"missing.root", "cut.root", "good.root"}
	for i := range 8 {
		names = append(names, fmt.Sprint("empty", i, ".root"))
		files[names[len(names)-1]] = nil
	}
	files["files.list"] = []byte(strings.Join(names, "\n"))
	for name, data := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), data, 0o666))
	}
	list := filepath.Join(dir, "files.list")
	newMixedSkim(t, list).refused(t, "missing.root: no such file", "files.list:1", "cut.root: the ROOT file is truncated", "empty7.root: the file is empty", "10 of the 11", "SkipBadFiles")

	const skip = "EventSelector.SkipBadFiles=true"
	s := newMixedSkim(t, list, skip)
	summary := s.run(t)
	s.warnsOnce(t, "Going on without missing.root")
	file, _ := open(t, filepath.Join(s.dir, "Skim.root"))
	text, err := file.Provenance()
	var provenance struct{ Skipped []string }
	check(t, errors.Join(err, json.Unmarshal([]byte(text), &provenance)))
	if summary.Events.Processed != 2 || len(summary.SkippedFiles) != 10 || len(provenance.Skipped) != 10 || !strings.Contains(summary.SkippedFiles[1].Error, "truncated") {
		t.Errorf("the summary has %+v, and the provenance %s", summary, text)
	}
	newMixedSkim(t, filepath.Join(dir, "cut.root"), skip).refused(t, "truncated")
}

func TestSamplesAllowForSkippedFiles(t *testing.T) {
	input := fmt.Sprintf("Input: [%q, missing.root]", testenv.Root(t, "testdata", "input", "mixed", "early.root"))
	job := func(more string) mixedSkim {
		return newMixedSkim(t, "", "EventSelector.SkipBadFiles=true", "SampleSvc.Luminosity=21", "SampleSvc.Weight=1",
			fmt.Sprintf("SampleSvc.Samples={data: {%s}, top: {%[1]s, CrossSection: 1%s}}", input, more))
	}
	s := job("")
	summary := s.run(t)
	if top := summary.Samples["top"]; top.Scale != 2 || top.SkippedFiles != 1 || len(summary.SkippedFiles) != 2 {
		t.Errorf("the summary has %+v", summary)
	}
	s.warnsOnce(t, "1 file(s) of the collisions in data were skipped")
	equal(t, dump(t, filepath.Join(s.dir, "Skim_top.root"), "Runs"), "genEventSumw=[10.5] run=[1]")
	job(", SumOfWeights: 7").refused(t, "a SumOfWeights that is a number cannot allow")
}
