// Package twin converts between the types of package interfaces and the internal types behind them.
//
// Each public type is defined from its internal twin. The two share their memory, so a conversion costs
// nothing, but users see only the public type's methods. Above package interfaces, all such conversions
// are made here.
package twin

import (
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/event/slot"
)

// Cursor is what stands behind an event.
func Cursor(evt *interfaces.Event) *slot.Cursor { return (*slot.Cursor)(evt) }

// Event is a cursor as algorithms see it.
func Event(c *slot.Cursor) *interfaces.Event { return (*interfaces.Event)(c) }

// Device is what stands behind a device.
func Device(d *interfaces.Device) *gpu.Device { return (*gpu.Device)(d) }

// PublicDevice is a device as users see it.
func PublicDevice(d *gpu.Device) *interfaces.Device { return (*interfaces.Device)(d) }

// Stream is what stands behind a stream.
func Stream(s *interfaces.Stream) *gpu.Stream { return (*gpu.Stream)(s) }

// PublicStream is a stream as users see it.
func PublicStream(s *gpu.Stream) *interfaces.Stream { return (*interfaces.Stream)(s) }

// StreamEvent is what stands behind a stream's event.
func StreamEvent(e *interfaces.StreamEvent) *gpu.Event { return (*gpu.Event)(e) }
