package connect

import (
	"fmt"
	"slices"

	"github.com/athrun/athrun/internal/analysis"
	"github.com/athrun/athrun/internal/event/slot"
	"github.com/athrun/athrun/internal/histogram"
	"github.com/athrun/athrun/internal/job/resolve"
	"github.com/athrun/athrun/internal/wiring"
)

// Accumulators opens a ledger for each accumulator, which its twins in an algorithm's clones share. The
// table is nil in a job without samples, weights or variations.
func Accumulators(components *resolve.Components, layout *slot.Layout, table *analysis.Table) ([]wiring.Ledger, []error) {
	book := histogram.NewBook()
	b := books{byPath: map[string]wiring.Ledger{}, pathOf: map[string]string{}}
	var errs []error
	for i, owner := range slices.Concat(components.Shared, components.Algorithms) {
		clones := owner.Clones
		if clones == nil {
			clones = []*resolve.Instance{owner}
		}
		common := &wiring.Owner{Layout: layout, Book: book, Shared: owner.Type.Kind != wiring.Algorithm, Analysis: table}
		common.Node = max(-1, i-len(components.Shared)) // the graph's nodes begin with the job's algorithms
		for _, clone := range clones {
			for _, in := range clone.WithTools() {
				in.Handles(func(handle any, path string) {
					if err := b.connect(handle, path, common); err != nil {
						errs = append(errs, in.At(fmt.Errorf("%s: %w", path, err)))
					}
				})
			}
		}
	}
	return b.ledgers, errs
}

// books holds the ledgers that have been opened.
type books struct {
	ledgers []wiring.Ledger
	byPath  map[string]wiring.Ledger
	pathOf  map[string]string // by a ledger's name
}

func (b *books) connect(handle any, path string, owner *wiring.Owner) error {
	account := wiring.AccountOf(handle)
	if account == nil {
		return nil
	}
	first := b.byPath[path]
	ledger, err := account(first, path, owner)
	if err != nil || first != nil {
		return err
	}
	other, taken := b.pathOf[ledger.Name()]
	b.ledgers = append(b.ledgers, ledger)
	b.byPath[path] = ledger
	b.pathOf[ledger.Name()] = path
	if taken {
		return fmt.Errorf("the name %q is taken by %s", ledger.Name(), other)
	}
	return nil
}
