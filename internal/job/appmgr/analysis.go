package appmgr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/job/variations"
	"github.com/athrun/athrun/internal/wiring"
)

var (
	_ wiring.AnalysisKeeper = (*manager)(nil)
	_ wiring.RangeKeeper    = (*manager)(nil)
	_ wiring.Ledger         = (*analysis.CutFlow)(nil)
)

// Analysis implements wiring.AnalysisKeeper.
func (m *manager) Analysis() *analysis.Table { return m.analysis }

// RangeOfEachSample implements wiring.RangeKeeper.
func (m *manager) RangeOfEachSample() (skip, most int64) { return m.SkipEvents, m.EvtMax }

// wholeRange is the range of events for the loop, which sees the samples' own ranges as one input.
func (m *manager) wholeRange() (skip, most int64) {
	if _, ok := m.job.Component(resolve.SampleService).(wiring.SampleLister); ok {
		return 0, -1
	}
	return m.SkipEvents, m.EvtMax
}

// analyse makes the job's table, if it has samples, weights or variations. The plan must be connected.
func (j *Job) analyse(p *plan.Plan) []error {
	m := j.mgr
	options := variations.Options{Run: []string{"*"}}
	if lister, ok := j.Component(resolve.SampleService).(wiring.SampleLister); ok {
		options.Samples, options.Luminosity = lister.ListSamples()
	}
	if chooser, ok := j.Component(resolve.VariationService).(wiring.VariationChooser); ok {
		options.Run, options.Limits = chooser.ChooseVariations()
	}
	table, errs := variations.Build(p, &m.graph, options)
	if table == nil || len(errs) > 0 {
		return errs
	}
	for _, in := range j.components.Shared {
		_, schedules := in.Component.(interfaces.IScheduler)
		if _, can := in.Component.(wiring.PassRunner); schedules && !can {
			errs = append(errs, fmt.Errorf("a job with samples, weights or variations needs the standard scheduler, and %s is a %s", in.Name, in.Type.Name))
		}
	}
	table.PartName = defaultPartName
	if namer, ok := j.Component("HistogramSvc").(wiring.PartNamer); ok {
		table.PartName = namer.PartName
	}
	table.Reserve(&m.layout)
	for i, node := range p.Nodes {
		if len(node.Instances) == 0 {
			continue
		}
		if joiner, ok := node.Instances[0].(wiring.AnalysisJoiner); ok {
			errs = append(errs, node.Blame(joiner.JoinAnalysis(table, i, &m.layout))...)
		}
	}
	m.analysis = table
	return errs
}

// defaultPartName serves a job whose HistogramSvc has been replaced.
func defaultPartName(name, process, variation string) string {
	return strings.Join(slices.DeleteFunc([]string{name, process, variation}, func(part string) bool { return part == "" }), "_")
}

// checkHistograms refuses variations that change no histogram, and parts that would have one name.
func (j *Job) checkHistograms() error {
	table := j.mgr.analysis
	if table == nil {
		return nil
	}
	errs := variations.CheckUse(table, slices.ContainsFunc(table.Graph.Nodes, wiring.IsCollector))
	described := map[string]string{}
	for _, split := range table.Splits {
		for _, part := range split.Parts() {
			description := strings.TrimSpace(strings.Join([]string{split.Name(), part.Process, part.Variation}, " "))
			if other, taken := described[part.Name]; taken {
				clash := fmt.Errorf("two histograms would be named %q: those of %q and of %q; rename one, or change HistogramSvc.Layout", part.Name, other, description)
				return errors.Join(joinDistinct(errs), clash)
			}
			described[part.Name] = description
		}
	}
	return joinDistinct(errs)
}

// addYields puts the samples and cut flows in a summary.
func addYields(s *interfaces.Summary, flow *analysis.CutFlow) {
	s.Samples, s.CutFlows = flow.Samples(), flow.Flows()
	delete(s.Samples, "") // the one of a job without samples
}
