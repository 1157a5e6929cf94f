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

func init() { core.Declare("EventDataSvc", func() *service { return &service{MaxViews: 1024} }) }

const (
	maxSlots = 1 << 16
	maxViews = 1 << 16
	// wideSlots is enough for the smallest events to fill a GPU.
	wideSlots = 512
)

type service struct {
	core.Service `doc:"stores the products of the events in flight"`

	EventSlots     int `doc:"most events in flight; 0: four for each processor and at least 16, or with a GPU as many as prove useful, up to 512"`
	MaxViews       int `provenance:"-" doc:"most event views in one event, at all depths together"`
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
	if s.MaxViews < 1 || s.MaxViews > maxViews {
		return fmt.Errorf("MaxViews is %d; want 1 to %d", s.MaxViews, maxViews)
	}
	s.automatic = s.EventSlots == 0
	if s.automatic {
		s.EventSlots = max(16, 4*runtime.GOMAXPROCS(0))
	}
	s.slots = make([]*interfaces.Event, s.EventSlots)
	return nil
}

func (s *service) Slots() int {
	return s.passes()*s.EventSlots + s.Subslots().Blocks*wiring.SubslotBlock
}

// passes is how many of an event's passes have numbers at once: the nominal, and a variation's if the job varies products.
func (s *service) passes() int {
	if wiring.AnalysisOf(s.ApplicationMgr).VariesProducts() {
		return 2
	}
	return 1
}

var _ wiring.ViewStore = (*service)(nil)

// Subslots implements wiring.ViewStore. Besides each slot's own block, there are as many to share, and enough for
// two of the largest events.
func (s *service) Subslots() wiring.SubslotNumbers {
	if len(s.ApplicationMgr.Graph().Makers) == 0 {
		return wiring.SubslotNumbers{}
	}
	largest := (s.passes()*s.MaxViews + wiring.SubslotBlock - 1) / wiring.SubslotBlock
	return wiring.SubslotNumbers{First: s.passes() * s.EventSlots, Blocks: 2*s.EventSlots + 2*largest, MaxViews: s.MaxViews, EventBlocks: largest}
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
