// Package eventdatasvc declares EventDataSvc, the event store: one slot for each event in flight.
package eventdatasvc

import (
	"fmt"
	"runtime"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/wiring"
)

func init() { core.Declare("EventDataSvc", func() *service { return new(service) }) }

const (
	maxSlots = 1 << 16
	// wideSlots is enough for the smallest events to fill a GPU.
	wideSlots = 512
)

type service struct {
	core.Service `doc:"stores the products of the events in flight"`

	EventSlots     int `doc:"most events in flight; 0: four for each processor and at least 16, or with a GPU as many as prove useful, up to 512"`
	ApplicationMgr interfaces.IApplicationMgr

	// Each element belongs to whoever is processing that slot. A slot that is never needed costs nothing.
	slots []*interfaces.Event
	// automatic is whether the job left EventSlots at 0.
	automatic bool
	limit     *slot.Limit // made by Widen
}

func (s *service) Validate() error {
	if s.EventSlots < 0 || s.EventSlots > maxSlots {
		return fmt.Errorf("EventSlots is %d; want 1 to %d, or 0 for the default", s.EventSlots, maxSlots)
	}
	s.automatic = s.EventSlots == 0
	if s.automatic {
		s.EventSlots = max(16, 4*runtime.GOMAXPROCS(0))
	}
	s.slots = make([]*interfaces.Event, s.EventSlots)
	return nil
}

// Slots has as many numbers again for variations, if the job varies products.
func (s *service) Slots() int {
	if wiring.AnalysisOf(s.ApplicationMgr).VariesProducts() {
		return 2 * s.EventSlots
	}
	return s.EventSlots
}

var _ wiring.SlotLimiter = (*service)(nil)

// Widen implements wiring.SlotLimiter.
func (s *service) Widen() *slot.Limit {
	if s.limit == nil && s.automatic {
		s.limit = slot.NewLimit(s.EventSlots)
		s.EventSlots = max(s.EventSlots, wideSlots)
		s.slots = make([]*interfaces.Event, s.EventSlots)
	}
	return s.limit
}

// SlotLimit implements wiring.SlotLimiter.
func (s *service) SlotLimit() *slot.Limit { return s.limit }

func (s *service) Slot(index int) *interfaces.Event {
	if s.slots[index] == nil {
		s.slots[index] = s.ApplicationMgr.NewSlot(index)
	}
	return s.slots[index]
}
