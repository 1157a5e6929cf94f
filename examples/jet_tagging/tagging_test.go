package jettagging_test

import (
	"slices"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	_ "github.com/athrun/athrun/examples/jet_tagging"
	"github.com/athrun/athrun/internal/testenv"
)

func TestBJetsScoreHighOnAnyDevice(t *testing.T) {
	t.Chdir(testenv.Root(t))
	run := func(settings ...string) (b, others []float64) {
		plots := athruntest.Run(t, athruntest.File("joboptions/jet_tagging.yaml"),
			athruntest.Set("ApplicationMgr.EvtMax=500", "HistogramSvc.Plots=[]"), athruntest.Set(settings...)).Histograms
		for i, count := range plots["score_of_b_jets"].Counts {
			b, others = append(b, float64(count)), append(others, float64(plots["score_of_other_jets"].Counts[i]))
		}
		return b, others
	}
	tagged := func(counts []float64) float64 {
		var all, high float64
		for bin, count := range counts {
			all += count
			if bin >= len(counts)/2 {
				high += count
			}
		}
		return high / all
	}
	b, others := run("KernelRunnerSvc.Placement=cpu")
	if !(tagged(b) > 0.55 && tagged(others) < 0.15) {
		t.Errorf("%.2f of the b jets and %.2f of the others score over a half", tagged(b), tagged(others))
	}
	if onDevice, _ := run("KernelRunnerSvc.Placement=gpu", "StreamPoolSvc.Backend=host"); !slices.Equal(onDevice, b) {
		t.Errorf("a device gives %v, and the CPU %v", onDevice, b)
	}
}
