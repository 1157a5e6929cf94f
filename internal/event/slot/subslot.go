package slot

import (
	"fmt"
	"reflect"
	"strconv"
	"unsafe"

	"github.com/athrun/athrun/internal/cacheline"
)

// A sub-slot is a Slot that stores an event view. It has cells only for the products that are written in views.
// Other products, and the event's numbers, arrays and journals, are found through its parent.

// subslot is a slot's place in its event. It is zero in the slot of an event.
type subslot struct {
	// Parent is the event or view that has the list, and top the event.
	Parent, top *Slot
	// maker names the node that has made the view, for the element of the list at Position.
	maker    *string
	Position int
	// Passed is the view's decision, once it has ended.
	Passed bool
	number int // for interfaces.Event.Slot
}

// Subslots is the product of a node that makes views: one for each element of its list.
type Subslots struct{ Each []*Slot }

// NewSubslot makes a sub-slot of the same job, which algorithms will know by the given number.
func (s *Slot) NewSubslot(number int) *Slot {
	sub, layout := cacheline.New[Slot](), s.layout
	sub.number, sub.layout, sub.Supervise = number, layout, layout.Supervise
	sub.Cells, sub.Written = cacheline.Slice[any](len(layout.Cells)), cacheline.Slice[uint64](layout.Products)
	for _, cell := range layout.InViews {
		sub.Cells[cell] = layout.Cells[cell]()
	}
	return sub
}

// BeginView starts a sub-slot's next view.
func (s *Slot) BeginView(parent *Slot, maker *string, position int) {
	s.Parent, s.top, s.maker, s.Position = parent, parent.Event(), maker, position
	s.Index, s.Shift = parent.Index, s.number-parent.Index
	s.Entry, s.Sample, s.Variation = parent.Entry, parent.Sample, parent.Variation
	s.Epoch++
}

// List is the memory of a product that is a list.
type List struct {
	Data    unsafe.Pointer
	Len     int
	Element reflect.Type
}

// ListIn describes the slice in a cell.
func ListIn(cell any, element reflect.Type) List {
	slice := reflect.ValueOf(cell).Elem()
	return List{slice.UnsafePointer(), slice.Len(), element}
}

// PutElement makes a product of the view's own element of a list, which is not copied.
func (s *Slot) PutElement(product int, list List) {
	at := unsafe.Add(list.Data, uintptr(s.Position)*list.Element.Size())
	s.Cells[product], s.Written[product] = reflect.NewAt(list.Element, at).Interface(), s.Epoch
}

// Event is the slot of the event: s itself, unless that is a sub-slot.
func (s *Slot) Event() *Slot {
	if s.top != nil {
		return s.top
	}
	return s
}

// Holder returns the slot whose cell has a product: s or one of its parents. It is nil if the product is absent.
func (s *Slot) Holder(product int) *Slot {
	for s != nil && !s.Has(product) {
		s = s.Parent
	}
	return s
}

// ViewName names the view in a sub-slot, as in "view 0 of InJets in view 2 of InRegions".
func (s *Slot) ViewName() string {
	return s.Parent.Within(fmt.Sprintf("view %d of %s", s.Position, *s.maker))
}

// Within adds to a name the view that the slot stores, if any.
func (s *Slot) Within(name string) string {
	if s == nil || s.Parent == nil {
		return name
	}
	return name + " in " + s.ViewName()
}

// hashPositions extends a hash with the positions of a view and of those above it. No sample's name has a bracket.
func (s *Slot) hashPositions(hash uint64) uint64 {
	for ; s.Parent != nil; s = s.Parent {
		var text [24]byte
		hash = extendHash(hash, string(strconv.AppendInt(append(text[:0], '/', '['), int64(s.Position), 10)))
	}
	return hash
}

// Execution is an algorithm at work in a slot. It can be named until its event has ended.
type Execution struct {
	// Algorithm is nil outside any.
	Algorithm *string
	slot      *Slot
}

// Execution is the one that the cursor is in.
func (c *Cursor) Execution() Execution {
	if c.Algorithm() == nil {
		return Execution{}
	}
	return Execution{c.algorithm, c.slot}
}

// String is the algorithm's name, with its view.
func (e Execution) String() string { return e.slot.Within(*e.Algorithm) }
