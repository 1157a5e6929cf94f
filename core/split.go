package core

import (
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
)

// splitLedger is a histogram's ledger in a job with samples, weights or variations.
type splitLedger struct{ *histogramLedger }

var _ interfaces.ISplitHistogram = splitLedger{}

// ledgerFor returns the ledger as the job sees it.
func (l *histogramLedger) ledgerFor(owner *wiring.Owner) wiring.Ledger {
	if owner.Analysis == nil {
		return l
	}
	l.split = owner.Analysis.NewSplit(l.name, owner.Node, l.total, l.journal)
	return splitLedger{l}
}

// histogramLedgerOf undoes ledgerFor.
func histogramLedgerOf(ledger wiring.Ledger) *histogramLedger {
	if split, ok := ledger.(splitLedger); ok {
		return split.histogramLedger
	}
	return ledger.(*histogramLedger)
}

func (l splitLedger) Save() ([]byte, error)            { return l.split.Save() }
func (l splitLedger) Merge(saved []byte) error         { return l.split.Merge(saved) }
func (l splitLedger) Split() interfaces.HistogramSplit { return l.split.Split(l.title) }
