package services_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// fault is the one place where the components below break, and how.
type fault struct{ place, how string }

var armed atomic.Pointer[fault]

// reach is called at each place. One that can return no error ignores the result.
func reach(place string) error {
	f := armed.Load()
	if f == nil || f.place != place {
		return nil
	}
	switch f.how {
	case "panic":
		panic("sabotage")
	case "Goexit":
		runtime.Goexit()
	}
	return errors.New("sabotage")
}

// faultySteps is the life cycle of a kind of component.
type faultySteps struct{ kind string }

func (s faultySteps) Validate() error   { return reach(s.kind + ".Validate") }
func (s faultySteps) Initialize() error { return reach(s.kind + ".Initialize") }
func (s faultySteps) Start() error      { return reach(s.kind + ".Start") }
func (s faultySteps) Stop() error       { return reach(s.kind + ".Stop") }
func (s faultySteps) Finalize() error   { return reach(s.kind + ".Finalize") }

type faultyText struct{}

func (*faultyText) UnmarshalText([]byte) error  { return reach("UnmarshalText") }
func (faultyText) MarshalText() ([]byte, error) { return []byte("text"), nil }

type faultyFile struct{ Path core.File }

func (*faultyFile) Load() error { return reach("loading a file") }

type faultyState struct{ N int64 }

func (s *faultyState) Add(entry int64) {
	if entry == 10 {
		_ = reach("Add")
	}
	s.N++
}

func (s *faultyState) Merge(other *faultyState) {
	_ = reach("Merge")
	s.N += other.N
}

func (s *faultyState) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, `{"N":%d}`, s.N), reach("MarshalJSON")
}

type faultyTable struct{}

func (faultyTable) Close() error { return reach("Close") }

type faultyTask struct{}

func (faultyTask) Finished(error, bool) { _ = reach("Finished") }

func (faultyTask) Execute(holder interfaces.StreamHolder) error {
	return errors.Join(reach("task"), holder.Stream().Call(func() error { return reach("stream callback") }))
}

type faultyTool struct {
	core.Tool
	faultySteps
}

func (*faultyTool) work() error { return reach("tool") }

type faultyConditions struct {
	core.Algorithm
	Table core.Condition[faultyTable]
}

func (a *faultyConditions) Execute(evt *core.Event) error {
	a.Table.Put(evt, faultyTable{}, core.Runs(1, 1))
	return reach("condition")
}

type faultyAlgorithm struct {
	core.Algorithm
	faultySteps
	Text   faultyText
	File   faultyFile
	Table  core.In[faultyTable]
	Total  core.Accumulator[int64, *faultyState]
	Helper interface{ work() error } `use:"FaultyTool/Helper"`

	ApplicationMgr  interfaces.IApplicationMgr
	IncidentSvc     interfaces.IIncidentSvc
	OutputSvc       interfaces.IOutputSvc
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

var incidentNames = []string{"BeginFile", "EndFile", "BeginRun", "EndRun", "BeginEvent", "EndEvent", "EventsRetired"}

func (a *faultyAlgorithm) Initialize() error {
	for kind, name := range incidentNames {
		a.IncidentSvc.Listen(interfaces.IncidentKind(kind), func(interfaces.Incident) error { return reach(name) })
	}
	core.Listen(a.IncidentSvc, func(faultyText) error { return reach("own incident") })
	a.OutputSvc.AddFile(a, "result.txt", func(*os.File) error { return reach("write") })
	return errors.Join(a.faultySteps.Initialize(), a.ApplicationMgr.Accumulators()[0].Merge([]byte(`{"N":0}`)))
}

func (a *faultyAlgorithm) Execute(evt *core.Event) error {
	a.Total.Add(evt, evt.Entry())
	if evt.Entry() != 3 {
		return nil
	}
	return errors.Join(reach("Execute"), a.Helper.work(), core.Fire(a.IncidentSvc, faultyText{}), a.KernelRunnerSvc.Execute(evt, faultyTask{}))
}

// faultyExtra is an auditor with contexts.
type faultyExtra struct{ core.Service }

func (*faultyExtra) StartContext(context.Context) error { return reach("StartContext") }

func (*faultyExtra) Before(a interfaces.Audit) error { return reach("before " + string(a.Step)) }
func (*faultyExtra) After(a interfaces.Audit) error  { return reach("after " + string(a.Step)) }

// faultySource is a service that gives one block, itself.
type faultySource struct {
	core.Service
	faultySteps
	delivered bool
}

func (*faultySource) Open(interfaces.InputRequest) (int64, error) { return -1, reach("Open") }
func (*faultySource) Report(*interfaces.Summary)                  { _ = reach("Report") }
func (*faultySource) Len() int                                    { return 1 << 20 }
func (*faultySource) File() string                                { return "events" }
func (*faultySource) Load(int, *core.Event) error                 { return reach("Load") }
func (*faultySource) Release()                                    { _ = reach("Release") }

func (*faultySource) ID(int) (interfaces.EventID, bool) {
	_ = reach("ID")
	return interfaces.EventID{}, false
}

func (s *faultySource) Next(context.Context) (interfaces.IEventBlock, error) {
	if s.delivered {
		return nil, io.EOF
	}
	s.delivered = true
	return s, reach("Next")
}

func init() {
	core.Declare("FaultyTool", func() *faultyTool { return &faultyTool{faultySteps: faultySteps{"tool"}} })
	core.Declare("FaultySource", func() *faultySource { return &faultySource{faultySteps: faultySteps{"service"}} })
	core.Declare("FaultyConditions", func() *faultyConditions { return new(faultyConditions) })
	core.Declare("FaultyAlgorithm", func() *faultyAlgorithm {
		_ = reach("constructor")
		return &faultyAlgorithm{faultySteps: faultySteps{"algorithm"}}
	})
	core.Declare("FaultyExtra", func() *faultyExtra { return new(faultyExtra) })
	core.Declare("NeverMade", func() *faultyTool { panic("sabotage") })
	core.Declare("MadeNil", func() *faultyTool { return nil })
}

// runFaulty also reports whether the job made its output.
func runFaulty(t *testing.T, f *fault, settings ...string) (summary *interfaces.Summary, published bool, err error) {
	armed.Store(f)
	defer armed.Store(nil)
	dir := t.TempDir()
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[FaultyAlgorithm/Alg, FaultyConditions/Cond]", "ApplicationMgr.EvtSel=FaultySource/Source",
		"ApplicationMgr.ExtSvc=[FaultyExtra]", "ApplicationMgr.OutputDir="+dir, jobtest.Events(20), jobtest.Threads(1), "Alg.Text=text",
		"StreamPoolSvc.Backend=host", "KernelRunnerSvc.Placement=gpu").Set(settings...)
	job.Log = io.Discard
	summary, err = job.Run(t.Context())
	_, missing := os.Stat(filepath.Join(dir, "result.txt"))
	return summary, missing == nil, err
}

