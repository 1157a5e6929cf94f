package interfaces

// Sample is a set of input files that are normalised together. The job file lists them in SampleSvc.Samples.
type Sample struct {
	// Process names the histograms that the sample adds to. Variation is empty unless the whole sample is
	// a variation of that process.
	Name, Process, Variation string
	// Simulated is false for collisions, which have no CrossSection. That is in picobarns.
	Simulated    bool
	CrossSection float64
}

// ISplitHistogram is a histogram of a job with samples, weights or variations. Its Contents are the sum
// of the simulated processes' nominal parts, or of all nominal parts if none is simulated.
type ISplitHistogram interface {
	IHistogram
	Split() HistogramSplit
}

// HistogramSplit is a histogram for each process and variation.
type HistogramSplit struct {
	// Parts go process by process, each with its nominal first. A variation that cannot change the
	// histogram has no part.
	Parts []HistogramPart
	// Luminosity is in inverse picobarns, and 0 in a job without simulated samples.
	Luminosity float64
	// Partial means that only some of the collisions were read, while simulation is scaled to them all.
	Partial bool
}

// HistogramPart is one process in one variation, scaled to the luminosity. Its Name follows HistogramSvc.Layout.
type HistogramPart struct {
	HistogramContents
	// Variation is empty for the nominal, and Process in a job without samples.
	Process, Variation string
	Simulated          bool
}

// SampleSummary says how a sample was normalised.
type SampleSummary struct {
	Process   string `json:"process"`
	Variation string `json:"variation,omitempty"`
	// CrossSection is in picobarns, and 0 for collisions.
	CrossSection float64 `json:"cross_section,omitempty"`
	// Entries is the number of events in the sample's files, of which Processed were read and succeeded.
	Entries   int64 `json:"entries"`
	Processed int64 `json:"processed"`
	// SkippedFiles counts those that could not be opened. Entries has none of theirs.
	SkippedFiles int `json:"skipped_files,omitempty"`
	// SumOfWeights is the share of the sample's sum that belongs to those events.
	SumOfWeights Number `json:"sum_of_weights"`
	// Scale multiplies each event's weight: cross-section × luminosity / SumOfWeights, or 1 for collisions.
	Scale Number `json:"scale"`
}

// CutFlow is how much of one process passes each algorithm and sequence.
type CutFlow struct {
	Process string `json:"process"`
	// Variation is empty unless the samples are a variation of the process.
	Variation string `json:"variation,omitempty"`
	// Steps follow the control flow. The first, named "all events", has those inside the samples' masks.
	Steps []CutFlowStep `json:"steps"`
}

// CutFlowStep is the events that passed one algorithm or sequence.
type CutFlowStep struct {
	Name string `json:"name"`
	// Depth counts the sequences above it.
	Depth  int   `json:"depth"`
	Events int64 `json:"events"`
	// Yield is their scaled weight, with the factors that would weigh a fill there. Error is its statistical error.
	Yield Number `json:"yield"`
	Error Number `json:"error"`
}
