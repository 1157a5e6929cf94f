package flowgraph

import (
	"container/heap"
	"slices"

	"github.com/athrun/athrun/interfaces"
)

// Schedule is an event on unlimited workers: each algorithm starts as soon as the control flow
// reaches it and its inputs' producers have ended. No filter ends a sequence early, and all
// the views of a node run at once.
type Schedule struct {
	// Start and End are by node. A sequence starts when it is reached, and ends when it decides.
	Start, End []float64
	// Path is the chain of algorithms that decides the Length, in order.
	Path   []int
	Length float64
}

// Earliest schedules a graph whose algorithms take the given times.
func Earliest(g *interfaces.Graph, times []float64) Schedule {
	n := len(g.Nodes)
	s := &simulation{graph: g, times: times, nodes: make([]state, n), Schedule: Schedule{Start: make([]float64, n), End: make([]float64, n)}, latest: -1}
	for _, l := range Links(g) {
		if l.From == Input {
			continue
		}
		from := &s.nodes[l.From]
		if slices.ContainsFunc(g.Nodes[l.To].Gathers, func(gathered interfaces.Gathered) bool { return g.Keys[gathered.Made].Producers[0] == l.From }) {
			from.gatherers = append(from.gatherers, l.To)
		} else {
			from.readers = append(from.readers, l.To)
		}
		s.nodes[l.To].needs++
	}
	for i, node := range g.Nodes {
		if node.OnDemand {
			s.reach(i)
		}
	}
	for _, i := range g.Top {
		s.reach(i)
	}
	for s.running.Len() > 0 || s.unblock() {
		e := heap.Pop(&s.running).(ending)
		s.Length, s.latest = e.at, e.node
		s.supply(s.nodes[e.node].readers)
		s.nodes[e.node].needs = 0
		s.advance(e.node)
	}
	for i := s.latest; i >= 0; i = s.nodes[i].cause {
		s.Path = append(s.Path, i)
	}
	slices.Reverse(s.Path)
	return s.Schedule
}

// simulation runs the event. Its clock is Length, and latest is the algorithm that ended then.
type simulation struct {
	Schedule
	graph   *interfaces.Graph
	times   []float64
	nodes   []state
	running endings
	latest  int
}

type state struct {
	reached, started, decided bool
	// needs counts an algorithm's unfinished producers, or the members that a sequence waits for.
	needs int
	// next is a sequence's first member not yet reached.
	next int
	// cause is the algorithm whose end let this one start, or -1.
	cause int
	// readers and waiters, which are sequences, hear of this node's end.
	readers, waiters []int
	// gatherers hear of the end of its views.
	gatherers []int
}

func (s *simulation) supply(readers []int) {
	for _, reader := range readers {
		if !s.nodes[reader].started {
			s.nodes[reader].needs--
			s.startIfReady(reader)
		}
	}
}

func (s *simulation) reach(i int) {
	if s.nodes[i].reached {
		return
	}
	s.nodes[i].reached = true
	if s.graph.Nodes[i].Sequence == nil {
		s.startIfReady(i)
		return
	}
	s.Start[i] = s.Length
	s.advance(i)
}

// advance reaches whichever of the nodes below a sequence or an ended algorithm are due, and decides it after the last.
func (s *simulation) advance(i int) {
	n, sequence, below := &s.nodes[i], s.graph.Nodes[i].Sequence, s.graph.Nodes[i].Below()
	for n.next < len(below) && (n.needs == 0 || !sequence.Sequential) {
		member := below[n.next]
		n.next++
		s.reach(member)
		if !s.nodes[member].decided {
			n.needs++
			s.nodes[member].waiters = append(s.nodes[member].waiters, i)
		}
	}
	if n.needs == 0 {
		s.decide(i)
	}
}

func (s *simulation) decide(i int) {
	s.nodes[i].decided, s.End[i] = true, s.Length
	s.supply(s.nodes[i].gatherers)
	for _, waiter := range s.nodes[i].waiters {
		s.nodes[waiter].needs--
		s.advance(waiter)
	}
}

func (s *simulation) startIfReady(i int) {
	if n := &s.nodes[i]; n.reached && !n.started && n.needs <= 0 {
		n.started, n.cause, s.Start[i] = true, s.latest, s.Length
		heap.Push(&s.running, ending{s.Length + s.times[i], i})
	}
}

// unblock starts an algorithm that waits for a producer which comes after it. That is possible where
// the input is optional, or has another producer too.
func (s *simulation) unblock() bool {
	for i := range s.nodes {
		if n := &s.nodes[i]; n.reached && !n.started && s.graph.Nodes[i].Sequence == nil {
			n.needs = 0
			s.startIfReady(i)
			return true
		}
	}
	return false
}

type ending struct {
	at   float64
	node int
}

// endings is a heap with the earliest on top.
type endings []ending

func (h endings) Len() int           { return len(h) }
func (h endings) Less(a, b int) bool { return h[a].at < h[b].at }
func (h endings) Swap(a, b int)      { h[a], h[b] = h[b], h[a] }
func (h *endings) Push(e any)        { *h = append(*h, e.(ending)) }

func (h *endings) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
