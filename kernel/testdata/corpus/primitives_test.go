package corpus

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/athrun/athrun/kernel"
	c "github.com/athrun/athrun/kernel/internal/crosscheck"
	"github.com/athrun/athrun/kernel/reduce"
)

// exactSum is the reference for reduce.Sum.
func exactSum(values []float64) float64 {
	total, special := new(big.Float).SetPrec(2200), 0.0
	for _, x := range values {
		if math.IsNaN(x - x) {
			special += x
		} else {
			total.Add(total, big.NewFloat(x))
		}
	}
	if special != 0 {
		return special
	}
	sum, _ := total.Float64()
	return sum
}

func TestReductionsAreExactInAnyOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	const tiny, huge = math.SmallestNonzeroFloat64, math.MaxFloat64
	inputs := [][]float64{
		{}, {1e300, 1, -1e300}, {1, 0x1p-53}, {1, 0x1p-53, tiny}, {-1, -0x1p-53, -0x1p-70}, {tiny, tiny, -3 * tiny}, {0x1p-1010, tiny},
		{huge, huge, -huge}, {-huge, -huge}, {math.Inf(1), 1}, {math.Inf(1), math.Inf(-1)}, {1, math.NaN()}, {0, math.Copysign(0, -1)},
	}
	for size := 1; size < 2000; size += size/2 + 1 {
		finite := slices.DeleteFunc(c.Random[float64](r, size), func(x float64) bool { return !(math.Abs(x) < 1e6) })
		inputs = append(inputs, finite, c.Random[float64](r, size))
	}
	for _, x := range inputs {
		want, wantCounts := [3]float64{exactSum(x), math.Inf(1), math.Inf(-1)}, make([]int64, 6)
		for _, v := range x {
			want[1], want[2] = min(want[1], v), max(want[2], v)
			wantCounts[sort.Search(5, func(edge int) bool { return v < float64(edge-2) })]++
		}
		for range 2 {
			total, counts, got := make([]summary, 1), make([]int64, 6), make([][3]float64, 1)
			must(t, c.Forms(summarise, summariseCPU, summariseTask).Run(t, 1, len(x), c.Of(total), c.Of(counts), c.Of(x)))
			must(t, c.Forms(conclude, concludeCPU, concludeTask).Run(t, 1, 1, c.Of(got), c.Of(total)))
			for i, v := range got[0] {
				if math.Float64bits(v) != math.Float64bits(want[i]) && (!math.IsNaN(v) || !math.IsNaN(want[i])) {
					t.Fatalf("sum, min and max of %v are %v, want %v", x, got[0], want)
				}
			}
			if !slices.Equal(counts, wantCounts) {
				t.Fatalf("the histogram of %v is %v, want %v", x, counts, wantCounts)
			}
			r.Shuffle(len(x), func(i, j int) { x[i], x[j] = x[j], x[i] })
		}
	}
}

func TestCompaction(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for name, runner := range c.Runners(t) {
		for _, size := range []int{0, 1, 64, 65, 4096, 4097, 300_000} {
			keep := c.Random[bool](r, size)
			var want []int32
			for i, kept := range keep {
				if kept {
					want = append(want, int32(i))
				}
			}
			positions, count, err := reduce.Compact(nil, runner, kernel.Wrap(nil, keep))
			must(t, err)
			kept, err := count.Host(nil)
			must(t, err)
			got, err := positions.Host(nil)
			must(t, err)
			if !slices.Equal(got[:kept[0]], want) {
				t.Errorf("%s: %d of %d were kept, or in the wrong order; want %d", name, kept[0], size, len(want))
			}
		}
		for _, counts := range [][]int32{{1, -1}, slices.Repeat([]int32{1 << 24}, 128)} {
			if _, err := reduce.Offsets(nil, runner, kernel.Wrap(nil, counts)); err == nil || !strings.Contains(err.Error(), "negative, or the total is over") {
				t.Errorf("%s: bad counts gave %v", name, err)
			}
		}
	}
}

func TestRandomNumbers(t *testing.T) {
	const size = 20_000
	out := make([]draws, size)
	must(t, c.Forms(draw, drawCPU, drawTask).Run(t, 1, size, c.Of(out), uint64(0)))
	// Random123's published answer for a counter and key of zero.
	if want := [2]uint64{0xe169c58d_6627e8d5, 0x9b00dbd8_bc57ac4c}; out[0].bits != want {
		t.Errorf("the first bits are %x, want %x", out[0].bits, want)
	}
	var sums [4]float64
	for _, d := range out {
		for i, v := range []float64{d.uniform - 0.5, float64(d.single) - 0.5, d.gauss, d.gauss*d.gauss - 1} {
			sums[i] += v
		}
	}
	for i, width := range []float64{0.29, 0.29, 1, math.Sqrt2} {
		if pull := sums[i] / (width * math.Sqrt(size)); math.Abs(pull) > 4 {
			t.Errorf("moment %d is off by %.1f standard errors", i, pull)
		}
	}
}
