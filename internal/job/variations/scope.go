package variations

import (
	"slices"

	"github.com/athrun/athrun/internal/analysis"
)

// findScopes gives each variation of products its scope, which those with the same sources share.
func (b *builder) findScopes() {
	parents := make([][]int, len(b.graph.Nodes))
	for node, n := range b.graph.Nodes {
		if n.Sequence != nil {
			for _, member := range n.Sequence.Members {
				parents[member] = append(parents[member], node)
			}
		}
	}
	checked := map[*analysis.Source]bool{}
	for i, v := range b.table.Variations {
		if len(v.Products) == 0 {
			continue
		}
		if before := b.table.Variations[i-1]; slices.Equal(before.Products, v.Products) {
			v.Scope = before.Scope
			continue
		}
		errsBefore := len(b.errs)
		for _, source := range v.Products {
			if !checked[source] {
				checked[source] = true
				b.checkReaders(source)
			}
		}
		d := b.downstreamOf(v, parents)
		v.Scope = d.Scope
		if len(b.errs) == errsBefore {
			b.checkIndependent(v, d)
		}
	}
}

// keysOf lists the key that a source varies, and those made from the same columns.
func keysOf(source *analysis.Source) []int {
	keys := []int{source.Key}
	for _, derived := range source.Derived {
		keys = append(keys, derived.Key)
	}
	return keys
}

// downstream is a scope in the making. Its lists are by node.
type downstream struct {
	*builder
	*analysis.Scope
	parents [][]int
	// inputsChange marks the nodes that may see other values, and reachChanges those that control flow
	// may come to in other events.
	inputsChange, reachChanges, decisionChanges []bool
}

func (b *builder) downstreamOf(v *analysis.Variation, parents [][]int) *downstream {
	nodes := len(b.graph.Nodes)
	d := &downstream{
		builder: b, parents: parents,
		Scope:        &analysis.Scope{Touched: make([]bool, nodes), Changes: make([]bool, len(b.graph.Keys))},
		inputsChange: make([]bool, nodes), reachChanges: make([]bool, nodes), decisionChanges: make([]bool, nodes),
	}
	for _, source := range v.Products {
		d.Keys = append(d.Keys, keysOf(source)...)
	}
	slices.Sort(d.Keys)
	d.Keys = slices.Compact(d.Keys)
	for _, key := range d.Keys {
		d.changeValue(key)
	}
	for node, touched := range d.Touched {
		if !touched {
			continue
		}
		d.Products = append(d.Products, b.graph.Nodes[node].Outputs...)
		for _, binding := range b.plan.Nodes[node].Bindings {
			if binding.Writes() && binding.Handle.Claim != 0 {
				d.Claims = append(d.Claims, binding.Handle.Claim)
			}
		}
	}
	slices.Sort(d.Products)
	d.Products = slices.Compact(d.Products)
	return d
}

func (d *downstream) changeValue(key int) {
	if d.Changes[key] {
		return
	}
	d.Changes[key] = true
	for _, consumer := range d.graph.Keys[key].Consumers {
		d.changeInputs(consumer)
	}
}

func (d *downstream) changeInputs(node int) {
	if d.inputsChange[node] || d.table.Nodes[node].OnlyVaries {
		return
	}
	d.inputsChange[node] = true
	d.touch(node)
	for _, key := range d.graph.Nodes[node].Outputs {
		d.changeValue(key)
	}
	if !d.table.Nodes[node].Auxiliary {
		d.changeDecision(node)
	}
}

func (d *downstream) changeDecision(node int) {
	if d.decisionChanges[node] {
		return
	}
	d.decisionChanges[node] = true
	for _, parent := range d.parents[node] {
		sequence := d.graph.Nodes[parent].Sequence
		if sequence.Skips() {
			for _, later := range sequence.Members[slices.Index(sequence.Members, node)+1:] {
				d.changeReach(later)
			}
		}
		if !sequence.IgnoreFilterPassed {
			d.changeDecision(parent)
		}
	}
}

func (d *downstream) changeReach(node int) {
	if d.reachChanges[node] {
		return
	}
	d.reachChanges[node] = true
	n := &d.graph.Nodes[node]
	if n.Sequence != nil {
		for _, member := range n.Sequence.Members {
			d.changeReach(member)
		}
		return
	}
	d.touch(node)
	for _, key := range n.Outputs {
		if len(d.graph.Keys[key].Producers) > 1 {
			d.changeValue(key)
		}
		// A reader that insists on the product has it unchanged, or stalls.
		for _, consumer := range d.graph.Keys[key].Consumers {
			if d.readsOptionally(consumer, key) {
				d.changeInputs(consumer)
			}
		}
	}
}

