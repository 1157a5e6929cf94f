package rntuplereader

import (
	"errors"
	"fmt"
	"slices"

	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/rntuple/descriptor"
)

// A cursor moves forwards through the elements that a step has in one cluster. Its decoder owns it.
type cursor struct {
	step
	column descriptor.Column // of the representation that the cluster uses
	// zeros counts the elements from before a late column was added. They precede its pages.
	zeros int64
	pages []*page // that it has not left
	first int64   // element of pages[0]

	// In a column of offsets, element next is a collection that starts at end.
	next, end int64

	ends    []int            // for the decoder's use
	scratch *columnar.Vector // numbers that have to be widened
}

var errTooFew = errors.New("it has fewer elements than its offsets say")

// enter moves to the start of a cluster.
func (c *cursor) enter(cluster plannedCluster, columns []descriptor.Column) error {
	c.leave()
	c.zeros, c.next, c.end = 0, 0, 0
	var stored int64
	late := false
	for _, id := range c.columns {
		late = late || columns[id].FirstElement > 0
		if len(cluster.pages[id]) == 0 {
			continue
		}
		if len(c.pages) > 0 {
			return errors.New("it has data in two representations")
		}
		c.column, c.pages = columns[id], cluster.pages[id]
	}
	for _, p := range c.pages {
		stored += int64(p.Elements)
	}
	if c.perEntry > 0 && c.move != intoArray {
		expected := cluster.entries * c.perEntry
		c.zeros = expected - stored
		if expected/c.perEntry != cluster.entries || c.zeros < 0 || c.zeros > 0 && !late {
			return fmt.Errorf("it has %d elements for the cluster's %d entries", stored, cluster.entries)
		}
	}
	c.first = c.zeros
	return nil
}

// leave gives up the rest of the cluster.
func (c *cursor) leave() {
	for _, p := range c.pages {
		p.leave()
	}
	c.pages = nil
}

// A run is consecutive elements of one page, or zeros if that is nil.
type run struct {
	*page
	from, n int
}

// runs calls each with n elements from start on, which must not lie in a page that it has passed.
func (c *cursor) runs(start, n int64, each func(run) error) error {
	for n > 0 {
		r := run{n: int(min(n, c.zeros-start))}
		if start >= c.zeros {
			for len(c.pages) > 0 && start-c.first >= int64(c.pages[0].Elements) {
				c.first += int64(c.pages[0].Elements)
				c.pages[0].leave()
				c.pages = c.pages[1:]
			}
			switch {
			case len(c.pages) == 0:
				return errTooFew
			case start < c.first:
				return errOffsets
			}
			p, from := c.pages[0], start-c.first
			if err := p.load(); err != nil {
				return err
			}
			r = run{p, int(from), int(min(n, int64(p.Elements)-from))}
		}
		if err := each(r); err != nil {
			return err
		}
		start, n = start+int64(r.n), n-int64(r.n)
	}
	return nil
}

// appendEnds extends offsets, which must not be empty, by the ends of n collections from start on. It also
// gives the range of their elements within the cluster.
func (c *cursor) appendEnds(offsets []int, start, n int64) (_ []int, begin, count int64, err error) {
	if start < c.next {
		return offsets, 0, 0, errOffsets
	}
	if start > c.next {
		err = c.runs(start-1, 1, func(r run) error {
			if r.page != nil {
				c.end = int64(r.ends[r.from])
			}
			return nil
		})
		if err != nil {
			return offsets, 0, 0, err
		}
	}
	begin, c.next = c.end, start+n
	shift := offsets[len(offsets)-1] - int(begin)
	err = c.runs(start, n, func(r run) error {
		had := len(offsets)
		offsets = slices.Grow(offsets, r.n)[:had+r.n]
		out := offsets[had:]
		if r.page == nil {
			for i := range out {
				out[i] = shift
			}
			return nil
		}
		ends := r.ends[r.from:][:len(out)]
		if int64(ends[0]) < c.end {
			return errOffsets
		}
		for i := shiftVectors(out, ends, shift); i < len(ends); i++ {
			out[i] = ends[i] + shift
		}
		c.end = int64(ends[len(ends)-1])
		return nil
	})
	return offsets, begin, c.end - begin, err
}

// appendNumbers adds n elements from start on to a vector of the step's kind.
func (c *cursor) appendNumbers(v *columnar.Vector, start, n int64) error {
	return c.runs(start, n, func(r run) error {
		switch stored := c.column.Encoding.Kind(); {
		case r.page == nil:
			v.AppendBigEndian(make([]byte, r.n*c.kind.Size()))
		case c.column.Encoding == descriptor.Real32Quant && c.kind == columnar.Float64:
			dequantise(columnar.Extend[float64](v, r.n), r, c.column)
		case stored == c.kind:
			decodeNumbers(v, r, c.column)
		case c.kind == columnar.Uint8: // a string's characters
			copy(columnar.Extend[uint8](v, r.n), r.data[r.from:])
		default:
			c.widen(v, r)
		}
		return nil
	})
}

func (c *cursor) widen(v *columnar.Vector, r run) {
	stored := columnar.Type{Kind: c.column.Encoding.Kind()}
	if c.scratch == nil || c.scratch.Type != stored {
		c.scratch = columnar.NewVector(stored)
	}
	c.scratch.Reset()
	decodeNumbers(c.scratch, r, c.column)
	if stored.Kind == columnar.Float32 {
		columnar.Append(v, columnar.Values[float32](c.scratch))
		return
	}
	wide := columnar.NewVector(v.Type)
	wide.Convert(c.scratch)
	v.AppendRange(wide, 0, r.n)
}
