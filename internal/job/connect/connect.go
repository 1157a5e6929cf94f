// Package connect is the last step from job options to a running job. It gives products and accumulators their
// cells in a slot and each handle its index, so that an execution needs no reflection, map or allocation.
package connect

import (
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/wiring"
)

// Graph turns a plan into the graph that the scheduler follows. It gives each product a cell in the layout,
// which must have none yet, and tells each handle its cell.
func Graph(p *plan.Plan, layout *slot.Layout) (interfaces.Graph, []error) {
	c := connector{
		plan: p, layout: layout, graph: controlFlow(p),
		produced: map[string]int{}, columns: map[column]int{}, firstWriter: map[int]string{},
	}
	c.eachBinding(c.connectWriter)
	c.eachBinding(c.connectReader)
	for _, b := range p.Inputs {
		b.Handle.Cell = c.columnFor(b) + 1
	}
	layout.Products = len(c.graph.Keys)
	c.nameProducers()
	for _, finish := range p.OnConnected {
		finish(&c.graph, layout)
	}
	return c.graph, c.errs
}

// controlFlow numbers the nodes.
func controlFlow(p *plan.Plan) (graph interfaces.Graph) {
	index := make(map[*plan.Node]int, len(p.Nodes))
	for i, n := range p.Nodes {
		index[n] = i
	}
	indices := func(nodes []*plan.Node) (list []int) {
		for _, n := range nodes {
			list = append(list, index[n])
		}
		return list
	}
	for _, n := range p.Nodes {
		node := interfaces.Node{
			Name: n.Name, Type: n.Type, Instances: n.Instances,
			Exclusive: n.Exclusive, Blocking: n.Blocking, TakesContext: n.TakesContext, Resources: n.Resources, OnDemand: n.OnDemand,
		}
		if n.Mode != nil {
			sequence := *n.Mode
			sequence.Members = indices(n.Members)
			node.Sequence = &sequence
		}
		graph.Nodes = append(graph.Nodes, node)
	}
	graph.Top = indices(p.Top)
	return graph
}

// connector adds the data flow to a graph. A key's index in the graph is also that of its cell.
type connector struct {
	plan   *plan.Plan
	layout *slot.Layout
	graph  interfaces.Graph
	errs   []error

	produced    map[string]int // the keys that algorithms write
	columns     map[column]int // those that the input must supply
	firstWriter map[int]string // the path of the handle that gave a key its type
}

// column is an input column as one type.
type column struct {
	name string
	typ  reflect.Type
	// optional is set only if the plan's InputHasNulls is.
	optional bool
}

func (c *connector) eachBinding(visit func(node int, b plan.Binding)) {
	for i, node := range c.plan.Nodes {
		for _, b := range node.Bindings {
			visit(i, b)
		}
	}
}

func (c *connector) addKey(name string, typ reflect.Type, newCell func() any) int {
	c.graph.Keys = append(c.graph.Keys, interfaces.Key{Name: name, Type: typ})
	return c.layout.Add(newCell)
}

// endsWith is enough to find a repeat, as bindings come node by node.
func endsWith(nodes []int, node int) bool { return len(nodes) > 0 && nodes[len(nodes)-1] == node }

func (c *connector) connectWriter(n int, b plan.Binding) {
	if !b.Writes() {
		return
	}
	k, ok := c.produced[b.Key]
	if !ok {
		k = c.addKey(b.Key, b.Handle.Type, b.Handle.NewCell)
		c.produced[b.Key] = k
		c.firstWriter[k] = b.Path
	}
	key, node := &c.graph.Keys[k], &c.graph.Nodes[n]
	if key.Type != b.Handle.Type {
		c.errs = append(c.errs, fmt.Errorf("%s writes %q as %v, but %s as %v", b.Path, b.Key, b.Handle.Type, c.firstWriter[k], key.Type))
	}
	if !endsWith(key.Producers, n) {
		key.Producers = append(key.Producers, n)
		node.Outputs = append(node.Outputs, k)
	}
	b.Handle.Cell = k + 1
}

func (c *connector) connectReader(n int, b plan.Binding) {
	if b.Writes() {
		return
	}
	k, ok := c.produced[b.Key]
	if !ok {
		k = c.columnFor(b)
	}
	key, node := &c.graph.Keys[k], &c.graph.Nodes[n]
	if key.Type != b.Handle.Type && !b.Handle.Accept(key.Type) {
		c.errs = append(c.errs, fmt.Errorf("%s reads %q as %v, but %s writes it as %v", b.Path, b.Key, b.Handle.Type, c.firstWriter[k], key.Type))
	}
	optional := b.Handle.Role == wiring.MayRead
	if !endsWith(key.Consumers, n) {
		key.Consumers = append(key.Consumers, n)
		node.Inputs = append(node.Inputs, interfaces.Input{Key: k, Optional: optional})
	} else if !optional {
		earlier := slices.IndexFunc(node.Inputs, func(in interfaces.Input) bool { return in.Key == k })
		node.Inputs[earlier].Optional = false
	}
	b.Handle.Cell = k + 1
}

// columnFor returns the key under which the input supplies what a handle reads.
func (c *connector) columnFor(b plan.Binding) int {
	wanted, newCell := column{b.Key, b.Handle.Type, c.plan.InputHasNulls && b.Handle.Role == wiring.MayRead}, b.Handle.NewCell
	// The input gives slices, which a reader of a kernel.Array converts.
	if slice := launch.SliceBehind(wanted.typ); slice != nil {
		wanted.typ = slice
		newCell = func() any { return reflect.New(slice).Interface() }
	}
	k, ok := c.columns[wanted]
	if !ok {
		k = c.addKey(wanted.name, wanted.typ, newCell)
		c.columns[wanted] = k
	}
	return k
}

// nameProducers tells each handle who writes its key. Where several do, it adds the cell that they race for.
func (c *connector) nameProducers() {
	users := c.plan.Keys()
	producers, claims := make([]string, len(c.graph.Keys)), make([]int, len(c.graph.Keys))
	for k, key := range c.graph.Keys {
		producers[k] = users[key.Name].Producers()
		if len(key.Producers) > 1 {
			claims[k] = c.layout.Add(func() any { return new(atomic.Uint64) })
		}
	}
	c.eachBinding(func(_ int, b plan.Binding) {
		k := b.Handle.Cell - 1
		b.Handle.Producers, b.Handle.Claim = producers[k], claims[k]
	})
}
