package variations

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
)

// The words that stand for a kind of sample in a list of samples.
const (
	Simulation = "simulation"
	Collisions = "collisions"
)

// among reports whether a list of samples names one.
func among(patterns []string, sample interfaces.Sample) bool {
	kind := Collisions
	if sample.Simulated {
		kind = Simulation
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return pattern == kind || matches(pattern, sample.Name) || matches(pattern, sample.Process)
	})
}

// admits reports whether a limit lets a sample through. In a job without samples every limit does.
func admits(patterns []string, sample interfaces.Sample) bool {
	return len(patterns) == 0 || sample.Name == "" || among(patterns, sample)
}

// unmatched returns an error if a list of samples has a name that means none.
func (b *builder) unmatched(patterns []string) error {
	names := []string{Simulation, Collisions}
	for _, sample := range b.Samples {
		names = append(names, sample.Name, sample.Process)
	}
	for _, pattern := range patterns {
		known := slices.ContainsFunc(b.Samples, func(s interfaces.Sample) bool { return among([]string{pattern}, s) })
		if !known && len(b.Samples) > 0 && pattern != Simulation && pattern != Collisions {
			hint := cmp.Or(suggest.Nearest(pattern, names), "; SampleSvc.Samples has the names")
			return fmt.Errorf("%q in Samples matches no sample or process%s", pattern, hint)
		}
	}
	return nil
}

func (b *builder) listSamples() {
	for node, n := range b.plan.Nodes {
		if err := b.unmatched(n.Samples); err != nil {
			b.blame(node, "%w", err)
		} else if n.OnDemand && len(n.Samples) > 0 {
			b.blame(node, "a condition algorithm cannot have Samples; it runs for those that need its conditions")
		}
	}
	for _, pattern := range slices.Sorted(maps.Keys(b.Limits)) {
		if err := b.unmatched(b.Limits[pattern]); err != nil {
			b.errs = append(b.errs, fmt.Errorf("VariationSvc: %w", err))
		}
	}
	samples := b.Samples
	if len(samples) == 0 {
		samples = []interfaces.Sample{{}}
	}
	b.table.Routes = []*interfaces.Graph{b.route(make([]bool, len(b.graph.Nodes)))}
	routes := map[string]int{}
	for index, identity := range samples {
		sample := &analysis.Sample{Sample: slot.Sample{Identity: slot.Identity(identity), Index: index}}
		b.chooseAlgorithms(sample)
		signature := fmt.Sprint(sample.Has)
		if routes[signature] == 0 {
			routes[signature] = len(b.table.Routes)
			b.table.Routes = append(b.table.Routes, b.route(sample.Has))
			b.checkProducers(sample)
		}
		sample.Route = routes[signature]
		b.table.Samples = append(b.table.Samples, sample)
	}
}

// chooseAlgorithms finds the sample's nodes, the sources that apply to it, and so its variations.
func (b *builder) chooseAlgorithms(sample *analysis.Sample) {
	t, identity := b.table, interfaces.Sample(sample.Identity)
	sample.Has = b.reachable(func(node int) bool { return admits(b.plan.Nodes[node].Samples, identity) })
	sample.Runs = make([]bool, len(t.Variations))
	sample.Runs[analysis.Nominal] = true
	needed := make([]bool, len(t.Nodes))
	for _, source := range t.Sources {
		named := len(b.plan.Nodes[source.Node].Samples) > 0
		applies := sample.Has[source.Node] && (sample.Simulated || sample.Name == "" || named)
		var wanted []int
		for own, variation := range source.Global {
			if applies && variation != analysis.Nominal && sample.Variation == "" && b.allows(source.Names[own], identity) {
				wanted, sample.Runs[variation] = append(wanted, own), true
			}
		}
		sample.Applies, sample.Wanted = append(sample.Applies, applies), append(sample.Wanted, wanted)
		needed[source.Node] = needed[source.Node] || len(wanted) > 0 || applies && source.Weighs
	}
	for variation, runs := range sample.Runs {
		if runs && variation != analysis.Nominal {
			sample.Varied = append(sample.Varied, int32(variation))
		}
	}
	admitted := sample.Has
	sample.Has = b.reachable(func(node int) bool { return admitted[node] && (needed[node] || !t.Nodes[node].Auxiliary) })
}

