// Package slot holds the state behind interfaces.Event, which the framework's layers share and
// authors never see.
package slot

import (
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/cacheline"
)

// ID is an event's place in the data taking.
type ID struct {
	Run, Lumi uint32
	Event     uint64
}

// Layout says what every slot of a job stores. It is fixed before the first slot is made.
type Layout struct {
	// Cells makes each cell: first a pointer to a zero T per product, in the order of the graph's keys, then
	// whatever else handles keep per slot.
	Cells []func() any
	// Products counts the cells that are products.
	Products int
	// InViews lists the cells that sub-slots have.
	InViews []int
	// Seed keys all random numbers. ByEntry keys them by entry even where events are numbered.
	Seed    uint64
	ByEntry bool
	// Supervise, if set, runs each execution of an algorithm, to check what it does.
	Supervise func(c *Cursor, execute func() error) error

	packOnce sync.Once // guards packing
	packing  packing
}

// Add reserves a cell and returns its index.
func (l *Layout) Add(newCell func() any) int {
	l.Cells = append(l.Cells, newCell)
	return len(l.Cells) - 1
}

// Discarder is a cell that holds effects which must not outlive a failed event.
type Discarder interface{ Discard(epoch uint64) }

// Arena owns an event's arrays and kernel tasks.
type Arena interface {
	// Settle waits for the event's tasks and returns the first error.
	Settle(c *Cursor) error
	// Recycle takes back the memory of a settled event.
	Recycle()
}

// Slot stores one event at a time. It needs no lock. Begin, Settle, Recycle and Discard run while no
// algorithm of the event does; in between, the scheduler orders each product's writer before its readers.
type Slot struct {
	Index int
	Entry int64
	runs
	// Input is nil unless the event is that block's event Row, and gets its products and numbers from it on demand.
	Input *Input
	Row   int
	// Source names the input source, which counts as the running algorithm while it loads the event.
	Source string
	// Sample is nil in a job without samples. Otherwise the input sets it, and Draw, for each event.
	Sample *Sample
	Draw   Draw
	// Variation numbers the one for which part of the event is running again; 0 is the nominal. Meanwhile
	// algorithms see the slot's number raised by Shift, and so leave the nominal's scratch space alone.
	Variation, Shift int
	// Epoch counts the slot's events from 1, so that cells need no clearing.
	Epoch uint64
	Cells []any
	// Written holds the epoch in which each product was last put.
	Written []uint64

	// Supervise is that of the layout.
	Supervise func(c *Cursor, execute func() error) error

	subslot

	// id is set only if numbered is.
	id       ID
	numbered bool
	// fetching keeps algorithms from fetching a product of Input at once.
	fetching sync.Mutex

	layout *Layout
	root   Cursor
	arena  atomic.Pointer[Arena]
}

// New makes slot number index.
func New(index int, layout *Layout) *Slot {
	s := cacheline.New[Slot]()
	s.Index, s.layout, s.Supervise = index, layout, layout.Supervise
	s.Cells, s.Written = layout.newCells(), cacheline.Slice[uint64](layout.Products)
	s.root.slot = s
	s.initRuns()
	return s
}

// Root is the slot's own cursor, which holds no worker.
func (s *Slot) Root() *Cursor { return &s.root }

// Begin starts the next event.
func (s *Slot) Begin(entry int64) { s.BeginRow(entry, nil, 0) }

// Has reports whether this event has the product in its cell. It first puts one that Input can give, which
// fails the event if the file cannot be read.
func (s *Slot) Has(product int) bool { return s.IsPut(product) || s.fetch(product) }

// IsPut is Has without asking the input.
func (s *Slot) IsPut(product int) bool { return atomic.LoadUint64(&s.Written[product]) == s.Epoch }

// Arena returns the event's arena, making it on first use. Views share it, so their tasks can use the
// event's arrays, and join the same launches.
func (s *Slot) Arena(newArena func(*Slot) Arena) Arena {
	s = s.Event()
	if a := s.arena.Load(); a != nil {
		return *a
	}
	a := cacheline.New[Arena]()
	*a = newArena(s)
	s.arena.CompareAndSwap(nil, a)
	return *s.arena.Load()
}

// HasArena reports whether Settle or Recycle could have anything to do.
func (s *Slot) HasArena() bool { return s.arena.Load() != nil }

// Settle waits for the event's kernel tasks.
func (s *Slot) Settle(c *Cursor) error {
	if a := s.arena.Load(); a != nil {
		return (*a).Settle(c)
	}
	return nil
}

// Recycle takes back the arrays of a settled event.
func (s *Slot) Recycle() {
	if a := s.arena.Load(); a != nil {
		(*a).Recycle()
	}
}

// Discard drops what a failed event has added to accumulators.
func (s *Slot) Discard() {
	for _, cell := range s.Cells[len(s.Written):] {
		if d, ok := cell.(Discarder); ok {
			d.Discard(s.Epoch)
		}
	}
}
