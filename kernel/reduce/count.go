package reduce

import (
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/kernel"
)

// countPlus returns the count of a result that has so many elements more than an argument. It is
// empty if the argument's is.
func countPlus(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, count kernel.Array[int32], more int64) (kernel.Array[int32], error) {
	if count.Cap() == 0 {
		return count, nil
	}
	result := kernel.MakeUnzeroed[int32](evt, 1)
	task, a := countKernel.NewTask(1, launch.ViewOf(result), launch.ViewOf(count))
	a.more = more
	return result, submit(evt, runner, task, kernel.Array[int32]{})
}

type countArgs struct {
	builtin.Header
	result, count builtin.Span
	more          int64
}

var countKernel = builtin.Register(builtin.Spec[countArgs]{
	Name: "reduce.count",
	CUDA: `
struct Args : Header {
  Span result, count;
  i64 more;
};

PASS(add, 1) {
  const Args a = launch.mine();
  *a.result.as<int>() = *a.count.as<int>() + a.more;
}
`,
	CPU: func(a *countArgs) {
		builtin.Elements[int32](a.result)[0] = builtin.Elements[int32](a.count)[0] + int32(a.more)
	},
	Arrays: []launch.Slice{builtin.Output("result"), builtin.Input("count")},
	Passes: []builtin.Pass[countArgs]{{Entry: "add", Threads: 1, Blocks: func(*countArgs) int64 { return 1 }}},
})
