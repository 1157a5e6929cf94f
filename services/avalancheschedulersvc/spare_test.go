package avalancheschedulersvc_test

import (
	"io"
	"runtime"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
)

type countProcessors struct {
	core.Algorithm
	Seen core.Counter
}

func init() { core.Declare("CountProcessors", func() *countProcessors { return new(countProcessors) }) }

func (a *countProcessors) Execute(evt *core.Event) error {
	a.Seen.Add(evt, int64(runtime.GOMAXPROCS(0)))
	return nil
}

func TestSpareThreadsLimitTheProcess(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	for spare, want := range map[string]string{"-1": "6", "0": "2", "1": "3", "9": "6"} {
		job := app.NewJob().Set("ApplicationMgr.TopAlg=[CountProcessors]", "ApplicationMgr.EvtMax=1",
			"AvalancheSchedulerSvc.ThreadPoolSize=2", "AvalancheSchedulerSvc.SpareThreads="+spare)
		job.Log = io.Discard
		summary, err := job.Run(t.Context())
		if got := string(summary.Accumulators["CountProcessors.Seen"]); err != nil || got != want || runtime.GOMAXPROCS(0) != 6 {
			t.Errorf("with %s spare the loop had %s processors, and %d are left: %v", spare, got, runtime.GOMAXPROCS(0), err)
		}
	}
}
