// Package replaced_test puts a user's type in the place of each standard service. Like a user's package,
// it must import nothing internal. OutputSvc is replaced in services/outputsvc/outside.
package replaced_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	_ "github.com/athrun/athrun/examples/linear_transform"
	"github.com/athrun/athrun/interfaces"
	_ "github.com/athrun/athrun/services"
)

const events, failingEntry = 40, 7

func xOf(entry int) float64 { return float64(entry) + 0.5 }

// calls holds the names of the replacements that have done their main work.
var calls sync.Map

func called(c interfaces.IComponent) { calls.Store(c.Name(), true) }

// rows are the values that readBack has seen.
var rows []float64

func init() {
	core.Declare("Smear", func() *smear {
		return &smear{Seen: core.Histogram{Name: "seen", X: core.Axis{Bins: events, High: events}}}
	})
	core.Declare("ReadBack", func() *readBack { return new(readBack) })
}

// smear fails one event, after it has filled the histogram.
type smear struct {
	core.Algorithm
	X    core.In[float64]
	Y    core.Out[float64]
	Seen core.Histogram
}

func (a *smear) Execute(evt *core.Event) error {
	a.Seen.Fill(evt, a.X.Get(evt))
	a.Y.Put(evt, a.X.Get(evt)+evt.Random().Float64())
	if evt.Entry() == failingEntry {
		return errors.New("bad event")
	}
	return nil
}

type readBack struct {
	core.Algorithm
	Y core.In[float64]
}

func (a *readBack) Execute(evt *core.Event) error {
	rows = append(rows, a.Y.Get(evt))
	return nil
}

// run runs a job that uses every service, with the named ones replaced. It checks the counts and the
// histogram, and returns the rows that the job wrote.
func run(t *testing.T, replaced ...string) []float64 {
	dir := t.TempDir()
	input := filepath.Join(dir, "input.csv")
	text := "X\n"
	for entry := range events {
		text += fmt.Sprintln(xOf(entry))
	}
	if err := os.WriteFile(input, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	job := app.NewJob().Set("ApplicationMgr.OutputDir="+dir, "OutputStream.Keep=[\"Y\"]", "OutputStream.File=rows.parquet",
		"ApplicationMgr.TopAlg=[LinearTransformTaskExampleAlg, CPUCruncher, Smear, OutputStream]")
	standardOptions := map[string]string{
		"EventSelector":   fmt.Sprintf("EventSelector.Input=[%q]", input),
		"EventLoopMgr":    "EventLoopMgr.MaxFailedEvents=1",
		"HistogramSvc":    "HistogramSvc.Plots=[]",
		"KernelRunnerSvc": "KernelRunnerSvc.Placement=cpu",
	}
	if slices.Equal(replaced, []string{"StreamPoolSvc"}) {
		standardOptions["KernelRunnerSvc"] = "KernelRunnerSvc.Placement=gpu"
	}
	for _, name := range replaced {
		job.Set(fmt.Sprintf("ApplicationMgr.ExtSvc+=[My%s/%[1]s]", name))
		delete(standardOptions, name)
	}
	for _, assignment := range standardOptions {
		job.Set(assignment)
	}
	job.Log = io.Discard
	calls.Clear()
	summary, err := job.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range replaced {
		if _, ok := calls.Load(name); !ok {
			t.Errorf("the replacement of %s was not used", name)
		}
	}
	if got := summary.Events; got.Read != events || got.Processed != events-1 || got.Failed != 1 {
		t.Errorf("the events are %+v", got)
	}
	want := slices.Repeat([]float64{1}, events)
	want[failingEntry] = 0
	if got := summary.Histograms["seen"].Counts; !slices.Equal(got, want) {
		t.Errorf("the histogram is %v", got)
	}

	rows = nil
	reading := app.NewJob().Set("ApplicationMgr.OutputDir="+t.TempDir(), "ApplicationMgr.TopAlg=[ReadBack]", "EventDataSvc.EventSlots=1",
		fmt.Sprintf("EventSelector.Input=[%q]", filepath.Join(dir, "rows.parquet")))
	reading.Log = io.Discard
	if _, err := reading.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestAReplacedServiceGivesTheSameResults(t *testing.T) {
	want := run(t)
	if len(want) != events-1 {
		t.Fatalf("the standard services wrote %d rows", len(want))
	}
	for _, names := range []string{
		"EventLoopMgr", "AvalancheSchedulerSvc", "EventDataSvc", "PrecedenceSvc", "IncidentSvc", "MessageSvc",
		"EventSelector", "HistogramSvc", "KernelRunnerSvc", "StreamPoolSvc", "CPUCrunchSvc",
		"EventLoopMgr AvalancheSchedulerSvc EventDataSvc PrecedenceSvc IncidentSvc EventSelector KernelRunnerSvc",
	} {
		t.Run(names, func(t *testing.T) {
			got := run(t, strings.Fields(names)...)
			if !slices.Equal(got, want) {
				t.Errorf("the rows are %v, want %v", got, want)
			}
		})
	}
}

func TestALoopThatForgetsTheOutputFailsTheJob(t *testing.T) {
	job := app.NewJob().Set("ApplicationMgr.OutputDir="+t.TempDir(), "ApplicationMgr.TopAlg=[Smear]", "EventLoopMgr.Careless=true",
		"ApplicationMgr.ExtSvc=[MyEventLoopMgr/EventLoopMgr, MyEventSelector/EventSelector]")
	job.Log = io.Discard
	_, err := job.Run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "never called InputOpened") {
		t.Errorf("the error is %v", err)
	}
}
