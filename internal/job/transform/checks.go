package transform

import (
	"reflect"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/job/readonly"
)

// checkProducts has every execution checked for changes to its inputs.
func checkProducts(p *plan.Plan) {
	p.OnConnected = append(p.OnConnected, func(graph *interfaces.Graph, layout *slot.Layout) {
		checker := readonly.NewChecker(graph, layout)
		for _, node := range p.Nodes {
			for _, handle := range node.Gathers {
				checker.Watch(node.Name, handle)
			}
			for _, b := range node.Bindings {
				// An Entry points to a whole block of input, and only streams get one.
				if t := b.Handle.Type; !b.Writes() && t != reflect.TypeFor[columnar.Entry]() && t != reflect.TypeFor[slot.Subslots]() {
					checker.Watch(node.Name, b.Handle)
				}
			}
		}
		layout.Supervise = checker.Execute
	})
}
