package appmgr_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
	_ "github.com/athrun/athrun/services"
)

// calls lists the steps of the job under test, as "Name.Step".
var calls struct {
	sync.Mutex
	list []string
}

// steps records its component's life cycle, and fails or panics in the step that it is told to.
type steps struct {
	FailIn, PanicIn string
	name            func() string
}

func (s *steps) step(step string) error {
	calls.Lock()
	calls.list = append(calls.list, s.name()+"."+step)
	calls.Unlock()
	switch step {
	case s.FailIn:
		return errors.New("broken")
	case s.PanicIn:
		panic("broken")
	}
	return nil
}

func (s *steps) Initialize() error { return s.step("Initialize") }
func (s *steps) Start() error      { return s.step("Start") }
func (s *steps) Stop() error       { return s.step("Stop") }
func (s *steps) Finalize() error   { return s.step("Finalize") }

type stepper interface{ step(string) error }

type stepSvc struct {
	core.Service
	steps
	Uses stepper `use:""`
}

type stepAlg struct {
	core.Algorithm
	steps
	Uses stepper `use:""`
}

func (a *stepAlg) Execute(evt *core.Event) error {
	a.Log(evt).Verbose().Msg("executing")
	a.Log(evt).Debug().Msg("executed")
	return a.step("Execute")
}

type quietMessages struct{ core.Service }

func (*quietMessages) Logger(string, interfaces.Level) zerolog.Logger { return zerolog.Nop() }

func init() {
	core.Declare("StepSvc", func() *stepSvc { s := new(stepSvc); s.name = s.Name; return s })
	core.Declare("StepAlg", func() *stepAlg { a := new(stepAlg); a.name = a.Name; return a })
	core.Declare("QuietMessages", func() *quietMessages { return new(quietMessages) })
}

// runSteps runs the algorithm C, which uses the service B, which uses A; they are listed the other way.
func runSteps(t *testing.T, log io.Writer, settings ...string) (string, *interfaces.Summary, error) {
	defer goleak.VerifyNone(t)
	calls.list = nil
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[StepAlg/C]", "ApplicationMgr.ExtSvc=[StepSvc/B, StepSvc/A]", "ApplicationMgr.EvtMax=1",
		"ApplicationMgr.OutputDir="+t.TempDir(), "C.Uses=B", "B.Uses=A").Set(settings...)
	job.Log = log
	summary, err := job.Run(t.Context())
	return strings.Join(calls.list, " "), summary, err
}

const (
	initialised = "A.Initialize B.Initialize C.Initialize "
	finalised   = "C.Finalize B.Finalize A.Finalize"
	whole       = initialised + "A.Start B.Start C.Start C.Execute C.Stop B.Stop A.Stop " + finalised
)

func TestDependenciesDecideTheOrder(t *testing.T) {
	if got, _, err := runSteps(t, io.Discard); got != whole || err != nil {
		t.Errorf("got %s: %v", got, err)
	}
}

func TestWhateverSucceededIsUndone(t *testing.T) {
	for _, c := range []struct {
		component, step, want string
		refused               bool
	}{
		{"B", "Initialize", "A.Initialize B.Initialize A.Finalize", true},
		{"B", "Start", initialised + "A.Start B.Start A.Stop " + finalised, true},
		{"C", "Execute", whole, false},
		{"B", "Stop", whole, false},
		{"B", "Finalize", whole, false},
	} {
		for _, how := range []string{"FailIn", "PanicIn"} {
			got, summary, err := runSteps(t, io.Discard, fmt.Sprintf("%s.%s=%s", c.component, how, c.step))
			if got != c.want {
				t.Errorf("%s %s: got %s", how, c.step, got)
			}
			if err == nil || errors.Is(err, app.ErrRefused) != c.refused || !strings.Contains(summary.Error, "broken") || !strings.Contains(summary.Error, c.component) {
				t.Errorf("%s %s: %v", how, c.step, err)
			}
		}
	}
}

func TestNothingStartsInARefusedJob(t *testing.T) {
	for setting, want := range map[string]string{
		"A.Uses=B":           "cycle: B -> A -> B",
		"C.Uses=MessageSvc":  "C.Uses needs a service or tool that is an appmgr_test.stepper",
		"C.Uses=Nowhere":     `unknown component type "Nowhere"`,
		"C.FailOn=Execute":   `did you mean "FailIn"?`,
		"MessageSvc.Format=": "want text or json",
	} {
		if got, _, err := runSteps(t, io.Discard, setting); got != "" || !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %s: %v", setting, got, err)
		}
	}
}

func TestMessages(t *testing.T) {
	var log strings.Builder
	if _, _, err := runSteps(t, &log, "MessageSvc.OutputLevel=ERROR", "C.OutputLevel=DEBUG"); err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(`^C +0 +\d+ +DEBUG executed\n$`).MatchString(log.String()) {
		t.Errorf("want the component, event, slot, level and text of one message, got %q", &log)
	}
	log.Reset()
	if _, _, err := runSteps(t, &log, "C.OutputLevel=DEBUG", "MessageSvc.Format=json"); err != nil {
		t.Fatal(err)
	}
	found := false
	for line := range strings.Lines(log.String()) {
		var m struct {
			Component, Level, Message string
			Event, Slot               *int
		}
		if err := json.Unmarshal([]byte(line), &m); err != nil || m.Component == "" {
			t.Errorf("%q: %v", line, err)
		}
		found = found || m.Component == "C" && m.Level == "debug" && m.Message == "executed" && m.Event != nil && m.Slot != nil
	}
	if !found {
		t.Errorf("C's message is not in %s", &log)
	}
}

func TestAStandardServiceCanBeReplaced(t *testing.T) {
	var log strings.Builder
	got, _, err := runSteps(t, &log, "ApplicationMgr.ExtSvc=[StepSvc/B, StepSvc/A, QuietMessages/MessageSvc]")
	if got != whole || err != nil || log.Len() > 0 {
		t.Errorf("got %s, %v and the log %q", got, err, &log)
	}
}
