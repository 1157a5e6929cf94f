package variationsvc_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
)

func newSampledJob(t *testing.T) *job {
	j := newJob(t, `
ApplicationMgr: {TopAlg: [Sequencer/All]}
All: {Sequential: true, Members: [Shift, Factor, Fill]}
Shift: {X: x, Names: [up]}
Factor: {X: truth, Names: [heavy]}
SampleSvc:
  Luminosity: 2/fb
  SumOfWeights: events
  Samples:
    low:   {Input: [DIR/a.csv], CrossSection: 4*fb, Process: w}
    high:  {Input: [DIR/b.csv], CrossSection: 0.01, Process: w, SumOfWeights: 40, Weight: other}
    model: {Input: [DIR/a.csv], CrossSection: 2*fb, Process: w, Variation: model}
    data:  {Input: [DIR/data.csv], Mask: DIR/mask.json}
`)
	j.write("a.csv", "x,truth,genWeight,Pair_a,Pair_b\n1.0,0.0,3.0,1,1\n5,4,-1,1,1\n6,0,2,1,1\n")
	j.write("b.csv", "x,truth,other,Pair_a,Pair_b\n5,0,2,1,1\n2,0,6,1,1\n")
	j.write("data.csv", "run,lumi,x,Pair_a\n7,1,5,1\n7,2,6,2\n7,3,2,3\n")
	j.write("mask.json", `{"7": [[1, 1], [3, 9]]}`)
	return j
}

func TestSamplesAreScaledAndAdded(t *testing.T) {
	// low is scaled by 8/4, high by 20/40 and model by 4/4.
	r := newSampledJob(t).run()
	r.has(t, bins{
		"Fill.H_data": {2: 1, 5: 1}, "Fill.H_w_model": {1: 3, 5: -2, 6: 2},
		"Fill.H_w": {1: 6, 2: 3, 5: -4 + 1, 6: 4}, "Fill.H_w_up": {1: 6, 2: 3, 6: -4 + 1, 7: 4}, "Fill.H_w_heavy": {1: 12, 2: 6, 5: -6 + 2, 6: 8},
	})
	want := "[{data  [{all events 0 2 2 1.4142} {All 0 2 2 1.4142} {Fill 1 2 2 1.4142}]} " +
		"{w  [{all events 0 5 12 8.124} {All 0 5 10 8.8318} {Factor 1 5 10 8.8318} {Fill 1 5 10 8.8318}]}"
	var flows []string
	for _, flow := range r.CutFlows[:2] {
		var steps []string
		for _, s := range flow.Steps {
			steps = append(steps, fmt.Sprintf("{%s %d %d %v %.5g}", s.Name, s.Depth, s.Events, float64(s.Yield), float64(s.Error)))
		}
		flows = append(flows, fmt.Sprintf("{%s %s %v}", flow.Process, flow.Variation, steps))
	}
	if got := "[" + strings.Join(flows, " "); got != want || !strings.Contains(r.log, "Yields of w model") || strings.Contains(r.log, "WARN") {
		t.Errorf("\n got %s\nwant %s\n%s", got, want, r.log)
	}
}

func TestRangeCountsWithinEachSample(t *testing.T) {
	r := newSampledJob(t).run("ApplicationMgr.EvtMax=1", "VariationSvc.Run=[]")
	// Half of high is read, and so stands for a sum of 20.
	r.has(t, bins{"Fill.H_data": {5: 1}, "Fill.H_w": {1: 8, 5: 2}, "Fill.H_w_model": {1: 4}})
	if !strings.Contains(r.log, "Only 1 of the 3 collisions in data") || r.Samples["high"].SumOfWeights != 20 {
		t.Errorf("%+v\n%s", r.Samples, r.log)
	}
	newSampledJob(t).run("ApplicationMgr.SkipEvents=2", "VariationSvc.Run=[]").has(t, bins{"Fill.H_data": {2: 1}, "Fill.H_w": {6: 8}, "Fill.H_w_model": {6: 4}})
}

