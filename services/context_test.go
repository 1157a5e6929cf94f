package services_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// patient waits at one step until its context ends.
type patient struct {
	core.Algorithm
	WaitAt string
}

var (
	whileWaiting func()
	tidied       []string // the steps whose context had not ended
)

func (a *patient) wait(ctx context.Context, step string) error {
	if step == a.WaitAt {
		whileWaiting()
		<-ctx.Done()
	}
	return ctx.Err()
}

func (a *patient) tidy(ctx context.Context, step string) error {
	err := a.wait(ctx, step)
	if err == nil {
		tidied = append(tidied, step)
	}
	return err
}

func (a *patient) InitializeContext(ctx context.Context) error { return a.wait(ctx, "Initialize") }
func (a *patient) StartContext(ctx context.Context) error      { return a.wait(ctx, "Start") }
func (a *patient) StopContext(ctx context.Context) error       { return a.tidy(ctx, "Stop") }
func (a *patient) FinalizeContext(ctx context.Context) error   { return a.tidy(ctx, "Finalize") }
func (a *patient) ExecuteContext(ctx context.Context, _ *core.Event) error {
	return a.wait(ctx, "Execute")
}

func init() { core.Declare("Patient", func() *patient { return new(patient) }) }

func TestContextsEndOnASignalOrATimeout(t *testing.T) {
	const yaml = `{ApplicationMgr: {TopAlg: [Patient], EvtMax: 1}, Patient: {Blocking: true}}`
	signal := errors.New("the signal")
	for step, wantTidied := range map[string]string{"Initialize": "[]", "Start": "[Finalize]", "Execute": "[Stop Finalize]", "Stop": "[Finalize]", "Finalize": "[Stop]"} {
		ctx, cancel := context.WithCancelCause(t.Context())
		whileWaiting, tidied = func() { cancel(signal) }, nil
		// The event that gave up must not pass for one that may be skipped.
		r := jobtest.Job{YAML: yaml, Context: ctx}.Run(t, "Patient.WaitAt="+step, "EventLoopMgr.MaxFailedEvents=5")
		if !errors.Is(r.Err, signal) || fmt.Sprint(tidied) != wantTidied {
			t.Errorf("a signal in %s gave %v, and tidied %v", step, r.Err, tidied)
		}

		property := "ApplicationMgr.StepTimeout"
		if step == "Execute" {
			property = "AvalancheSchedulerSvc.Timeout"
		}
		whileWaiting, tidied = func() {}, nil
		r = jobtest.Job{YAML: yaml}.Run(t, "Patient.WaitAt="+step, property+"=300ms")
		if !errors.Is(r.Err, context.DeadlineExceeded) || !strings.Contains(r.Err.Error(), "it took over 300ms") || fmt.Sprint(tidied) != wantTidied {
			t.Errorf("a timeout in %s gave %v, and tidied %v", step, r.Err, tidied)
		}
	}
}
