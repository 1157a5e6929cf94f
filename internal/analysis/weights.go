package analysis

import (
	"fmt"
	"math"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/histogram"
)

// Weight is the event's, without its sample's scale, for what a node does in a variation. Ask at the end of
// that variation's pass, or of the nominal's if it has none.
func (e *Event) Weight(node, variation int) float64 {
	weight := generatorWeight(e.slot)
	for _, source := range e.table.Nodes[node].Factors {
		if e.sample.Applies[source.Index] {
			weight *= e.factor(source, variation)
		}
	}
	return weight
}

func generatorWeight(s *slot.Slot) float64 {
	if s.Sample == nil {
		return 1
	}
	return s.Draw.Weight
}

// factor is the source's value for the variation, or else its nominal value, or else 1.
func (e *Event) factor(source *Source, variation int) float64 {
	s := e.slot
	if own := source.Own[variation]; own >= 0 {
		v := s.Cells[source.cell].(*values)
		if v.again[own].mark == e.serial {
			return v.again[own].factor
		}
		if v.each[own].mark == e.first && e.nominalHolds(source.Node) {
			return v.each[own].factor
		}
	}
	if s.IsPut(source.Key) {
		return *s.Cells[source.Key].(*float64)
	}
	return 1
}

// keep holds an algorithm's fill until the end of the pass.
func (e *Event) keep(node int, fill pendingFill) {
	n := &e.nodes[node]
	if n.listed != e.first {
		n.listed, n.fills = e.first, n.fills[:0]
		e.mu.Lock()
		e.filling = append(e.filling, int32(node))
		e.mu.Unlock()
	}
	if e.scope == nil {
		n.fills = append(n.fills, fill)
	} else {
		n.again = append(n.again, fill)
	}
}

func (e *Event) keepFromView(node int, fill pendingFill) {
	e.viewsMu.Lock()
	defer e.viewsMu.Unlock()
	e.keep(node, fill)
}

// distribute weighs the fills that count in this pass. The nominal's also count in every variation that
// has no pass of its own.
func (e *Event) distribute() {
	for _, node := range e.filling {
		n := &e.nodes[node]
		switch {
		case e.scope == nil:
			e.weigh(int(node), Nominal, n.fills)
			for _, variation := range e.Unchanged() {
				e.weigh(int(node), int(variation), n.fills)
			}
		case n.ran == e.serial:
			e.weigh(int(node), e.slot.Variation, n.again)
		case e.nominalHolds(int(node)):
			e.weigh(int(node), e.slot.Variation, n.fills)
		}
	}
}

// Unchanged lists the sample's variations that have no pass in this event. The nominal pass must have ended.
func (e *Event) Unchanged() []int32 {
	if e.unchangedIn != e.first {
		e.unchangedIn, e.unchanged = e.first, e.unchanged[:0]
		for _, variation := range e.sample.Varied {
			if e.changedIn[variation] != e.first {
				e.unchanged = append(e.unchanged, variation)
			}
		}
	}
	return e.unchanged
}

func (e *Event) weigh(node, variation int, fills []pendingFill) {
	weight := e.Weight(node, variation)
	for i := range fills {
		fill, split := fills[i].Fill, fills[i].split
		if !split.affected[variation] {
			continue
		}
		fill.Weight *= weight
		if !(math.Abs(fill.Weight) <= math.MaxFloat64) {
			e.problem = fmt.Errorf("%s: the histogram %q is filled with the weight %v", e.table.Graph.Nodes[node].Name, split.name, fill.Weight)
			return
		}
		split.add(e.slot, e.sample, variation, fill)
	}
}

// Fill adds to the histogram of the event's sample, in each variation and with its weight.
func (h *Split) Fill(c *slot.Cursor, fill histogram.Fill) {
	s := c.Slot()
	switch node := c.Node(); {
	case s.Parent != nil:
		h.table.EventOf(s.Event()).keepFromView(node, pendingFill{fill, h})
		return
	case node >= 0:
		h.table.EventOf(s).keep(node, pendingFill{fill, h})
		return
	}
	// A listener's fill has no place in the graph, so no factor weighs it and no variation changes it.
	sample := h.table.sampleOf(s)
	fill.Weight *= generatorWeight(s)
	for variation, runs := range sample.Runs {
		if runs && h.affected[variation] && !s.Draw.Masked {
			h.add(s, sample, variation, fill)
		}
	}
}