func TestMaskOfOtherRunsGetsAWarning(t *testing.T) {
	j := newSampledJob(t)
	j.write("mask.json", `{"8": [[1, 9]]}`)
	if log := j.run().log; !strings.Contains(log, "None of the 3 processed event(s) of data is in its Mask") {
		t.Error(log)
	}
}

func TestLimitsToSamples(t *testing.T) {
	j := newSampledJob(t)
	j.run("Fill.Samples=[low, collisions]", "Factor.Samples=[data]", "VariationSvc.Samples={up: [high]}").
		has(t, bins{"Fill.H_data": {2: 1, 5: 1}, "Fill.H_data_heavy": {2: 2, 5: 2}, "Fill.H_w": {1: 6, 5: -2, 6: 4}})
	// A sample without a variation adds its nominal.
	if got := j.run("VariationSvc.Samples={up: [high]}").Histograms["Fill.H_w_up"].Counts[5:7]; got[0] != -4 || got[1] != 4+1 {
		t.Errorf("got %v", got)
	}
	rivals := []string{"All.Members=[Shift, Factor, Sequencer/Makers, Fill, Fill/Y]", "Makers.Members=[Step/Sim, Step/Real]", "Y.X=y", "Sim.Puts=[y]", "Sim.Samples=[simulation]"}
	if r := j.run(append(rivals, "Real.Puts=[y]", "Real.Samples=[data]")...); r.Algorithms["Sim"].Executed != 8 || r.Algorithms["Y"].Executed != 10 {
		t.Errorf("%+v", r.Algorithms)
	}
	j.refused(`Y: it reads "y", but Sim does not run for the sample data`, rivals...)
	j.refused(`did you mean "high"`, "Fill.Samples=[hihg]")
}

func TestCollisionsLackWhatOnlySimulationHas(t *testing.T) {
	j := newSampledJob(t)
	r := j.run("All.Members=[Shift, Factor, PairSum, Fill]")
	if got := r.Histograms["PairSum.PairTool.H_data"].Counts; got[1] != 1 || got[3] != 1 || !strings.Contains(r.log, "The collisions in data lack Pair_B") {
		t.Errorf("%v\n%s", got, r.log)
	}
	const withTruth = "All.Members=[Shift, Factor, Fill, Fill/Truth]"
	j.run(withTruth, "Truth.X=truth", "Truth.Samples=[simulation]")
	j.fails(`entry 0 of data (run 7, lumi 1, number 0): Truth: it reads "truth", which the sample data lacks; limit`, withTruth, "Truth.X=truth")
	j.refused(`the sample high: `, withTruth, "Truth.X=thruth")
	j.refused(`the sample data: `, withTruth, "Truth.X=truth", "Truth.Samples=[data]")
}

func TestBadSamplesAreRefused(t *testing.T) {
	j := newSampledJob(t)
	one := func(options string) string { return "SampleSvc.Samples={s: {Input: [DIR/a.csv], " + options + "}}" }
	j.refused("cannot also have --input", "EventSelector.Input=[DIR/a.csv]")
	j.refused("needs a Luminosity", "SampleSvc.Luminosity=0")
	j.refused("want a luminosity such as", "SampleSvc.Luminosity=138*fb")
	j.refused("want a positive cross-section", one("CrossSection: 5/pb"))
	j.refused("want a positive cross-section", one("CrossSection: 5*GeV"))
	j.refused("want a positive cross-section", one("CrossSection: 0"))
	j.refused("which has no nominal sample", one("CrossSection: 1, Variation: v"))
	j.refused("a SumOfWeights but no CrossSection", one("SumOfWeights: 3"))
	j.refused(`its SumOfWeights is "-3"`, one("CrossSection: 1, SumOfWeights: -3"))
	j.refused("cannot read the sum of weights Runs.genEventSumw", one("CrossSection: 1, SumOfWeights: Runs.genEventSumw"))
	j.refused(`did you mean "genWeight"`, one("CrossSection: 1, Weight: genWieght"))
	j.refused("the Mask needs run and luminosity block numbers", one("CrossSection: 1, Mask: DIR/mask.json"))
	j.refused("cannot name a process", one("Process: a/b"))
	j.refused("it has no Input", "SampleSvc.Samples={s: {CrossSection: 1}}")
	j.refused("only one has a CrossSection", "SampleSvc.Samples={s: {Input: [DIR/a.csv], CrossSection: 1}, d: {Input: [DIR/data.csv], Process: s}}")
	j.write("a.csv", "x,truth,genWeight\n1,0,inf\n")
	j.fails("its weight genWeight is +Inf")
}

