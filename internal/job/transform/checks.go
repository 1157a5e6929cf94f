package transform

import (
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/job/readonly"
)

// checkProducts has every execution checked for changes to its inputs.
func checkProducts(p *plan.Plan) {
	p.OnConnected = append(p.OnConnected, func(graph *interfaces.Graph, layout *slot.Layout) {
		checker := readonly.NewChecker(graph, layout)
		for _, node := range p.Nodes {
			for _, b := range node.Bindings {
				if !b.Writes() {
					checker.Watch(node.Name, b.Handle)
				}
			}
		}
		layout.Supervise = checker.Execute
	})
}
