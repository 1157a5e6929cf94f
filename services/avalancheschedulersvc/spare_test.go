package avalancheschedulersvc_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/services/internal/jobtest"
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

// gates has, for each job of the test below, a channel on which its event first says that it has begun
// and then waits.
var gates = [2]chan struct{}{make(chan struct{}), make(chan struct{})}

type gated struct {
	core.Algorithm
	Gate int
}

func init() { core.Declare("Gated", func() *gated { return new(gated) }) }

func (a *gated) Execute(*core.Event) error {
	gates[a.Gate] <- struct{}{}
	<-gates[a.Gate]
	return nil
}

func TestOverlappingJobsRestoreTheProcessors(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(6))
	begin := func(gate, threads int) (end func()) {
		job := app.NewJob().Set("ApplicationMgr.TopAlg=[Gated]", "ApplicationMgr.EvtMax=1", fmt.Sprint("Gated.Gate=", gate),
			fmt.Sprint("AvalancheSchedulerSvc.ThreadPoolSize=", threads), "AvalancheSchedulerSvc.SpareThreads=0")
		job.Log = io.Discard
		ended := make(chan error)
		go func() {
			_, err := job.Run(t.Context())
			ended <- err
		}()
		<-gates[gate]
		return func() {
			gates[gate] <- struct{}{}
			if err := <-ended; err != nil {
				t.Error(err)
			}
		}
	}
	endFirst, endSecond := begin(0, 3), begin(1, 2)
	both := runtime.GOMAXPROCS(0)
	endFirst()
	second := runtime.GOMAXPROCS(0)
	endSecond()
	if none := runtime.GOMAXPROCS(0); both != 3 || second != 2 || none != 6 {
		t.Errorf("%d processors with both jobs, %d with the second and %d with none", both, second, none)
	}
}

func TestEstimatedTimesAreMarked(t *testing.T) {
	for events, estimated := range map[int]bool{10: false, 20000: true} {
		r := jobtest.Job{YAML: "ApplicationMgr: {TopAlg: [Probe]}"}.Run(t, jobtest.Events(events), jobtest.Threads(2)).Succeeded(t)
		if strings.Contains(r.Log, "estimated") != estimated || r.Algorithms["Probe"].Seconds > 2*r.LoopSeconds {
			t.Errorf("%d events: %v s of work in:\n%s", events, r.Algorithms["Probe"].Seconds, r.Log)
		}
	}
}