func TestEveryCallIntoUsersCodeIsGuarded(t *testing.T) {
	if _, published, err := runFaulty(t, nil); err != nil || !published {
		t.Fatalf("without a fault: published %v, %v", published, err)
	}
	type call struct {
		place, named     string
		refused, noError bool
	}
	calls := []call{
		{place: "constructor", named: "Alg: the constructor of FaultyAlgorithm", refused: true, noError: true},
		{place: "UnmarshalText", named: "Alg.Text", refused: true},
		{place: "loading a file", named: "Alg: File: ", refused: true},
		{place: "Open", named: "EventLoopMgr (Start)", refused: true},
		{place: "Merge", named: "Alg (Initialize)", refused: true, noError: true},
		{place: "Execute", named: "Alg: "},
		{place: "tool", named: "Alg: "},
		{place: "condition", named: "Cond: "},
		{place: "Close", named: "Cond: closing a condition"},
		{place: "Add", named: "the accumulator Alg.Total", noError: true},
		{place: "MarshalJSON", named: "Alg.Total"},
		{place: "task", named: "Alg: "},
		{place: "stream callback", named: "Alg: "},
		{place: "Finished", named: "Alg: ", noError: true},
		{place: "write", named: "result.txt"},
		{place: "Report", named: "Source (Report)", noError: true},
		{place: "StartContext", named: "FaultyExtra (Start)", refused: true},
		{place: "before Start", named: "FaultyExtra: ", refused: true},
		{place: "after Initialize", named: "FaultyExtra: ", refused: true},
		{place: "before Execute"},
		{place: "after Execute"},
		{place: "own incident"},
		{place: "Next"},
		{place: "Load"},
		{place: "ID", noError: true},
		{place: "Release", noError: true},
	}
	for _, name := range incidentNames {
		calls = append(calls, call{place: name})
	}
	for kind, name := range map[string]string{"algorithm": "Alg", "tool": "Alg.Helper", "service": "Source"} {
		calls = append(calls, call{place: kind + ".Validate", named: name + ": ", refused: true})
		for i, step := range []string{"Initialize", "Start", "Stop", "Finalize"} {
			calls = append(calls, call{place: kind + "." + step, named: name + " (" + step + ")", refused: i < 2})
		}
	}
	for _, c := range calls {
		for how, cause := range map[string]string{"error": "sabotage", "panic": "panic: sabotage", "Goexit": "runtime.Goexit was called"} {
			if how == "error" && c.noError {
				continue
			}
			t.Run(c.place+"/"+how, func(t *testing.T) {
				summary, published, err := runFaulty(t, &fault{c.place, how})
				if err == nil || errors.Is(err, app.ErrRefused) != c.refused || summary.Error != err.Error() {
					t.Fatalf("got %v, and in the summary %q", err, summary.Error)
				}
				jobtest.Contains(t, err.Error(), cause, c.named)
				// The summary is made after the files, and a component may be finalised after them.
				if published && c.place != "MarshalJSON" && !strings.HasSuffix(c.place, ".Finalize") {
					t.Error("the failed job has made its output")
				}
			})
		}
	}
}

// With many events the value reaches the total during a later event, and with few after the loop.
func TestAFailedAccumulatorFailsTheJobAndNoEvent(t *testing.T) {
	for _, events := range []int{20, 1 << 20} {
		summary, published, err := runFaulty(t, &fault{"Add", "panic"}, jobtest.Events(events), "EventLoopMgr.MaxFailedEvents=5")
		if err == nil || strings.Count(err.Error(), "the accumulator Alg.Total could not add a value: panic: sabotage") != 1 {
			t.Fatalf("%d events: %v", events, err)
		}
		if published || summary.Events.Failed > 0 || summary.Events.Read == 1<<20 || summary.Accumulators["Alg.Total"] != nil {
			t.Errorf("%d events: published %v, %+v", events, published, summary)
		}
	}
}

func TestAFaultyConstructorRefusesOnlyItsJobs(t *testing.T) {
	for name, cause := range map[string]string{"NeverMade": "panic: sabotage", "MadeNil": "it returned nil"} {
		_, _, err := runFaulty(t, nil, "Alg.Helper="+name)
		if !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), "the constructor of "+name+": "+cause) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