// allows reports whether VariationSvc.Samples leaves a variation to a sample.
func (b *builder) allows(variation string, sample interfaces.Sample) bool {
	for pattern, samples := range b.Limits {
		if matches(pattern, variation) && sample.Name != "" && !among(samples, sample) {
			return false
		}
	}
	return true
}

// reachable marks the admitted nodes that have a path of such nodes from the top, and the conditions that they read.
func (b *builder) reachable(admitted func(node int) bool) []bool {
	has := make([]bool, len(b.graph.Nodes))
	var visit func(nodes []int)
	visit = func(nodes []int) {
		for _, node := range nodes {
			n := &b.graph.Nodes[node]
			if has[node] || !n.OnDemand && !admitted(node) {
				continue
			}
			has[node] = true
			visit(n.Below())
			visit(b.conditionsOf(node))
		}
	}
	visit(b.graph.Top)
	return has
}

// conditionsOf leaves out those that a node waits for on behalf of its views.
func (b *builder) conditionsOf(node int) (conditions []int) {
	n := &b.graph.Nodes[node]
	for _, in := range n.Inputs {
		if n.Views != nil && in.Key != n.Views.List {
			continue
		}
		if producers := b.graph.Keys[in.Key].Producers; len(producers) > 0 && b.graph.Nodes[producers[0]].OnDemand {
			conditions = append(conditions, producers[0])
		}
	}
	return conditions
}

// route returns the graph with only some nodes in its sequences and its data flow. All keep their numbers.
func (b *builder) route(has []bool) *interfaces.Graph {
	only := func(nodes []int) []int {
		return slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return !has[node] })
	}
	g := &interfaces.Graph{Nodes: slices.Clone(b.graph.Nodes), Top: only(b.graph.Top), Keys: slices.Clone(b.graph.Keys), Makers: b.graph.Makers}
	for i := range g.Nodes {
		n := &g.Nodes[i]
		if n.Sequence != nil {
			n.Sequence = new(*n.Sequence)
			n.Sequence.Members = only(n.Sequence.Members)
		}
		if !has[i] {
			n.Inputs, n.Outputs = nil, nil
		}
		if !has[i] && n.Sequence != nil {
			n.Sequence.Members = nil
		}
	}
	for k := range g.Keys {
		key := &g.Keys[k]
		key.Producers, key.Consumers = only(key.Producers), only(key.Consumers)
	}
	for _, maker := range g.Makers {
		b.routeViews(g, maker, has)
	}
	return g
}

// routeViews has a maker wait only for what the route's algorithms read in its views.
func (b *builder) routeViews(g *interfaces.Graph, maker int, has []bool) {
	n := &g.Nodes[maker]
	if !has[n.Views.Run] {
		n.Views = new(*n.Views)
		n.Views.Run = -1
	}
	read := map[int]bool{n.Views.List: true}
	for _, node := range b.table.Nodes[maker].InViews {
		inner := &g.Nodes[node]
		for _, in := range inner.Inputs {
			read[in.Key] = read[in.Key] || inner.Views == nil || in.Key == inner.Views.List
		}
	}
	for _, in := range n.Inputs {
		if key := &g.Keys[in.Key]; !read[in.Key] {
			key.Consumers = slices.DeleteFunc(key.Consumers, func(node int) bool { return node == maker })
		}
	}
	n.Inputs = slices.DeleteFunc(slices.Clone(n.Inputs), func(in interfaces.Input) bool { return !read[in.Key] })
}

// checkProducers refuses an algorithm that needs a product which the sample leaves out. A stream does without.
func (b *builder) checkProducers(sample *analysis.Sample) {
	for node, n := range b.graph.Nodes {
		if !sample.Has[node] || wiring.IsCollector(n) {
			continue
		}
		for _, in := range n.Inputs {
			key := b.graph.Keys[in.Key]
			if in.Optional || len(key.Producers) == 0 || slices.ContainsFunc(key.Producers, func(p int) bool { return sample.Has[p] }) {
				continue
			}
			b.blame(node, "it reads %q, but %s does not run for the sample %s; limit %s with Samples too, or read the key with an OptionalIn",
				key.Name, b.graph.Nodes[key.Producers[0]].Name, sample.Name, n.Name)
		}
	}
}
