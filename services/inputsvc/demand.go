package inputsvc

import "sync/atomic"

// idleBlocks is after how many blocks that do not read a product it is no longer read ahead.
const idleBlocks = 2

// demand is whether a product is worth decoding ahead of the event loop. It is once two blocks in a row
// have read it, or the first; otherwise it is decoded when an event asks for it.
type demand struct {
	ahead atomic.Bool // written under the reader's mu
	// idle counts the released blocks since one read it. The reader's mu guards it.
	idle int
}

// note takes account of a released block.
func (d *demand) note(used bool) {
	if used {
		d.idle = 0
		return
	}
	d.idle++
	if d.idle == idleBlocks {
		d.ahead.Store(false)
	}
}

// missed is told of a product that an event has had to wait for.
func (r *reader) missed(d *demand) {
	if d.ahead.Load() {
		return
	}
	r.update(func() {
		if d.idle > 0 || d.ahead.Load() {
			return
		}
		d.ahead.Store(true)
		r.demands++
		for _, st := range r.stretches {
			st.revised = 0
		}
	})
}
