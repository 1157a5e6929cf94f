// Package sample has the kernels that the runner's tests run.
package sample

import (
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/atomic"
	"github.com/athrun/athrun/kernel/group"
)

//go:generate go run github.com/athrun/athrun/kernel/gen

// Ramp writes every element.
//
//athrun:kernel
func Ramp(i int, out []int64, from int64) { out[i] = from + int64(i) }

// Scale works in place.
//
//athrun:kernel
func Scale(i int, values []int64, by int64) { values[i] *= by }

// Gather reads anywhere in a table, and fails on a position outside it.
//
//athrun:kernel
func Gather(i int, out, table, positions []int64) { out[i] = table[positions[i]] }

// Evens writes only half of its slice.
//
//athrun:kernel
func Evens(i int, out []int64) {
	if i%2 == 0 {
		out[i] = 1
	}
}

// Walk counts the steps from each element to element 0, and never ends if there is no way.
//
//athrun:kernel
func Walk(i int, steps, next []int64) {
	steps[i] = 0
	for at := int64(i); at != 0; at = next[at] {
		steps[i]++
	}
}

// RowSums has a group of threads for each row.
//
//athrun:kernel group=64
func RowSums(g kernel.Group, sums, values []int64, width int) {
	sums[g.Index()] = group.Sum(g, values[g.Index()*width:][:width])
}

// Multiples marks the multiples of a number.
//
//athrun:kernel
func Multiples(i int, keep []bool, values []int64, of int64) { keep[i] = values[i]%of == 0 }

// SetCount is for a task of one index.
//
//athrun:kernel
func SetCount(_ int, count []int32, to int32) { count[0] = to }

// Lengths gives each element the length of the slice.
//
//athrun:kernel
func Lengths(i int, out []int64) { out[i] = int64(len(out)) }

// CountDown takes 1 from the values at some positions, and asks for another round unless they come to 0.
//
//athrun:kernel
func CountDown(i int, again []int32, values []int64, positions []int32) {
	at := positions[i]
	values[at]--
	if values[at] > 0 {
		atomic.Or(&again[0], 1)
	}
}

// Positive marks the values above 0.
//
//athrun:kernel
func Positive(i int, keep []bool, values []int64) { keep[i] = values[i] > 0 }

// Tally is what Stir finds out about all its indices.
type Tally struct {
	Least, Most int64
	Odd         [2]int32
}

// Stir is heavy: it takes so many steps of a generator from each seed. It fails on a seed of 0.
//
//athrun:kernel
func Stir(i int, out, seeds []int64, tally []Tally, steps int) {
	x := seeds[i] * seeds[i] / seeds[i]
	for range steps {
		x = x*6364136223846793005 ^ x>>29
	}
	out[i] = x
	atomic.Min(&tally[0].Least, x)
	atomic.Max(&tally[0].Most, x)
	atomic.Add(&tally[0].Odd[x&1], 1)
}
