package reduce_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/internal/crosscheck"
	"github.com/athrun/athrun/kernel/reduce"
)

// sizes lie around those of a GPU's warps and tiles.
var sizes = []int{0, 1, 33, 49, 1000, 8191, 8192, 8193, 16384, 45_000}

// place is a runner, and random numbers that are the same for each.
type place struct {
	*testing.T
	runner interfaces.IKernelRunnerSvc
	rng    *rand.Rand
}

func onEachDevice(t *testing.T, test func(place)) {
	for name, runner := range crosscheck.Runners(t) {
		t.Run(name, func(t *testing.T) { test(place{t, runner, rand.New(rand.NewPCG(1, 2))}) })
	}
}

// sizes adds one that fills a GPU many times over.
func (p place) sizes() []int {
	if strings.HasSuffix(p.Name(), "GPU") {
		return append(slices.Clone(sizes), 2_000_001)
	}
	return sizes
}

func (p place) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p place) refused(err error, want string) {
	p.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		p.Errorf("got %v, want %q", err, want)
	}
}

// array copies values, half of the time to an address that no vector load could use.
func array[T any](p place, values []T) kernel.Array[T] {
	skip := p.rng.IntN(2)
	return kernel.Wrap(nil, append(make([]T, skip), values...)).Slice(skip, skip+len(values))
}

// check compares in a way that tells -0 from 0, and takes all NaNs as one.
func check[T comparable](p place, what string, got kernel.Array[T], want []T) {
	p.Helper()
	values, err := got.Host(nil)
	p.must(err)
	if len(values) != len(want) {
		p.Fatalf("%s: got %d elements, want %d", what, len(values), len(want))
	}
	var zero T
	for i, x := range values {
		if (x != want[i] || x == zero) && fmt.Sprint(x) != fmt.Sprint(want[i]) {
			p.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(want), x, want[i])
		}
	}
}

func (p place) numbers(n, low, high int) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(low + p.rng.IntN(high-low))
	}
	return values
}

func runningTotal(counts []int32) []int32 {
	offsets := []int32{0}
	for i, count := range counts {
		offsets = append(offsets, offsets[i]+count)
	}
	return offsets
}

func stableOrder[K cmp.Ordered](keys []K) []int32 {
	order := make([]int32, len(keys))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(i, j int32) int { return cmp.Or(cmp.Compare(keys[i], keys[j]), cmp.Compare(i, j)) })
	return order
}

func TestOffsets(t *testing.T) {
	onEachDevice(t, func(p place) {
		for _, n := range append(p.sizes(), 300_000) {
			counts := p.numbers(n, 0, 400)
			offsets, err := reduce.Offsets(nil, p.runner, array(p, counts))
			p.must(err)
			check(p, "offsets", offsets, runningTotal(counts))
		}
		counts := make([]int32, 20_000)
		counts[5] = math.MaxInt32
		offsets, err := reduce.Offsets(nil, p.runner, array(p, counts))
		p.must(err)
		check(p, "the largest total", offsets, runningTotal(counts))
		for _, at := range []int{6, 8191, 19_999} {
			for _, bad := range []int32{-1, 1, math.MaxInt32} {
				counts[at] = bad
				_, err := reduce.Offsets(nil, p.runner, array(p, counts))
				p.refused(err, "a count is negative, or the total is over 2^31-1")
			}
			counts[at] = 0
		}
	})
}

func TestCompact(t *testing.T) {
	onEachDevice(t, func(p place) {
		for _, n := range p.sizes() {
			for _, share := range []float64{0, 0.01, 0.5, 1} {
				keep, want, kept := make([]bool, n), make([]int32, n), int32(0)
				for i := range keep {
					if p.rng.Float64() < share {
						keep[i], want[kept] = true, int32(i)
						kept++
					}
				}
				positions, count, err := reduce.Compact(nil, p.runner, array(p, keep))
				p.must(err)
				check(p, "count", count, []int32{kept})
				check(p, "positions", positions, want)
			}
		}
	})
}

func checkSort[K reduce.Number](p place, sizes ...int) {
	for _, n := range sizes {
		keys := crosscheck.Random[K](p.rng, n)
		order, err := reduce.SortBy(nil, p.runner, array(p, keys))
		p.must(err)
		check(p, fmt.Sprintf("the order of %T", keys), order, stableOrder(keys))
	}
}

func TestSortBy(t *testing.T) {
	type energy float32
	onEachDevice(t, func(p place) {
		checkSort[int32](p, p.sizes()...)
		checkSort[float64](p, sizes...)
		checkSort[energy](p, 40, 20_000)
		checkSort[uint32](p, 40, 20_000)
		checkSort[int](p, 40, 20_000)
		checkSort[uint64](p, 40, 20_000)
		for _, key := range []uint32{0, math.MaxUint32} {
			same := slices.Repeat([]uint32{key}, 20_000)
			order, err := reduce.SortBy(nil, p.runner, array(p, same))
			p.must(err)
			check(p, "equal keys", order, stableOrder(same))
		}
	})
}

