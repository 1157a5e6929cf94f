package variations

import (
	"slices"

	"github.com/athrun/athrun/internal/analysis"
)

// factorSet holds the indices of some sources, in order.
type factorSet []int

func union(a, b factorSet) factorSet {
	if len(b) == 0 {
		return a
	}
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// weigher decides which factors weigh each node. They are:
//
//   - its own, and those of the algorithms whose products it reads, directly or not;
//   - those listed before it in a Sequential sequence, or beside it in another or in TopAlg;
//   - where the sequence stops at the first rejection, also those inside earlier members, which the event has passed;
//   - and those of every sequence that it is in, and of the node in whose views it runs.
//
// So a factor in one region's sequence does not reach another region.
type weigher struct {
	*builder
	// These are by node. The maps remember the methods of the same names.
	own, fromAbove    []factorSet
	visited           []bool
	carries, upstream map[int]factorSet
	onlyWeighs        map[int]bool
}

func (b *builder) findFactors() {
	t := b.table
	w := &weigher{
		builder: b, own: make([]factorSet, len(t.Nodes)), fromAbove: make([]factorSet, len(t.Nodes)), visited: make([]bool, len(t.Nodes)),
		carries: map[int]factorSet{}, upstream: map[int]factorSet{}, onlyWeighs: map[int]bool{},
	}
	for _, source := range t.Sources {
		if source.Weighs {
			w.own[source.Node] = append(w.own[source.Node], source.Index)
		}
	}
	w.handDownTogether(b.graph.Top, nil)
	for i := range t.Nodes {
		node := &t.Nodes[i]
		for _, source := range union(w.fromAbove[i], union(w.carriedBy(i), w.upstreamOf(i))) {
			node.Factors = append(node.Factors, t.Sources[source])
		}
		node.Affected = make([]bool, len(t.Variations))
		for number, v := range t.Variations {
			touches := func(node int) bool { return v.Scope != nil && v.Scope.Touched[node] }
			node.Affected[number] = number == analysis.Nominal || touches(i) || slices.ContainsFunc(node.Factors, func(f *analysis.Source) bool {
				return f.Own[number] >= 0 || touches(f.Node)
			})
		}
	}
}

// handDown gives a node, and all below it, the factors of one way to it.
func (w *weigher) handDown(node int, factors factorSet) {
	factors = union(w.fromAbove[node], factors)
	if w.visited[node] && len(factors) == len(w.fromAbove[node]) {
		return
	}
	w.visited[node], w.fromAbove[node] = true, factors
	sequence := w.graph.Nodes[node].Sequence
	switch {
	case sequence == nil:
		for _, inViews := range w.graph.Nodes[node].Below() {
			w.handDown(inViews, union(factors, w.upstreamOf(node)))
		}
	case !sequence.Sequential:
		w.handDownTogether(sequence.Members, factors)
	default:
		for _, member := range sequence.Members {
			w.handDown(member, factors)
			if sequence.Skips() && !sequence.ModeOR || w.isListed(member) {
				factors = union(factors, w.carriedBy(member))
			}
		}
	}
}

func (w *weigher) handDownTogether(members []int, factors factorSet) {
	for _, member := range members {
		if w.isListed(member) {
			factors = union(factors, w.carriedBy(member))
		}
	}
	for _, member := range members {
		w.handDown(member, factors)
	}
}

// isListed reports whether a member's factors count as listed in its sequence: it is an algorithm, or only
// groups algorithms that vary or weigh.
func (w *weigher) isListed(node int) bool {
	return w.graph.Nodes[node].Sequence == nil || w.onlyGroupsSources(node)
}

func (w *weigher) onlyGroupsSources(node int) bool {
	sequence := w.graph.Nodes[node].Sequence
	if sequence == nil {
		return w.table.Nodes[node].Auxiliary
	}
	if _, known := w.onlyWeighs[node]; !known {
		w.onlyWeighs[node] = !slices.ContainsFunc(sequence.Members, func(member int) bool { return !w.onlyGroupsSources(member) })
	}
	return w.onlyWeighs[node]
}

// carriedBy gives the factors that an event has picked up by passing a node. Passing says nothing of the
// members of a sequence that inverts or ignores their decisions.
func (w *weigher) carriedBy(node int) factorSet {
	sequence := w.graph.Nodes[node].Sequence
	if sequence == nil {
		return w.own[node]
	}
	factors, known := w.carries[node]
	if known || sequence.Invert {
		return factors
	}
	for _, member := range sequence.Members {
		if !sequence.IgnoreFilterPassed || w.isListed(member) {
			factors = union(factors, w.carriedBy(member))
		}
	}
	w.carries[node] = factors
	return factors
}

// upstreamOf gives the factors of a node and of the algorithms behind its inputs.
func (w *weigher) upstreamOf(node int) factorSet {
	factors, known := w.upstream[node]
	if known {
		return factors
	}
	factors = w.own[node]
	w.upstream[node] = factors // ends a cycle, which PrecedenceSvc refuses later
	for _, in := range w.graph.Nodes[node].Inputs {
		for _, producer := range w.graph.Keys[in.Key].Producers {
			factors = union(factors, w.upstreamOf(producer))
		}
	}
	w.upstream[node] = factors
	return factors
}
