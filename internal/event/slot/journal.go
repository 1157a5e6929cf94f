package slot

import (
	"slices"
	"sync"

	"github.com/athrun/athrun/internal/cacheline"
)

// Journal collects values in each slot, and passes them on in batches. A value stays in its slot at least
// until its event has ended, so that a failed event can take it back, and until it is certain that the
// event will not be retracted.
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
	// due is dueAt for a slot whose RunStart and Secure are these. It is 0 if the runs have changed since.
	due         int
	run, secure int64

	batch int
	runs  []run // cover the values
	mu    sync.Mutex
}

// run is where the values of one of the slot's runs begin.
type run struct {
	start int64
	first int
}

const (
	// heldValues is how many values a lane may hold back for the sake of retracting them. It is about what
	// cheap events add before the loop notices that earlier ones have not begun.
	heldValues = 1 << 17
	// keptValues is the most room that a lane keeps after an event that needed far more than the next.
	keptValues = 1 << 16
)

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

// Add adds a value of the slot's event. Its views may add at once.
func (j *Journal[V]) Add(s *Slot, value V) {
	if j.shared || s.top != nil {
		j.addShared(s.Event(), value)
		return
	}
	l := s.Cells[j.cell].(*lane[V])
	if l.epoch != s.Epoch && !l.tryBegin(s) {
		j.begin(s, l)
	}
	l.values = append(l.values, value)
}

// Extend is Add for a value that the caller then writes in place, which is faster if it has many fields. It
// returns nil, having added nothing, unless the slot has room that no other algorithm could be using.
func (j *Journal[V]) Extend(s *Slot) *V {
	if j.shared || s.top != nil {
		return nil
	}
	l := s.Cells[j.cell].(*lane[V])
	if l.epoch != s.Epoch && !l.tryBegin(s) {
		j.begin(s, l)
	}
	n := len(l.values)
	if n == cap(l.values) {
		return nil
	}
	l.values = l.values[:n+1]
	return &l.values[n]
}

func (j *Journal[V]) addShared(s *Slot, value V) {
	l := s.Cells[j.cell].(*lane[V])
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.epoch != s.Epoch {
		j.begin(s, l)
	}
	l.values = append(l.values, value)
}

// tryBegin is begin for the usual event, which is in the run of the last and finds nothing for the sink to take.
func (l *lane[V]) tryBegin(s *Slot) bool {
	if l.run != s.RunStart || l.secure != s.Secure || len(l.values) >= l.due {
		return false
	}
	l.epoch, l.mark = s.Epoch, len(l.values)
	return true
}

func (j *Journal[V]) begin(s *Slot, l *lane[V]) {
	if len(l.values) > 0 && len(l.values) >= l.dueAt(s) {
		j.passSecure(s, l)
	}
	l.epoch, l.mark = s.Epoch, len(l.values)
	if last := len(l.runs) - 1; last < 0 || l.runs[last].start != s.RunStart {
		l.runs = append(l.runs, run{s.RunStart, len(l.values)})
	}
	l.run, l.secure, l.due = s.RunStart, s.Secure, l.dueAt(s)
}

// dueAt is the number of values at which the sink should take some. The lane must have a run.
func (l *lane[V]) dueAt(s *Slot) int {
	if l.runs[0].start <= s.Secure {
		return l.batch
	}
	return heldValues
}

func (j *Journal[V]) passSecure(s *Slot, l *lane[V]) {
	secure := slices.IndexFunc(l.runs, func(r run) bool { return r.start > s.Secure })
	if secure >= 0 && len(l.values)-l.runs[secure].first >= heldValues {
		s.Pin()
		secure = -1
	}
	if secure < 0 {
		secure = len(l.runs)
	}
	j.pass(l, secure)
}

// startOf is the number of values before a run, which may be the one after the last.
func (l *lane[V]) startOf(run int) int {
	if run < len(l.runs) {
		return l.runs[run].first
	}
	return len(l.values)
}

// pass gives the sink the values of a lane's first runs.
func (j *Journal[V]) pass(l *lane[V], runs int) {
	all, n := l.values, l.startOf(runs)
	j.to.Take(all[:n])
	if cap(all) > max(keptValues, 4*len(all)) {
		l.values = slices.Clone(all[n:])
	} else {
		l.values = all[:copy(all, all[n:])]
	}
	l.mark, l.due = 0, 0
	l.runs = slices.Delete(l.runs, 0, runs)
	for i := range l.runs {
		l.runs[i].first -= n
	}
}

// Flush passes on what the slots still hold. No event may be in flight.
func (j *Journal[V]) Flush() {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, l := range j.lanes {
		if len(l.values) > 0 {
			j.pass(l, len(l.runs))
		}
	}
}

// Discard implements Discarder.
func (l *lane[V]) Discard(epoch uint64) {
	if l.epoch == epoch {
		l.values = l.values[:l.mark]
	}
}

// Retract implements Retractor.
func (l *lane[V]) Retract(from int64) {
	values, runs := l.values[:0], l.runs[:0]
	for i, r := range l.runs {
		if r.start < from {
			own := l.values[r.first:l.startOf(i+1)]
			runs = append(runs, run{r.start, len(values)})
			values = append(values, own...)
		}
	}
	l.values, l.runs, l.due = values, runs, 0
}
