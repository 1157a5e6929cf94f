package transform

import (
	"fmt"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/conditions"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/wiring"
)

func writesCondition(b plan.Binding) bool { return b.Handle.Role == wiring.WritesCondition }

// cacheConditions puts a cache in the place of each algorithm that writes a condition, and has it run on demand.
func cacheConditions(p *plan.Plan) (conditions.Caches, []error) {
	var nodes []*plan.Node
	cacheOf := map[*plan.Node]*conditions.Cache{}
	for _, node := range p.Nodes {
		if !node.WritesCondition() {
			continue
		}
		nodes = append(nodes, node)
		cacheOf[node] = conditions.NewCache(node.Instances[0])
		node.Instances = []interfaces.IAlgorithm{cacheOf[node]}
		node.OnDemand, node.Exclusive, node.Blocking = true, false, false
	}
	if len(nodes) == 0 {
		return nil, nil
	}
	p.Unschedule(func(node *plan.Node) bool { return node.OnDemand })
	p.OnConnected = append(p.OnConnected, func(_ *interfaces.Graph, layout *slot.Layout) { addIntervals(nodes, cacheOf, layout) })

	keys := p.Keys()
	var caches conditions.Caches
	for _, node := range readersFirst(nodes, keys) {
		caches = append(caches, cacheOf[node])
	}
	return caches, checkConditions(nodes, keys)
}

// checkConditions refuses a condition with several producers, and a condition algorithm that uses an event's products.
func checkConditions(nodes []*plan.Node, keys map[string]plan.Key) (errs []error) {
	isCondition := map[string]bool{}
	for _, node := range nodes {
		for _, b := range node.Bindings {
			if !writesCondition(b) {
				continue
			}
			isCondition[b.Key] = true
			if key := keys[b.Key]; len(key.Writers) > 1 {
				errs = append(errs, fmt.Errorf("the condition %q has several producers: %s", b.Key, key.Producers()))
			}
		}
	}
	for _, node := range nodes {
		for _, b := range node.Bindings {
			if !isCondition[b.Key] {
				errs = append(errs, fmt.Errorf("%s: %q is not a condition, and a condition algorithm does not run for every event", b.Path, b.Key))
			}
		}
	}
	return errs
}

// readersFirst orders condition algorithms so that each comes before those whose conditions it reads.
func readersFirst(nodes []*plan.Node, keys map[string]plan.Key) (ordered []*plan.Node) {
	visited := map[*plan.Node]bool{}
	var visit func(node *plan.Node)
	visit = func(node *plan.Node) {
		if !node.OnDemand || visited[node] {
			return
		}
		visited[node] = true
		for _, b := range node.Bindings {
			if b.Writes() {
				for _, reader := range keys[b.Key].Readers {
					visit(reader)
				}
			}
		}
		ordered = append(ordered, node)
	}
	for _, node := range nodes {
		visit(node)
	}
	return ordered
}

// addIntervals gives each condition a cell for its interval of validity, and tells the caches of those cells.
func addIntervals(nodes []*plan.Node, cacheOf map[*plan.Node]*conditions.Cache, layout *slot.Layout) {
	intervalOf := map[string]int{}
	for _, node := range nodes {
		for _, b := range node.Bindings {
			if !writesCondition(b) {
				continue
			}
			if intervalOf[b.Key] == 0 {
				intervalOf[b.Key] = layout.Add(func() any { return new(wiring.Interval) })
				cacheOf[node].AddOutput(b.Handle)
			}
			b.Handle.Interval = intervalOf[b.Key]
		}
	}
	for _, node := range nodes {
		for _, b := range node.Bindings {
			if cell := intervalOf[b.Key]; cell != 0 {
				cacheOf[node].AddLimit(cell)
			}
		}
	}
}
