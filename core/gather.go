package core

import (
	"iter"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// Gather reads a product from each of the views that an EventViews has made. The algorithm runs once they
// have all ended, or once it is certain that none will be made. Where the views of several EventViews have
// the key, put the name of one before it, as in "InRegions/Tracks". Slices and arrays convert as for an In.
type Gather[T any] struct{ reader[T] }

func (h *Gather[T]) port() wiring.Port {
	port := h.describe(wiring.MayRead)
	port.Gathers = true
	return port
}

// All yields the position and the product of each view that has it, in the order of their list.
func (h *Gather[T]) All(evt *Event) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) { h.each(evt, false, yield) }
}

// Passed is All for the views whose sequence has passed.
func (h *Gather[T]) Passed(evt *Event) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) { h.each(evt, true, yield) }
}

func (h *Gather[T]) each(evt *Event, onlyPassed bool, yield func(int, T) bool) {
	if h.to.Cell == 0 {
		if h.to.Key != "" {
			h.failUnconnected()
		}
		return
	}
	c := twin.Cursor(evt)
	parent := c.Slot().Holder(h.to.Subslots)
	if parent == nil {
		return
	}
	for position, view := range parent.Cells[h.to.Subslots].(*slot.Subslots).Each {
		if !view.IsPut(h.to.Cell-1) || onlyPassed && !view.Passed {
			continue
		}
		if !yield(position, h.valueIn(c, view)) {
			return
		}
	}
}

func (h *Gather[T]) valueIn(c *slot.Cursor, view *slot.Slot) T {
	cell := view.Cells[h.to.Cell-1]
	if h.convert == nil {
		return *cell.(*T)
	}
	return h.convert(c, cell)
}
