package tracking_test

import (
	"io"
	"reflect"
	"runtime"
	"testing"

	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

func trigger(t *testing.T, file string, settings ...string) *interfaces.Summary {
	t.Helper()
	job := app.NewJob(testenv.Root(t, file))
	job.Log = io.Discard
	summary, err := job.Set("ApplicationMgr.EvtMax=24", "ApplicationMgr.OutputDir="+t.TempDir(), "HistogramSvc.Plots=[]").Set(settings...).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

const (
	inViews = "joboptions/regions.yaml"
	atOnce  = "bench/regions_at_once.yaml"
)

func checkSameTrigger(t *testing.T, what string, got, want *interfaces.Summary) {
	t.Helper()
	if !reflect.DeepEqual(got.Histograms, want.Histograms) || got.Algorithms["Trigger"].Passed != want.Algorithms["Trigger"].Passed {
		t.Errorf("%s: the results differ:\n%v\n%v", what, got.Histograms, want.Histograms)
	}
}

func TestRegionsEqualAPlainLoop(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("Go may fuse the plain loop's multiplications and additions")
	}
	want := trigger(t, atOnce, onCPU, "Trigger.Members=[FindRegions, LoopOverRegions, IsolatedTracks, PlotLeaders]")
	first, second := want.Algorithms["FindRegions"], want.Algorithms["IsolatedTracks"]
	if first.Passed == first.Executed || second.Passed == second.Executed || second.Passed < 5 {
		t.Fatalf("each step should pass some events and reject others: %+v, %+v", first, second)
	}
	checkSameTrigger(t, "views", trigger(t, inViews, onCPU, threads(3), poisoned), want)
	checkSameTrigger(t, "all regions at once", trigger(t, atOnce, onCPU, poisoned), want)
}

func TestRegionsOnADevice(t *testing.T) {
	want := trigger(t, inViews, onCPU, threads(1))
	checkSameTrigger(t, "the default placement", trigger(t, inViews, onHostDevice, threads(3), poisoned), want)
	// With one event at a time, launches can be shared only among its views.
	got := trigger(t, inViews, onHostDevice, onDevice, threads(1), "EventDataSvc.EventSlots=1", poisoned)
	checkSameTrigger(t, "a host device", got, want)
	if fit, views := got.Kernels["tracking.fit"], got.Algorithms["Tracking"].Executed; fit.Tasks["host0"] != views || fit.Launches > views/2 {
		t.Errorf("%d views, and the fit has %+v", views, fit)
	}
}

// The stubs of the first step should be real: nearly every region has a leading track above their cut.
func TestRegionsHaveStiffTracks(t *testing.T) {
	s := trigger(t, inViews, onCPU, "IsolatedTracks.MinTracks=0")
	pt := s.Histograms["leader_pt"]
	stiff := pt.Overflow
	for _, count := range pt.Counts[10:] { // from 5 GeV
		stiff += count
	}
	if regions := float64(s.Algorithms["Tracking"].Executed); stiff < 0.9*regions || regions < 3*24 {
		t.Errorf("%v stiff tracks in %v regions", stiff, regions)
	}
}

func TestGPURegionsSameAsCPU(t *testing.T) {
	if _, err := device.GPUs(); err != nil {
		testenv.NoGPU(t, err)
	}
	const events = "ApplicationMgr.EvtMax=600"
	want := trigger(t, inViews, events, onCPU)
	got := trigger(t, inViews, events, onDevice, poisoned)
	if got.Tasks.GPU != want.Tasks.All {
		t.Errorf("%d of %d tasks ran on the GPU", got.Tasks.GPU, want.Tasks.All)
	}
	checkSameTrigger(t, "views", got, want)
	checkSameTrigger(t, "all regions at once", trigger(t, atOnce, events, onDevice, poisoned), want)
}
