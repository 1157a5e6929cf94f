package stream

import (
	"slices"

	"github.com/athrun/athrun/internal/data/records"
	"github.com/athrun/athrun/services/outputsvc/internal/checkpoint"
)

var _ checkpoint.Narrower = (*Stream)(nil)

// narrowing lets a stream continue work that has fewer of the input's columns than it would keep.
// It changes only while earlier work is restored, before any event.
type narrowing struct {
	// all has the columns that the stream chose, and adopted those of the work that is being restored.
	all, adopted []records.Column
	// ofSegment has the columns of each adopted segment, by its path.
	ofSegment map[string][]records.Column
}

func describe(c records.Column) string { return c.Name + " " + c.Type.Plain().String() }

// Narrow implements checkpoint.Narrower.
func (s *Stream) Narrow(stored []string) bool {
	n := &s.narrowing
	if n.all == nil {
		n.all, n.ofSegment = s.columns, map[string][]records.Column{}
	}
	n.adopted = nil
	lacking := map[string]bool{}
	for _, c := range n.all {
		switch {
		case len(stored) > 0 && stored[0] == describe(c):
			n.adopted, stored = append(n.adopted, c), stored[1:]
		case s.copied[c.Name]:
			lacking[c.Name] = true
		default:
			return false
		}
	}
	if len(stored) > 0 || len(n.adopted) == 0 {
		return false
	}
	var leftOut []string
	s.columns = slices.DeleteFunc(slices.Clone(s.columns), func(c records.Column) bool {
		if lacking[c.Name] {
			leftOut = append(leftOut, c.Name)
		}
		return lacking[c.Name]
	})
	s.sources = slices.DeleteFunc(s.sources, func(from source) bool { return lacking[from.Key] })
	if len(leftOut) > 0 {
		s.Log(nil).Warn().Msgf("Leaving out %d input column(s) that the stored work lacks, as its version of athrun did not copy them (%s)", len(leftOut), firstFew(leftOut))
	}
	return true
}

// narrowSegments replaces the segments that have columns which other work lacked.
func (s *Stream) narrowSegments() error {
	for i, segment := range s.spool.closed {
		if columns := s.narrowing.ofSegment[segment.Path]; len(columns) > len(s.columns) {
			narrow, err := segment.Select(columns, s.columns, s.spool.folder)
			if err != nil {
				return err
			}
			s.spool.closed[i] = narrow
		}
	}
	return nil
}
