package interfaces

import "encoding/json"

// Summary is the report that --summary writes as JSON.
type Summary struct {
	// Error is why the job did not succeed.
	Error       string       `json:"error,omitempty"`
	Events      EventSummary `json:"events"`
	LoopSeconds float64      `json:"loop_seconds"`
	// Algorithms has every algorithm and sequence, by instance name.
	Algorithms map[string]AlgorithmSummary `json:"algorithms"`
	Tasks      TaskSummary                 `json:"tasks"`
	Kernels    map[string]KernelSummary    `json:"kernels,omitempty"`
	Histograms map[string]HistogramSummary `json:"histograms"`
	// Accumulators has the totals of counters and users' accumulators, by "Component.Field".
	Accumulators map[string]json.RawMessage `json:"accumulators,omitempty"`
	// Sums has the rounded value of each core.Sum, which Accumulators gives exactly and in hexadecimal.
	// Its key is the accumulator's name and the place in its state, as in "Fit.Width.Squares[2]".
	Sums map[string]Number `json:"sums,omitempty"`
	// SkippedFiles lists the input files that EventSelector.SkipBadFiles left out.
	SkippedFiles []SkippedFile `json:"skipped_files,omitempty"`
	// Samples says for each sample, by name, how much was read and how that is scaled.
	Samples map[string]SampleSummary `json:"samples,omitempty"`
	// CutFlows has the nominal yields of each process, in a job with samples or weights.
	CutFlows []CutFlow `json:"cut_flows,omitempty"`
}

// SkippedFile is an input file that could not be opened.
type SkippedFile struct {
	Name   string `json:"name"`
	Sample string `json:"sample,omitempty"`
	Error  string `json:"error"`
}

// EventSummary counts events. Read is Processed plus Failed, unless the job was abandoned.
type EventSummary struct {
	Read      int64 `json:"read"`
	Processed int64 `json:"processed"`
	Failed    int64 `json:"failed"`
	// Resumed is how many of the events were read by earlier runs, before a checkpoint or in shards.
	Resumed int64 `json:"resumed,omitempty"`
	// Failures lists the first 1,000 failed events in input order, and FurtherFailed the entries of the rest.
	Failures      []EventFailure `json:"failures,omitempty"`
	FurtherFailed []int64        `json:"further_failed,omitempty"`
}

// EventFailure is one failed event.
type EventFailure struct {
	Entry int64  `json:"entry"`
	Error string `json:"error"`
}

// AlgorithmSummary counts the executions of an algorithm, or the decisions of a sequence.
type AlgorithmSummary struct {
	Executed int64 `json:"executed"`
	Passed   int64 `json:"passed"`
	// Repeated counts further executions, for variations. The times include them.
	Repeated int64 `json:"repeated,omitempty"`
	// Seconds is the time spent in Execute on a worker, and WaitSeconds the time without one.
	Seconds     float64 `json:"seconds,omitempty"`
	WaitSeconds float64 `json:"wait_seconds,omitempty"`
}

// TaskSummary counts kernel tasks. GPU counts only those that ran on a real GPU.
type TaskSummary struct {
	All int64 `json:"all"`
	GPU int64 `json:"gpu"`
}

// KernelSummary describes the tasks of one kernel, or of one hand-written task type.
type KernelSummary struct {
	// Tasks counts them by where they ran: "cpu", "gpu0", "host0" and so on.
	Tasks     map[string]int64 `json:"tasks"`
	Launches  int64            `json:"launches"`
	MeanBatch float64          `json:"mean_batch"`
	// BytesIn and BytesOut crossed the bus to and from devices, copied or mapped.
	BytesIn  int64 `json:"bytes_in"`
	BytesOut int64 `json:"bytes_out"`
}

// HistogramSummary holds a histogram's sums of weights. For more dimensions Counts goes row by row,
// x varying fastest, and a fill counts as underflow if it is below any axis. In JSON each sum is
// a Number.
type HistogramSummary struct {
	Counts    []float64 `json:"counts"`
	Underflow float64   `json:"underflow"`
	Overflow  float64   `json:"overflow"`
	// Means has a profile's mean for each of Counts, and 0 where that is 0.
	Means []float64 `json:"means,omitempty"`
}

type histogramJSON struct {
	Counts    []Number `json:"counts"`
	Underflow Number   `json:"underflow"`
	Overflow  Number   `json:"overflow"`
	Means     []Number `json:"means,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (h HistogramSummary) MarshalJSON() ([]byte, error) {
	type finite HistogramSummary // which is written without a call and a copy for each cell
	if text, err := json.Marshal(finite(h)); err == nil && h.Counts != nil {
		return text, nil
	}
	return json.Marshal(histogramJSON{convert[Number](h.Counts), Number(h.Underflow), Number(h.Overflow), convert[Number](h.Means)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (h *HistogramSummary) UnmarshalJSON(text []byte) error {
	var read histogramJSON
	err := json.Unmarshal(text, &read)
	*h = HistogramSummary{convert[float64](read.Counts), float64(read.Underflow), float64(read.Overflow), nil}
	if read.Means != nil {
		h.Means = convert[float64](read.Means)
	}
	return err
}

func convert[To, From ~float64](values []From) []To {
	converted := make([]To, len(values))
	for i, x := range values {
		converted[i] = To(x)
	}
	return converted
}
