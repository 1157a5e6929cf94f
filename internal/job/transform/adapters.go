package transform

import (
	"cmp"
	"reflect"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/wiring"
)

// Adapt lets each wiring.Adapter choose its handles' types, after those whose products it reads.
// It completes the plan, and so comes before views are wired.
func Adapt(p *plan.Plan) (errs []error) {
	var nodes []*plan.Node
	writers := map[string][]*plan.Node{}
	for _, node := range p.Nodes {
		if len(node.Instances) == 0 {
			continue
		}
		if adapter, ok := node.Instances[0].(wiring.Adapter); ok {
			nodes = append(nodes, node)
			_, writes := adapter.Keys()
			for _, key := range writes {
				writers[key] = append(writers[key], node)
			}
		}
	}
	begun := map[*plan.Node]bool{} // a cycle is left for the precedence service to report
	var adapt func(node *plan.Node)
	adapt = func(node *plan.Node) {
		if begun[node] {
			return
		}
		begun[node] = true
		reads, _ := node.Instances[0].(wiring.Adapter).Keys()
		for _, key := range reads {
			for _, writer := range writers[key] {
				adapt(writer)
			}
		}
		products := append(productsOf(p), typeHints(p)...)
		for _, instance := range node.Instances {
			ports, err := instance.(wiring.Adapter).Adapt(products)
			errs = append(errs, node.Blame(err)...)
			for _, port := range ports {
				node.Bindings = append(node.Bindings, plan.Binding{Key: port.Key, Handle: port, Path: node.Name})
			}
		}
	}
	for _, node := range nodes {
		adapt(node)
	}
	return errs
}

// typeHints lists what productsOf leaves out: the optional reads, and the elements that views get of a product.
func typeHints(p *plan.Plan) (hints []wiring.Product) {
	elements := map[string][]string{} // by the list's key
	for _, node := range p.Nodes {
		if node.Views != nil {
			elements[node.Views.ForEach] = append(elements[node.Views.ForEach], node.Views.As)
		}
	}
	for _, node := range p.Nodes {
		for _, b := range node.Bindings {
			if b.Handle.Role == wiring.MayRead {
				hints = append(hints, wiring.Product{Key: b.Key, Type: b.Handle.Type})
			}
			list := cmp.Or(launch.SliceBehind(b.Handle.Type), b.Handle.Type)
			for _, key := range elements[b.Key] {
				if b.Writes() && list.Kind() == reflect.Slice {
					hints = append(hints, wiring.Product{Key: key, Type: list.Elem(), Produced: true})
				}
			}
		}
	}
	return hints
}
