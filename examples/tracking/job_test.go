package tracking_test

import (
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	_ "github.com/athrun/athrun/services"

	_ "github.com/athrun/athrun/examples/tracking"
)

const (
	onCPU        = "KernelRunnerSvc.Placement=cpu"
	onDevice     = "KernelRunnerSvc.Placement=gpu"
	onHostDevice = "StreamPoolSvc.Backend=host"
	poisoned     = "KernelRunnerSvc.PoisonMemory=true"
)

func threads(n int) string { return fmt.Sprint("AvalancheSchedulerSvc.ThreadPoolSize=", n) }

func try(t testing.TB, events int, settings ...string) (*interfaces.Summary, error) {
	job := app.NewJob(testenv.Root(t, "joboptions", "tracking.yaml"))
	job.Log = io.Discard
	job.Set(fmt.Sprint("ApplicationMgr.EvtMax=", events), "ApplicationMgr.OutputDir="+t.TempDir(), "HistogramSvc.Plots=[]")
	return job.Set(settings...).Run(t.Context())
}

func run(t testing.TB, events int, settings ...string) *interfaces.Summary {
	t.Helper()
	summary, err := try(t, events, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func counter(t *testing.T, s *interfaces.Summary, name string) float64 {
	t.Helper()
	n, err := strconv.ParseFloat(string(s.Accumulators["CheckTracks."+name]), 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return n
}

// moments are those of the bins' centres; outside is the share of the fills that missed the axis.
func moments(h interfaces.HistogramSummary, low, high float64) (mean, width, outside float64) {
	var n, sum, squares float64
	for i, count := range h.Counts {
		x := low + (high-low)*(float64(i)+0.5)/float64(len(h.Counts))
		n, sum, squares = n+count, sum+count*x, squares+count*x*x
	}
	mean = sum / n
	return mean, math.Sqrt(squares/n - mean*mean), (h.Underflow + h.Overflow) / n
}

func checkPhysics(t *testing.T, s *interfaces.Summary) {
	t.Helper()
	found := counter(t, s, "Found")
	if efficiency := found / counter(t, s, "Simulated"); !(efficiency > 0.9 && efficiency <= 1) {
		t.Errorf("the efficiency is %.3f", efficiency)
	}
	for _, name := range []string{"Fakes", "Duplicates"} {
		if rate := counter(t, s, name) / found; !(rate < 0.01) {
			t.Errorf("%s are %.3f of the tracks", name, rate)
		}
	}
	for _, name := range []string{"pull_phi", "pull_z0", "pull_d0", "pull_slope", "pull_curvature"} {
		mean, width, outside := moments(s.Histograms[name], -5, 5)
		if !(math.Abs(mean) < 0.05 && math.Abs(width-1) < 0.05 && outside < 0.005) {
			t.Errorf("%s has mean %.3f and width %.3f, with %.4f beyond 5", name, mean, width, outside)
		}
	}
	if mean, _, _ := moments(s.Histograms["chi2"], 0, 4); !(math.Abs(mean-1) < 0.05) {
		t.Errorf("chi2 per degree of freedom is %.3f", mean)
	}
}

func checkSame(t *testing.T, what string, got, want *interfaces.Summary) {
	t.Helper()
	if len(want.Histograms) != 7 || counter(t, want, "Found") == 0 {
		t.Fatal("there is nothing to compare")
	}
	if !reflect.DeepEqual(got.Histograms, want.Histograms) || !reflect.DeepEqual(got.Accumulators, want.Accumulators) {
		t.Errorf("%s: the results differ from the CPU's", what)
	}
}

func TestAgainstTruth(t *testing.T) {
	for name, settings := range map[string][]string{
		"as shipped":  nil,
		"no material": {"BarrelSvc.Material=0"},
		"thick":       {"BarrelSvc.Material=0.04"},
		"coarse":      {"BarrelSvc.ResolutionRPhi=0.05", "BarrelSvc.ResolutionZ=0.2"},
		"stiff":       {"SimulateBarrel.MinPt=20"},
		"weak field":  {"BarrelSvc.Field=0.5"},
	} {
		t.Run(name, func(t *testing.T) { checkPhysics(t, run(t, 12, append(settings, onCPU)...)) })
	}
}

func TestSameOnADevice(t *testing.T) {
	const events = 12
	want := run(t, events, onCPU, threads(1))
	checkSame(t, "3 threads", run(t, events, onCPU, threads(3), poisoned), want)
	for _, n := range []int{1, 2, 5} {
		got := run(t, events, onHostDevice, onDevice, threads(n), poisoned)
		checkSame(t, fmt.Sprint("a host device and ", n, " thread(s)"), got, want)
		for name, k := range got.Kernels {
			if k.Tasks["host0"] < events || k.Tasks["cpu"] != 0 {
				t.Errorf("%s ran on %v", name, k.Tasks)
			}
			if k.BytesIn != 0 || (k.BytesOut != 0) != (name == "tracking.judgeTrack" || name == "core.FillArray") {
				t.Errorf("%s moved %d bytes in and %d out; only counts and sums should move", name, k.BytesIn, k.BytesOut)
			}
		}
	}
	mixed := run(t, events, onHostDevice, threads(2), poisoned,
		"KernelRunnerSvc.Placement=overflow", "KernelRunnerSvc.NParallelKernels=1", "KernelRunnerSvc.MaxQueuedTasks=1")
	checkSame(t, "overflow", mixed, want)
	checkSame(t, "the default placement", run(t, events, onHostDevice, threads(2), poisoned), want)
	if reflect.DeepEqual(run(t, events, onCPU, "ApplicationMgr.RandomSeed=7").Histograms, want.Histograms) {
		t.Error("another seed gives the same events")
	}
}

func TestGPUSameAsCPU(t *testing.T) {
	gpu, err := device.OpenGPU(0, device.Limits{})
	if err != nil {
		testenv.NoGPU(t, err)
	}
	if err := gpu.Close(); err != nil {
		t.Fatal(err)
	}
	const events = 600
	want := run(t, events, onCPU)
	for _, n := range []int{1, 4} {
		got := run(t, events, onDevice, threads(n), poisoned)
		if got.Tasks.GPU != want.Tasks.All {
			t.Errorf("%d of %d tasks ran on the GPU", got.Tasks.GPU, want.Tasks.All)
		}
		checkSame(t, fmt.Sprint("the GPU and ", n, " thread(s)"), got, want)
		checkPhysics(t, got)
	}
}

func TestEventsWithoutTracks(t *testing.T) {
	for name, settings := range map[string][]string{
		"empty":     {"SimulateBarrel.MeanParticles=0", "SimulateBarrel.NoiseHits=0"},
		"noise":     {"SimulateBarrel.MeanParticles=0", "SimulateBarrel.NoiseHits=700"},
		"none fire": {"SimulateBarrel.HitEfficiency=0", "SimulateBarrel.NoiseHits=0"},
	} {
		for _, where := range []string{onCPU, onHostDevice} {
			s := run(t, 3, append(settings, where, poisoned)...)
			if tracks := counter(t, s, "Found") + counter(t, s, "Fakes"); tracks != 0 {
				t.Errorf("%s, %s: %v tracks", name, where, tracks)
			}
		}
	}
}

// Loose cuts in a noisy detector do make fakes, which shows that their count can be other than 0.
func TestFakesAreCounted(t *testing.T) {
	s := run(t, 1, onCPU, "SimulateBarrel.MeanParticles=0", "SimulateBarrel.NoiseHits=3000", "FollowSeeds.MaxHoles=6")
	if counter(t, s, "Fakes") == 0 || counter(t, s, "Found") != 0 {
		t.Errorf("noise alone gives %s", s.Accumulators)
	}
}

func TestRefusals(t *testing.T) {
	for _, setting := range []string{
		"BarrelSvc.Field=0", "BarrelSvc.Material=-1", "BarrelSvc.ResolutionZ=0", "BarrelSvc.ResolutionRPhi=0",
		"SimulateBarrel.MinPt=0.1", "SimulateBarrel.MeanParticles=-1", "SimulateBarrel.NoiseHits=-1",
		"SimulateBarrel.HitEfficiency=2", "FindSeeds.MinPt=0", "FollowSeeds.MaxHoles=7",
	} {
		property := setting[strings.Index(setting, ".")+1 : strings.Index(setting, "=")]
		if _, err := try(t, 1, setting); err == nil || !strings.Contains(err.Error(), property+" is") {
			t.Errorf("%s: %v", setting, err)
		}
	}
}
