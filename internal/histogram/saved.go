package histogram

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/exact"
)

// saved is a total in a checkpoint. A cell is the sum of what Unit and Weighted say of it.
type saved struct {
	Axes []interfaces.Axis
	// Unit counts fills of weight 1 in each cell.
	Unit []int64
	// Weighted is an object with a savedCell for some cells' numbers. As a map it would be many times
	// the size of the histogram.
	Weighted json.RawMessage `json:",omitempty"`
	Entries  int64
	// Moments has at least leastMoments, of which those that the total lacks are 0.
	Moments []exact.Sum
}

const leastMoments = 5

type savedCell struct{ W, W2 exact.Sum }

var errOtherBins = errors.New("the saved histogram has other bins")

// Save returns the total as JSON. Equal totals give equal bytes, however their cells are stored: a cell
// is saved as a count whenever its sums are those of a count.
func (t *Total) Save() ([]byte, error) {
	t.book.collect(t)
	s := saved{Axes: t.axes, Unit: make([]int64, t.cells), Entries: t.entries}
	s.Moments = make([]exact.Sum, max(len(t.moments), leastMoments))
	copy(s.Moments, t.moments)
	var weighted []byte
	for i := range t.pages {
		p, first := &t.pages[i].page, i*pageCells
		copy(s.Unit[first:], p.counts)
		for cell, heads := range p.heads {
			if heads == [2]head{} && p.short(cell) {
				continue
			}
			sums := savedCell{p.sum(cell, sumW), p.sum(cell, sumW2)}
			if n, whole := sums.count(); whole {
				s.Unit[first+cell] = n
				continue
			}
			text, err := json.Marshal(sums)
			if err != nil {
				return nil, err
			}
			weighted = fmt.Appendf(weighted, `,"%d":%s`, first+cell, text)
		}
	}
	if weighted != nil {
		weighted[0] = '{'
		s.Weighted = append(weighted, '}')
	}
	return json.Marshal(s)
}

// count returns the number of fills of weight 1 that have the cell's sums, if there is one.
func (c *savedCell) count() (n int64, whole bool) {
	x := c.W.Value()
	if !(x >= 0 && x <= 1<<53 && x == math.Trunc(x)) {
		return 0, false
	}
	for _, sum := range []*exact.Sum{&c.W, &c.W2} {
		var difference exact.Sum
		difference.Merge(sum)
		difference.Add(-x)
		if difference.Value() != 0 {
			return 0, false
		}
	}
	return int64(x), true
}

// Merge adds a saved total, or nothing if there is an error.
func (t *Total) Merge(text []byte) error {
	var s saved
	if err := strictDecoder(text).Decode(&s); err != nil {
		return fmt.Errorf("reading a saved total: %w", err)
	}
	if len(s.Unit) != t.cells || len(s.Moments) < len(t.moments) || !slices.EqualFunc(t.axes, s.Axes, sameBins) {
		return errOtherBins
	}
	if err := s.eachWeighted(func(int, *savedCell) {}); err != nil {
		return err
	}
	t.AddStatistics(s.Entries, s.Moments)
	for cell, n := range s.Unit {
		if n != 0 {
			t.AddCount(cell, n)
		}
	}
	return s.eachWeighted(func(cell int, sums *savedCell) { t.AddCell(cell, &sums.W, &sums.W2) })
}

func (s *saved) eachWeighted(visit func(cell int, sums *savedCell)) error {
	if len(s.Weighted) == 0 {
		return nil
	}
	decoder := strictDecoder(s.Weighted)
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return errOtherBins
	}
	for decoder.More() {
		key, _ := decoder.Token() // the text is known to be JSON
		cell, err := strconv.Atoi(key.(string))
		if err != nil || cell < 0 || cell >= len(s.Unit) {
			return errOtherBins
		}
		var sums savedCell
		if err := decoder.Decode(&sums); err != nil {
			return fmt.Errorf("reading a saved total: %w", err)
		}
		visit(cell, &sums)
	}
	return nil
}

func strictDecoder(text []byte) *json.Decoder {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder
}
