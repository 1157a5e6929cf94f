package slot

import (
	"errors"
	"sync/atomic"
	"unsafe"

	"github.com/athrun/athrun/internal/guard"
)

// ErrUnreadable is wrapped by the errors of a Source. Such an error ends the job, but earlier events still run.
var ErrUnreadable = errors.New("the input cannot be read")

// Input is a block of events whose products are made only when something reads them.
type Input struct {
	// Views is by product, and may end before the last.
	Views  []View
	Source Source
}

// Source makes the products of an Input. It is called for several events at once.
type Source interface {
	// Put stores a product of the block's event in a cell, unless it is absent there. It fails the event if
	// the product cannot be read.
	Put(product, row int, cell any) (present bool)
	// Rows returns the block's Input if loading an event takes no more than BeginRow, and otherwise nil.
	Rows() *Input
	// Numbers returns the ID of the block's event, if the input has any.
	Numbers(row int) (id ID, numbered bool, err error)
}

// View is where one product of all the events of a block lies in memory.
type View struct {
	// Given means that the source has the product.
	Given bool
	// Open is set by the source once the other fields are, if the product is records at Base, or slices of
	// them. Handles then read it with no call and no copy in the slot.
	Open atomic.Bool
	Base unsafe.Pointer
	// Size is that of a record. Offsets is nil unless the product is a slice.
	Size    uintptr
	Offsets []int
}

// BeginRow is Begin for an event that is a row of an input.
func (s *Slot) BeginRow(entry int64, input *Input, row int) {
	s.extendRun(entry)
	s.Entry, s.Input, s.Row, s.numbered = entry, input, row, false
	s.Epoch++
}

// View returns the open view of a product, or nil if it has none or has been put.
func (s *Slot) View(product int) *View {
	if s.Input == nil || uint(product) >= uint(len(s.Input.Views)) {
		return nil
	}
	v := &s.Input.Views[product]
	if !v.Open.Load() || s.IsPut(product) {
		return nil
	}
	return v
}

// Read returns the product of one event, whose type must be T.
func Read[T any](v *View, row int) (value T) {
	if unsafe.Sizeof(value) != unsafe.Sizeof(sliceHeader{}) || v.Offsets == nil {
		return *(*T)(unsafe.Add(v.Base, uintptr(row)*v.Size))
	}
	*(*sliceHeader)(unsafe.Pointer(&value)) = v.slice(row)
	return value
}

// sliceHeader is what slices of all types are.
type sliceHeader struct {
	data             unsafe.Pointer
	length, capacity int
}

func (v *View) slice(row int) sliceHeader {
	first, n := v.Offsets[row], v.Offsets[row+1]-v.Offsets[row]
	if n == 0 {
		first = 0 // or it might point past the end
	}
	return sliceHeader{unsafe.Add(v.Base, uintptr(first)*v.Size), n, n}
}

func (s *Slot) isGiven(product int) bool {
	return s.Input != nil && product < len(s.Input.Views) && s.Input.Views[product].Given
}

// Fetch puts a product of the input in a cell of the caller's, and reports whether the event has it there.
func (s *Slot) Fetch(product int, cell any) bool {
	return s.isGiven(product) && s.Input.Source.Put(product, s.Row, cell)
}

// fetch is Fetch for the product's own cell.
func (s *Slot) fetch(product int) bool {
	if !s.isGiven(product) {
		return false
	}
	s.fetching.Lock()
	defer s.fetching.Unlock()
	if !s.IsPut(product) && s.Fetch(product, s.Cells[product]) {
		atomic.StoreUint64(&s.Written[product], s.Epoch)
	}
	return s.IsPut(product)
}

// SetID gives the event the numbers that its input has for it.
func (s *Slot) SetID(id ID) { s.id, s.numbered = id, true }

// Numbers returns the event's ID, and whether that came from the input.
func (s *Slot) Numbers() (id ID, numbered bool, err error) {
	s = s.Event()
	id, numbered = s.id, s.numbered
	if s.Input != nil {
		id, numbered, err = s.Input.Source.Numbers(s.Row)
	}
	if !numbered {
		id = ID{Run: 1, Lumi: 1, Event: uint64(s.Entry)}
	}
	return id, numbered, err
}

// ID is Numbers for code that fails the event if they cannot be read.
func (s *Slot) ID() (id ID, numbered bool) {
	id, numbered, err := s.Numbers()
	if err != nil {
		guard.Fail("%w", err)
	}
	return id, numbered
}
