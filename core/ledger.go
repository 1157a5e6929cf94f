package core

import (
	"errors"
	"fmt"
	"sync"

	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
)

// total is the state behind an accumulator of values V. Adding and merging must commute.
type total[V any] interface {
	Add(values []V)
	Save() ([]byte, error)
	Merge(saved []byte) error
}

// ledger is an accumulator's total, and the lanes in which slots collect values for it. A value
// stays in its lane at least until its event has ended, so that a failed event can take it back.
type ledger[V any] struct {
	name   string
	cell   int
	shared bool

	mu    sync.Mutex
	total total[V]
	lanes []*lane[V]
	// spoiled means that total has failed in Add, of which report has been told.
	spoiled bool
	report  func(error)
}

// lane belongs to the algorithm that is running in its slot; mu is used only if several may be.
type lane[V any] struct {
	values []V
	epoch  uint64
	mark   int // where the values of epoch begin
	mu     sync.Mutex
	_      [64]byte
}

// laneValues is how many values are worth taking the ledger's lock for.
const laneValues = 128

// Discard implements slot.Discarder.
func (l *lane[V]) Discard(epoch uint64) {
	if l.epoch == epoch {
		l.values = l.values[:l.mark]
	}
}

func newLedger[V any](name string, t total[V], layout *slot.Layout, shared bool) *ledger[V] {
	g := &ledger[V]{name: name, total: t, shared: shared}
	g.cell = layout.Add(func() any {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.lanes = append(g.lanes, new(lane[V]))
		return g.lanes[len(g.lanes)-1]
	})
	return g
}

func (g *ledger[V]) add(evt *Event, value V) {
	if g == nil {
		guard.Fail("an accumulator is not connected: make it an exported field or an element of an exported slice, or pass it to Use in Validate")
	}
	s := twin.Cursor(evt).Slot()
	l := s.Cells[g.cell].(*lane[V])
	if g.shared {
		l.mu.Lock()
		defer l.mu.Unlock()
	}
	if l.epoch != s.Epoch {
		if len(l.values) >= laneValues {
			g.empty(l)
		}
		l.epoch, l.mark = s.Epoch, len(l.values)
	}
	l.values = append(l.values, value)
}

func (g *ledger[V]) empty(l *lane[V]) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.emptyLocked(l)
}

func (g *ledger[V]) emptyLocked(l *lane[V]) {
	values := l.values
	l.values, l.mark = values[:0], 0
	if g.spoiled {
		return
	}
	guard.Watch(func() error { g.total.Add(values); return nil }, func(err error) {
		if err != nil {
			g.spoiled = true
			g.report(fmt.Errorf("the accumulator %s could not add a value: %w", g.name, err))
		}
	})
}

func (g *ledger[V]) OnFailure(report func(error)) { g.report = report }

func (g *ledger[V]) Name() string { return g.name }

func (g *ledger[V]) Flush() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, l := range g.lanes {
		if len(l.values) > 0 { // so that, once flushed, the total can be read from several goroutines
			g.emptyLocked(l)
		}
	}
}

func (g *ledger[V]) Save() ([]byte, error) {
	g.Flush()
	if g.spoiled {
		return nil, errors.New("its total is incomplete")
	}
	return g.total.Save()
}

func (g *ledger[V]) Merge(saved []byte) error { return g.total.Merge(saved) }
