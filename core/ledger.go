package core

import (
	"errors"
	"fmt"
	"sync"

	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/guard"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/wiring"
)

// total is the state behind an accumulator of values V. Adding and merging must commute.
type total[V any] interface {
	Add(values []V)
	Save() ([]byte, error)
	Merge(saved []byte) error
}

// ledger is an accumulator's total, and the journal in which slots collect values for it.
type ledger[V any] struct {
	name    string
	journal *slot.Journal[V]

	mu    sync.Mutex // guards total and spoiled
	total total[V]
	// spoiled means that total has failed in Add, of which report has been told.
	spoiled bool
	report  func(error)
}

func newLedger[V any](name string, t total[V], owner *wiring.Owner) *ledger[V] {
	g := &ledger[V]{name: name, total: t}
	g.journal = slot.NewJournal[V](owner.Layout, g, owner.Shared)
	return g
}

func (g *ledger[V]) add(evt *Event, value V) {
	if g == nil {
		failUnconnectedAccumulator()
	}
	if s := twin.Cursor(evt).Slot(); s.Variation == analysis.Nominal {
		g.journal.Add(s, value)
	}
}

func failUnconnectedAccumulator() {
	guard.Fail("an accumulator is not connected: make it an exported field or an element of an exported slice, or pass it to Use in Validate")
}

// Batch implements slot.Sink.
func (*ledger[V]) Batch() int { return 128 }

// Take implements slot.Sink.
func (g *ledger[V]) Take(values []V) {
	g.mu.Lock()
	defer g.mu.Unlock()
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

func (g *ledger[V]) Flush() { g.journal.Flush() }

func (g *ledger[V]) Save() ([]byte, error) {
	g.Flush()
	if g.spoiled {
		return nil, errors.New("its total is incomplete")
	}
	return g.total.Save()
}

func (g *ledger[V]) Merge(saved []byte) error { return g.total.Merge(saved) }
