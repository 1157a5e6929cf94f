package auditors

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/suggest"
	"github.com/athrun/athrun/internal/twin"
)

func init() { core.Declare("NaNAuditor", func() *nanAuditor { return new(nanAuditor) }) }

// nanAuditor fails an execution that puts a NaN. The event loop reports the earliest event that fails, so
// the job finds the same one at any thread count.
type nanAuditor struct {
	core.Service `doc:"fails the first event in which an algorithm puts a NaN, and says where it is"`

	Ignore []string `doc:"keys of products that may hold NaN"`

	ApplicationMgr interfaces.IApplicationMgr

	nodes map[string]*interfaces.Node
}

var _ interfaces.IAuditor = (*nanAuditor)(nil)

func (a *nanAuditor) Initialize() error {
	graph := a.ApplicationMgr.Graph()
	a.nodes = map[string]*interfaces.Node{}
	for i := range graph.Nodes {
		a.nodes[graph.Nodes[i].Name] = &graph.Nodes[i]
	}
	var keys []string
	for _, key := range graph.Keys {
		keys = append(keys, key.Name)
	}
	for _, key := range a.Ignore {
		if !slices.Contains(keys, key) {
			return fmt.Errorf("the job has no product %q to Ignore%s", key, suggest.Nearest(key, keys))
		}
	}
	return nil
}

func (*nanAuditor) Before(interfaces.Audit) error { return nil }

func (a *nanAuditor) After(audit interfaces.Audit) error {
	if audit.Step != interfaces.ExecuteStep || audit.Err != nil {
		return nil
	}
	node, keys := a.nodes[audit.Component], a.ApplicationMgr.Graph().Keys
	for _, output := range node.Outputs {
		if slices.Contains(a.Ignore, keys[output].Name) {
			continue
		}
		where := a.nanIn(audit.Event, output)
		if where == "" {
			continue
		}
		origin := ""
		for _, input := range node.Inputs {
			origin = cmp.Or(origin, a.nanIn(audit.Event, input.Key))
		}
		for _, gathered := range node.Gathers {
			origin = cmp.Or(origin, a.nanInViews(audit.Event, gathered))
		}
		if origin != "" {
			return fmt.Errorf("%s is NaN, and so was the input %s", where, origin)
		}
		return fmt.Errorf("%s is NaN, and no input had one", where)
	}
	return nil
}

// nanIn names the first NaN in a product, or gives "".
func (a *nanAuditor) nanIn(evt *core.Event, key int) string {
	cursor := twin.Cursor(evt)
	return a.nanInSlot(cursor, cursor.Slot().Holder(key), key)
}

// nanInViews is nanIn for a product that is gathered.
func (a *nanAuditor) nanInViews(evt *core.Event, gathered interfaces.Gathered) string {
	cursor := twin.Cursor(evt)
	parent := cursor.Slot().Holder(gathered.Made)
	if parent == nil {
		return ""
	}
	for _, view := range parent.Cells[gathered.Made].(*slot.Subslots).Each {
		where := a.nanInSlot(cursor, view.Holder(gathered.Key), gathered.Key)
		if where != "" {
			return view.Within(where)
		}
	}
	return ""
}

// nanInSlot searches the slot that holds a product, which may be nil.
func (a *nanAuditor) nanInSlot(cursor *slot.Cursor, holder *slot.Slot, key int) string {
	if holder == nil {
		return ""
	}
	if _, views := holder.Cells[key].(*slot.Subslots); views {
		return ""
	}
	search := nanSearch{cursor: cursor}
	path, found := search.in(reflect.ValueOf(holder.Cells[key]).Elem(), 0)
	if !found {
		return ""
	}
	return a.ApplicationMgr.Graph().Keys[key].Name + path
}
