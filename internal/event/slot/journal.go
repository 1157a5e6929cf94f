package slot

import (
	"sync"

	"github.com/athrun/athrun/internal/cacheline"
)

// Journal collects values in each slot, and passes them on in batches. A value stays in its slot at least
// until its event has ended, so that a failed event can take it back.
type Journal[V any] struct {
	cell   int
	shared bool
	to     Sink[V]

	mu    sync.Mutex // guards lanes, and their values during Flush
	lanes []*lane[V]
}

// Sink takes the values of a journal.
type Sink[V any] interface {
	// Batch is how many values are worth a call of Take. It is asked when a slot is made.
	Batch() int
	// Take adds the values of events that have succeeded. It may be called for several slots at once.
	Take(values []V)
}

// lane is a journal's part of one slot. It belongs to the algorithm that is running there; mu is
// used only if several may be.
type lane[V any] struct {
	values []V
	epoch  uint64
	mark   int // where the values of epoch begin
	batch  int
	mu     sync.Mutex
}

// keptValues is the most room that a lane keeps after an event that needed far more than the next.
const keptValues = 1 << 16

// NewJournal reserves a journal's cell. shared means that algorithms of one event may add at once.
func NewJournal[V any](layout *Layout, to Sink[V], shared bool) *Journal[V] {
	j := &Journal[V]{to: to, shared: shared}
	j.cell = layout.Add(func() any {
		l := cacheline.New[lane[V]]()
		l.batch = to.Batch()
		j.mu.Lock()
		defer j.mu.Unlock()
		j.lanes = append(j.lanes, l)
		return l
	})
	return j
}

// Add adds a value of the slot's event.
func (j *Journal[V]) Add(s *Slot, value V) {
	l := s.Cells[j.cell].(*lane[V])
	if j.shared {
		j.addShared(s, l, value)
		return
	}
	if l.epoch != s.Epoch {
		j.begin(s, l)
	}
	l.values = append(l.values, value)
}

func (j *Journal[V]) addShared(s *Slot, l *lane[V], value V) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.epoch != s.Epoch {
		j.begin(s, l)
	}
	l.values = append(l.values, value)
}

func (j *Journal[V]) begin(s *Slot, l *lane[V]) {
	if len(l.values) >= l.batch {
		j.empty(l)
	}
	l.epoch, l.mark = s.Epoch, len(l.values)
}

func (j *Journal[V]) empty(l *lane[V]) {
	values := l.values
	l.values, l.mark = values[:0], 0
	if cap(values) > max(keptValues, 4*len(values)) {
		l.values = nil
	}
	j.to.Take(values)
}

// Flush passes on what the slots still hold. No event may be in flight.
func (j *Journal[V]) Flush() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, l := range j.lanes {
		if len(l.values) > 0 {
			j.empty(l)
		}
	}
}

// Discard implements Discarder.
func (l *lane[V]) Discard(epoch uint64) {
	if l.epoch == epoch {
		l.values = l.values[:l.mark]
	}
}
