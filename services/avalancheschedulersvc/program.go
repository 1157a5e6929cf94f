package avalancheschedulersvc

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
)

// program is a graph compiled for the scheduler. All workers read it without a lock: only its
// atomic fields and the nodes' semaphores change while it runs.
type program struct {
	graph *interfaces.Graph
	// nodes are the graph's, and last the root: a sequence of TopAlg.
	nodes []node
	root  int32
	gates []gate
	// keyCells has the cell of each key in the program of a view. Elsewhere it is nil, as they are the same.
	keyCells []int
	// routes is nil unless the job has samples, weights or variations.
	routes *routes

	// Every event starts from a copy of this state, that after reaching the root.
	start flow
	// ranking is replaced as run times are learnt, if byTime is set.
	ranking atomic.Pointer[ranking]
	byTime  bool
	_       [64]byte
	ended   atomic.Uint64 // events, counted only if byTime is set
}

// node begins with what every execution reads. In a job of long algorithms none of it is in the
// caches by then, so it lies together and not behind pointers.
type node struct {
	// cost estimates the nanoseconds for which an execution holds a worker.
	cost atomic.Int64
	// sole is the storage of Instances, if there is one.
	sole [1]interfaces.IAlgorithm
	// after wait for this algorithm to finish.
	after    []int32
	parents  []int32 // a sequence appears once for each time that it lists the node
	gates    []int32
	limits   []*semaphore
	preempts bool
	// makesViews is whether Views is set, and index the node's place in the job's whole graph.
	makesViews bool
	index      int32
	// tellsSkip is whether something waits to hear that this node, or one below it, is skipped.
	tellsSkip bool

	interfaces.Node
	// afterSkip are those of after that go on if this algorithm is skipped.
	afterSkip []int32
	// conditions are the condition algorithms that are reached with this one.
	conditions []int32
	clones     *clonePool
	views      *viewProgram
}

// gate stands for a key with several producers, and has a cell after those of the nodes.
type gate struct {
	key                int
	required, optional []int32
}

// unknownCost makes an algorithm count as long until it has been timed.
const unknownCost = 1 << 40

func compile(graph *interfaces.Graph) *program {
	p := &program{graph: graph, nodes: make([]node, len(graph.Nodes)+1), root: int32(len(graph.Nodes))}
	for i := range graph.Nodes {
		n := &p.nodes[i]
		n.Node = graph.Nodes[i]
		n.Instances = append(n.sole[:0], n.Instances...)
		n.index, n.makesViews = int32(i), n.Views != nil
		n.cost.Store(unknownCost)
	}
	p.nodes[p.root].Node = interfaces.Node{Name: "TopAlg", Sequence: &interfaces.Sequence{Members: graph.Top}}
	cells := make([]cell, len(p.nodes))
	gateOf := map[int]int{}
	for i := range p.nodes {
		n := &p.nodes[i]
		if n.Sequence != nil {
			for _, member := range n.Sequence.Members {
				p.nodes[member].parents = append(p.nodes[member].parents, int32(i))
				cells[member].paths++
			}
			if !n.Sequence.Sequential {
				cells[i].need = int32(len(n.Sequence.Members))
			}
			continue
		}
		cells[i].need = 1 // to be reached
		optional := map[int]bool{}
		for _, in := range n.Inputs {
			producers := graph.Keys[in.Key].Producers
			switch {
			case len(producers) == 1:
				was, known := optional[producers[0]]
				optional[producers[0]] = in.Optional && (was || !known)
			case len(producers) > 1:
				if _, ok := gateOf[in.Key]; !ok {
					gateOf[in.Key] = p.addGate(in.Key)
					cells = append(cells, cell{need: int32(len(producers))})
				}
				p.joinGate(gateOf[in.Key], int32(i), in.Optional)
				cells[i].need++
			}
		}
		for _, index := range slices.Sorted(maps.Keys(optional)) {
			producer := &p.nodes[index]
			producer.after = append(producer.after, int32(i))
			cells[i].need++
			if producer.OnDemand {
				n.conditions = append(n.conditions, int32(index))
			} else if optional[index] {
				producer.afterSkip = append(producer.afterSkip, int32(i))
			}
		}
	}
	for i := range p.nodes {
		n := &p.nodes[i]
		if len(n.afterSkip) > 0 || len(n.gates) > 0 {
			p.markTellsSkip(int32(i))
		}
		// One allocation keeps the two lists on the same cache lines.
		both := slices.Concat(n.after, n.parents)
		n.after, n.parents = both[:len(n.after)], both[len(n.after):]
	}
	p.start = flow{program: p, cells: cells, counts: make([]counts, len(p.nodes))}
	p.start.ready.reset(p.rankBy(func(int) float64 { return 0 }))
	p.start.reach(p.root)
	return p
}

func (p *program) cellOf(key int) int {
	if p.keyCells == nil {
		return key
	}
	return p.keyCells[key]
}

func (p *program) addGate(key int) int {
	for _, producer := range p.graph.Keys[key].Producers {
		p.nodes[producer].gates = append(p.nodes[producer].gates, int32(len(p.gates)))
	}
	p.gates = append(p.gates, gate{key: key})
	return len(p.gates) - 1
}

func (p *program) joinGate(index int, consumer int32, optional bool) {
	g := &p.gates[index]
	if optional {
		g.optional = append(g.optional, consumer)
	} else {
		g.required = append(g.required, consumer)
	}
}

func (p *program) markTellsSkip(i int32) {
	n := &p.nodes[i]
	if !n.tellsSkip {
		n.tellsSkip = true
		for _, parent := range n.parents {
			p.markTellsSkip(parent)
		}
	}
}
