package analysis

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/athrun/athrun/internal/cacheline"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/histogram"
)

// Decision is what became of a node in an event's nominal pass.
type Decision uint8

// The decisions.
const (
	NotReached Decision = iota
	Rejected
	Passed
)

// Event is one slot's place among the passes of its event. The scheduler calls Begin, and Next after each
// pass, while no algorithm of the event runs. In between it calls Replay and Ran, which touch only what belongs
// to their node and its keys.
type Event struct {
	// Decisions is for the scheduler to fill in, by node, before it calls Next after the nominal pass.
	Decisions []Decision

	table  *Table
	slot   *slot.Slot
	sample *Sample
	// shift is what a variation adds to the slot's number.
	shift int

	// serial counts the slot's passes. first is that of the event's nominal.
	serial, first uint64
	// changed lists the variations that get a pass, of which done have had it. changedIn has, by variation,
	// the nominal's serial in the last event where it was among them.
	changed   []int32
	done      int
	changedIn []uint64
	// unchanged lists the sample's other variations. It is made on demand, in the event that unchangedIn names.
	unchanged   []int32
	unchangedIn uint64

	scope *Scope // nil in the nominal pass
	nodes []nodeState
	keys  []keyState

	mu sync.Mutex // guards filling, to which algorithms add at once
	// filling lists the nodes with fills in any of the event's passes.
	filling []int32
	// viewsMu is held by views while they keep a fill, as several may be running one node. It comes before mu.
	viewsMu sync.Mutex
	// problem is the first weight that was not finite.
	problem error
}

// nodeState belongs to the node's algorithm while that runs.
type nodeState struct {
	// replayed and ran are the serials of the last variation's pass in which it was.
	replayed, ran uint64
	// listed is the nominal's serial in the last event in which it was put in filling.
	listed uint64
	// fills are those of the nominal pass, and again those of the current variation's.
	fills, again []pendingFill
}

type pendingFill struct {
	histogram.Fill
	split *Split
}

// keyState is about a key of the current scope.
type keyState struct {
	// nominal is the key's own cell, and spare the one that variations use.
	nominal, spare any
	// written is the nominal's mark in Slot.Written.
	written uint64
	// differs is whether the key's value in this pass is not the nominal's, or only one of them has any.
	differs bool
	equal   func(a, b any) bool
}

func newEvent(t *Table) *Event {
	e := cacheline.New[Event]()
	e.table = t
	e.Decisions, e.nodes = cacheline.Slice[Decision](len(t.Nodes)), cacheline.Slice[nodeState](len(t.Nodes))
	e.changedIn, e.keys = cacheline.Slice[uint64](len(t.Variations)), cacheline.Slice[keyState](len(t.Graph.Keys))
	return e
}

// Attach ties the state to its slot. Variations will see the slot's number raised by shift.
func (e *Event) Attach(s *slot.Slot, shift int) {
	e.slot, e.shift = s, shift
	for k := range e.keys {
		e.keys[k].nominal = s.Cells[k]
	}
}

// Begin starts the nominal pass of the event that has just been loaded.
func (e *Event) Begin() {
	e.serial++
	e.first, e.sample = e.serial, e.table.sampleOf(e.slot)
	e.filling, e.changed, e.done, e.problem = e.filling[:0], e.changed[:0], 0, nil
}

// Route is that of the event in the slot, whether or not it has begun.
func (e *Event) Route() int {
	if e.slot.Draw.Masked {
		return 0
	}
	return e.table.sampleOf(e.slot).Route
}

// Sample is that of the event.
func (e *Event) Sample() *Sample { return e.sample }

// Variation is the number of the one whose pass it is.
func (e *Event) Variation() int { return e.slot.Variation }

// Scope is that of the variation whose pass it is, or nil.
func (e *Event) Scope() *Scope { return e.scope }

// Changed reports, once the nominal pass has ended, whether the variation has a pass of its own in this event.
func (e *Event) Changed(variation int) bool { return e.changedIn[variation] == e.first }

// Next ends a pass, which failed if err is not nil. It reports whether it has begun another. If not, the
// nominal is back in place, and the error is the event's.
func (e *Event) Next(c *slot.Cursor, err error) (bool, error) {
	more := false
	if err == nil {
		more, err = e.advance(c)
	}
	if more {
		return true, nil
	}
	if v := e.slot.Variation; err != nil && v != Nominal {
		err = fmt.Errorf("in the variation %s: %w", e.table.Variations[v].Name, err)
	}
	e.leaveScope()
	return false, err
}

