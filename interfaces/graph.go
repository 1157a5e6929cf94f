package interfaces

import (
	"reflect"

	"github.com/athrun/athrun/internal/guard"
)

// Graph is a job's control flow and data flow. Nodes and keys are referred to by index.
type Graph struct {
	Nodes []Node
	// Top holds the entries of TopAlg, which all start together.
	Top  []int
	Keys []Key
	// Makers lists the nodes that make event views.
	Makers []int
}

// Node is an algorithm or a sequence.
type Node struct {
	Name, Type string
	// Sequence is nil for an algorithm.
	Sequence *Sequence
	// Views is set for an EventViews, which counts as an algorithm but is not executed.
	Views *Views

	// Instances holds the algorithm and its clones.
	Instances []IAlgorithm
	// Exclusive means that an instance runs one event at a time.
	Exclusive bool
	Blocking  bool
	// TakesContext marks an IContextAlgorithm, which is told of a timeout and then needs time to return.
	TakesContext bool
	// Resources names what the algorithm holds one unit of while it runs.
	Resources []string
	// OnDemand marks a condition algorithm. It is in no sequence, and is reached with the
	// algorithms that read its outputs. Its decision is whether it had to produce a value.
	OnDemand bool
	Inputs   []Input
	Outputs  []int
	// Gathers lists what it reads from views.
	Gathers []Gathered
}

// Below lists the members of a sequence, or what runs in the node's views.
func (n *Node) Below() []int {
	switch {
	case n.Sequence != nil:
		return n.Sequence.Members
	case n.Views != nil && n.Views.Run >= 0:
		return []int{n.Views.Run}
	}
	return nil
}

// Views describes a node that makes a view for each element of a list. Its Inputs include, as optional, all that
// the views read of their parents. A key that is written in the views is named as in "Node/Key".
type Views struct {
	// Run is the node that is reached in each view, or -1 if a sample leaves it out. Nodes lists it and the others
	// that run there, but not those of nested views.
	Run   int
	Nodes []int
	// List, Element and Made are keys: of the list, of a view's element, and of the views once they have ended.
	List, Element, Made int
	// MinPassed is how many views must pass for the node to.
	MinPassed int
}

// Gathered is a key that is read in each of the views which the key Made stands for.
type Gathered struct{ Key, Made int }

// Sequence is the control flow of a Sequencer.
type Sequence struct {
	Members                                                      []int
	ModeOR, Sequential, ShortCircuit, IgnoreFilterPassed, Invert bool
}

// Skips reports whether the sequence can end before its last member.
func (s *Sequence) Skips() bool { return s.Sequential && s.ShortCircuit && !s.IgnoreFilterPassed }

// Input is an algorithm's need for a key.
type Input struct {
	Key      int
	Optional bool
}

// Key is a product. One without producers must come from the input, and appears once for each type
// that it is read as.
type Key struct {
	Name                 string
	Type                 reflect.Type
	Producers, Consumers []int
}

// Execute runs one instance of the algorithm on an event and returns its filter decision. The
// error names the algorithm and its view, or the one whose failed task it met; a panic becomes one.
func (n *Node) Execute(instance int, evt *Event) (passed bool, err error) {
	c := evt.cursor()
	c.Enter(&n.Name)
	returned := false
	defer func() {
		if !returned { // spares every sound execution the call of recover
			err = guard.Recovered(recover())
		}
		passed = c.Leave() && err == nil
		if err != nil {
			err = guard.Name(c.Slot().Within(n.Name), err)
		}
	}()
	if c.Slot().Supervise == nil {
		err = n.Instances[instance].Execute(evt)
	} else {
		err = supervised(n.Instances[instance], evt)
	}
	returned = true
	return true, err
}

func supervised(algorithm IAlgorithm, evt *Event) error {
	c := evt.cursor()
	return c.Slot().Supervise(c, func() error { return algorithm.Execute(evt) })
}

// IPrecedenceSvc checks the graph, and answers questions about it.
type IPrecedenceSvc interface {
	IService
	// Check is called as soon as the graph is ready, before anything is initialised.
	Check() error
	// Unmet returns an error that names each required input that no algorithm produces, or nil.
	Unmet() error
	// Order returns all nodes, each after the producers of its inputs.
	Order() []int
}
