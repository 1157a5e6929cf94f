package athruntest_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/abi"
)

func init() { core.Declare("Forgetful", func() *forgetful { return new(forgetful) }) }

type sevenBlock struct {
	abi.Header
	out abi.Span
}

var seven = abi.Register(abi.Spec{Version: 1, Name: "test.seven", Slices: []abi.Slice{{Name: "out", Access: abi.Write}}},
	func(block *sevenBlock) { abi.View[int32](block.out)[0] = 7 })

// forgetful makes a task in every event, and executes it where Submit says so.
type forgetful struct {
	core.Algorithm
	Submit          core.In[bool]
	Result          core.Out[kernel.Array[int32]]
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *forgetful) Execute(evt *core.Event) error {
	out := kernel.Make[int32](evt, 1)
	task, _ := seven.NewTask(1, 1)
	abi.Bind(task, 0, out)
	a.Result.Put(evt, out)
	if !a.Submit.Get(evt) {
		return nil
	}
	return a.KernelRunnerSvc.Execute(evt, task)
}

func TestATaskThatIsNeverExecutedFailsItsEvent(t *testing.T) {
	job := []athruntest.Option{athruntest.Algorithm("Forgetful"), athruntest.Input("Submit", true, false, true),
		athruntest.Set("EventDataSvc.EventSlots=1")}
	_, err := athruntest.Try(t, job...)
	if want := "Forgetful: a task of kernel test.seven was made but never executed, so out was not written"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
	summary := athruntest.Run(t, append(job, athruntest.Set("EventLoopMgr.MaxFailedEvents=3"))...)
	if summary.Events.Failed != 1 {
		t.Errorf("want one failed event, got %+v", summary.Events)
	}
	var results [][]int32
	athruntest.Run(t, job[0], athruntest.Input("Submit", true, true), athruntest.Output("Result", &results))
	if !reflect.DeepEqual(results, [][]int32{{7}, {7}}) {
		t.Errorf("got %v", results)
	}
}
