package analysis

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/exact"
)

// CutFlow counts and weighs each sample's events, and so also knows the samples' scales. It is an
// accumulator, so it survives resuming and sharding. Its totals are read while no event is in flight.
type CutFlow struct {
	table   *Table
	journal *slot.Journal[passage]
	// Threads add to whichever of the parts is free. Flush moves those into total.
	parts []*lockedTally
	total tally
	mu    sync.Mutex // guards total
}

// passage is one event's passing of one step.
type passage struct {
	sample, step int32
	weight       float64
}

// tally has the steps of each sample, or nil for one that it has not seen. There is a step for each node,
// and then those below.
type tally [][]step

const (
	insideMask = iota // all events that reach the graph
	processed         // all that succeed, weighed by what they add to a sum of weights over the events read
	extraSteps
)

// step is saved as it is.
type step struct {
	Events int64
	W, W2  exact.Sum
}

type lockedTally struct {
	mu sync.Mutex
	tally
}

func newCutFlow(t *Table, layout *slot.Layout) *CutFlow {
	f := &CutFlow{table: t, total: make(tally, len(t.Samples))}
	f.journal = slot.NewJournal[passage](layout, f, false)
	for sample := range f.total {
		f.total[sample] = make([]step, len(t.Nodes)+extraSteps)
	}
	for range runtime.GOMAXPROCS(0) {
		part := cacheline.New[lockedTally]()
		part.tally = make(tally, len(t.Samples))
		f.parts = append(f.parts, part)
	}
	return f
}

// record notes an event whose nominal pass has ended.
func (f *CutFlow) record(e *Event) {
	s, sample, nodes := e.slot, int32(e.sample.Index), int32(len(e.Decisions))
	f.journal.Add(s, passage{sample, nodes + processed, s.Draw.Counted})
	if s.Draw.Masked {
		return
	}
	f.journal.Add(s, passage{sample, nodes + insideMask, generatorWeight(s)})
	for node, decision := range e.Decisions {
		if decision == Passed && !f.table.Nodes[node].OnlyVaries {
			f.journal.Add(s, passage{sample, int32(node), e.Weight(node, Nominal)})
		}
	}
}

// Batch implements slot.Sink.
func (*CutFlow) Batch() int { return 256 }

// Take implements slot.Sink.
func (f *CutFlow) Take(passages []passage) {
	part := f.lockPart()
	defer part.mu.Unlock()
	for _, p := range passages {
		if part.tally[p.sample] == nil {
			part.tally[p.sample] = cacheline.Slice[step](len(f.table.Nodes) + extraSteps)
		}
		s := &part.tally[p.sample][p.step]
		s.Events++
		if p.weight != 0 {
			s.W.Add(p.weight)
			s.W2.Add(p.weight * p.weight)
		}
	}
}

func (f *CutFlow) lockPart() *lockedTally {
	first := rand.IntN(len(f.parts))
	for i := range f.parts {
		if part := f.parts[(first+i)%len(f.parts)]; part.mu.TryLock() {
			return part
		}
	}
	f.parts[first].mu.Lock()
	return f.parts[first]
}

func (t tally) merge(other tally) {
	for sample, steps := range other {
		for i := range steps {
			to, from := &t[sample][i], &steps[i]
			to.Events += from.Events
			to.W.Merge(&from.W)
			to.W2.Merge(&from.W2)
		}
	}
}

// Name implements interfaces.IAccumulator. No histogram's name has a semicolon, nor a component's a space.
func (*CutFlow) Name() string { return "samples; cut flows" }

// Flush completes the total. Once it has, several goroutines may read that.
func (f *CutFlow) Flush() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.journal.Flush()
	for _, part := range f.parts {
		f.total.merge(part.tally)
		clear(part.tally)
	}
}

// Save implements interfaces.IAccumulator.
func (f *CutFlow) Save() ([]byte, error) {
	f.Flush()
	return json.Marshal(f.total)
}

