package interfaces

import "io"

// IApplicationMgr describes the job to its services. Its name is ApplicationMgr.
type IApplicationMgr interface {
	IService
	// Settings are the job-wide options.
	Settings() Settings
	// Graph returns the job's algorithms and products. It is ready once every component has been
	// validated, and must not be changed.
	Graph() *Graph
	// Accumulators lists the job's accumulators, histograms included, by name. It is ready when
	// Graph is.
	Accumulators() []IAccumulator
	// NewSlot makes the storage for one more event in flight.
	NewSlot(index int) *Event
	// Err is why the job has failed or been interrupted so far, or nil. A service asks in Stop or
	// Finalize, to decide whether its output is complete.
	Err() error
	// Options returns a job file in JSON with every property that can change the results, defaults
	// included. It leaves out properties tagged `provenance:"-"`.
	Options() ([]byte, error)
	// Counts returns the summary so far, without accumulators. No event may be in flight.
	Counts() *Summary
	// CarryOver adds to the summary the Counts of a run over earlier events of the same job.
	CarryOver(earlier *Summary)
}

// Settings are the options of ApplicationMgr that concern other services.
type Settings struct {
	// EvtMax is the most events to process, or -1 for all input. SkipEvents come before those. In a job
	// with samples they are -1 and 0, as the source of events applies the options within each sample.
	EvtMax, SkipEvents int64
	// OutputDir is where all outputs go. It may not exist yet.
	OutputDir string
	// Device is "auto", "cpu" or "gpu".
	Device string
	// Compare asks that every kernel task run on both a device and the CPU, and fail if they differ.
	Compare bool
	// Log is where messages go.
	Log io.Writer
}

// IAccumulator is the running total of a core.Accumulator, Counter or histogram. Its methods may
// be called only while no event is in flight.
type IAccumulator interface {
	// Name is a histogram's name, or "Component.Field".
	Name() string
	// Save returns the total as JSON. Equal totals give equal bytes.
	Save() ([]byte, error)
	// Merge adds a saved total.
	Merge(saved []byte) error
}

// IHistogram is an accumulator that is a histogram.
type IHistogram interface {
	IAccumulator
	Contents() HistogramContents
}
