package launch

import "sync/atomic"

// peak follows a rising size at once, and a falling one slowly. It is seldom written, as all workers read it.
type peak struct{ atomic.Int64 }

func (p *peak) note(size int64) {
	known := p.Load()
	switch {
	case size > known:
		p.Store(size)
	case size < known/2:
		p.Store(known - known/16)
	}
}

// noteEvent takes the measure of an event so far. The caller holds the arena's lock.
func (g *Target) noteEvent(a *Arena) {
	g.eventBytes.note(a.bytes)
	g.deviceBytes.note(a.deviceBytes)
}

// EventBytes is the size of the arrays of a recent large event, or 0 if none has come to the target.
func (g *Target) EventBytes() int64 { return g.eventBytes.Load() }

// admission is device memory that has been set aside for an event: as much as earlier ones came to need.
// Without it, many events would each take a part of what they need, and none could finish on the device.
type admission struct {
	target *Target // nil if there is none
	bytes  int64
}

// admit sets memory aside for an event that has none on the device, and reports whether there was enough.
// A lone event is always admitted. The caller holds the arena's lock.
func (g *Target) admit(a *Arena) bool {
	const manyEvents = 1 << 12
	expected, budget := g.deviceBytes.Load(), g.Device.Memory().Budget()
	if a == &loose || a.admission.target != nil || a.deviceBytes > 0 || expected < budget/manyEvents {
		return true
	}
	for {
		others := g.admitted.Load()
		if others > 0 && others+expected > budget {
			return false
		}
		if g.admitted.CompareAndSwap(others, others+expected) {
			a.admission = admission{g, expected}
			return true
		}
	}
}

func (a *admission) end() {
	if a.target != nil {
		a.target.admitted.Add(-a.bytes)
		*a = admission{}
	}
}
