package eventloopmgr

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/wiring"
)

const (
	// loggedFailures is how many failures are logged before those that repeat an earlier one are only counted.
	loggedFailures = 100
	// maxKinds is how many kinds of failure are told apart, by at most kindBytes of their text.
	maxKinds  = 100
	kindBytes = 200
	otherKind = "other errors"
	// namedEntries is the most entries that the closing message lists.
	namedEntries = 100
)

type failure struct {
	entry int64
	err   error
}

// failures holds the failed events in input order.
type failures struct {
	// skipped has those that have retired, and pending the rest.
	skipped interfaces.EventSummary
	pending []failure

	seen int
	// unlogged counts, for each kind that has been logged, its failures that have not.
	unlogged map[string]int
}

func (f *failures) count() int { return int(f.skipped.Failed) + len(f.pending) }

// at returns failure number i, which must be pending.
func (f *failures) at(i int) failure { return f.pending[i-int(f.skipped.Failed)] }

// from is the place among the pending of the first failure from an entry on.
func (f *failures) from(entry int64) int {
	i, _ := slices.BinarySearchFunc(f.pending, entry, func(a failure, entry int64) int { return cmp.Compare(a.entry, entry) })
	return i
}

// add records a failure of the given kind, and reports whether to log it.
func (f *failures) add(failed failure, kind string) (log bool) {
	f.pending = slices.Insert(f.pending, f.from(failed.entry), failed)
	f.seen++
	if f.unlogged == nil {
		f.unlogged = map[string]int{}
	}
	_, known := f.unlogged[kind]
	switch {
	case !known && len(f.unlogged) < maxKinds:
		f.unlogged[kind] = 0
	case f.seen > loggedFailures && known:
		f.unlogged[kind]++
		return false
	case f.seen > loggedFailures:
		f.unlogged[otherKind]++
		return false
	}
	return true
}

var numbers = regexp.MustCompile(`[0-9]+`)

// kindOf is the same for errors whose first lines differ only in numbers.
func kindOf(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return numbers.ReplaceAllString(strings.ToValidUTF8(line[:min(len(line), kindBytes)], ""), "N")
}

// retire lets go of the errors of the events before an entry, as far as they may be skipped.
func (f *failures) retire(end int64, allowed int) {
	n := min(f.from(end), allowed-int(f.skipped.Failed))
	addFailures(&f.skipped, f.pending[:n])
	clear(f.pending[:n])
	f.pending = f.pending[n:]
}

func addFailures(to *interfaces.EventSummary, failed []failure) {
	for _, one := range failed {
		wiring.AddFailure(to, interfaces.EventFailure{Entry: one.entry, Error: one.err.Error()})
	}
	to.Failed += int64(len(failed))
}

// Retract implements slot.Retractor.
func (f *failures) Retract(from int64) { f.pending = f.pending[:f.from(from)] }

// summary counts and lists them all.
func (f *failures) summary() interfaces.EventSummary {
	all := f.skipped
	all.Failures, all.FurtherFailed = slices.Clone(all.Failures), slices.Clone(all.FurtherFailed)
	addFailures(&all, f.pending)
	return all
}

// reportFailures tells of the failures that were not logged and, if the job has gone on, of the events skipped.
func (s *service) reportFailures(events interfaces.EventSummary, skipped bool) {
	unlogged := s.feed.failures.unlogged
	for _, kind := range slices.Sorted(maps.Keys(unlogged)) {
		if unlogged[kind] > 0 {
			s.Log(nil).Error().Msgf("%d more event(s) failed with: %s", unlogged[kind], kind)
		}
	}
	if !skipped || events.Failed == 0 {
		return
	}
	var entries []string
	for _, f := range events.Failures[:min(len(events.Failures), namedEntries)] {
		entries = append(entries, fmt.Sprint(f.Entry))
	}
	if events.Failed > namedEntries {
		entries = append(entries, "and more, which the summary and the provenance list")
	}
	s.Log(nil).Warn().Msgf("Skipped %d failed event(s): %s", events.Failed, strings.Join(entries, ", "))
}
