package corpus

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/athrun/athrun/kernel/kmath"
	"github.com/athrun/athrun/kernel/testdata/corpus/geometry"
)

// cloud is points in cells along x, with a column that no kernel uses.
type cloud struct {
	geometry.Points
	starts []int32
	spare  []float64
	radius float32
}

// around yields each point within the radius of point i, and its distance.
func (c cloud) around(i int) iter.Seq2[int, float32] {
	return func(yield func(int, float32) bool) {
		home := int(c.X[i])
		for cell := max(home-1, 0); cell < min(home+2, len(c.starts)-1); cell++ {
			for j := int(c.starts[cell]); j < int(c.starts[cell+1]); j++ {
				if d := kmath.Hypot(c.X[i]-c.X[j], c.Y[i]-c.Y[j]); d <= c.radius && !yield(j, d) {
					return
				}
			}
		}
	}
}

//athrun:kernel
func (c cloud) density(i int, sums []float32, first []int32) {
	sums[i], first[i] = 0, -1
	for _, d := range c.around(i) {
		sums[i] += d
	}
	for j := range c.around(i) {
		for k := range c.around(j) {
			if k > i+2 {
				first[i] = int32(k)
				return
			}
		}
	}
}

type cursor struct {
	rest  []int32
	taken int
}

func (c *cursor) next() int32 {
	v := c.rest[0]
	c.rest, c.taken = c.rest[1:], c.taken+1
	return v
}

func split(x []int32, at int) (low, high cursor) {
	if at%2 == 0 {
		return cursor{rest: x[:at]}, cursor{x[at:], 1}
	}
	low.rest = x[at:]
	return low, low
}

//athrun:kernel
func cursors(i int, out, in []int32) {
	c := &cursor{rest: in[i:]}
	before := *c
	v := c.next()*3 - c.next()
	_, high := split(in, i)
	before, high = high, before
	var none cursor
	for _, x := range none.rest {
		v += x
	}
	out[i] = v + before.next() + high.next()*5 + int32(c.taken+before.taken+len(none.rest))
}

func upTo(n int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for k := range n {
			if !yield(k) {
				return
			}
		}
	}
}

func where[T any](seq iter.Seq[T], keep func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for v := range seq {
			if keep(v) && !yield(v) {
				return
			}
		}
	}
}

// firstRoot returns a value from within a loop over a function, and is not inlined.
func firstRoot(x int32) int32 {
	for k := range upTo(20) {
		if k*k >= x {
			return k
		}
	}
	return -1
}

func odd(k int32) bool { return k&1 == 1 }

func repeat(f func()) { f(); f() }

//athrun:kernel
func closures(i int, out [][4]int32, in []int32) {
	x, total, cleaned := in[i], int32(0), int32(0)
	add := func(v int32) int32 {
		total = total*3 + v
		return total
	}
	repeat(func() { repeat(func() { add(x) }) })
	// tidy goes on after the loop has ended, and yields in two places.
	tidy := func(yield func(int32) bool) {
		if yield(x) {
			yield(x + 1)
		}
		cleaned = total
	}
	var last int32
rows:
	for row := range where(upTo(x&15), odd) {
		for last = range tidy {
			switch (add(row) - add(last)) & 7 {
			case 0:
				continue rows
			case 1:
				break rows
			case 2:
				continue
			}
			total++
		}
	}
	c := cursor{rest: in[i:]}
	next := c.next
	out[i] = [4]int32{total, cleaned, last + firstRoot(x), next() - (*cursor).next(&c)}
}

//athrun:kernel
func heedless(i int, out []int32) {
	for k := range func(yield func(int32) bool) { yield(1); yield(2) } {
		if out[i] = k; i == 3 {
			break
		}
	}
}

type shaper interface{ shape(x float32) float32 }

type (
	gain   struct{ by float32 }
	offset struct{ by float32 }
	square struct{}
)

func (g gain) shape(x float32) float32   { return x * g.by }
func (o offset) shape(x float32) float32 { return x + o.by }
func (square) shape(x float32) float32   { return x * x }

func again[S shaper](s S, x float32) float32 { return s.shape(s.shape(x)) }

//athrun:kernel
func shaped[S shaper](i int, x []float32, s S) { x[i] = again(s, x[i]) }

var _, _, _ = shaped[gain], shaped[offset], shaped[square]

type columns[T int16 | float64] struct {
	low, high []T
	by        T
}

//athrun:kernel
func (c *columns[T]) widen(i int) { c.high[i] = max(c.low[i], c.high[i]) + c.by }

type ranked struct {
	key   int16
	place int8
}

//athrun:kernel
func sorts(i int, rows []int32, offsets []int32, found [][3]int, local [][9]float32) {
	row := rows[offsets[i]:offsets[i+1]]
	slices.Sort(row)
	at, ok := slices.BinarySearch(row, 7)
	if ok {
		at = -at
	}
	v := local[i]
	var order [30]ranked
	for k := range order {
		order[k] = ranked{int16(k * i % 11), int8(k)}
	}
	slices.SortFunc(order[:], func(a, b ranked) int {
		if a.key == b.key {
			return cmp.Compare(b.place, a.place)
		}
		return cmp.Compare(a.key, b.key)
	})
	first, _ := slices.BinarySearchFunc(order[:], 4, func(r ranked, key int) int { return int(r.key) - key })
	slices.Sort(v[:])
	local[i], found[i] = v, [3]int{at, first, int(order[i%30].place)}
}

//athrun:kernel 3d
func box(x, y, z int, out []int32, nx, ny int) {
	out[(z*ny+y)*nx+x] = int32(x + 100*y + 10000*z)
}

//athrun:kernel
func chatty(i int, x []float32, every int) {
	if i%every == 0 {
		fmt.Printf("%s=%.2f ", "x", x[i])
		fmt.Println(int8(-i), uint64(i)<<62, x[i] > 1, x[i], 0.1)
	}
}

// staged is cut into straight code, a loop that indices run in step, a scalar loop and straight code
// again. Each part can fail.
//
//athrun:kernel
func staged(i int, out, table []float32, at [][3]int32, by float32) {
	v := kmath.Exp(table[at[i][0]])
	if v > 1e6 {
		return
	}
	for trips := i % 7; trips > 0; trips-- {
		by += kmath.Sin(v)
		if v *= 2; v > 1e9 {
			break
		}
	}
	for _, w := range table[at[i][1] : at[i][1]+int32(i%4)] {
		v += w
	}
	out[i] = kmath.Log(v*by) + table[at[i][2]]
}