// Merge implements interfaces.IAccumulator.
func (f *CutFlow) Merge(saved []byte) error {
	var samples tally
	if err := json.Unmarshal(saved, &samples); err != nil {
		return fmt.Errorf("reading the saved cut flows: %w", err)
	}
	if !slices.EqualFunc(samples, f.total, func(a, b []step) bool { return len(a) == len(b) }) {
		return errors.New("the saved cut flows are of other samples or algorithms")
	}
	f.total.merge(samples)
	return nil
}

// Samples says by name how each sample is normalised.
func (f *CutFlow) Samples() map[string]interfaces.SampleSummary {
	f.Flush()
	summaries := make(map[string]interfaces.SampleSummary, len(f.total))
	for i, sample := range f.table.Samples {
		summaries[sample.Name] = f.normalise(sample, &f.total[i][len(f.table.Nodes)+processed])
	}
	return summaries
}

// normalise allows for the events that were not read or that failed. A sample without weight has the scale 0.
func (f *CutFlow) normalise(sample *Sample, read *step) interfaces.SampleSummary {
	sum, scale := float64(read.Events), 1.0
	if sample.Simulated {
		sum, scale = sample.SumOfWeights, 0
		if sample.Counted {
			sum = read.W.Value()
		} else if read.Events < sample.Entries {
			sum *= float64(read.Events) / float64(sample.Entries)
		}
		if sum != 0 {
			scale = sample.CrossSection * f.table.Luminosity / sum
		}
	}
	return interfaces.SampleSummary{
		Process: sample.Process, Variation: sample.Variation, CrossSection: sample.CrossSection,
		SkippedFiles: sample.SkippedFiles, Entries: sample.Entries, Processed: read.Events, SumOfWeights: interfaces.Number(sum), Scale: interfaces.Number(scale),
	}
}

// AllMasked reports whether a sample has had events, but none inside its mask.
func (f *CutFlow) AllMasked(sample *Sample) bool {
	f.Flush()
	steps := f.total[sample.Index][len(f.table.Nodes):]
	return steps[processed].Events > 0 && steps[insideMask].Events == 0
}

// IsPartial reports whether a sample is collisions of which some were not processed.
func IsPartial(s interfaces.SampleSummary) bool {
	return s.CrossSection == 0 && (s.Processed < s.Entries || s.SkippedFiles > 0)
}

// Flows gives the scaled cut flow of each process.
func (f *CutFlow) Flows() (flows []interfaces.CutFlow) {
	samples, graph := f.Samples(), f.table.Graph
	for _, group := range f.table.groups() {
		flow := interfaces.CutFlow{Process: group[0].Process, Variation: group[0].Variation}
		flow.Steps = append(flow.Steps, f.step("all events", 0, len(graph.Nodes)+insideMask, group, samples))
		listed := make([]bool, len(graph.Nodes))
		var list func(nodes []int, depth int)
		list = func(nodes []int, depth int) {
			for _, node := range nodes {
				if listed[node] || f.table.Nodes[node].OnlyVaries || !slices.ContainsFunc(group, func(s *Sample) bool { return s.Has[node] }) {
					continue
				}
				listed[node] = true
				flow.Steps = append(flow.Steps, f.step(graph.Nodes[node].Name, depth, node, group, samples))
				if sequence := graph.Nodes[node].Sequence; sequence != nil {
					list(sequence.Members, depth+1)
				}
			}
		}
		list(graph.Top, 0)
		flows = append(flows, flow)
	}
	return flows
}

func (f *CutFlow) step(name string, depth, index int, group []*Sample, samples map[string]interfaces.SampleSummary) interfaces.CutFlowStep {
	var events int64
	var yield, variance float64
	for _, sample := range group {
		s, scale := &f.total[sample.Index][index], float64(samples[sample.Name].Scale)
		events += s.Events
		yield += float64(scale * s.W.Value())
		variance += float64(scale * scale * s.W2.Value())
	}
	return interfaces.CutFlowStep{Name: name, Depth: depth, Events: events, Yield: interfaces.Number(yield), Error: interfaces.Number(math.Sqrt(variance))}
}

// AddSums implements wiring.Ledger.
func (*CutFlow) AddSums(map[string]interfaces.Number) {}

// OnFailure implements wiring.Ledger.
func (*CutFlow) OnFailure(func(error)) {}
