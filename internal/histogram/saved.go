package histogram

import (
	"bytes"
	"cmp"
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
	// Weighted is an object with the sums of some cells, as in {"7":{"W":"0x3p-1","W2":"0x9p-2"}}, without spaces.
	// It is written and read here, since as a map it would take many times the histogram's memory and seconds
	// for a million cells.
	Weighted json.RawMessage `json:",omitempty"`
	Entries  int64
	// Moments has at least leastMoments, of which those that the total lacks are 0.
	Moments []exact.Sum
}

const leastMoments = 5

// These stand around a cell's number and its two sums in Weighted.
const beforeCell, beforeW, beforeW2, afterCell = `"`, `":{"W":"`, `","W2":"`, `"}`

var errOtherBins = errors.New("the saved histogram has other bins")

// Save returns the total as JSON. Equal totals give equal bytes, however their cells are stored: a cell
// is saved as a count whenever its sums are those of a count.
func (t *Total) Save() ([]byte, error) {
	t.book.collect(t)
	s := saved{Axes: t.axes, Unit: make([]int64, t.cells), Entries: t.entries}
	s.Moments = make([]exact.Sum, max(len(t.moments), leastMoments))
	copy(s.Moments, t.moments)
	var sums cellSums
	weighted := make([][]byte, len(t.pages))
	var text []byte
	for i := range t.pages {
		text = text[:0]
		p, first := &t.pages[i].page, i*pageCells
		copy(s.Unit[first:], p.counts)
		for cell, heads := range p.heads {
			if heads == [2]head{} && p.short(cell) {
				continue
			}
			p.sums(cell, &sums)
			if n, whole := sums.count(); whole {
				s.Unit[first+cell] = n
			} else {
				text = sums.appendCell(append(text, ','), first+cell)
			}
		}
		weighted[i] = bytes.Clone(text)
	}
	others, err := json.Marshal(s)
	weighted = slices.DeleteFunc(weighted, func(page []byte) bool { return len(page) == 0 })
	if err != nil || len(weighted) == 0 {
		return others, err
	}
	weighted[0][0] = '{'
	return bytes.Join(slices.Concat([][]byte{others[:len(others)-1], []byte(`,"Weighted":`)}, weighted, [][]byte{[]byte("}}")}), nil), nil
}

func (c *cellSums) appendCell(text []byte, cell int) []byte {
	text = strconv.AppendInt(append(text, beforeCell...), int64(cell), 10)
	text = exact.AppendText(append(text, beforeW...), c[sumW])
	text = exact.AppendText(append(text, beforeW2...), c[sumW2])
	return append(text, afterCell...)
}

// count returns the number of fills of weight 1 that have the cell's sums, if there is one.
func (c *cellSums) count() (n int64, whole bool) {
	x := c[sumW].Value()
	if !(x >= 0 && x <= 1<<53 && x == math.Trunc(x)) {
		return 0, false
	}
	for which := range c {
		var difference exact.Sum
		difference.Merge(&c[which])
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
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&s); err != nil {
		return fmt.Errorf("reading a saved total: %w", err)
	}
	if len(s.Unit) != t.cells || len(s.Moments) < len(t.moments) || !slices.EqualFunc(t.axes, s.Axes, sameBins) {
		return errOtherBins
	}
	if err := s.eachWeighted(func(int, *cellSums) {}); err != nil {
		return err
	}
	t.AddStatistics(s.Entries, s.Moments)
	for cell, n := range s.Unit {
		if n != 0 {
			t.AddCount(cell, n)
		}
	}
	return s.eachWeighted(t.moveCell)
}

// moveCell is AddCell for sums that it may change.
func (t *Total) moveCell(cell int, sums *cellSums) {
	p := &t.pages[cell/pageCells]
	p.mu.Lock()
	defer p.mu.Unlock()
	for which := range sums {
		p.moveSum(cell%pageCells, which, &sums[which])
	}
}

// eachWeighted gives visit sums that it may change but not keep.
func (s *saved) eachWeighted(visit func(cell int, sums *cellSums)) error {
	var sums cellSums
	rest := bytes.TrimSuffix(bytes.TrimPrefix(s.Weighted, []byte("{")), []byte("}"))
	for len(rest) > 0 {
		var number, w, w2 []byte
		number, rest, _ = bytes.Cut(rest, []byte(beforeW))
		w, rest, _ = bytes.Cut(rest, []byte(beforeW2))
		w2, rest, _ = bytes.Cut(rest, []byte(afterCell))
		rest = bytes.TrimPrefix(rest, []byte(","))
		cell, err := strconv.Atoi(string(bytes.TrimPrefix(number, []byte(beforeCell))))
		if err != nil || cell < 0 || cell >= len(s.Unit) {
			return errOtherBins
		}
		if err := cmp.Or(sums[sumW].UnmarshalText(w), sums[sumW2].UnmarshalText(w2)); err != nil {
			return fmt.Errorf("reading a saved total: %w", err)
		}
		visit(cell, &sums)
	}
	return nil
}
