package core

import (
	"iter"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// Sample is what [interfaces.Event.Sample] says of an event.
type Sample = interfaces.Sample

// variations is the part that Varied and Weight share.
type variations struct{ declared analysis.Declaration }

// Declare adds variations; call it in the constructor or in Validate. The handle numbers them from 0, in the
// order of their declaration. Handles that declare the same name vary together.
func (v *variations) Declare(names ...string) { v.declared.Names = append(v.declared.Names, names...) }

// Wanted yields the numbers of the variations that count in this execution: those that the job runs for the
// event's sample. Values for others do no harm, but are ignored.
func (v *variations) Wanted(evt *Event) iter.Seq[int] {
	return v.declared.Wanted(twin.Cursor(evt).Slot())
}

// Varied reads a product or an input column, and gives it other values in its variations. For each of these,
// whatever lies downstream of the key runs again, unchanged. A variation that is given no value in an event,
// or the nominal one, costs almost nothing there.
//
// The algorithm may also be the key's producer. It varies only simulation, unless its Samples say otherwise.
// If it does nothing but vary and weigh, it runs only where that applies, and so cannot reject events.
type Varied[T any] struct {
	In[T]
	variations
}

func (h *Varied[T]) port() wiring.Port {
	port := h.In.port()
	port.Variations = &h.declared
	return port
}

// Put gives a variation its value. That must stay as it is until the event has ended.
func (h *Varied[T]) Put(evt *Event, variation int, value T) {
	place, _ := h.declared.Product(twin.Cursor(evt).Slot(), variation)
	*cellOf[T](&place.Cell) = value
}

func cellOf[T any](place *any) *T {
	if *place == nil {
		*place = new(T)
	}
	return (*place).(*T)
}

// VariedSlice is a Varied for a list, whose elements can be changed one by one.
type VariedSlice[E any] struct{ Varied[[]E] }

// Edit returns the variation's own copy of the list, to be changed in place. The first call in an event
// makes the copy, in memory that later events use again.
func (h *VariedSlice[E]) Edit(evt *Event, variation int) []E {
	place, first := h.declared.Product(twin.Cursor(evt).Slot(), variation)
	list := cellOf[[]E](&place.Cell)
	if first {
		buffer := cellOf[[]E](&place.Buffer)
		*buffer = append((*buffer)[:0], h.Get(evt)...)
		*list = *buffer
	}
	return *list
}

// Weight gives the event a weight factor, and perhaps variations of it. The nominal factor is also a float64
// product under the handle's key. A factor that is not put is 1, and a variation that is not put is the nominal.
//
// The factor weighs the fills of its own algorithm, of those after it in a Sequential sequence or beside it in
// another, and of those that read its algorithm's products; "athrun check" lists them. It weighs only
// simulation, unless the algorithm's Samples say otherwise. An algorithm that does nothing but vary and weigh
// runs only where that applies, and so cannot reject events.
type Weight struct {
	link
	variations
}

func (h *Weight) port() wiring.Port {
	port := portOf[float64](&h.link, wiring.Writes)
	h.declared.Weighs, port.Variations = true, &h.declared
	return port
}

// Put stores the nominal factor, which must be finite, at most once an event.
func (h *Weight) Put(evt *Event, factor float64) {
	h.declared.CheckFactor(factor)
	put(&h.link, evt, factor)
}

// PutVariation stores the factor that takes the place of the nominal one in a variation.
func (h *Weight) PutVariation(evt *Event, variation int, factor float64) {
	h.declared.PutFactor(twin.Cursor(evt).Slot(), variation, factor)
}
