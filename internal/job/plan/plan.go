// Package plan describes a job as nodes and named keys, with no index or cell yet, so that nodes can be added,
// replaced and rewired freely. Package resolve makes a plan, transform rewrites it, and connect fixes it.
package plan

import (
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/wiring"
)

// Plan is a job's control flow and data flow.
type Plan struct {
	// Nodes become those of interfaces.Graph, in this order.
	Nodes []*Node
	// Top holds the nodes that start together in each event.
	Top []*Node
	// Inputs are handles with which a service reads input columns.
	Inputs []Binding
	// InputHasNulls gives the optional readers of an input column a key apart from the others: where a
	// value is missing it is absent for them, and NaN or an error for the rest.
	InputHasNulls bool
	// OfViews has the keys that are written in views, or that stand for views.
	OfViews map[string]bool
	// OnConnected is for whatever needs to know the handles' cells, or keeps cells of its own. The
	// functions are called in order, once every product has its cell and every handle knows it.
	OnConnected []func(graph *interfaces.Graph, layout *slot.Layout)
}

// A NullableInput is an event selector that may have events which lack a column's value.
type NullableInput interface{ MayHaveNulls() bool }

// Node is an algorithm or a sequence. Fields that interfaces.Node also has mean the same.
type Node struct {
	Name, Type string
	// Blame adds to each of a joined error's parts the node's name, and where it was configured.
	Blame func(error) []error

	// Mode is nil for an algorithm. Its own Members are not set.
	Mode    *interfaces.Sequence
	Members []*Node
	// Views is set for a node that runs its one member in views.
	Views *Views

	Instances []interfaces.IAlgorithm
	// Bindings has the handles of all the instances and of their tools, so a key may recur.
	Bindings []Binding
	// Gathers are the handles that read from views. Bindings has in their place what the node waits for.
	Gathers []wiring.Port
	// OwnVariations are the handles that vary one of its own products.
	OwnVariations                               []Binding
	Exclusive, Blocking, TakesContext, OnDemand bool
	Resources                                   []string
	// Samples is the property of that name. Accumulates is whether it or a tool of its has an accumulator.
	Samples     []string
	Accumulates bool
}

// WritesCondition reports whether the node is a condition algorithm.
func (n *Node) WritesCondition() bool {
	return slices.ContainsFunc(n.Bindings, func(b Binding) bool { return b.Handle.Role == wiring.WritesCondition })
}

// Views are the properties of an EventViews.
type Views struct {
	ForEach, As string
	MinPassed   int
}

// Binding says which product a handle stands for.
type Binding struct {
	// Key starts as the handle's own. If it is changed, the handle is connected to that other product, and
	// its component does not notice.
	Key string
	// Handle can be connected to one product only, although the nodes that share a tool all list it.
	Handle wiring.Port
	// Path is "Component.Field", for messages.
	Path string
}

// Writes reports whether the handle puts a product or a condition.
func (b Binding) Writes() bool {
	return b.Handle.Role == wiring.Writes || b.Handle.Role == wiring.WritesCondition
}

// Key lists who uses a key, each node once and in the plan's order. One without writers comes from the input.
type Key struct{ Writers, Readers []*Node }

// Keys gives the data flow as it stands, by the keys' names.
func (p *Plan) Keys() map[string]Key {
	keys := map[string]Key{}
	for _, node := range p.Nodes {
		for _, b := range node.Bindings {
			key := keys[b.Key]
			if b.Writes() {
				key.Writers = appendOnce(key.Writers, node)
			} else {
				key.Readers = appendOnce(key.Readers, node)
			}
			keys[b.Key] = key
		}
	}
	return keys
}

func appendOnce(nodes []*Node, node *Node) []*Node {
	if len(nodes) > 0 && nodes[len(nodes)-1] == node {
		return nodes
	}
	return append(nodes, node)
}

// Producers says for messages where a key's value comes from.
func (k Key) Producers() string {
	if len(k.Writers) == 0 {
		return wiring.TheInput
	}
	names := make([]string, len(k.Writers))
	for i, node := range k.Writers {
		names[i] = node.Name
	}
	return strings.Join(names, " and ")
}

// Unschedule takes nodes out of Top and out of every sequence. They stay in Nodes.
func (p *Plan) Unschedule(chosen func(*Node) bool) {
	p.Top = slices.DeleteFunc(p.Top, chosen)
	for _, node := range p.Nodes {
		node.Members = slices.DeleteFunc(node.Members, chosen)
	}
}
