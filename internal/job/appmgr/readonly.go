package appmgr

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
	"github.com/athrun/athrun/kernel/abi"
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
}

// checkProducts has every execution checked for changes to its inputs, if the job asks for that.
func (j *Job) checkProducts(bindings []binding) {
	if !j.mgr.CheckProducts && !abi.Checking() {
		return
	}
	graph := &j.mgr.graph
	inputs, turns := map[string][]checkedInput{}, map[int]int{}
	for _, b := range bindings {
		cell, node := b.Cell-1, graph.Nodes[b.node].Name
		if b.writes() || !holdsReferences(b.Type) || slices.ContainsFunc(inputs[node], func(in checkedInput) bool { return in.cell == cell }) {
			continue
		}
		if turns[cell] == 0 {
			turns[cell] = j.addTurn(graph.Keys[cell])
		}
		view := func(_ *slot.Cursor, product any) reflect.Value { return reflect.ValueOf(product) }
		if _, asSlice := launch.SliceReader(graph.Keys[cell].Type); asSlice != nil && b.Type.Kind() == reflect.Slice {
			view = asSlice
		}
		inputs[node] = append(inputs[node], checkedInput{b.Key, cell, view, turns[cell]})
	}
	for _, list := range inputs {
		slices.SortFunc(list, func(a, b checkedInput) int { return a.turn - b.turn }) // the order of locking
	}
	j.mgr.layout.Supervise = func(c *slot.Cursor, execute func() error) error {
		return executeChecked(c, inputs[*c.Algorithm()], execute)
	}
}

// addTurn gives each slot a lock for a product, or all slots the same for a condition, which they share.
func (j *Job) addTurn(key interfaces.Key) int {
	if len(key.Producers) > 0 && j.mgr.graph.Nodes[key.Producers[0]].OnDemand {
		shared := new(sync.Mutex)
		return j.mgr.layout.Add(func() any { return shared })
	}
	return j.mgr.layout.Add(func() any { return new(sync.Mutex) })
}

func executeChecked(c *slot.Cursor, inputs []checkedInput, execute func() error) error {
	s := c.Slot()
	values, before := make([]reflect.Value, len(inputs)), make([]uint64, len(inputs))
	for i, in := range inputs {
		if !s.Has(in.cell) {
			continue
		}
		turn := s.Cells[in.turn].(*sync.Mutex)
		if !turn.TryLock() {
			twin.Event(c).Block(turn.Lock)
		}
		defer turn.Unlock()
		// An array whose task has failed is not checked; reading it fails the algorithm.
		_ = guard.Call(func() error { values[i] = in.view(c, s.Cells[in.cell]); return nil })
		before[i] = digest(values[i])
	}
	err := execute()
	for i, in := range inputs {
		if values[i].IsValid() && digest(values[i]) != before[i] {
			return fmt.Errorf("%w: it changed its input %q, which is read-only; change a copy, and put that under another key", interfaces.ErrFatal, in.key)
		}
	}
	return err
}