// dice puts a random number and the name of the sample. At the entry in interruption, it interrupts the job.
type dice struct {
	core.Algorithm
	Throw  core.Out[float64]
	Sample core.Out[string]
}

type interrupt struct {
	entry  int64
	cancel context.CancelFunc
}

var interruption atomic.Pointer[interrupt]

func init() { core.Declare("Dice", func() *dice { return new(dice) }) }

func (a *dice) Execute(evt *core.Event) error {
	if i := interruption.Load(); i != nil && i.entry == evt.Entry() {
		i.cancel()
	}
	a.Throw.Put(evt, evt.Random().Float64())
	a.Sample.Put(evt, fmt.Sprint(evt.Sample()))
	return nil
}

func TestEachSampleHasItsOwnRandomNumbers(t *testing.T) {
	j := newSampledJob(t)
	throws := func(samples string) (numbers []float64, names []string) {
		athruntest.Run(t, athruntest.File(j.text), athruntest.Algorithm("Dice"), athruntest.Output("Throw", &numbers), athruntest.Output("Sample", &names),
			athruntest.Set("HistogramSvc.Plots=[]", strings.ReplaceAll("SampleSvc.Samples="+samples, "SAME", "{Input: ["+j.dir+"/a.csv], CrossSection: 1*nb, Process: p}")))
		return numbers, names
	}
	both, names := throws("{a: SAME, b: SAME}")
	alone, _ := throws("{b: SAME}")
	if both[0] == both[3] || !reflect.DeepEqual(both[3:], alone) || names[3] != "{b p  true 1000}" {
		t.Errorf("%v of %q, and alone %v", both, names, alone)
	}
}

type skimRow struct {
	Passed      bool    `column:"nominal_passed"`
	UpPassed    bool    `column:"up_passed"`
	X           float64 `column:"x"`
	UpX         float64 `column:"up_x"`
	Weight      float64 `column:"nominal_weight"`
	HeavyWeight float64 `column:"heavy_weight"`
	UpWeight    float64 `column:"up_weight"`
}

type readSkim struct {
	core.Algorithm
	Stored core.In[skimRow] `key:"*"`
	Row    core.Out[skimRow]
}

func init() { core.Declare("ReadSkim", func() *readSkim { return new(readSkim) }) }

func (a *readSkim) Execute(evt *core.Event) error {
	a.Row.Put(evt, a.Stored.Get(evt))
	return nil
}

const skimmed = "All.Members=[Shift, Factor, Fill, Step, OutputStream/Skim]"

