package reduce

import (
	_ "embed"
	"errors"
	"math"
	"math/bits"
	"unsafe"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel"
)

// Sums adds up each row of jagged data: result i is the sum of values[offsets[i]:offsets[i+1]].
// Integers wrap around. Floats are added in the same order on every device: neighbours in pairs, then
// pairs of those sums, and so on, which also keeps the rounding error small.
//
// Offsets that decrease, or lie outside the values, fail the event.
func Sums[T Number](evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, values kernel.Array[T], offsets kernel.Array[int32]) (kernel.Array[T], error) {
	return reduceRows(evt, runner, sum, values, offsets)
}

// Minima is like [Sums], with Go's min. An empty row gives the highest value of T, or +Inf.
func Minima[T Number](evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, values kernel.Array[T], offsets kernel.Array[int32]) (kernel.Array[T], error) {
	return reduceRows(evt, runner, minimum, values, offsets)
}

// Maxima is like [Sums], with Go's max. An empty row gives the lowest value of T, or -Inf.
func Maxima[T Number](evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, values kernel.Array[T], offsets kernel.Array[int32]) (kernel.Array[T], error) {
	return reduceRows(evt, runner, maximum, values, offsets)
}

//go:embed segments.cu
var segmentsCUDA string

// These sizes and operations are those of the CUDA.
const (
	rowThreads = 256
	rowChunk   = 2048
)

const (
	sum = iota
	minimum
	maximum
)

type rowArgs struct {
	builtin.Header
	results, values, offsets, chunks builtin.Span
	value                            builtin.NumberType
	operation                        int32
	// lanes is how many threads of a GPU share a row. It cannot change a result.
	lanes int32
	// neutral starts with the value that changes no other.
	neutral uint64
}

func reduceRows[T Number](evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, operation int32, values kernel.Array[T], offsets kernel.Array[int32]) (results kernel.Array[T], err error) {
	n, rows := values.Cap(), offsets.Cap()-1
	if rows < 0 {
		return results, errors.New("cannot reduce rows with no offsets: there must be one more than there are rows")
	}
	if err := checkLength("reduce", n); err != nil || rows == 0 {
		return results, err
	}
	count, err := countPlus(evt, runner, offsets.Count(), -1)
	if err != nil {
		return results, err
	}
	results = kernel.MakeUnzeroed[T](evt, rows).First(count)
	var chunks kernel.Array[T]
	if n >= rowChunk {
		chunks = kernel.MakeUnzeroed[T](evt, (n+rowChunk-1)/rowChunk)
	}
	task, a := rowKernel.NewTask(n+rows, launch.ViewOf(results), launch.ViewOf(values), launch.ViewOf(offsets), launch.ViewOf(chunks))
	a.value, a.operation = builtin.TypeOf[T](), operation
	a.lanes = 1 << min(bits.Len(uint(n/rows/8)), 5)
	a.neutral = 0
	*(*T)(unsafe.Pointer(&a.neutral)) = neutral[T](a.value, operation)
	return results, submit(evt, runner, task, count)
}

func neutral[T Number](t builtin.NumberType, operation int32) T {
	if t.Class == builtin.Float {
		return T([...]float64{sum: math.Copysign(0, -1), minimum: math.Inf(1), maximum: math.Inf(-1)}[operation])
	}
	highest := uint64(math.MaxUint64) >> (64 - 8*t.Bytes)
	if t.Class == builtin.Signed {
		highest >>= 1
	}
	return T([...]uint64{sum: 0, minimum: highest, maximum: ^highest}[operation])
}

var rowKernel = builtin.Register(builtin.Spec[rowArgs]{
	Name: "reduce.rows", CUDA: segmentsCUDA, CPU: (*rowArgs).run,
	Arrays: []launch.Slice{builtin.Output("results"), builtin.Input("values"), builtin.Input("offsets"), builtin.Work()},
	Faults: []string{"the offsets of this row decrease, or lie outside the values"},
	Passes: []builtin.Pass[rowArgs]{
		{Entry: "chunks", Threads: rowThreads, Blocks: func(a *rowArgs) int64 { return builtin.Tiles(32*a.chunks.Len, rowThreads) }},
		{Entry: "rows", Threads: rowThreads, Blocks: func(a *rowArgs) int64 { return builtin.Tiles(int64(a.lanes)*a.results.Len, rowThreads) }},
	},
})

func (a *rowArgs) run() {
	switch a.value {
	case builtin.TypeOf[uint32]():
		runRows[uint32](a)
	case builtin.TypeOf[uint64]():
		runRows[uint64](a)
	case builtin.TypeOf[int32]():
		runRows[int32](a)
	case builtin.TypeOf[int64]():
		runRows[int64](a)
	case builtin.TypeOf[float32]():
		runRows[float32](a)
	case builtin.TypeOf[float64]():
		runRows[float64](a)
	}
}

func runRows[T Number](a *rowArgs) {
	results, values, offsets := builtin.Elements[T](a.results), builtin.Elements[T](a.values), builtin.Elements[int32](a.offsets)
	none := *(*T)(unsafe.Pointer(&a.neutral))
	for i := range results {
		begin, end := offsets[i], offsets[i+1]
		if begin < 0 || begin > end || int(end) > len(values) {
			a.Fail(0, i)
			return
		}
		row, result := values[begin:end], none
		switch a.operation {
		case sum:
			result = pairwise(row)
		case minimum:
			for _, x := range row {
				result = min(result, x)
			}
		case maximum:
			for _, x := range row {
				result = max(result, x)
			}
		}
		results[i] = result
	}
}

// pairwise adds the longest run of 2^k values that leaves some over, and then those.
func pairwise[T Number](x []T) T {
	switch len(x) {
	case 0:
		return 0
	case 1:
		return x[0]
	case 2:
		return x[0] + x[1]
	case 4:
		return (x[0] + x[1]) + (x[2] + x[3])
	case 8:
		return ((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7]))
	}
	half := 1 << (bits.Len(uint(len(x)-1)) - 1)
	return pairwise(x[:half]) + pairwise(x[half:])
}
