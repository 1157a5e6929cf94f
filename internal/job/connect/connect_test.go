package connect_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/job/connect"
	"github.com/athrun/athrun/internal/job/plan"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

func nodeWith(name, key string, handle core.Handle) *plan.Node {
	return &plan.Node{Name: name, Bindings: []plan.Binding{{Key: key, Handle: wiring.PortOf(handle), Path: name}}}
}

func TestHandlesFollowThePlanAndNotTheirOwnKeys(t *testing.T) {
	var nominal, shifted core.Out[int]
	var reader core.In[int]
	reader.SetKey("Pt")
	p := &plan.Plan{Nodes: []*plan.Node{nodeWith("Nominal", "Pt", &nominal), nodeWith("Shifted", "PtUp", &shifted), nodeWith("Reader", "PtUp", &reader)}}
	sequence := &plan.Node{Name: "All", Mode: &interfaces.Sequence{Sequential: true}, Members: slices.Clone(p.Nodes)}
	p.Nodes = append(p.Nodes, sequence)
	p.Top = []*plan.Node{sequence}
	p.Unschedule(func(n *plan.Node) bool { return n.Name == "Nominal" })

	var layout slot.Layout
	graph, errs := connect.Graph(p, &layout)
	if errs != nil {
		t.Fatal(errs)
	}
	if want := (interfaces.Key{Name: "PtUp", Type: reflect.TypeFor[int](), Producers: []int{1}, Consumers: []int{2}}); !reflect.DeepEqual(graph.Keys[1], want) {
		t.Errorf("the key is %+v; want %+v", graph.Keys[1], want)
	}
	if members := graph.Nodes[graph.Top[0]].Sequence.Members; !slices.Equal(members, []int{1, 2}) {
		t.Errorf("the members are %v; want 1 and 2", members)
	}

	s := slot.New(0, &layout)
	s.Begin(0)
	evt := twin.Event(s.Root())
	nominal.Put(evt, 40)
	shifted.Put(evt, 41)
	if got := reader.Get(evt); got != 41 || reader.Key() != "Pt" {
		t.Errorf("it read %d under the key %q; want 41 under Pt", got, reader.Key())
	}
}
