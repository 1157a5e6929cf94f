// Package views wires a job's event views. Each algorithm runs either in the event or in the views of one
// EventViews. A key that is written there is renamed, as in "InRegions/Tracks", so that from then on the plan
// has one key for each product, and every handle one cell. Any other key means what it does in the parent.
package views

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/wiring"
)

// MaxDepth is how deep views may nest.
const MaxDepth = 8

// scope is where algorithms run: the event, or the views of one node.
type scope struct {
	maker    *plan.Node // nil for the event
	parent   *scope
	children []*scope
	depth    int
	nodes    []*plan.Node
	// written has the writers of each key, by the name that handles give it. The maker writes the element.
	written map[string][]writer
	// list reads the list, element writes a view's element, and made writes the slot.Subslots.
	list, element, made wiring.Port
}

type writer struct {
	node   *plan.Node
	handle wiring.Port
}

func (s *scope) String() string {
	if s.maker == nil {
		return "the whole event"
	}
	return "the views of " + s.maker.Name
}

// wirer rewrites one plan.
type wirer struct {
	plan *plan.Plan
	// scopes begins with the event, and has parents before their children.
	scopes  []*scope
	scopeOf map[*plan.Node]*scope
	// owner has the scope of each key that has been renamed, and of each maker's product.
	owner map[string]*scope
	errs  []error
}

// Wire rewrites a plan that has views, and leaves any other alone.
func Wire(p *plan.Plan) []error {
	if !slices.ContainsFunc(p.Nodes, concernsViews) {
		return nil
	}
	w := &wirer{plan: p, scopes: []*scope{{}}, scopeOf: map[*plan.Node]*scope{}, owner: map[string]*scope{}}
	w.place(p.Top, w.scopes[0])
	if len(w.errs) > 0 {
		return w.errs
	}
	w.wireKeys()
	if len(w.errs) == 0 {
		p.OnConnected = append(p.OnConnected, w.complete)
	}
	return w.errs
}

func concernsViews(node *plan.Node) bool {
	return node.Views != nil || slices.ContainsFunc(node.Bindings, func(b plan.Binding) bool { return b.Handle.Gathers })
}

func (w *wirer) blame(node *plan.Node, format string, args ...any) {
	w.errs = append(w.errs, node.Blame(fmt.Errorf(format, args...))...)
}

// place puts nodes, and those below them, in a scope.
func (w *wirer) place(nodes []*plan.Node, s *scope) {
	for _, node := range nodes {
		in := s
		if node.WritesCondition() { // it runs on demand, wherever it is listed
			in = w.scopes[0]
		}
		if earlier := w.scopeOf[node]; earlier != nil {
			if earlier != in {
				w.blame(node, "it is listed for both %v and %v; give one of them its own instance, as %s/AnotherName", earlier, in, node.Type)
			}
			continue
		}
		w.scopeOf[node], in.nodes = in, append(in.nodes, node)
		if in.maker != nil {
			w.errs = append(w.errs, node.Blame(checkRunsInViews(node, in))...)
		}
		if node.Views == nil {
			w.place(node.Members, in)
		} else {
			w.placeViews(node, in)
		}
	}
}

func (w *wirer) placeViews(maker *plan.Node, parent *scope) {
	s := &scope{maker: maker, parent: parent, depth: parent.depth + 1}
	switch {
	case s.depth > MaxDepth:
		w.blame(maker, "its views are nested %d deep, and the limit is %d", s.depth, MaxDepth)
	case maker.Members[0].WritesCondition():
		w.blame(maker, "Run names a condition algorithm, which runs only on demand")
	default:
		w.scopes, parent.children = append(w.scopes, s), append(parent.children, s)
		w.place(maker.Members, s)
	}
}

// checkRunsInViews refuses what concerns a whole event.
func checkRunsInViews(node *plan.Node, s *scope) error {
	var errs []error
	if len(node.Instances) > 0 {
		if _, collects := node.Instances[0].(wiring.Collector); collects {
			errs = append(errs, fmt.Errorf("it writes whole events, so it cannot run in %v; list it after an algorithm that gathers their products", s))
		}
	}
	for _, b := range node.Bindings {
		if b.Handle.Variations != nil {
			errs = append(errs, fmt.Errorf("%s varies or weighs a whole event, so it cannot be in %v; use it before or after them", b.Path, s))
		}
	}
	return errors.Join(errs...)
}

// complete describes the views in the connected graph, the innermost first.
func (w *wirer) complete(graph *interfaces.Graph, layout *slot.Layout) {
	index := make(map[*plan.Node]int, len(w.plan.Nodes))
	for i, node := range w.plan.Nodes {
		index[node] = i
	}
	for _, s := range slices.Backward(w.scopes[1:]) {
		maker := index[s.maker]
		views := &interfaces.Views{
			Run: index[s.maker.Members[0]], MinPassed: s.maker.Views.MinPassed,
			List: s.list.Cell - 1, Element: s.element.Cell - 1, Made: s.made.Cell - 1,
		}
		graph.Nodes[maker].Views, graph.Makers = views, append(graph.Makers, maker)
		for _, node := range s.nodes {
			views.Nodes = append(views.Nodes, index[node])
			reserveCells(node, s, w.owner, layout)
			for _, in := range graph.Nodes[index[node]].Inputs {
				if w.owner[graph.Keys[in.Key].Name] != s {
					waitFor(graph, maker, in.Key)
				}
			}
		}
		slices.Sort(views.Nodes)
	}
	slices.Sort(graph.Makers)
	slices.Sort(layout.InViews)
	layout.InViews = slices.Compact(layout.InViews)
}

// reserveCells gives sub-slots the cells that a node writes.
func reserveCells(node *plan.Node, s *scope, owner map[string]*scope, layout *slot.Layout) {
	for _, b := range node.Bindings {
		if !b.Writes() || owner[b.Key] != s {
			continue
		}
		layout.InViews = append(layout.InViews, b.Handle.Cell-1)
		if b.Handle.Claim != 0 {
			layout.InViews = append(layout.InViews, b.Handle.Claim)
		}
	}
}

// waitFor makes a key an input of the maker, so that no view has to wait for its parent. It is optional, as
// the views may not get as far as its reader.
func waitFor(graph *interfaces.Graph, maker, key int) {
	node := &graph.Nodes[maker]
	if !slices.ContainsFunc(node.Inputs, func(in interfaces.Input) bool { return in.Key == key }) {
		node.Inputs = append(node.Inputs, interfaces.Input{Key: key, Optional: true})
		graph.Keys[key].Consumers = append(graph.Keys[key].Consumers, maker)
	}
}

// newPort makes a handle that no component has.
func newPort(key string, role wiring.Role, t reflect.Type) wiring.Port {
	return wiring.Port{
		Link: &wiring.Link{Key: key}, Role: role, Type: t,
		NewCell: func() any { return reflect.New(t).Interface() },
		Accept:  func(reflect.Type) bool { return false },
	}
}
