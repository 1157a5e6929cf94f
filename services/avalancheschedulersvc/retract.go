package avalancheschedulersvc

import (
	"slices"

	"github.com/athrun/athrun/internal/event/slot"
)

// A slot keeps its counts from the start of each run that may yet be retracted: at most maxMarks copies,
// and only leastMarks once they hold markedCounts in all.
const (
	maxMarks     = 256
	leastMarks   = 4
	markedCounts = 1 << 15
)

// decisions are the counts that a retracted event must leave as it found them.
type decisions struct{ decided, passed, failed int64 }

// history is a slot's marks, oldest first. Its event's lock guards it.
type history struct {
	run    int64 // the start of the latest run
	starts []int64
	// before has, for each element of starts, the decisions of all nodes.
	before []decisions
}

// mark notes the counts at the start of a run.
func (h *history) mark(store *slot.Slot, nodes []counts) {
	h.run = store.RunStart
	secure := 0
	for secure < len(h.starts) && h.starts[secure] <= store.Secure {
		secure++
	}
	if len(h.starts)-secure >= min(max(markedCounts/len(nodes), leastMarks), maxMarks) {
		store.Pin()
		secure = len(h.starts)
	}
	h.starts, h.before = slices.Delete(h.starts, 0, secure), slices.Delete(h.before, 0, secure*len(nodes))
	if len(h.starts) == 0 && h.run <= store.Secure {
		return
	}
	h.starts = append(h.starts, h.run)
	for i := range nodes {
		h.before = append(h.before, nodes[i].decisions)
	}
}

func (h *history) retract(from int64, nodes []counts) {
	for i := range nodes {
		c := &nodes[i].decisions
		after := *c
		for run, start := range slices.Backward(h.starts) {
			before := h.before[run*len(nodes)+i]
			if start >= from {
				c.decided -= after.decided - before.decided
				c.passed -= after.passed - before.passed
				c.failed -= after.failed - before.failed
			}
			after = before
		}
	}
	h.starts, h.before = nil, nil
}

var _ slot.Retractor = (*service)(nil)

// Retract implements slot.Retractor for the cut flow. The time spent stays counted.
func (s *service) Retract(from int64) {
	s.pool.each(func(e *event) { e.history.retract(from, e.counts) })
}
