// Package program is the kernel engine of inference. A model is built into a short list of steps on the
// numbers of one row, and a whole list is one kernel task: a block of GPU threads, or the calling worker,
// takes a few rows through all of it while they stay in shared memory or in the cache.
//
// The steps are written three times, in CUDA, in C for vector instructions, and in Go for builds without
// cgo. Each result is defined by one sequence of float32 operations: a sum runs in order of its terms, and a
// matrix product starts from the bias and fuses each multiplication with its addition. The versions differ
// only in which results they compute side by side. So a row's bits depend on neither the device nor its batch.
package program

import (
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin/tasktwin"
	"github.com/athrun/athrun/kernel"

	_ "embed"
)

// Program is a finished model. Any number of events may run it at once.
type Program struct {
	steps kernel.Array[step]
	// words holds the weights, constants and tables, to which steps refer by offset.
	words kernel.Array[uint32]
	// rowWords is the work space that one row needs, and columns the size of its result.
	rowWords, columns int
	kernel            *builtin.Kernel[args]
}

const (
	// MaxInputs is the most tensors that a program takes.
	MaxInputs = 8

	blockThreads = 256
	// sharedWords is the work space of a thread block, and cacheWords that of a worker. Each holds as many
	// rows as fit, up to a number beyond which the weights are no longer what is waited for.
	sharedWords, rowsInShared = 12 << 10, 8
	cacheWords, rowsInCache   = 96 << 10, 32
)

type args struct {
	builtin.Header
	results, steps, words, work builtin.Span //nolint:unused // the CUDA reads work
	inputs                      [MaxInputs]builtin.Span
	rows, rowWords, blockRows   int64
}

var (
	//go:embed step.h
	stepSource string
	//go:embed program.cuh
	programSource string
)

// kernels has one kernel for each name of a model, since the runtime learns costs and keeps its figures by
// kernel. They are registered late so that only the jobs that have a model compile them.
var kernels = struct {
	sync.Mutex
	named map[string]*builtin.Kernel[args]
}{named: map[string]*builtin.Kernel[args]{}}

func kernelNamed(name string) *builtin.Kernel[args] {
	kernels.Lock()
	defer kernels.Unlock()
	if kernels.named[name] != nil {
		return kernels.named[name]
	}
	columnsKernel()
	arrays := []launch.Slice{{Name: "results", Access: launch.Write | launch.Streams}, builtin.Input("steps"), builtin.Input("words"), builtin.Work()}
	for range MaxInputs {
		arrays = append(arrays, launch.Slice{Name: "input", Access: launch.Read | launch.Streams})
	}
	blocks := func(a *args) int64 { return builtin.Tiles(a.rows, a.blockRows) }
	kernels.named[name] = builtin.Register(builtin.Spec[args]{
		Name: "inference." + name, SourceName: "inference.Run", CUDA: stepSource + programSource, CPU: (*args).run, Arrays: arrays,
		Passes: []builtin.Pass[args]{{Entry: "infer", Threads: blockThreads, Blocks: blocks}},
	})
	return kernels.named[name]
}

// Run submits the task for one or more rows. Each input must hold exactly those rows, one after another.
// The results are column after column.
func (p *Program) Run(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, rows int, inputs []kernel.Array[float32]) (kernel.Array[float32], error) {
	results := kernel.MakeUnzeroed[float32](evt, rows*p.columns)
	var work kernel.Array[float32]
	if p.rowWords > sharedWords {
		work = kernel.MakeUnzeroed[float32](evt, rows*p.rowWords)
	}
	views := [4 + MaxInputs]launch.View{launch.ViewOf(results), launch.ViewOf(p.steps), launch.ViewOf(p.words), launch.ViewOf(work)}
	for i, input := range inputs {
		views[4+i] = launch.ViewOf(input)
	}
	task, a := p.kernel.NewTask(rows*blockThreads, views[:]...)
	a.rows, a.rowWords = int64(rows), int64(p.rowWords)
	a.blockRows = max(1, min(rowsInShared, sharedWords/a.rowWords))
	return results, runner.Execute(evt, tasktwin.PublicTask(task))
}
