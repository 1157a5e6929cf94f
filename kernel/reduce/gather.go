package reduce

import (
	_ "embed"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel"
)

// Gather returns the values at the given positions, such as those from [SortBy] or [Group]. A
// position outside values fails the event.
func Gather[T any](evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, values kernel.Array[T], positions kernel.Array[int32]) (kernel.Array[T], error) {
	gathered := kernel.MakeUnzeroed[T](evt, positions.Cap()).First(positions.Count())
	if positions.Cap() == 0 {
		return gathered, nil
	}
	task, a := gatherKernel.NewTask(positions.Cap(), launch.ViewOf(gathered), launch.ViewOf(values), launch.ViewOf(positions))
	a.elementBytes = launch.ElemBytes[T]()
	return gathered, submit(evt, runner, task, positions.Count())
}

//go:embed gather.cu
var gatherCUDA string

const gatherThreads = 256

type gatherArgs struct {
	builtin.Header
	gathered, values, positions builtin.Span
	elementBytes                int64
}

var gatherKernel = builtin.Register(builtin.Spec[gatherArgs]{
	Name: "reduce.Gather", CUDA: gatherCUDA, CPU: (*gatherArgs).run,
	Arrays: []launch.Slice{builtin.Output("gathered"), builtin.Input("values"), builtin.Input("positions")},
	Faults: []string{"the position is outside the values"},
	Passes: []builtin.Pass[gatherArgs]{
		{Entry: "gather", Threads: gatherThreads, Strides: true, Blocks: func(a *gatherArgs) int64 { return builtin.Tiles(a.positions.Len, gatherThreads) }},
	},
})

func (a *gatherArgs) run() {
	positions := builtin.Elements[int32](a.positions)
	for i, position := range positions {
		if position < 0 || int64(position) >= a.values.Len {
			a.Fail(0, i)
			return
		}
	}
	switch size := a.elementBytes; size {
	case 4:
		gatherAs[[4]byte](a, positions)
	case 8:
		gatherAs[[8]byte](a, positions)
	default:
		gathered, values := builtin.Recast[byte](a.gathered, size*a.gathered.Len), builtin.Recast[byte](a.values, size*a.values.Len)
		for i, position := range positions {
			copy(gathered[int64(i)*size:], values[int64(position)*size:][:size])
		}
	}
}

func gatherAs[T any](a *gatherArgs, positions []int32) {
	gathered, values := builtin.Elements[T](a.gathered), builtin.Elements[T](a.values)
	for i, position := range positions {
		gathered[i] = values[position]
	}
}
