package rootreader

import (
	"errors"
	"slices"

	"github.com/athrun/athrun/internal/data/columnar"
)

// A file describes a class's members even if the class has a Streamer that writes something else. Only the
// bytes show that, so the first entries of such columns are tried when a tree is opened. A stream that copies all
// columns then leaves them out, where it would otherwise fail.

// The limits on the trials of a tree.
const (
	maxTrials     = 32
	trialEntries  = 100
	maxTrialBytes = 1 << 20 // of the basket
)

// isTrusted reports whether a class or template is known to be written as it is described.
func isTrusted(name string) bool {
	template, _ := splitTemplate(name)
	return slices.Contains([]string{"vector", "ROOT::VecOps::RVec", "map", "pair", "TNamed", "TVector2", "TVector3", "TLorentzVector", "ElementLink", "ElementLinkBase"}, template)
}

// A layoutError is about an entry's own bytes, and not about the basket that has them.
type layoutError struct{ error }

// try says why a column cannot be read after all, or gives "". It tries each stored type once.
func (t *Tree) try(c columnar.Column, at layout) (problem string) {
	problem, tried := t.trials[c.Stored]
	b := at.branch
	if tried || len(t.trials) >= maxTrials || b.written > 0 && i32At(b.sizes, 0) > maxTrialBytes || c.Type.Check() != nil {
		return problem
	}
	cursor := newObjectCursor(at, 0, 0)
	defer cursor.Close()
	err := cursor.Decode(int(min(b.firstEntryOf(1), t.entries, trialEntries)), []*columnar.Vector{columnar.NewVector(c.Type)})
	if cause := new(layoutError); errors.As(err, cause) {
		problem = "it is not written as the file describes it, as when a class has a Streamer of its own: " + cause.Error()
	}
	t.trials[c.Stored] = problem
	return problem
}
