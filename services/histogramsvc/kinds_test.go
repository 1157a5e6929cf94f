package histogramsvc_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

func init() {
	core.Declare("AllKinds", func() *allKinds {
		x, y := core.Axis{Label: "x", Bins: 4, High: 4}, core.Axis{Label: "y", Edges: []float64{0, 1, 3, 5}}
		channel := core.Axis{Label: "Channel", BinLabels: []string{"ee", "e#mu", "#mu#mu"}}
		return &allKinds{
			Labelled: core.Histogram{Name: "labelled", X: channel},
			Cube:     core.Histogram3D{Name: "cube", X: x, Y: y, Z: channel},
			Profile:  core.Profile{Name: "profile", X: x, ValueLabel: "value"},
			Map:      core.Profile2D{Name: "map", X: x, Y: y, ValueLabel: "value"},
			Scale:    1,
		}
	})
}

// allKinds makes the fills that testdata/kinds.py repeats.
type allKinds struct {
	core.Algorithm
	Labelled core.Histogram
	Cube     core.Histogram3D
	Profile  core.Profile
	Map      core.Profile2D
	Scale    float64
}

func (a *allKinds) Execute(evt *core.Event) error {
	n := evt.Entry()
	x, y, value, weight := float64(n%11)/2-0.7, float64(n%13)/2-0.3, a.Scale*float64(n%17)/3, float64(n%7)/5-0.1
	channel := []string{"ee", "e#mu", "#mu#mu"}[n%5%3]
	a.Labelled.Fill(evt, a.Labelled.X.At(channel))
	a.Cube.FillWeighted(evt, x, y, a.Cube.Z.At(channel), weight)
	a.Profile.FillWeighted(evt, x, value, weight)
	a.Map.Fill(evt, x, y, value)
	return nil
}

func allKindsJob(folder string, settings ...string) []athruntest.Option {
	return []athruntest.Option{athruntest.Algorithm("AllKinds"), athruntest.Set("ApplicationMgr.EvtMax=3000", "HistogramSvc.Formats=[png, pdf]", "ApplicationMgr.OutputDir="+folder), athruntest.Set(settings...)}
}

func runAllKinds(t *testing.T, settings ...string) (folder string, summary *interfaces.Summary) {
	folder = t.TempDir()
	return folder, athruntest.Run(t, allKindsJob(folder, settings...)...)
}

func TestROOTAndUprootReadEveryKind(t *testing.T) {
	python := os.Getenv("ATHRUN_TEST_PYTHON")
	if python == "" {
		testenv.Missing(t, "needs ATHRUN_TEST_PYTHON, a Python with uproot")
	}
	folder, _ := runAllKinds(t, "HistogramSvc.Plots=[]")
	args := []string{"-B", "testdata/kinds.py", filepath.Join(folder, "histograms.root")}
	for _, command := range []*exec.Cmd{exec.Command(python, append(args, "uproot")...), testenv.ROOT(t, "python", append(args, "ROOT")...)} {
		if out, err := command.CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("%v: %v\n%s", command.Args, err, out)
		}
	}
}

func TestShardsAndThreadsGiveTheSameFiles(t *testing.T) {
	whole, summary := runAllKinds(t, "AvalancheSchedulerSvc.ThreadPoolSize=1")
	first, _ := runAllKinds(t, "OutputSvc.Shard=[0, 1234]", "AvalancheSchedulerSvc.ThreadPoolSize=3")
	second, _ := runAllKinds(t, "OutputSvc.Shard=[1234, -1]")
	merged, _ := runAllKinds(t, fmt.Sprintf("OutputSvc.Merge=[%q, %q]", first, second))
	for _, name := range []string{"histograms.root", "labelled.png", "cube.png", "cube.pdf", "profile.pdf", "map.png", "map.pdf"} {
		want, err := os.ReadFile(filepath.Join(whole, name))
		got, _ := os.ReadFile(filepath.Join(merged, name))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs: %v", name, err)
		}
	}
	if counts := summary.Histograms["labelled"].Counts; !slices.Equal(counts, []float64{1200, 1200, 600}) {
		t.Errorf("the labelled bins hold %v", counts)
	}
	if means := summary.Histograms["profile"].Means; len(means) != 4 || means[0] < 2.5 || means[0] > 2.8 {
		t.Errorf("the means are %v, want about 8/3", means)
	}
}

func TestMistakes(t *testing.T) {
	for setting, want := range map[string]string{
		"AllKinds.Labelled={X: {BinLabels: [ee, e#nu]}}": `"e#mu" is not among the histogram's BinLabels ["ee" "e#nu"]; did you mean "e#nu"?`,
		"AllKinds.Cube={Z: {BinLabels: [a, b, a]}}":      `axis Z needs BinLabels that differ and are not empty, but has "a"`,
		"AllKinds.Cube={X: {Bins: 1000000}}":             "it has more than 16777216 cells",
		"HistogramSvc.Formats=[jpg]":                     `the Formats have "jpg"; want png, pdf or both`,
		"AllKinds.Scale=1e308":                           `the profile "profile" is filled with the value +Inf`,
	} {
		if _, err := athruntest.Try(t, allKindsJob(t.TempDir(), setting)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", setting, err, want)
		}
	}
}

func TestEveryKindIsWeighedAndDrawnInEachVariation(t *testing.T) {
	_, plain := runAllKinds(t, "HistogramSvc.Plots=[]")
	folder, varied := runAllKinds(t, "ApplicationMgr.TopAlg=[Sequencer/Both]", "Both.Members=[ConstantWeight, AllKinds]", "Both.Sequential=true",
		"ConstantWeight.Variations={twice_up: 2}", "HistogramSvc.Formats=[]")
	for _, name := range []string{"labelled", "cube", "profile", "map"} {
		nominal, twice := plain.Histograms[name], varied.Histograms[name+"_twice_up"]
		doubled := slices.EqualFunc(nominal.Counts, twice.Counts, func(a, b float64) bool { return 2*a == b })
		if !doubled || !slices.Equal(nominal.Means, twice.Means) {
			t.Errorf("%s is %v, and with twice the weight %v", name, nominal, twice)
		}
		if _, err := os.Stat(filepath.Join(folder, name+".pdf")); err != nil {
			t.Error(err)
		}
	}
}

func TestManyPlotsAreDrawnOnlyOnRequest(t *testing.T) {
	for plots, want := range map[string]int{"*": 0, "cube": 1} {
		folder, _ := runAllKinds(t, "HistogramSvc.MaxPlots=1", fmt.Sprintf("HistogramSvc.Plots=[%q]", plots))
		drawn, _ := filepath.Glob(filepath.Join(folder, "*.png"))
		if _, err := os.Stat(filepath.Join(folder, "histograms.root")); err != nil || len(drawn) != want {
			t.Errorf("Plots of %s drew %v: %v", plots, drawn, err)
		}
	}
}