// advance is Next after a pass that has succeeded. Reading a column or an array may fail with a panic.
func (e *Event) advance(c *slot.Cursor) (more bool, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			more, err = false, guard.Recovered(panicked)
		}
	}()
	if err := e.endPass(c); err != nil {
		return false, err
	}
	if e.done < len(e.changed) {
		e.done++
		err = e.beginPass(int(e.changed[e.done-1]))
		return err == nil, err
	}
	e.leaveScope()
	for _, observer := range e.table.Observers {
		if err := observer.EndEvent(e, c); err != nil {
			return false, err
		}
	}
	return false, nil
}

func (e *Event) endPass(c *slot.Cursor) error {
	// A task may be reading scratch space that the next pass will write.
	if err := e.slot.Settle(c); err != nil {
		return err
	}
	if e.scope == nil {
		if err := e.endNominal(c); err != nil {
			return err
		}
	}
	if len(e.filling) > 0 {
		e.distribute()
	}
	for _, observer := range e.table.Observers {
		if err := observer.EndPass(e, c); err != nil {
			return err
		}
	}
	return e.problem
}

func (e *Event) endNominal(c *slot.Cursor) error {
	for _, source := range e.table.Sources {
		if e.Decisions[source.Node] == Rejected && e.table.Nodes[source.Node].Auxiliary {
			return fmt.Errorf("%s rejected the event, but an algorithm that only varies or weighs does not run for every sample; make the cut in another algorithm",
				e.table.Graph.Nodes[source.Node].Name)
		}
		if !source.Weighs && e.Decisions[source.Node] != NotReached && e.sample.Applies[source.Index] {
			e.findChanges(c, source)
		}
	}
	for _, maker := range e.table.Graph.Makers {
		e.noteViews(maker)
	}
	slices.Sort(e.changed)
	e.table.CutFlow.record(e)
	return nil
}

// noteViews has the nodes in a maker's views count as reached with it. They decide on views, so no event passes them.
func (e *Event) noteViews(maker int) {
	if e.Decisions[maker] == NotReached {
		return
	}
	for _, node := range e.table.Nodes[maker].InViews {
		e.Decisions[node] = Rejected
	}
}

// findChanges notes the variations to which a source has given another value than the nominal.
func (e *Event) findChanges(c *slot.Cursor, source *Source) {
	v := e.slot.Cells[source.cell].(*values)
	if v.serial != e.first {
		return
	}
	for _, own := range v.put {
		value, variation := &v.each[own], source.Global[own]
		value.varied = nil
		if variation == Nominal || !e.sample.Runs[variation] {
			continue
		}
		varied := value.Cell
		if source.Convert != nil {
			varied = source.Convert(c, varied)
		}
		if e.slot.Has(source.Key) && e.isNominal(source.Key, varied) {
			continue
		}
		value.varied = varied
		if e.changedIn[variation] != e.first {
			e.changedIn[variation], e.changed = e.first, append(e.changed, variation)
		}
	}
}

// isNominal reports whether a cell is known to hold the same as the key's own.
func (e *Event) isNominal(key int, cell any) bool {
	k := &e.keys[key]
	if k.equal == nil {
		k.equal = equalityOf(e.table.Graph.Keys[key].Type)
	}
	return k.equal(k.nominal, cell)
}

// beginPass makes the scope's products absent, and gives the varied keys their values.
func (e *Event) beginPass(variation int) error {
	s, v := e.slot, e.table.Variations[variation]
	if v.Scope != e.scope {
		e.leaveScope()
		e.enterScope(v.Scope)
	}
	e.serial++
	s.Variation, s.Shift = variation, e.shift
	for _, key := range e.scope.Products {
		k := &e.keys[key]
		s.Cells[key], s.Written[key], k.differs = k.spare, 0, k.written == s.Epoch
	}
	for _, claim := range e.scope.Claims {
		s.Cells[claim].(*atomic.Uint64).Store(0)
	}
	for _, key := range e.scope.Keys {
		e.restore(key)
	}
	for _, source := range v.Products {
		value := &s.Cells[source.cell].(*values).each[source.Own[variation]]
		if value.mark != e.first || value.varied == nil || !e.sample.Applies[source.Index] {
			continue
		}
		s.Cells[source.Key], s.Written[source.Key], e.keys[source.Key].differs = value.varied, s.Epoch, true
		for _, derived := range source.Derived {
			if err := e.derive(derived, value.varied); err != nil {
				return fmt.Errorf("%s: %w", source.Path, err)
			}
		}
	}
	return nil
}