func (d *downstream) readsOptionally(node, key int) bool {
	for _, in := range d.graph.Nodes[node].Inputs {
		if in.Key == key {
			return in.Optional
		}
	}
	return false
}

// touch adds an algorithm to the scope, with its conditions, which the nominal may not have needed, and with
// the other producers of its keys. A node that makes views brings the algorithms that run in them.
func (d *downstream) touch(node int) {
	if d.Touched[node] {
		return
	}
	d.Touched[node] = true
	for _, condition := range d.conditionsOf(node) {
		d.touch(condition)
	}
	for _, inner := range d.table.Nodes[node].InViews {
		if d.graph.Nodes[inner].Sequence == nil {
			d.touch(inner)
		}
	}
	for _, key := range d.graph.Nodes[node].Outputs {
		for _, rival := range d.graph.Keys[key].Producers {
			d.touch(rival)
		}
	}
}

// checkIndependent refuses a variation whose values depend on the variation itself. They are all taken from
// the nominal pass.
func (b *builder) checkIndependent(v *analysis.Variation, d *downstream) {
	for i, source := range v.Products {
		name := b.graph.Keys[source.Key].Name
		for _, other := range v.Products[:i] {
			if slices.Contains(keysOf(other), source.Key) {
				b.blame(source.Node, "%s and %s both vary %q in the variation %s; rename one of the variations", other.Path, source.Path, name, v.Name)
			}
		}
		if slices.Contains(d.Products, source.Key) {
			b.blame(source.Node, "%s varies %q in the variation %s, which also changes what %q is made from; vary only one of them, or rename a variation",
				source.Path, name, v.Name, name)
		} else if d.reachChanges[source.Node] {
			b.blame(source.Node, "it comes after a cut that its variation %s changes, so it would miss the events that pass only there; move it before that cut", v.Name)
		}
	}
}

// guard is an earlier member of a sequence that stops early. What follows runs only if its decision is needed.
type guard struct {
	node   int
	needed bool
}

// checkReaders refuses a source whose key nothing reads, or is read in events that do not reach the source.
func (b *builder) checkReaders(source *analysis.Source) {
	name := b.graph.Keys[source.Key].Name
	var readers []int
	for _, key := range keysOf(source) {
		readers = append(readers, b.graph.Keys[key].Consumers...)
	}
	readers = slices.DeleteFunc(readers, func(node int) bool { return b.table.Nodes[node].OnlyVaries })
	if len(readers) == 0 {
		b.blame(source.Node, "%s varies %q, which no other algorithm reads%s", source.Path, name, b.hintAtKey(source))
	}
	for _, g := range b.fewestGuards(source.Node) {
		reached := b.reachedWithout(g)
		if at := slices.IndexFunc(readers, func(node int) bool { return reached[node] }); at >= 0 {
			b.blame(source.Node, "it varies %q only in events that get past %s, but %s also reads that in others, where the variation would be lost; move %s before %[2]s",
				name, b.graph.Nodes[g.node].Name, b.graph.Nodes[readers[at]].Name, b.graph.Nodes[source.Node].Name)
			return
		}
	}
}

// fewestGuards lists those on the way to a node, by the way that has fewest.
func (b *builder) fewestGuards(target int) []guard {
	best := map[int][]guard{}
	var visit func(node int, guards []guard)
	visit = func(node int, guards []guard) {
		if known, seen := best[node]; seen && len(known) <= len(guards) {
			return
		}
		best[node] = guards
		sequence := b.graph.Nodes[node].Sequence
		if sequence == nil {
			return
		}
		guards = slices.Clip(guards)
		for _, member := range sequence.Members {
			visit(member, guards)
			if sequence.Skips() && (sequence.ModeOR || !b.table.Nodes[member].Auxiliary) {
				guards = append(guards, guard{member, !sequence.ModeOR})
			}
		}
	}
	for _, node := range b.graph.Top {
		visit(node, nil)
	}
	return best[target]
}

// reachedWithout marks the nodes that control flow can come to although the guard's decision is not the needed one.
func (b *builder) reachedWithout(g guard) []bool {
	reached := make([]bool, len(b.graph.Nodes))
	var visit func(node int)
	visit = func(node int) {
		sequence := b.graph.Nodes[node].Sequence
		seen := reached[node]
		reached[node] = true
		if seen || sequence == nil {
			return
		}
		for _, member := range sequence.Members {
			visit(member)
			if sequence.Skips() && g == (guard{member, !sequence.ModeOR}) {
				return
			}
		}
	}
	for _, node := range b.graph.Top {
		visit(node)
	}
	return reached
}
