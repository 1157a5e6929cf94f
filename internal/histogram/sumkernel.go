package histogram

import (
	_ "embed"
	"math"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
)

//go:embed sumkernel.cu
var sumCUDA string

// These sizes are those of the CUDA.
const (
	sumThreads   = 256
	sumTile      = 512
	fewWords     = 1 << 14
	enoughBlocks = 512
	sharedCounts = 4096
	maxMoments   = 5
)

// fewFills are not worth a second thread block.
const fewFills = 2048

type equalBins struct {
	low, high float64
	bins      int64
}

// sumArgs is the parameter block of the kernel that turns Arrays into the words of a summary. work has a
// zeroed int64 for each word, and one in which a GPU counts the blocks that have ended. It is empty for
// fewFills without weights and with at most sharedCounts cells, which one block sums in its own memory.
type sumArgs struct {
	builtin.Header
	summary builtin.Span
	columns [3]builtin.Span // x, y and weight
	keep    builtin.Span
	edges   [2]builtin.Span
	work    builtin.Span

	types [3]builtin.NumberType
	axes  [2]equalBins
	shape summaryShape
}

var sumKernel = builtin.Register(builtin.Spec[sumArgs]{
	Name: "core.FillArray", CUDA: sumCUDA, CPU: (*sumArgs).run,
	Arrays: []launch.Slice{
		builtin.Output("summary"), builtin.Input("x"), builtin.Input("y"), builtin.Input("weights"), builtin.Input("keep"),
		builtin.Input("edges of x"), builtin.Input("edges of y"), builtin.ZeroedWork(),
	},
	Faults: []string{"a histogram is filled with a weight that is not finite"},
	Passes: []builtin.Pass[sumArgs]{
		{Entry: "fill", Threads: sumThreads, Blocks: func(a *sumArgs) int64 {
			if a.work.Len == 0 {
				return 1
			}
			return min(max(builtin.Tiles(a.N, sumTile), 1), enoughBlocks)
		}},
		{Entry: "finish", Threads: sumThreads, Blocks: func(a *sumArgs) int64 {
			if a.summary.Len <= fewWords {
				return 0
			}
			return builtin.Tiles(a.shape.sums+a.shape.counts, sumThreads)
		}},
	},
})

func (a *sumArgs) run() {
	var columns [3]builtin.Numbers
	for i, span := range a.columns {
		columns[i] = span.Numbers(a.types[i])
	}
	var axes [2]interfaces.Axis
	for i, axis := range a.axes {
		axes[i] = interfaces.Axis{Low: axis.low, High: axis.high, Bins: int(axis.bins), Edges: builtin.Elements[float64](a.edges[i])}
	}
	summary, keep := builtin.Elements[int32](a.summary), builtin.Elements[bool](a.keep)
	var moments [maxMoments]longSum
	sums, counts := moments[:a.shape.moments], summary[a.shape.sums*sumWords:]
	if a.work.Len > 0 {
		sums = builtin.Recast[longSum](a.work, a.shape.sums)
	}
	clear(counts)
	weighted, twoAxes := a.shape.weighted(), a.columns[1].Len > 0

	var run fillRun
	for from := 0; from < int(a.N); from += runFills {
		for i := range run.load(&columns, keep, from, min(from+runFills, int(a.N))) {
			x, y, weight := run.x[i], run.y[i], run.weight[i]
			cell := findBin(&axes[0], x)
			inside := cell >= 1 && cell <= axes[0].Bins
			if twoAxes {
				row := findBin(&axes[1], y)
				cell += row * (axes[0].Bins + 2)
				inside = inside && row >= 1 && row <= axes[1].Bins
			}
			if inside {
				sums[0].add(weight * x)
				sums[1].add(weight * x * x)
			}
			if inside && twoAxes {
				sums[2].add(weight * y)
				sums[3].add(weight * y * y)
				sums[4].add(weight * x * y)
			}
			if !weighted {
				counts[cell]++
				continue
			}
			if !(math.Abs(weight) <= math.MaxFloat64) {
				a.Fail(0, from+int(run.position[i]))
				return
			}
			counts[0]++
			sums[int(a.shape.moments)+2*cell].add(weight)
			sums[int(a.shape.moments)+2*cell+1].add(weight * weight)
		}
	}
	for i := range sums {
		sums[i].carry((*[sumWords]int32)(summary[i*sumWords:]))
	}
}

// longSum is a sum of a summary, with room for carries.
type longSum [sumWords]int64

func (s *longSum) add(x float64) {
	raw := math.Float64bits(x)
	exponent, mantissa := raw>>52&0x7ff, raw&(1<<52-1)
	switch {
	case exponent == 0x7ff && mantissa != 0:
		s[sumLimbs] |= plusInfinity | minusInfinity
		return
	case exponent == 0x7ff:
		s[sumLimbs] |= plusInfinity << (raw >> 63)
		return
	case exponent > 0:
		exponent, mantissa = exponent-1, mantissa|1<<52
	}
	at, shift := exponent/32%64, exponent%32
	sign, rest := int64(raw)>>63|1, mantissa>>(32-shift)
	s[at] += sign * int64(uint32(mantissa<<shift))
	s[at+1] += sign * int64(uint32(rest))
	s[at+2] += sign * int64(rest>>32)
}

func (s *longSum) carry(words *[sumWords]int32) {
	var over int64
	for i, limb := range s[:sumLimbs] {
		over += limb
		words[i] = int32(over)
		over = (over - int64(words[i])) >> 32
	}
	words[sumLimbs] = int32(s[sumLimbs])
}

const runFills = 64

// fillRun is the fills that are kept among a few consecutive ones.
type fillRun struct {
	position     [runFills]uint8
	x, y, weight [runFills]float64
}

// load reads the fills from one index up to another, and returns how many are kept.
func (r *fillRun) load(columns *[3]builtin.Numbers, keep []bool, from, to int) (kept int) {
	for i := from; i < to; i++ {
		r.position[kept%runFills] = uint8(i - from)
		if len(keep) == 0 || keep[i] {
			kept++
		}
	}
	columns[0].Read(r.x[:kept], from, r.position[:kept])
	columns[1].Read(r.y[:kept], from, r.position[:kept])
	columns[2].Read(r.weight[:kept], from, r.position[:kept])
	return kept
}
