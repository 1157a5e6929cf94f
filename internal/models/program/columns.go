package program

import (
	_ "embed"
	"slices"
	"sync"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin/tasktwin"
	"github.com/athrun/athrun/kernel"
)

// Column is a feature's value for each row, and its place in a row.
type Column struct {
	Values kernel.Array[float32]
	Place  int
}

const columnsPerTask = 16

type columnArgs struct {
	builtin.Header
	rows    builtin.Span
	columns [columnsPerTask]builtin.Span
	places  [columnsPerTask]int32
	width   int64
}

//go:embed columns.cuh
var columnsSource string

var columnsKernel = sync.OnceValue(func() *builtin.Kernel[columnArgs] {
	blocks := func(a *columnArgs) int64 { return builtin.Tiles(a.columns[0].Len*columnsPerTask, blockThreads) }
	return builtin.Register(builtin.Spec[columnArgs]{
		Name: "inference.SetColumns", CUDA: columnsSource, CPU: (*columnArgs).run,
		Arrays: append([]launch.Slice{builtin.Output("rows")}, slices.Repeat([]launch.Slice{builtin.Input("column")}, columnsPerTask)...),
		Passes: []builtin.Pass[columnArgs]{{Entry: "set_columns", Threads: blockThreads, Blocks: blocks}},
	})
})

// SetColumns copies columns into one or more rows of the given width, by tasks, so that neither has to
// leave a device. Each column must have a value for each row.
func SetColumns(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, rows kernel.Array[float32], width int, columns []Column) error {
	for some := range slices.Chunk(columns, columnsPerTask) {
		views := [1 + columnsPerTask]launch.View{launch.ViewOf(rows)}
		for i, c := range some {
			views[1+i] = launch.ViewOf(c.Values)
		}
		// The size is that of the model's task, which then follows this one to its device.
		task, a := columnsKernel().NewTask(rows.Len()/width*blockThreads, views[:]...)
		a.width = int64(width)
		for i, c := range some {
			a.places[i] = int32(c.Place)
		}
		if err := runner.Execute(evt, tasktwin.PublicTask(task)); err != nil {
			return err
		}
	}
	return nil
}

func (a *columnArgs) run() {
	rows := builtin.Elements[float32](a.rows)
	for i, column := range a.columns {
		for row, x := range builtin.Elements[float32](column) {
			rows[int64(row)*a.width+int64(a.places[i])] = x
		}
	}
}
