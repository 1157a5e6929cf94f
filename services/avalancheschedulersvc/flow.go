package avalancheschedulersvc

import (
	"slices"

	"github.com/athrun/athrun/internal/event/slot"
)

// flow is the control and data flow of one event: plain serial logic, which its slot's lock guards.
type flow struct {
	program *program
	store   *slot.Slot
	cells   []cell
	ready   readySet
	counts  []counts // over all the slot's events
	// varying is set during a variation's pass, whose decisions are not counted.
	varying bool
}

// cell is the state of one node or gate in one event.
type cell struct {
	// need counts what an algorithm still waits for, the undecided members of a concurrent sequence,
	// or a gate's outstanding producers. For a sequential sequence it is the current member.
	need int32
	// paths counts the places in sequences from which the node may yet be reached.
	paths  int32
	status uint32
}

// The bits of cell.status.
const (
	reached = 1 << iota
	decided
	passed
	// decisive marks a sequence with a member that settles its decision: false for AND, true for OR.
	decisive
	// opened marks a gate that has let its consumers go, and supplied one with a finished producer.
	opened
	supplied
)

func (f *flow) reset() {
	p := f.program
	copy(f.cells, p.start.cells)
	f.ready.reset(p.ranking.Load())
	if f.varying {
		return
	}
	for _, i := range f.ready.ranking.decided {
		f.counts[i].add(f.cells[i].status&passed != 0)
	}
}

// reach records that control flow has come to a node.
func (f *flow) reach(i int32) {
	c, n := &f.cells[i], &f.program.nodes[i]
	if c.status&reached != 0 {
		return
	}
	c.status |= reached
	switch {
	case n.Sequence == nil:
		for _, condition := range n.conditions {
			f.reach(condition)
		}
		f.satisfy(i)
	case n.Sequence.Sequential:
		f.advance(i)
	default:
		for _, member := range n.Sequence.Members {
			f.reach(int32(member))
		}
		if c.need == 0 {
			f.conclude(i)
		}
	}
}

// satisfy takes away one of the things that an algorithm waits for.
func (f *flow) satisfy(i int32) {
	c := &f.cells[i]
	c.need--
	if c.need == 0 {
		f.ready.add(i)
	}
}

// advance moves a sequential sequence past its decided members. Reaching a member may decide it at
// once and so come back here, which is why each round starts from the cell.
func (f *flow) advance(i int32) {
	c, s := &f.cells[i], f.program.nodes[i].Sequence
	for c.status&decided == 0 {
		if int(c.need) == len(s.Members) || c.status&decisive != 0 && s.Skips() {
			f.skipAll(s.Members[c.need:])
			f.conclude(i)
			return
		}
		member := int32(s.Members[c.need])
		status := f.cells[member].status
		switch {
		case status&reached == 0:
			f.reach(member)
		case status&decided == 0:
			return
		default:
			if (status&passed != 0) == s.ModeOR {
				c.status |= decisive
			}
			c.need++
		}
	}
}

// conclude decides a sequence whose started members have all decided.
func (f *flow) conclude(i int32) {
	c, s := &f.cells[i], f.program.nodes[i].Sequence
	if c.status&decided == 0 {
		result := (c.status&decisive != 0) == s.ModeOR
		f.decide(i, s.IgnoreFilterPassed || result != s.Invert)
	}
}

// decide records a node's decision, and tells the sequences that list it.
func (f *flow) decide(i int32, pass bool) {
	if !f.varying {
		f.counts[i].add(pass)
	}
	f.cells[i].status |= decided
	if pass {
		f.cells[i].status |= passed
	}
	for _, parent := range f.program.nodes[i].parents {
		c, s := &f.cells[parent], f.program.nodes[parent].Sequence
		if s.Sequential {
			if c.status&reached != 0 {
				f.advance(parent)
			}
			continue
		}
		if pass == s.ModeOR {
			c.status |= decisive
		}
		c.need--
		if c.need == 0 && c.status&reached != 0 {
			f.conclude(parent)
		}
	}
}

// finish records that an algorithm has run.
func (f *flow) finish(i int32, pass bool) {
	n := &f.program.nodes[i]
	for _, consumer := range n.after {
		f.satisfy(consumer)
	}
	f.decide(i, pass)
	for _, g := range n.gates {
		f.arrive(g, true)
	}
}

// skipAll takes one path from each of the nodes. One with none left will never be reached.
func (f *flow) skipAll(nodes []int) {
	for _, i := range nodes {
		c, n := &f.cells[i], &f.program.nodes[i]
		if !n.tellsSkip {
			continue
		}
		c.paths--
		if c.paths > 0 {
			continue
		}
		if n.Sequence != nil {
			f.skipAll(n.Sequence.Members)
		}
		for _, consumer := range n.afterSkip {
			f.satisfy(consumer)
		}
		for _, g := range n.gates {
			f.arrive(g, false)
		}
	}
}

// arrive tells a gate that a producer ran or was skipped. It opens once the key is written and
// whoever may have written it has finished, or when nothing can write it any more.
func (f *flow) arrive(index int32, ran bool) {
	g, c := &f.program.gates[index], &f.cells[len(f.program.nodes)+int(index)]
	if ran {
		c.status |= supplied
	}
	c.need--
	if c.status&opened != 0 {
		return
	}
	if c.need > 0 {
		written := ran && f.store.IsPut(f.program.cellOf(g.key)) && !f.producing(g.key)
		if !written {
			return
		}
	}
	c.status |= opened
	for _, consumer := range g.optional {
		f.satisfy(consumer)
	}
	if c.status&supplied != 0 {
		for _, consumer := range g.required {
			f.satisfy(consumer)
		}
	}
}

// producing reports whether a producer of the key is ready or running.
func (f *flow) producing(key int) bool {
	return slices.ContainsFunc(f.program.graph.Keys[key].Producers, func(p int) bool {
		return f.cells[p].need == 0 && f.cells[p].status&decided == 0
	})
}
