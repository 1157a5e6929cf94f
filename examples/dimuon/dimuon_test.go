package dimuon_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/core/app"
	_ "github.com/athrun/athrun/examples/dimuon"
	"github.com/athrun/athrun/examples/internal/answers"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	_ "github.com/athrun/athrun/services"
)

func run(t *testing.T, jobFile string, settings ...string) (*interfaces.Summary, string) {
	t.Helper()
	var log strings.Builder
	job := app.NewJob(testenv.Root(t, "joboptions", jobFile)).Set("ApplicationMgr.OutputDir=" + t.TempDir()).Set(settings...)
	job.Log = &log
	summary, err := job.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return summary, log.String()
}

func TestPublicFiles(t *testing.T) {
	expected := answers.Read(t)
	for file, job := range map[string]string{
		"Run2012B_SingleMu_10000.root":                                  "dimuon.yaml",
		"Run2012B_SingleMu-1000.parquet":                                "dimuon.yaml",
		"nanoAOD_2015_CMS_Open_Data_ttbar.root":                         "dimuon.yaml",
		"Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root": "dimuon.yaml",

		"Zmumu_Run2011A_masses.csv": "dimuon_csv.yaml",
		"uproot-Zmumu.root":         "dimuon_csv.yaml",
		"uproot-HZZ-zlib.root":      "dimuon_cartesian.yaml",
		"uproot-HZZ-lz4.root":       "dimuon_cartesian.yaml",
		"uproot-HZZ-lzma.root":      "dimuon_cartesian.yaml",
		"uproot-HZZ-zstd.root":      "dimuon_cartesian.yaml",
	} {
		summary, log := run(t, job, "EventSelector.Input="+testenv.Shared(t, "data", file))
		want := expected[file].Dimuon
		if got := summary.Algorithms["Dimuon"].Passed; got != want.Selected || strings.Contains(log, "toy") {
			t.Errorf("%s: selected %d events, want %d; log:\n%s", file, got, want.Selected, log)
		}
		want.Mass.Check(t, file, summary.Histograms["mass"])
	}
}

func TestToy(t *testing.T) {
	counts := func(settings ...string) []float64 {
		summary, log := run(t, "dimuon.yaml", append(settings, "ToyMuons.Events=4000")...)
		if !strings.Contains(log, "toy events, not data") {
			t.Errorf("the log does not call them toys:\n%s", log)
		}
		return summary.Histograms["mass"].Counts
	}
	whole := counts("AvalancheSchedulerSvc.ThreadPoolSize=1")
	if peak := slices.Index(whole, slices.Max(whole)); peak != 90 && peak != 91 {
		t.Errorf("the peak is at %d GeV", peak)
	}
	parts := counts("ApplicationMgr.EvtMax=1500", "AvalancheSchedulerSvc.ThreadPoolSize=4")
	for i, n := range counts("ApplicationMgr.SkipEvents=1500") {
		parts[i] += n
	}
	if !slices.Equal(parts, whole) {
		t.Errorf("two parts give %v, the whole %v", parts, whole)
	}
	if slices.Equal(counts("ApplicationMgr.RandomSeed=7"), whole) {
		t.Error("another seed gives the same events")
	}
}
