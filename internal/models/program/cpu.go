package program

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/athrun/athrun/internal/device/builtin"
)

// machine takes a few rows at a time through a program on the CPU.
type machine struct {
	work, words []float32
	rows        int
	// keys has those of treeNode, row after row.
	keys []int32
}

var machines = sync.Pool{New: func() any { return new(machine) }}

func (a *args) run() {
	m := machines.Get().(*machine)
	rows, rowWords := int(a.rows), int(a.rowWords)
	atOnce := max(1, min(rowsInCache, cacheWords/rowWords))
	if atOnce > 8 {
		atOnce &^= 7 // a product is quickest on 8 rows
	}
	m.words, m.work = builtin.Elements[float32](a.words), resized(m.work, atOnce*rowWords+panelWidth) // vector.h needs the margin
	steps, results := builtin.Elements[step](a.steps), builtin.Elements[float32](a.results)
	for first := 0; first < rows; first += atOnce {
		m.rows = min(atOnce, rows-first)
		for i := range steps {
			switch s := &steps[i]; s.kind {
			case load:
				copy(m.at(s.out), builtin.Elements[float32](a.inputs[s.op])[first*int(s.out.size):])
			case store:
				m.store(s, results[int(s.table)*rows+first:], rows)
			case gather:
				m.gather(s)
			case walk:
				m.walk(s)
			case total:
				m.total(s)
			default:
				m.compute(s)
			}
		}
	}
	m.words = nil
	machines.Put(m)
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// recast views words as values of a type that is made of words.
func recast[To, From any](words []From) []To {
	bytes := uintptr(len(words)) * unsafe.Sizeof(*new(From))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(words))), bytes/unsafe.Sizeof(*new(To)))
}

// at returns an operand's rows, or the words from a constant on.
func (m *machine) at(o operand) []float32 {
	if o.size == 0 {
		return m.words[o.offset:]
	}
	return m.work[int(o.offset)*m.rows:][:int(o.size)*m.rows]
}

func (m *machine) row(o operand, row int) []float32 { return m.at(o)[row*int(o.size):] }

func (m *machine) store(s *step, columns []float32, stride int) {
	for row := range m.rows {
		for j, x := range m.row(s.a, row)[:s.n] {
			columns[j*stride+row] = choose(x != x, math.Float32frombits(quietNaN), x)
		}
	}
}

func (m *machine) gather(s *step) {
	table := recast[int32](m.words[s.table:][:s.out.size])
	for row := range m.rows {
		out, a, b := m.row(s.out, row), m.row(s.a, row), m.row(s.b, row)
		for j, i := range table {
			if i >= 0 {
				out[j] = a[i]
			} else {
				out[j] = b[^i]
			}
		}
	}
}

// computeInGo does the steps that also have a form in C.
func (m *machine) computeInGo(s *step) {
	outer, n, inner := int(s.outer), int(s.n), int(s.inner)
	for row := range m.rows {
		out, a, b := m.row(s.out, row)[:s.out.size], m.row(s.a, row), m.row(s.b, row)
		switch s.kind {
		case product:
			for o := range outer {
				multiply(out[o*inner:][:inner], a[o*n:][:n], m.words[s.table:], Unary(s.op))
			}
		case unary:
			for i := range out {
				out[i] = Unary(s.op).Of(a[i])
			}
		case binary:
			for o := range s.outer {
				for i := range s.inner {
					out[o*s.inner+i] = Binary(s.op).Of(a[o*s.a.outer+i*s.a.inner], b[o*s.b.outer+i*s.b.inner])
				}
			}
		case reduce:
			for j := range out {
				terms := a[j/inner*n*inner+j%inner:]
				out[j] = terms[0]
				for k := 1; k < n; k++ {
					out[j] = Binary(s.op).Of(out[j], terms[k*inner])
				}
			}
		}
	}
}

func multiply(out, a, panels []float32, last Unary) {
	for sums := range slices.Chunk(out, panelWidth) {
		copy(sums, panels)
		for k, x := range a {
			for j, w := range panels[(k+1)*panelWidth:][:len(sums)] {
				sums[j] = fma(x, w, sums[j])
			}
		}
		for j := range sums {
			sums[j] = last.Of(sums[j])
		}
		panels = panels[(len(a)+1)*panelWidth:]
	}
}