func TestSkimsHoldEventsThatPassInAnyVariation(t *testing.T) {
	j := newSampledJob(t)
	for _, ending := range []string{".root", ".parquet"} {
		r := j.run(skimmed, "Fill.Least=6", "Step.Needs=[x]", "Step.Puts=[y]", "Skim.File=s"+ending, "Skim.Keep=[x, y, truth, genWeight]")
		var rows []skimRow
		athruntest.Run(t, athruntest.Algorithm("ReadSkim"), athruntest.Set("ApplicationMgr.EvtMax=-1", "EventSelector.Input=["+r.dir+"/s_low"+ending+"]"), athruntest.Output("Row", &rows))
		if got, want := fmt.Sprint(rows), "[{false true 5 6 0 0 -2} {true true 6 7 2 4 2}]"; got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
		// The skim is a sample in turn, and remembers the sum of weights of the events that it dropped.
		skim := r.dir + "/s_low" + ending
		sampleOf := func(files string) string {
			return "SampleSvc.Samples={w: {Input: [" + files + "], CrossSection: 4*fb}}"
		}
		for _, sum := range []string{"Runs.genEventSumw", "events", "genWeight"} {
			again := j.run("Fill.Least=6", "SampleSvc.SumOfWeights="+sum, sampleOf(skim))
			again.has(t, bins{"Fill.H_w": {6: 4}, "Fill.H_w_up": {6: -4, 7: 4}, "Fill.H_w_heavy": {6: 8}})
		}
		j.run("Fill.Least=6", "SampleSvc.SumOfWeights=2", sampleOf(skim), "VariationSvc.Run=[]").has(t, bins{"Fill.H_w": {6: 8}})
		j.refused("is a skim and", sampleOf(skim+", "+j.dir+"/a.csv"))
	}
	r := j.run(skimmed, "Skim.File='{sample}/s.root'", "Skim.Samples=[data, high]")
	if got := fmt.Sprint(files(t, r.dir)); !strings.Contains(got, "data/s.root") || !strings.Contains(got, "high/s.root") || strings.Contains(got, "low") {
		t.Errorf("the job wrote %s", got)
	}
}

// files gives a hash of each output.
func files(t *testing.T, dir string) map[string]string {
	found := map[string]string{}
	for _, pattern := range []string{"*.*", "*/*.*"} {
		paths, _ := filepath.Glob(filepath.Join(dir, pattern))
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			found[strings.TrimPrefix(path, dir)] = fmt.Sprintf("%.8x", sha256.Sum256(data))
		}
	}
	return found
}

func TestSameBytesOnThreadsResumedAndSharded(t *testing.T) {
	j := newSampledJob(t)
	var simulated, collisions strings.Builder
	for i := range 700 {
		fmt.Fprintf(&simulated, "%d,%v,%v,%[3]v\n", i%9, float64(i)/7, 0.1*float64(i%13-2))
		fmt.Fprintf(&collisions, "7,%d,%d\n", i%11, i%9)
	}
	j.write("a.csv", "x,truth,genWeight,other\n"+simulated.String())
	j.write("b.csv", "x,truth,genWeight,other\n1,1,1,1\n"+simulated.String())
	j.write("data.csv", "run,lumi,x\n"+collisions.String())
	with := func(more ...string) []string {
		return append(more, "All.Members=[Dice, Shift, Factor, Fill, OutputStream/Skim]", "Fill.Least=6", "ApplicationMgr.SkipEvents=10", "ApplicationMgr.EvtMax=600")
	}
	whole := j.run(with("AvalancheSchedulerSvc.ThreadPoolSize=1")...)
	want := files(t, whole.dir)
	same := func(how string, r result) {
		t.Helper()
		if got := files(t, r.dir); r.err != nil || !maps.Equal(got, want) || len(want) != 5 || !reflect.DeepEqual(r.CutFlows, whole.CutFlows) {
			t.Errorf("%s: %v\n got %v\nwant %v", how, r.err, got, want)
		}
	}
	same("on threads", j.try(with("AvalancheSchedulerSvc.ThreadPoolSize=5")...))

	dir := t.TempDir()
	for _, entry := range []int64{301, 1190} {
		ctx, cancel := context.WithCancel(t.Context())
		interruption.Store(&interrupt{entry, cancel})
		_, err := j.prepare(dir, with("OutputSvc.Resume=true", "EventLoopMgr.MaxLead=50", "AvalancheSchedulerSvc.ThreadPoolSize=3")...).Run(ctx)
		interruption.Store(nil)
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	same("resumed", j.tryIn(dir, with("OutputSvc.Resume=true")...))

	var shards []string
	for _, entries := range []string{"[0, 600]", "[600, 1500]", "[1500, 2400]"} {
		shards = append(shards, j.run(with("OutputSvc.Shard="+entries)...).dir)
	}
	same("merged", j.try(with("OutputSvc.Merge="+list(shards))...))
}
