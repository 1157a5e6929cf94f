package adl_test

import (
	"encoding/json"
	"io"
	"testing"

	"github.com/athrun/athrun/core/app"
	_ "github.com/athrun/athrun/examples/adl"
	"github.com/athrun/athrun/examples/internal/answers"
	"github.com/athrun/athrun/internal/testenv"
	_ "github.com/athrun/athrun/services"
)

func TestPublicFiles(t *testing.T) {
	tested := 0
	for file, want := range answers.Read(t) {
		if want.ADL == nil {
			continue
		}
		job := app.NewJob(testenv.Root(t, "joboptions", "adl.yaml")).Set("EventSelector.Input="+testenv.Shared(t, "data", file),
			"Q6.BTag="+string(want.ADL["btag_branch"]), "ApplicationMgr.OutputDir="+t.TempDir())
		job.Log = io.Discard
		summary, err := job.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, query := range []string{"q1", "q2", "q3", "q4", "q5", "q6a", "q6b", "q7", "q8"} {
			var histogram answers.Histogram
			if err := json.Unmarshal(want.ADL[query], &histogram); err != nil {
				t.Fatal(err)
			}
			histogram.Check(t, file+" "+query, summary.Histograms[query])
		}
		if summary.Tasks.All != summary.Algorithms["Q6"].Passed {
			t.Errorf("%s: %d kernel tasks for %d events with three jets", file, summary.Tasks.All, summary.Algorithms["Q6"].Passed)
		}
		tested++
	}
	if tested != 3 {
		t.Errorf("%d files have answers, want 3", tested)
	}
}
