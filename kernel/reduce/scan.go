package reduce

import (
	_ "embed"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel"
)

// Offsets returns the running total of counts, with one element more: element i
// is the sum of the counts before i, and the last is the sum of all. These are
// the offsets of jagged data.
//
// A negative count, or a total over 2^31-1, fails the event.
func Offsets(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, counts kernel.Array[int32]) (kernel.Array[int32], error) {
	count, err := countPlus(evt, runner, counts.Count(), 1)
	if err != nil {
		return kernel.Array[int32]{}, err
	}
	n := counts.Cap() + 1
	offsets := kernel.MakeUnzeroed[int32](evt, n).First(count)
	task, _ := scanKernel.NewTask(n, launch.ViewOf(offsets), launch.ViewOf(counts), chainStates(evt, n, scanTile))
	return offsets, submit(evt, runner, task, count)
}

// Compact lists the positions at which keep is true, in increasing order. They
// are the first count[0] elements of positions, whose other elements are 0. So
// positions.First(count) is an array of just those, whose length need not leave the device.
func Compact(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, keep kernel.Array[bool]) (positions, count kernel.Array[int32], err error) {
	n := keep.Cap()
	if err := checkLength("compact", n); err != nil {
		return positions, count, err
	}
	positions, count = kernel.MakeUnzeroed[int32](evt, n).First(keep.Count()), kernel.MakeUnzeroed[int32](evt, 1)
	task, _ := compactKernel.NewTask(max(n, 1), launch.ViewOf(positions), launch.ViewOf(count), launch.ViewOf(keep), chainStates(evt, n, compactTile))
	return positions, count, submit(evt, runner, task, positions.Count())
}

var (
	//go:embed chain.cuh
	chainCUDA string
	//go:embed scan.cu
	scanCUDA string
	//go:embed compact.cu
	compactCUDA string
)

// These sizes are those of the CUDA.
const (
	chainThreads = 256
	scanTile     = chainThreads * 32
	compactTile  = chainThreads * 32
)

// chainStates returns the space in which a GPU's tiles pass on their sums.
func chainStates(evt *interfaces.Event, n, tile int) launch.View {
	if n <= tile {
		return launch.View{}
	}
	return launch.ViewOf(kernel.Make[uint64](evt, (n+tile-1)/tile))
}

type scanArgs struct {
	builtin.Header
	offsets, counts, states builtin.Span
}

var scanKernel = builtin.Register(builtin.Spec[scanArgs]{
	Name: "reduce.Offsets", CUDA: chainCUDA + scanCUDA, CPU: (*scanArgs).run,
	Arrays: []launch.Slice{builtin.Output("offsets"), builtin.Input("counts"), builtin.ZeroedWork()},
	Faults: []string{"a count is negative, or the total is over 2^31-1"},
	Passes: []builtin.Pass[scanArgs]{
		{Entry: "scan", Threads: chainThreads, Blocks: func(a *scanArgs) int64 { return max(a.states.Len, 1) }},
	},
})

func (a *scanArgs) run() {
	offsets, counts := builtin.Elements[int32](a.offsets), builtin.Elements[int32](a.counts)
	var total int32
	for i, count := range counts {
		offsets[i] = total
		total += count
		if count|total < 0 {
			a.Fail(0, i)
			return
		}
	}
	offsets[len(counts)] = total
}

type compactArgs struct {
	builtin.Header
	positions, count, keep, states builtin.Span
}

var compactKernel = builtin.Register(builtin.Spec[compactArgs]{
	Name: "reduce.Compact", CUDA: chainCUDA + compactCUDA, CPU: (*compactArgs).run,
	Arrays: []launch.Slice{builtin.Output("positions"), builtin.Output("count"), builtin.Input("keep"), builtin.ZeroedWork()},
	Passes: []builtin.Pass[compactArgs]{
		{Entry: "compact", Threads: chainThreads, Blocks: func(a *compactArgs) int64 { return max(a.states.Len, 1) }},
	},
})

func (a *compactArgs) run() {
	positions := builtin.Elements[int32](a.positions)
	kept := 0
	for i, flag := range builtin.Elements[uint8](a.keep) {
		positions[kept] = int32(i) // with no branch to mispredict
		kept += int(flag & 1)
	}
	clear(positions[kept:])
	builtin.Elements[int32](a.count)[0] = int32(kept)
}
