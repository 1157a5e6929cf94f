package avalancheschedulersvc

import (
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
)

var _ wiring.ViewRunner = (*service)(nil)

// RunsViews implements wiring.ViewRunner.
func (*service) RunsViews() {}

// viewProgram is what runs in the views of one node. Its program has only their nodes, so that a view
// costs no more in a large job.
type viewProgram struct {
	*interfaces.Views
	maker   string
	list    *interfaces.Key
	element reflect.Type
	program *program
	trail   *trail // may be nil
	// cost estimates the nanoseconds for which one view holds workers.
	cost atomic.Int64

	mu   sync.Mutex // guards idle; no other lock is taken under it
	idle []*event   // lanes that no group has
}

// attachViews compiles the views of a program's nodes, and those nested in them. The graph is the program's own
// or the one that it is a part of. Algorithms must have their limits.
func (s *service) attachViews(p *program, graph *interfaces.Graph, nodes []int) {
	for _, i := range nodes {
		n := &p.nodes[i]
		if n.Views == nil {
			continue
		}
		v := &viewProgram{Views: n.Views, maker: n.Name, list: &graph.Keys[n.Views.List], element: graph.Keys[n.Views.Element].Type}
		v.program = s.compileView(graph, n)
		v.cost.Store(unknownCost)
		if s.Timeout == 0 {
			v.trail = newTrail(v.program, v.program.nodes)
		}
		n.views = v
	}
}

// outsideViews lists the nodes that run in the event itself.
func outsideViews(graph *interfaces.Graph) (nodes []int) {
	inViews := make([]bool, len(graph.Nodes))
	for _, maker := range graph.Makers {
		for _, i := range graph.Nodes[maker].Views.Nodes {
			inViews[i] = true
		}
	}
	for i, in := range inViews {
		if !in {
			nodes = append(nodes, i)
		}
	}
	return nodes
}

func (s *service) compileView(graph *interfaces.Graph, maker *node) *program {
	nodes := maker.Views.Nodes
	part, cells := partOf(graph, nodes, maker.Below())
	p := compile(part)
	p.keyCells = cells
	p.rank(s.Optimizer, renumber(s.PrecedenceSvc.Order(), nodes))
	for i, index := range nodes {
		n, whole := &p.nodes[i], &s.program.nodes[index]
		n.index, n.limits, n.clones, n.preempts = whole.index, whole.limits, whole.clones, whole.preempts
	}
	s.attachViews(p, graph, renumber(nodes, nodes))
	return p
}

// partOf returns the graph of some nodes and of the keys that they write, both numbered afresh. cells has the old
// numbers of the keys. What the nodes read from elsewhere is there before they start.
func partOf(graph *interfaces.Graph, nodes, top []int) (part *interfaces.Graph, cells []int) {
	for _, i := range nodes {
		cells = append(cells, graph.Nodes[i].Outputs...)
	}
	slices.Sort(cells)
	cells = slices.Compact(cells)
	part = &interfaces.Graph{Top: renumber(top, nodes)}
	for _, k := range cells {
		key := graph.Keys[k]
		key.Producers, key.Consumers = renumber(key.Producers, nodes), renumber(key.Consumers, nodes)
		part.Keys = append(part.Keys, key)
	}
	for _, i := range nodes {
		n := graph.Nodes[i]
		n.Inputs, n.Outputs = nil, renumber(n.Outputs, cells)
		for _, in := range graph.Nodes[i].Inputs {
			if key, own := slices.BinarySearch(cells, in.Key); own {
				n.Inputs = append(n.Inputs, interfaces.Input{Key: key, Optional: in.Optional})
			}
		}
		if n.Sequence != nil {
			n.Sequence = new(*n.Sequence)
			n.Sequence.Members = renumber(n.Sequence.Members, nodes)
		}
		part.Nodes = append(part.Nodes, n)
	}
	return part, cells
}

// renumber replaces each number by its place among the kept, which are in order, and drops the others.
func renumber(numbers, kept []int) (places []int) {
	for _, number := range numbers {
		if place, ok := slices.BinarySearch(kept, number); ok {
			places = append(places, place)
		}
	}
	return places
}

// takeLane returns a lane that is not in use.
func (v *viewProgram) takeLane(p *pool) *event {
	lane := v.takeIdle()
	if lane == nil {
		lane = newEvent(v.program, nil)
		lane.lane, lane.trail = &laneState{program: v}, v.trail
		p.add(lane)
	}
	return lane
}

func (v *viewProgram) takeIdle() *event {
	v.mu.Lock()
	defer v.mu.Unlock()
	last := len(v.idle) - 1
	if last < 0 {
		return nil
	}
	lane := v.idle[last]
	v.idle = v.idle[:last]
	return lane
}

func (v *viewProgram) giveBack(lane *event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.idle = append(v.idle, lane)
}
