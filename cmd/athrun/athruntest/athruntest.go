// Package athruntest runs algorithms and jobs in Go tests, on the standard services.
//
//	var cells [][]float32
//	athruntest.Run(t,
//		athruntest.Algorithm("Calibrate"),
//		athruntest.Set("Calibrate.Scale=2"),
//		athruntest.Input("RawCells", []float32{1, 2}, []float32{3}),
//		athruntest.Output("Cells", &cells))
//
// The job's log goes to the test's, and its files to a temporary folder. Tests may run in parallel.
// Except in a benchmark, the job fails if an algorithm changes a product that it reads.
package athruntest

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/appmgr"
	"github.com/athrun/athrun/internal/job/joboptions"
	_ "github.com/athrun/athrun/services" // every job needs them
)

// Option is part of the job that a test runs.
type Option struct{ apply func(*plan) }

// plan is what the options ask for.
type plan struct {
	files, algorithms, assignments []string
	inputs                         []input
	outputs                        []output
}

// File reads a job file. Several merge in order.
func File(path string) Option {
	return Option{func(p *plan) { p.files = append(p.files, path) }}
}

// Algorithm adds an algorithm, as Type or Type/Name, to TopAlg. With no [File], [Input] or other
// source of events, the job runs one empty event.
func Algorithm(name string) Option {
	return Option{func(p *plan) { p.algorithms = append(p.algorithms, name) }}
}

// Set applies assignments as the flag --set does: "Name.Property=VALUE", where the value is YAML.
// They win over every other option.
func Set(assignments ...string) Option {
	return Option{func(p *plan) { p.assignments = append(p.assignments, assignments...) }}
}

// Run runs a job, and ends the test if it is refused or fails.
func Run(t testing.TB, options ...Option) *interfaces.Summary {
	t.Helper()
	summary, err := Try(t, options...)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

// Try is Run for a job that should be refused or fail. There is a summary also with an error.
func Try(t testing.TB, options ...Option) (*interfaces.Summary, error) {
	t.Helper()
	var p plan
	if _, benchmark := t.(*testing.B); !benchmark {
		p.assignments = append(p.assignments, "ApplicationMgr.CheckProducts=true")
	}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&p)
		}
	}
	if err := guardKernels(); err != nil {
		t.Fatal(err)
	}
	id := lastID.Add(1)
	plans.Store(id, &p)
	defer plans.Delete(id)
	settings := joboptions.New()
	if err := appmgr.Diagnose(settings, p.configure(settings, id, t.TempDir())); err != nil {
		return appmgr.NewSummary(err), err
	}
	summary, err := appmgr.Run(t.Context(), settings, t.Output())
	delete(summary.Algorithms, collectorType)
	return summary, err
}

func (p *plan) configure(o *joboptions.Options, id uint64, outputDir string) error {
	var errs []error
	origin := joboptions.Origin{File: "athruntest"}
	set := func(format string, args ...any) { errs = append(errs, o.Set(fmt.Sprintf(format, args...), origin)) }
	for _, file := range p.files {
		errs = append(errs, o.LoadFile(file))
	}
	set("ApplicationMgr.OutputDir=%q", outputDir)
	for _, name := range p.algorithms {
		set("ApplicationMgr.TopAlg+=[%q]", name)
	}
	if p.inputs != nil {
		set("ApplicationMgr.EvtSel=EventSelector")
		set("EventSelector.Input=[]")
		set("EventSelector.Fallback=%s", sourceType)
		set("%s.Plan=%d", sourceType, id)
	}
	for _, assignment := range p.assignments {
		set("%s", assignment)
	}
	if p.outputs != nil {
		set("ApplicationMgr.TopAlg+=[%q]", collectorType)
		set("%s.Plan=%d", collectorType, id)
	}
	bounded := slices.ContainsFunc([][2]string{{"ApplicationMgr", "EvtMax"}, {"ApplicationMgr", "EvtSel"}, {"EventSelector", "Input"}, {"EventSelector", "Fallback"}},
		func(name [2]string) bool { _, ok := o.Get(name[0], name[1]); return ok })
	if !bounded && p.files == nil {
		set("ApplicationMgr.EvtMax=1")
	}
	return errors.Join(errs...)
}
