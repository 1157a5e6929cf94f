// Package readonly catches an algorithm that changes a product which it only reads, by comparing digests
// from before and after each execution.
package readonly

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// checkedInput is a product that an algorithm reads, and that it could change through a reference.
type checkedInput struct {
	key  string
	cell int
	// view gives the product as the algorithm sees it.
	view func(c *slot.Cursor, product any) reflect.Value
	// turn is the cell of a *sync.Mutex that the product's readers hold as they run, so that a change
	// can only be the holder's.
	turn int
	// gatheredFrom is the cell that lists the views in which it is read, or -1.
	gatheredFrom int
}

// holders lists the slots in which an algorithm that runs in s finds the product.
func (in *checkedInput) holders(s *slot.Slot) (found []*slot.Slot) {
	candidates := []*slot.Slot{s}
	if in.gatheredFrom >= 0 {
		candidates = nil
		if parent := s.Holder(in.gatheredFrom); parent != nil {
			candidates = parent.Cells[in.gatheredFrom].(*slot.Subslots).Each
		}
	}
	for _, candidate := range candidates {
		if holder := candidate.Holder(in.cell); holder != nil {
			found = append(found, holder)
		}
	}
	return found
}

// reading is a product as an execution has found it.
type reading struct {
	key    string
	value  reflect.Value
	digest uint64
}

// Checker knows which inputs to check for each algorithm. It does not change after the first event.
type Checker struct {
	graph  *interfaces.Graph
	layout *slot.Layout
	inputs map[string][]checkedInput // by algorithm, in the order of locking
	turns  map[int]int               // by the product's cell
}

// NewChecker returns one that watches nothing yet. The graph's products must have their cells.
func NewChecker(graph *interfaces.Graph, layout *slot.Layout) *Checker {
	return &Checker{graph: graph, layout: layout, inputs: map[string][]checkedInput{}, turns: map[int]int{}}
}

// Watch adds an algorithm's input, unless the algorithm gets a copy that shares nothing with the product.
func (k *Checker) Watch(algorithm string, handle wiring.Port) {
	if !holdsReferences(handle.Type) {
		return
	}
	cell := handle.Cell - 1
	key := k.graph.Keys[cell]
	if k.turns[cell] == 0 {
		k.turns[cell] = k.addTurn(key)
		if k.inViews(cell) {
			k.layout.InViews = append(k.layout.InViews, k.turns[cell])
		}
	}
	at, watched := slices.BinarySearchFunc(k.inputs[algorithm], k.turns[cell], func(in checkedInput, turn int) int { return in.turn - turn })
	if watched {
		return
	}
	view := func(_ *slot.Cursor, product any) reflect.Value { return reflect.ValueOf(product) }
	if _, asSlice := launch.SliceReader(key.Type); asSlice != nil && handle.Type.Kind() == reflect.Slice {
		view = asSlice
	}
	input := checkedInput{key.Name, cell, view, k.turns[cell], -1}
	if handle.Gathers {
		input.gatheredFrom = handle.Subslots
	}
	k.inputs[algorithm] = slices.Insert(k.inputs[algorithm], at, input)
}

// inViews reports whether views have a product of their own.
func (k *Checker) inViews(cell int) bool {
	return slices.Contains(k.layout.InViews, cell) || slices.ContainsFunc(k.graph.Keys[cell].Producers, func(node int) bool {
		views := k.graph.Nodes[node].Views
		return views != nil && views.Element == cell
	})
}

// addTurn gives each slot a lock for a product, or all slots the same for a condition, which they share.
func (k *Checker) addTurn(key interfaces.Key) int {
	if len(key.Producers) > 0 && k.graph.Nodes[key.Producers[0]].OnDemand {
		shared := new(sync.Mutex)
		return k.layout.Add(func() any { return shared })
	}
	return k.layout.Add(func() any { return new(sync.Mutex) })
}

// Execute runs the cursor's algorithm, and fails the job if that changes an input. It serves as slot.Layout.Supervise.
func (k *Checker) Execute(c *slot.Cursor, execute func() error) error {
	var readings []reading
	for _, in := range k.inputs[*c.Algorithm()] {
		for _, s := range in.holders(c.Slot()) {
			turn := s.Cells[in.turn].(*sync.Mutex)
			if !turn.TryLock() {
				twin.Event(c).Block(turn.Lock)
			}
			defer turn.Unlock()
			var value reflect.Value
			// An array whose task has failed is not checked; reading it fails the algorithm.
			_ = guard.Call(func() error { value = in.view(c, s.Cells[in.cell]); return nil })
			readings = append(readings, reading{in.key, value, digest(value)})
		}
	}
	err := execute()
	for _, r := range readings {
		if r.value.IsValid() && digest(r.value) != r.digest {
			return fmt.Errorf("%w: it changed its input %q, which is read-only; change a copy, and put that under another key", interfaces.ErrFatal, r.key)
		}
	}
	return err
}
