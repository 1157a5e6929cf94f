package slot

import (
	"math"
	"sync/atomic"
)

// A signal ends the job at its first unbegun event, although later ones may have ended in other slots.
// These are retracted. That is done by runs: a run is consecutive events that one slot has processed, so
// it lies wholly on one side of any event that was never begun.

// runs is a slot's part in that.
type runs struct {
	// RunStart is the first entry of the current run.
	RunStart int64
	// Secure says that no run which starts at or before it will be retracted. An event loop that may
	// retract events keeps it up to date between events; under any other, nothing is held back.
	Secure int64

	highest int64 // of the entries begun
	pinned  atomic.Int64
}

// Retractor holds the effects of events that may yet be retracted.
type Retractor interface {
	// Retract drops those of the events from an entry on. No event may be in flight.
	Retract(from int64)
}

func (s *Slot) initRuns() { s.Entry, s.Secure = -2, math.MaxInt64 } // no entry follows -2

func (s *Slot) extendRun(entry int64) {
	if entry != s.Entry+1 {
		s.RunStart = entry
	}
	s.highest = max(s.highest, entry)
}

// Pin gives up retracting any event that the slot has begun. It is for whoever would have to hold too much.
func (s *Slot) Pin() { s.pinned.Store(s.highest + 1) }

// Pinned is the entry before which the loop must process all events because of Pin.
func (s *Slot) Pinned() int64 { return s.pinned.Load() }

// Retract implements Retractor for the slot's cells.
func (s *Slot) Retract(from int64) {
	for _, cell := range s.Cells[len(s.Written):] {
		if r, ok := cell.(Retractor); ok {
			r.Retract(from)
		}
	}
}
