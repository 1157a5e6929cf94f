package wiring

import (
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/event/slot"
)

// AnalysisKeeper is an application manager that knows of samples, weights and variations.
type AnalysisKeeper interface {
	// Analysis is ready when the graph is, and nil if the job has none of these.
	Analysis() *analysis.Table
}

// AnalysisOf returns a job's table, or nil.
func AnalysisOf(mgr interfaces.IApplicationMgr) *analysis.Table {
	if keeper, ok := mgr.(AnalysisKeeper); ok {
		return keeper.Analysis()
	}
	return nil
}

// EventsInFlight is the most slots that a scheduler uses. Where products vary, the upper half of the
// store's numbers, before those of sub-slots, is left for variations.
func EventsInFlight(store interfaces.IEventDataSvc, mgr interfaces.IApplicationMgr) int {
	slots := store.Slots()
	if views, ok := store.(ViewStore); ok {
		slots -= views.Subslots().Blocks * SubslotBlock
	}
	if AnalysisOf(mgr).VariesProducts() {
		return slots / 2
	}
	return slots
}

// RangeKeeper is an application manager that leaves SkipEvents and EvtMax out of its Settings in a job with
// samples, where they count within each.
type RangeKeeper interface {
	RangeOfEachSample() (skip, most int64)
}

// SampleLister is the service that knows the job's samples, once it is validated.
type SampleLister interface {
	// ListSamples gives them in the order of their names, and the luminosity in inverse picobarns.
	ListSamples() (samples []interfaces.Sample, luminosity float64)
}

// VariationChooser is the service that says which variations run.
type VariationChooser interface {
	// ChooseVariations gives globs of their names, and for other globs the samples to which they are limited.
	ChooseVariations() (run []string, samples map[string][]string)
}

// PartNamer is a histogram service that names the histograms of each process and variation.
type PartNamer interface {
	// PartName takes an empty process in a job without samples, and an empty variation for the nominal.
	PartName(name, process, variation string) string
}

// AnalysisJoiner is an algorithm that has more to do in a job with samples, weights or variations.
type AnalysisJoiner interface {
	// JoinAnalysis is called once the table is complete, with the algorithm's own node.
	JoinAnalysis(table *analysis.Table, node int, layout *slot.Layout) error
}

// PassRunner is a scheduler that takes each event through the passes of package analysis.
type PassRunner interface{ RunsPasses() }
