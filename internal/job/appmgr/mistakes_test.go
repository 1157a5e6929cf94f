package appmgr_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
)

type voidStep struct{ core.Service }

func (*voidStep) Initialize() {}

type britishStep struct{ core.Service }

func (*britishStep) Finalise() error { return nil }

type cutter interface{ cut() }

type cutTool struct {
	core.Tool
	Min float64
}

func (*cutTool) cut() {}

type nestedAlg struct {
	core.Algorithm
	Calib    struct{ Barrel struct{ Scale float64 } }
	Mass     core.Histogram
	Selector cutter `use:"CutTool/Loose"`
}

func (*nestedAlg) Execute(*core.Event) error { return nil }

func init() {
	core.Declare("VoidStep", func() *voidStep { return new(voidStep) })
	core.Declare("BritishStep", func() *britishStep { return new(britishStep) })
	core.Declare("CutTool", func() *cutTool { return new(cutTool) })
	core.Declare("NestedAlg", func() *nestedAlg {
		return &nestedAlg{Mass: core.Histogram{Name: "mass", X: core.Axis{Bins: 1, High: 1}}}
	})
}

func TestMistakesAreExplained(t *testing.T) {
	for setting, want := range map[string]string{
		"ApplicationMgr.ExtSvc+=[VoidStep]":    "voidStep.Initialize is a func(), and would never be called; declare it as Initialize() error",
		"ApplicationMgr.ExtSvc+=[BritishStep]": "britishStep.Finalise would never be called; the step is spelled Finalize",
		"N.calib.Barrel.Scale=2":               "N.Calib is a property, not a component; give it a value such as {Barrel: {Scale: ...}}",
		"N.Mass.X.Bins=2":                      "N.Mass is a property, not a component; give it a value such as {X: {Bins: ...}}",
		"N.Selector.Min=2":                     `never uses; did you mean "N.Loose"?`,
		"Loose.Min=2":                          `never uses; did you mean "N.Loose"?`,
	} {
		if _, _, err := runSteps(t, io.Discard, "ApplicationMgr.TopAlg+=[NestedAlg/N]", setting); !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a refusal with %q", setting, err, want)
		}
	}
}

func TestStackBeginsWhereThePanicWas(t *testing.T) {
	_, _, err := runSteps(t, io.Discard, "C.PanicIn=Execute")
	if err == nil {
		t.Fatal("the job succeeded")
	}
	if _, stack, _ := strings.Cut(err.Error(), "panic: broken\n"); !strings.HasPrefix(stack, "github.com/athrun/athrun/internal/job/appmgr_test.(*steps).step(") {
		t.Errorf("got %v", err)
	}
}
