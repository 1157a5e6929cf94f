// Package precedencesvc declares PrecedenceSvc, which refuses a graph that could not run: a data
// cycle, rival producers, or an input that nothing supplies.
package precedencesvc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/wiring"
)

func init() { core.Declare("PrecedenceSvc", func() *service { return new(service) }) }

type service struct {
	core.Service `doc:"checks the graph before the first event"`

	ApplicationMgr interfaces.IApplicationMgr

	graph *interfaces.Graph
	order []int
}

func (s *service) Check() error {
	s.graph = s.ApplicationMgr.Graph()
	routes := []*interfaces.Graph{s.graph}
	if table := wiring.AnalysisOf(s.ApplicationMgr); table != nil {
		routes = table.Routes // producers for different samples are no rivals
	}
	var rivals error
	for _, route := range routes {
		rivals = cmp.Or(rivals, checkProducers(route))
	}
	return errors.Join(rivals, s.sort())
}

func (s *service) Order() []int { return s.order }

func (s *service) Initialize() error {
	var names []string
	for _, node := range s.graph.Nodes {
		if node.Sequence == nil {
			names = append(names, node.Name)
		}
	}
	const shown = 12
	found := len(names)
	if found > shown {
		s.Log(nil).Debug().Msgf("Algorithms: %s", strings.Join(names, ", "))
		names = append(names[:shown], "...")
	}
	s.Log(nil).Info().Msgf("Found %d algorithm(s): %s", found, strings.Join(names, ", "))
	return nil
}

func (s *service) Unmet() error {
	const most = 20
	var errs []error
	for n, node := range s.graph.Nodes {
		for _, in := range node.Inputs {
			key := s.graph.Keys[in.Key]
			if len(key.Producers) == 0 && !in.Optional && len(errs) < most {
				errs = append(errs, fmt.Errorf("unmet input: %s reads %q, which no algorithm produces, and the job has no input file%s",
					node.Name, key.Name, cmp.Or(s.hintAtViews(key.Name), suggest.Nearest(key.Name, s.producedByOthers(n)))))
			}
		}
	}
	return errors.Join(errs...)
}

// producedByOthers lists the keys that a node could read.
func (s *service) producedByOthers(node int) (names []string) {
	for _, key := range s.graph.Keys {
		if len(key.Producers) > 0 && !slices.Contains(key.Producers, node) {
			names = append(names, key.Name)
		}
	}
	return names
}

// hintAtViews is empty unless some views have the key.
func (s *service) hintAtViews(name string) string {
	for _, maker := range s.graph.Makers {
		node := &s.graph.Nodes[maker]
		inViews := func(key interfaces.Key) bool { return key.Name == node.Name+"/"+name }
		if slices.ContainsFunc(s.graph.Keys, inViews) {
			return fmt.Sprintf("; each view of %s has its own, which a core.Gather reads", node.Name)
		}
	}
	return ""
}

// checkProducers allows several producers of a key only if at most one of them always runs.
func checkProducers(graph *interfaces.Graph) error {
	always := make([]bool, len(graph.Nodes))
	var reach func(nodes []int)
	reach = func(nodes []int) {
		for _, n := range nodes {
			sequence := graph.Nodes[n].Sequence
			if !always[n] && sequence != nil && !sequence.Skips() {
				reach(sequence.Members)
			}
			always[n] = true
		}
	}
	reach(graph.Top)
	for _, maker := range graph.Makers {
		reach(graph.Nodes[maker].Below())
	}
	var errs []error
	for _, key := range graph.Keys {
		var names []string
		for _, p := range key.Producers {
			if always[p] {
				names = append(names, graph.Nodes[p].Name)
			}
		}
		if len(names) > 1 {
			errs = append(errs, fmt.Errorf("%q has several producers: %s; change a key, or put all but one behind a filter in a Sequential sequence",
				key.Name, strings.Join(names, " and ")))
		}
	}
	return errors.Join(errs...)
}

// sort orders the nodes by data flow, or describes a cycle.
func (s *service) sort() error {
	nodes, keys := s.graph.Nodes, s.graph.Keys
	waiting := make([]int, len(nodes))
	s.order = nil
	for n, node := range nodes {
		for _, in := range node.Inputs {
			waiting[n] += len(keys[in.Key].Producers)
		}
		if waiting[n] == 0 {
			s.order = append(s.order, n)
		}
	}
	for i := 0; i < len(s.order); i++ {
		for _, k := range nodes[s.order[i]].Outputs {
			for _, consumer := range keys[k].Consumers {
				waiting[consumer]--
				if waiting[consumer] == 0 {
					s.order = append(s.order, consumer)
				}
			}
		}
	}
	stuck := func(n int) bool { return waiting[n] > 0 }
	n := slices.IndexFunc(waiting, func(w int) bool { return w > 0 })
	if n < 0 {
		return nil
	}
	// Every stuck node has a stuck producer, so walking upstream must come round.
	var steps []string
	visited := map[int]int{}
	for {
		if start, ok := visited[n]; ok {
			steps = steps[start:]
			slices.Reverse(steps)
			return fmt.Errorf("data cycle: %s%s", nodes[n].Name, strings.Join(steps, ""))
		}
		visited[n] = len(steps)
		for _, in := range nodes[n].Inputs {
			p := slices.IndexFunc(keys[in.Key].Producers, stuck)
			if p >= 0 {
				steps = append(steps, fmt.Sprintf(" -> %q -> %s", keys[in.Key].Name, nodes[n].Name))
				n = keys[in.Key].Producers[p]
				break
			}
		}
	}
}