func TestGroup(t *testing.T) {
	onEachDevice(t, func(p place) {
		for i, n := range p.sizes() {
			for _, groups := range []int{[]int{0, 1, 255, 256}[i%4], 70_000} {
				group := p.numbers(n, -2-groups/8, groups)
				place, counts := slices.Clone(group), make([]int32, groups+1)
				for i, g := range group {
					if g < 0 {
						place[i] = int32(groups)
					}
					counts[place[i]]++
				}
				starts, members, err := reduce.Group(nil, p.runner, array(p, group), groups)
				p.must(err)
				check(p, "starts", starts, runningTotal(counts[:groups]))
				check(p, "members", members, stableOrder(place))
			}
		}
		for _, n := range []int{10, 10_000} {
			group := p.numbers(n, 0, 5)
			group[7] = 5
			_, _, err := reduce.Group(nil, p.runner, array(p, group), 5)
			p.refused(err, "reduce.Group at index 7: the number of this element's group is not below")
		}
		_, _, err := reduce.Group(nil, p.runner, kernel.Array[int32]{}, -1)
		p.refused(err, "cannot make -1 groups")
	})
}

func checkGather[T comparable](p place) {
	for _, n := range []int{0, 1, 300, 1000} {
		values, positions, want := crosscheck.Random[T](p.rng, 100), p.numbers(n, 0, 100), []T{}
		for _, position := range positions {
			want = append(want, values[position])
		}
		gathered, err := reduce.Gather(nil, p.runner, array(p, values), array(p, positions))
		p.must(err)
		check(p, fmt.Sprintf("%T", values), gathered, want)
	}
}

func TestGather(t *testing.T) {
	onEachDevice(t, func(p place) {
		checkGather[bool](p)
		checkGather[[2]int16](p)
		checkGather[float32](p)
		checkGather[int64](p)
		checkGather[[3]float32](p)
		checkGather[[4]float64](p)
		for _, bad := range []int32{-1, 2} {
			_, err := reduce.Gather(nil, p.runner, array(p, []int{1, 2}), array(p, []int32{0, bad}))
			p.refused(err, "at index 1: the position is outside the values")
		}
	})
}

// inPairs adds neighbours, level by level.
func inPairs[T reduce.Number](row []T) (sum T) {
	for len(row) > 1 {
		var next []T
		for pair := range slices.Chunk(row, 2) {
			if len(pair) == 2 {
				next = append(next, pair[0]+pair[1])
			} else {
				next = append(next, pair[0])
			}
		}
		row = next
	}
	if len(row) == 1 {
		return row[0]
	}
	return 0
}

func checkRows[T reduce.Number](p place, lowest, highest T) {
	for _, lengths := range [][]int32{
		{}, {0}, p.numbers(300, 0, 6), p.numbers(100, 0, 40), p.numbers(20, 0, 300),
		{2048, 0, 2047, 1, 2049, 4096, 3, 3*2048 + 77}, append(p.numbers(3000, 0, 2), 11*2048+5),
	} {
		offsets := runningTotal(append([]int32{p.rng.Int32N(2) * 100}, lengths...))[1:]
		values := crosscheck.Random[T](p.rng, int(offsets[len(lengths)])+p.rng.IntN(2))
		for i, x := range values {
			if isFloat := T(1)/2 != 0; isFloat && i > 1000 && !(math.Abs(float64(x)) < 1000) {
				values[i] = 1 // or every long sum would be NaN
			}
		}
		var sums, minima, maxima []T
		for i := range lengths {
			row := values[offsets[i]:offsets[i+1]]
			sums = append(sums, inPairs(row))
			minima = append(minima, slices.Min(append([]T{highest}, row...)))
			maxima = append(maxima, slices.Max(append([]T{lowest}, row...)))
		}
		got, err := reduce.Sums(nil, p.runner, array(p, values), array(p, offsets))
		p.must(err)
		check(p, fmt.Sprintf("sums of %T", values), got, sums)
		got, err = reduce.Minima(nil, p.runner, array(p, values), array(p, offsets))
		p.must(err)
		check(p, fmt.Sprintf("minima of %T", values), got, minima)
		got, err = reduce.Maxima(nil, p.runner, array(p, values), array(p, offsets))
		p.must(err)
		check(p, fmt.Sprintf("maxima of %T", values), got, maxima)
	}
}

func TestRows(t *testing.T) {
	onEachDevice(t, func(p place) {
		checkRows(p, float32(math.Inf(-1)), float32(math.Inf(1)))
		checkRows(p, math.Inf(-1), math.Inf(1))
		checkRows[int32](p, math.MinInt32, math.MaxInt32)
		checkRows[int64](p, math.MinInt64, math.MaxInt64)
		checkRows[uint32](p, 0, math.MaxUint32)
		checkRows[uint](p, 0, math.MaxUint)
		values := make([]float32, 5000)
		for _, offsets := range [][]int32{{-1, 4000}, {0, 5001}, {0, 4500, 10}, {math.MinInt32, math.MaxInt32}} {
			_, err := reduce.Sums(nil, p.runner, array(p, values), array(p, offsets))
			p.refused(err, "the offsets of this row decrease, or lie outside the values")
		}
		_, err := reduce.Sums(nil, p.runner, array(p, values), kernel.Array[int32]{})
		p.refused(err, "no offsets")
	})
}
