package joboptions_test

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/internal/job/properties"
	"github.com/athrun/athrun/internal/wiring"
	_ "github.com/athrun/athrun/joboptions"
	_ "github.com/athrun/athrun/services"
)

// neighbour shares a job with the component under test, and fails in one step.
type neighbour struct {
	core.Algorithm
	FailIn string
}

func init() { core.Declare("Neighbour", func() *neighbour { return new(neighbour) }) }

var errNeighbour = errors.New("the neighbour has failed")

func (n *neighbour) step(name string) error {
	if name == n.FailIn {
		return errNeighbour
	}
	return nil
}

func (n *neighbour) Validate() error           { return n.step("Validate") }
func (n *neighbour) Initialize() error         { return n.step("Initialize") }
func (n *neighbour) Start() error              { return n.step("Start") }
func (n *neighbour) Execute(*core.Event) error { return nil }
func (n *neighbour) Stop() error               { return n.step("Stop") }

// placements puts a type in a job without events, with what it needs beyond its defaults.
func placements(typ wiring.Type) []string {
	if typ.Kind == wiring.Service {
		return []string{"ApplicationMgr.TopAlg=[Neighbour]", "ApplicationMgr.ExtSvc=['" + typ.Name + "']"}
	}
	settings := []string{"ApplicationMgr.TopAlg=['" + typ.Name + "', Neighbour]"}
	if typ.Name == "TiledGemmExampleAlg" {
		settings = append(settings, typ.Name+".Size=16") // its default takes most of this test's time
	}
	return settings
}

// TestEveryComponentKeepsTheLifeCycle takes each type of the standard binary through a job that ends
// after each step in turn. A type may refuse its defaults or its lack of input, but with an error.
func TestEveryComponentKeepsTheLifeCycle(t *testing.T) {
	types, completed := wiring.Types(), 0
	for _, typ := range types {
		t.Run(typ.Name, func(t *testing.T) {
			if _, err := properties.DefaultSettings(typ); err != nil {
				t.Fatal(err)
			}
			if first, second := typ.New(), typ.New(); first == second {
				t.Error("the constructor returns one instance twice")
			}
			if typ.Kind == wiring.Tool || typ.Name == "Neighbour" {
				return // a tool lives in its owner's job
			}
			for _, step := range []string{"Validate", "Initialize", "Start", "Stop", "none"} {
				if endAt(t, typ, step) == nil {
					completed++
				}
			}
		})
	}
	if completed < len(types)/3 {
		t.Errorf("only %d of %d types came through a whole job", completed, len(types))
	}
}

func endAt(t *testing.T, typ wiring.Type, step string) error {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	dir := t.TempDir()
	job := app.NewJob().Set("ApplicationMgr.EvtMax=0", "ApplicationMgr.Device=cpu", "ApplicationMgr.OutputDir="+dir, "Neighbour.FailIn="+step).Set(placements(typ)...)
	job.Log = io.Discard
	_, err := job.Run(t.Context())
	if err == nil {
		if step != "none" {
			t.Errorf("%s: the neighbour's failure is lost", step)
		}
		return nil
	}
	if strings.Contains(err.Error(), "panic:") || !errors.Is(err, errNeighbour) && !errors.Is(err, app.ErrRefused) {
		t.Errorf("%s: %v", step, err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%s: the failed job has left %v", step, left)
	}
	return err
}
