package joboptions_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/internal/job/joboptions"
)

// TestEveryJobStartsOrSaysWhatItNeeds tries each shipped job as a user with only the binary would.
func TestEveryJobStartsOrSaysWhatItNeeds(t *testing.T) {
	t.Setenv("TTBAR", "")
	for _, shipped := range joboptions.ShippedJobs() {
		t.Run(shipped.Name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			job := app.NewJob(shipped.Name).Set("ApplicationMgr.EvtMax=0", "ApplicationMgr.Device=cpu", "HistogramSvc.Plots=[]")
			job.Log = io.Discard
			_, err := job.Run(t.Context())
			needs := joboptions.ShippedNeeds(shipped.Name)
			switch {
			case needs == "" && err != nil:
				t.Errorf("its opening comment has no paragraph that starts with \"It needs\", yet: %v", err)
			case needs != "" && !errors.Is(err, app.ErrRefused):
				t.Errorf("it ends with %v, although: %s", err, needs)
			case needs != "" && !strings.Contains(needs, " athrun "+shipped.Name+" "):
				t.Errorf("it gives no command: %s", needs)
			}
		})
	}
}
