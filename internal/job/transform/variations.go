package transform

import (
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/plan"
)

// detachOwnVariations lets an algorithm vary its own product. The handle that does so is no input, or the
// algorithm would wait for itself.
func detachOwnVariations(p *plan.Plan) {
	for _, node := range p.Nodes {
		for _, b := range node.Bindings {
			if b.Handle.Variations == nil || b.Writes() {
				continue
			}
			at := slices.IndexFunc(node.Bindings, func(other plan.Binding) bool { return other.Key == b.Key && other.Writes() })
			if at < 0 {
				continue
			}
			writer := node.Bindings[at].Handle
			node.OwnVariations = append(node.OwnVariations, b)
			p.OnConnected = append(p.OnConnected, func(*interfaces.Graph, *slot.Layout) {
				b.Handle.Cell, b.Handle.Producers = writer.Cell, writer.Producers
				b.Handle.Accept(writer.Type) // package variations refuses a type that does not fit
			})
		}
		node.Bindings = slices.DeleteFunc(node.Bindings, func(b plan.Binding) bool {
			return slices.ContainsFunc(node.OwnVariations, func(own plan.Binding) bool { return own.Handle.Link == b.Handle.Link })
		})
	}
}
