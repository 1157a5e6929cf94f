package language

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
)

var gain float32

type functor struct{ calls int }

//athrun:kernel
func global(i int, x []float32) { x[i] *= gain } // want gain | make it a constant, an argument or a field

//athrun:kernel
func (f *functor) count(i int) { f.calls++ } // want f.calls | write to a slice argument or a local copy

//athrun:kernel
func standardMaths(i int, x []float64) { x[i] = math.Sin(x[i]) } // want math.Sin | use package kmath

//athrun:kernel
func standardRandom(i int, x []float64) { x[i] = rand.Float64() } // want rand. | use package kernel/random

//athrun:kernel
func standardAtomic(i int, x []int32) { atomic.AddInt32(&x[0], 1) } // want atomic. | use package kernel/atomic

//athrun:kernel
func prints(i int) { fmt.Print(i) } // want fmt. | print with fmt.Printf or fmt.Println

//athrun:kernel
func printsSlice(i int, x []int) { fmt.Println(i, x) } // want x) } | print the elements or fields one by one

//athrun:kernel
func allocates(i int) { _ = make([]int, i) } // want make | use a fixed array or a slice argument

//athrun:kernel
func appends(i int, x []int) { _ = append(x, i) } // want append( | use a fixed array or a slice argument

//athrun:kernel
func literal(i int) { _ = []int{i} } // want []int | write an array

//athrun:kernel
func copies(i int, x, y []int) { copy(x, y) } // want copy | write a loop

//athrun:kernel
func capacity(i int, x []int) { x[i] = cap(x) } // want cap( | use len

//athrun:kernel
func panics(i int) { panic(i) } // want panic( | give it a constant string

//athrun:kernel
func choosesFunction(i int) {
	f := twice
	f = func(x int) int { return x } // want f = | is set once
	f(i)
}

//athrun:kernel
func storesFunction(i int) { _ = [1]func(int) int{twice} } // want [1] | cannot use the type func(int) int

func pick(i int) func(int) int { // want pick | can have one return only
	if i > 0 {
		return twice
	}
	return twice
}

//athrun:kernel
func picks(i int) { pick(i)(i) }

type selfish func(selfish)

//athrun:kernel
func appliesItself(i int) {
	f := func(g selfish) { g(g) } // want g(g) | nest at most 64 deep
	f(f)
}

type holder struct {
	x []int
	p *int
}

//athrun:kernel
func unsetPointer(i int, x []int) { *holder{x: x}.p = 1 } // want holder{ | set this field where its struct is made

//athrun:kernel
func swapsFields(i int, x, y []int) {
	h := holder{x: x}
	h.x = y // want h.x | use a second variable
}

type column struct{ x []int }

//athrun:kernel
func (c *column) shortens(i int) { c.x = c.x[1:] } // want c.x = | cannot change its functor

//athrun:kernel
func defers(i int) { defer twice(i) } // want defer t | make the call before each return

//athrun:kernel
func spawns(i int) { go twice(i) } // want go t | its indices already run in parallel

//athrun:kernel
func selects(i int) { select {} } // want select { | has no channels

//athrun:kernel
func jumps(i int) {
again:
	goto again // want goto | a labelled break or continue
}

//athrun:kernel
func comparesWithNil(i int, x []int) { _ = x == nil } // want x == | use len

//athrun:kernel
func nilSlice(i int, y []int) {
	var x []int
	for range 2 {
		y = x
		x = y[1:] // want x = y | before its first use
	}
}

//athrun:kernel
func nilPointer(i int) {
	var p *int // want p * | give p a value where it is declared
	_ = p
}

//athrun:kernel
func repoints(i int, x []int) {
	p := &x[0]
	p = &x[1] // want p = | keep an index
	*p = 1
}

//athrun:kernel
func switchesSlices(i int, x, y []int) {
	if i > 0 {
		x = y // want x = | use a second variable
	}
}

//athrun:kernel
func toArray(i int, x []int) { _ = [2]int(x) } // want [2] | copy the elements in a loop

//athrun:kernel
func largeLocal(i int) { // want largeLocal | use a pointer to it, or a slice argument
	var x [1 << 20]int
	x[i] = 1
}

//athrun:kernel
func mistyped(i int, x []float32) { x[i] = i } // want i } | cannot use i

func twice(x int) int { return 2 * x }

func factorial(n int) int { return n * factorial(n-1) } // want factorial(n- | write a loop

//athrun:kernel
func recurses(i int, x []int) { x[i] = factorial(i) }

func sum(x ...int) int { return x[0] }

//athrun:kernel
func callsVariadic(i int) { sum(i, i) } // want sum | give it an array or a slice

func larger(a, b *int) *int { // want larger | let larger return an index
	if *a > *b {
		return a
	}
	return b
}

//athrun:kernel
func choosesPointer(i int, x []int) { *larger(&x[0], &x[1]) = 0 }

//athrun:cold
func inverse(x int) int { return 1 / x } // want inverse | change inverse or remove //athrun:cold

//athrun:kernel
func coldCanFail(i int, x []int) { x[i] = inverse(i) }
