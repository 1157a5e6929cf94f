package adl_test

import (
	"io"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

func runJob(t *testing.T, file string, settings ...string) *interfaces.Summary {
	t.Helper()
	job := app.NewJob(file).Set("ApplicationMgr.OutputDir=" + t.TempDir()).Set(settings...)
	job.Log = io.Discard
	summary, err := job.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestRNTupleGivesWhatItsTreeGives(t *testing.T) {
	tree, folder := testenv.Shared(t, "data", "Run2012B_SingleMu_10000.root"), t.TempDir()
	runJob(t, testenv.Shared(t, "faults", "copy.yaml"), "EventSelector.Input="+tree, "Skim.Format=RNTuple", "ApplicationMgr.OutputDir="+folder)
	histograms := func(input string) any {
		return runJob(t, testenv.Root(t, "joboptions", "adl.yaml"), "EventSelector.Input="+input, "HistogramSvc.Plots=[]").Histograms
	}
	if !reflect.DeepEqual(histograms(filepath.Join(folder, "skim.root")), histograms(tree)) {
		t.Error("the histograms differ")
	}
}
