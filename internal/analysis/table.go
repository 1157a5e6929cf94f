package analysis

import (
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
)

// Nominal is the number of the variation that varies nothing.
const Nominal = 0

// Table is all that is fixed about a job's samples, weights and variations. Nodes and keys are the graph's.
type Table struct {
	Graph *interfaces.Graph
	// Samples are in the order of their names. There is one without a name if the job has none.
	Samples []*Sample
	// Luminosity is in inverse picobarns.
	Luminosity float64
	// Variations begins with the nominal, and has those of one scope together.
	Variations []*Variation
	Sources    []*Source
	Nodes      []Node
	// Routes are the graph without the algorithms that a sample leaves out, each distinct one once. The first
	// is that of an event outside its sample's mask, and has nothing to run.
	Routes []*interfaces.Graph
	// Observers are told of every event's passes.
	Observers []Observer
	// PartName names a histogram of one process and variation, either of which may be empty.
	PartName func(name, process, variation string) string
	// CutFlow is set by Reserve, and NewSplit adds to Splits.
	CutFlow *CutFlow
	Splits  []*Split

	cell int // of each slot's *Event
}

// Sample is what the job does with one sample's events.
type Sample struct {
	slot.Sample
	Route int
	// Has tells by node whether it is in the route.
	Has []bool
	// Runs tells by variation whether the sample has it. Varied lists those that it has, without the nominal.
	Runs   []bool
	Varied []int32
	// Applies tells by source whether it counts. Wanted has the source's own numbers for the variations that do.
	Applies []bool
	Wanted  [][]int

	// The input sets the rest when it is opened. Entries counts the events in the sample's files. They have
	// the SumOfWeights, unless that is to be Counted over the events read.
	Entries      int64
	SumOfWeights float64
	Counted      bool
	SkippedFiles int
}

// Variation is one name that sources have declared.
type Variation struct {
	Name string
	// Scope is nil if only weights vary.
	Scope *Scope
	// Products are the sources that give it a product.
	Products []*Source
}

// Scope is the part of the graph downstream of some varied keys, in data flow or control flow.
type Scope struct {
	// Keys are the varied keys, and the input columns that are made from them.
	Keys []int
	// Touched tells by node whether its products or its decision may change, or whether it is reached.
	Touched []bool
	// Products are the outputs of those nodes. Changes tells by key whether it can have another value, and
	// not just be absent.
	Products []int
	Changes  []bool
	// Claims are the cells that the rival producers of Products race for.
	Claims []int
}

// Node is what passes need to know of an algorithm or sequence.
type Node struct {
	// Factors weigh its fills, and its step in the cut flow.
	Factors []*Source
	// Affected tells by variation whether that can change its fills.
	Affected []bool
	// Auxiliary marks an algorithm that only varies or weighs, and is left out of samples where that does not
	// apply. OnlyVaries marks those of them that have no part in a variation's pass either.
	Auxiliary, OnlyVaries bool
	// Rival marks one of several producers of a key, which cannot be replayed: which of them put it is not kept.
	Rival bool
	// InViews lists the nodes that run in its views, at any depth. In a pass they run again or are replayed with it.
	InViews []int
}

// Observer is an algorithm that needs to see an event in all its variations together.
type Observer interface {
	// EndPass is called while the pass's products are in the slot, and no algorithm of the event runs.
	EndPass(e *Event, c *slot.Cursor) error
	// EndEvent follows the last pass, with the nominal products back in place.
	EndEvent(e *Event, c *slot.Cursor) error
}

// Reserve gives each slot its Event, and each source its cell. The table must be complete.
func (t *Table) Reserve(layout *slot.Layout) {
	t.CutFlow = newCutFlow(t, layout)
	for _, source := range t.Sources {
		source.cell = layout.Add(func() any { return newValues(source) })
	}
	t.cell = layout.Add(func() any { return newEvent(t) })
}

// EventOf returns the state in the cursor's slot.
func (t *Table) EventOf(s *slot.Slot) *Event { return s.Cells[t.cell].(*Event) }

// HasSamples reports whether the job file lists any.
func (t *Table) HasSamples() bool { return t.Samples[0].Name != "" }

// VariesProducts reports whether any event can have a second pass. The table may be nil.
func (t *Table) VariesProducts() bool {
	if t == nil {
		return false
	}
	for _, v := range t.Variations {
		if v.Scope != nil {
			return true
		}
	}
	return false
}

func (t *Table) sampleOf(s *slot.Slot) *Sample {
	if s.Sample == nil {
		return t.Samples[0]
	}
	return t.Samples[s.Sample.Index]
}
