package resolve

import (
	"fmt"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/contexts"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/wiring"
)

// Plan describes the algorithms as the job's options have them. They must have been validated, as that
// may add handles and change keys.
func (c *Components) Plan(executions *contexts.Executions) (*plan.Plan, []error) {
	p := new(plan.Plan)
	nodeOf := make(map[*Instance]*plan.Node, len(c.Algorithms))
	var errs []error
	for _, in := range c.Algorithms {
		node := in.node(executions)
		for _, b := range node.Bindings {
			if b.Key == "" && b.Handle.Role != wiring.MayRead {
				errs = append(errs, fmt.Errorf("%s has an empty key", b.Path))
			}
		}
		node.Bindings = slices.DeleteFunc(node.Bindings, func(b plan.Binding) bool { return b.Key == "" })
		nodeOf[in] = node
		p.Nodes = append(p.Nodes, node)
	}
	for _, in := range c.Algorithms {
		for _, member := range in.Members {
			nodeOf[in].Members = append(nodeOf[in].Members, nodeOf[member])
		}
	}
	for _, in := range c.Top {
		p.Top = append(p.Top, nodeOf[in])
	}
	if samples := c.Named(SampleService); samples != nil {
		p.Inputs = samples.bindings(map[*Instance]bool{})
	}
	return p, errs
}

func (in *Instance) node(executions *contexts.Executions) *plan.Node {
	a := in.algorithm()
	node := &plan.Node{
		Name: in.Name, Type: in.Type.Name, Blame: in.Blame,
		Exclusive: a.Cardinality > 0, Blocking: a.Blocking, Resources: a.NeededResources, Samples: a.Samples,
	}
	if s, ok := in.Component.(Sequencer); ok {
		mode := s.Sequence().Mode
		node.Mode = &mode
		return node
	}
	if maker, ok := in.Component.(ViewMaker); ok {
		_, views := maker.Views()
		node.Views = &views
	}
	for _, clone := range in.Clones {
		node.Instances = append(node.Instances, executions.Algorithm(clone.Component))
		node.Bindings = append(node.Bindings, clone.bindings(map[*Instance]bool{})...)
	}
	_, node.TakesContext = in.Component.(interfaces.IContextAlgorithm)
	node.Accumulates = in.accumulates(map[*Instance]bool{})
	return node
}

func (in *Instance) accumulates(visited map[*Instance]bool) (found bool) {
	visited[in] = true
	in.Handles(func(handle any, _ string) { found = found || wiring.AccountOf(handle) != nil })
	return found || slices.ContainsFunc(in.Uses, func(d Dependency) bool {
		return d.Target.Type.Kind == wiring.Tool && !visited[d.Target] && d.Target.accumulates(visited)
	})
}

// bindings lists the handles of an instance and of all the tools that it uses.
func (in *Instance) bindings(visited map[*Instance]bool) (list []plan.Binding) {
	visited[in] = true
	in.Handles(func(handle any, path string) {
		if port := wiring.PortOf(handle); port.Link != nil {
			list = append(list, plan.Binding{Key: port.Key, Handle: port, Path: path})
		}
	})
	for _, d := range in.Uses {
		if d.Target.Type.Kind == wiring.Tool && !visited[d.Target] {
			list = append(list, d.Target.bindings(visited)...)
		}
	}
	return list
}
