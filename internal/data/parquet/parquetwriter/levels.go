package parquetwriter

import (
	"github.com/athrun/athrun/internal/data/columnar"
	"github.com/athrun/athrun/internal/data/records"
)

// Parquet has no lengths or positions of nulls. Each value, null or empty list has two levels instead:
// its repetition level is the depth of the list in which it is a further element, or 0 at the start of a
// row, and its definition level counts the optionals and lists around it that are neither null nor empty.

// A step is a list, array or optional on the way to a leaf, or last the leaf itself.
type step struct {
	chunk *records.Chunk
	next  int   // the first entry that is not yet written
	nulls []int // those from next on
	depth uint8 // the repetition level of a list's further elements
}

func (p *pager) findSteps(c *records.Cluster) {
	p.steps = p.steps[:0]
	chunk, fields, depth := &c.Chunks[p.leaf.column], p.leaf.fields, uint8(0)
	for {
		switch chunk.Type.Kind {
		case columnar.Record:
			chunk, fields = &chunk.Children[fields[0]], fields[1:]
			continue
		case columnar.List, columnar.Array:
			depth++
		}
		p.steps = append(p.steps, step{chunk: chunk, nulls: chunk.Nulls, depth: depth})
		if chunk.Children == nil {
			return
		}
		chunk = chunk.Elem()
	}
}

// add writes the next n entries of a step. The first has the repetition level first, and the others rest.
func (p *pager) add(at, n int, first, rest, defined uint8) {
	s := &p.steps[at]
	start := s.next
	s.next += n
	switch s.chunk.Type.Kind {
	case columnar.List, columnar.Array:
		for _, length := range s.chunk.Lengths[start:s.next] {
			if length == 0 {
				p.addGap(first, defined)
			} else {
				p.add(at+1, int(length), first, s.depth, defined+1)
			}
			first = rest
		}
	case columnar.Optional:
		for len(s.nulls) > 0 && s.nulls[0] < s.next {
			if before := s.nulls[0] - start; before > 0 {
				p.add(at+1, before, first, rest, defined+1)
				first = rest
			}
			p.addGap(first, defined)
			p.pass(at+1, 1)
			first, start, s.nulls = rest, s.nulls[0]+1, s.nulls[1:]
		}
		if start < s.next {
			p.add(at+1, s.next-start, first, rest, defined+1)
		}
	default:
		p.addValues(s.chunk, start, s.next, first, rest)
	}
}

// pass leaves out the next n entries of a step, which stand in for a null.
func (p *pager) pass(at, n int) {
	for ; at < len(p.steps); at++ {
		s := &p.steps[at]
		start := s.next
		s.next += n
		for len(s.nulls) > 0 && s.nulls[0] < s.next {
			s.nulls = s.nulls[1:]
		}
		switch kind := s.chunk.Type.Kind; {
		case kind.IsNumber():
			n *= kind.Size()
		case kind != columnar.Optional:
			n = 0
			for _, length := range s.chunk.Lengths[start:s.next] {
				n += int(length)
			}
		}
	}
	p.data = p.data[n:]
}
