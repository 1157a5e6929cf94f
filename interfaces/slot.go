package interfaces

import (
	"errors"
	"fmt"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
)

// EventSlot is the event loop's side of an [Event]; algorithms have no use for it. For each event, an
// [IEventFeed] calls Load in Next, and Settle and then End in Done. It calls all three, also for an
// event that fails, and only while none of the event's algorithms runs.
type EventSlot slot.Cursor

// SlotOf returns the slot behind the event that a scheduler has passed to the feed.
func SlotOf(evt *Event) *EventSlot { return (*EventSlot)(evt) }

// Load forgets the slot's last event, and begins the one at the given entry of the input. That is
// event i of the block, or an empty one if block is nil. source is the name of the block's selector,
// which keys its random numbers and heads the error. A panic in the block becomes an error.
func (e *EventSlot) Load(entry int64, source string, block IEventBlock, i int) (err error) {
	c := (*slot.Cursor)(e)
	s := c.Slot()
	s.Begin(entry)
	if block == nil {
		return nil
	}
	s.Source = source
	c.Enter(&s.Source)
	returned := false
	defer func() {
		if !returned {
			err = guard.Recovered(recover())
		}
		c.Leave()
		if err != nil {
			err = fmt.Errorf("%s: %w", source, err)
		}
	}()
	if _, onDemand := block.(slot.Source); !onDemand {
		if id, ok := block.ID(i); ok {
			s.SetID(slot.ID(id))
		}
	}
	err = block.Load(i, (*Event)(e))
	returned = true
	return err
}

// Settle waits for the event's kernel tasks. It returns why the event has failed: err if that is not
// nil, and otherwise a task's error. A task's [ErrFatal] is never lost. Call Settle again after code
// that may have started more tasks, such as the listeners to [EndEvent].
func (e *EventSlot) Settle(err error) error {
	c := (*slot.Cursor)(e)
	failed := c.Slot().Settle(c)
	switch {
	case err == nil:
		return failed
	case errors.Is(failed, ErrFatal) && !errors.Is(err, ErrFatal):
		return errors.Join(err, failed)
	}
	return err
}

// End takes back the arrays of a settled event. If err is not nil, it also drops what the event has
// added to histograms and other accumulators.
func (e *EventSlot) End(err error) {
	s := (*slot.Cursor)(e).Slot()
	s.Recycle()
	if err != nil {
		s.Discard()
	}
}
