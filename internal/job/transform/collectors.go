package transform

import (
	"errors"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/wiring"
)

// addCollectedInputs lets each wiring.Collector choose its inputs from what the other handles use.
func addCollectedInputs(p *plan.Plan) (errs []error) {
	products := productsOf(p)
	for _, node := range p.Nodes {
		if len(node.Instances) == 0 {
			continue
		}
		collector, ok := node.Instances[0].(wiring.Collector)
		if !ok {
			continue
		}
		ports, err := collector.Collect(products)
		if input, bad := errors.AsType[wiring.InputError](err); bad {
			return append(errs, input.Err) // the other collectors would only repeat it
		}
		errs = append(errs, node.Blame(err)...)
		for _, port := range ports {
			node.Bindings = append(node.Bindings, plan.Binding{Key: port.Key, Handle: port, Path: node.Name})
		}
		p.OnConnected = append(p.OnConnected, func(_ *interfaces.Graph, layout *slot.Layout) { collector.Reserve(layout) })
	}
	return errs
}

func productsOf(p *plan.Plan) (products []wiring.Product) {
	for _, node := range p.Nodes {
		for _, b := range node.Bindings {
			if b.Handle.Role != wiring.MayRead && !p.OfViews[b.Key] {
				products = append(products, wiring.Product{
					Key: b.Key, Type: b.Handle.Type, Produced: b.Writes(), Condition: writesCondition(b), Varied: b.Handle.Variations != nil && !b.Writes(),
				})
			}
		}
	}
	return products
}