func (e *Event) derive(d Derived, varied any) error {
	s, k := e.slot, &e.keys[d.Key]
	if !s.Has(d.Key) {
		return nil
	}
	if err := d.Overlay(k.spare, s.Cells[d.Key], varied); err != nil {
		return err
	}
	s.Cells[d.Key], k.differs = k.spare, !e.isNominal(d.Key, k.spare)
	return nil
}

func (e *Event) enterScope(scope *Scope) {
	e.scope = scope
	for _, keys := range [][]int{scope.Products, scope.Keys} {
		for _, key := range keys {
			k := &e.keys[key]
			k.written = e.slot.Written[key]
			if k.spare == nil {
				k.spare = newCell(e.table.Graph.Keys[key].Type)
			}
		}
	}
}

// leaveScope puts the nominal back.
func (e *Event) leaveScope() {
	if e.scope == nil {
		return
	}
	for _, keys := range [][]int{e.scope.Products, e.scope.Keys} {
		for _, key := range keys {
			e.restore(key)
		}
	}
	e.scope, e.slot.Variation, e.slot.Shift = nil, Nominal, 0
}

func (e *Event) restore(key int) {
	k := &e.keys[key]
	e.slot.Cells[key], e.slot.Written[key], k.differs = k.nominal, k.written, false
}

// AlwaysReplays reports whether an algorithm does the same in every variation of the current scope.
func (e *Event) AlwaysReplays(node int32) bool {
	return !e.scope.Touched[node] || e.table.Nodes[node].OnlyVaries
}

// Replay is asked when an algorithm is ready in a variation's pass. If that need not run, Replay gives it the
// nominal's products, and returns its decision.
func (e *Event) Replay(node int32) (passed, replayed bool) {
	decision, info := e.Decisions[node], &e.table.Nodes[node]
	if e.AlwaysReplays(node) {
		return decision != Rejected, true
	}
	n, state := &e.table.Graph.Nodes[node], &e.nodes[node]
	again := decision == NotReached || info.Rival
	for _, in := range n.Inputs {
		again = again || e.keys[in.Key].differs
	}
	if again {
		state.ran, state.again = e.serial, state.again[:0]
		for _, inner := range info.InViews {
			e.nodes[inner].ran, e.nodes[inner].again = e.serial, e.nodes[inner].again[:0]
		}
		return false, false
	}
	state.replayed = e.serial
	for _, inner := range info.InViews {
		e.nodes[inner].replayed = e.serial
	}
	for _, key := range n.Outputs {
		e.restore(key)
	}
	return decision == Passed, true
}

// Ran notes which products of an algorithm that has run again differ from the nominal's.
func (e *Event) Ran(node int32) {
	s, rival := e.slot, e.table.Nodes[node].Rival
	for _, key := range e.table.Graph.Nodes[node].Outputs {
		k := &e.keys[key]
		switch had := k.written == s.Epoch; {
		case rival: // another producer may be writing it
			k.differs = true
		case s.Has(key):
			k.differs = !had || !e.isNominal(key, k.spare)
		}
	}
}

// NominalCell returns, during a variation's pass, the cell with the nominal value of a key in its scope, or nil
// if the nominal has none.
func (e *Event) NominalCell(key int) any {
	s, k := e.slot, &e.keys[key]
	cell, written := s.Cells[key], s.Written[key]
	s.Cells[key], s.Written[key] = k.nominal, k.written
	has := s.Has(key) // the input may not have put it yet
	s.Cells[key], s.Written[key] = cell, written
	if !has {
		return nil
	}
	return k.nominal
}

// Reached reports, at the end of a pass, whether an algorithm ran in it or was replayed.
func (e *Event) Reached(node int) bool {
	return e.nominalHolds(node) || e.scope != nil && e.nodes[node].ran == e.serial
}

// nominalHolds reports whether what an algorithm did in the nominal pass counts in this one.
func (e *Event) nominalHolds(node int) bool {
	if e.scope == nil || !e.scope.Touched[node] {
		return e.Decisions[node] != NotReached
	}
	return e.nodes[node].replayed == e.serial
}
