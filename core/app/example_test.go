package app_test

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	_ "github.com/athrun/athrun/services"
)

func init() { core.Declare("Prescale", func() *Prescale { return &Prescale{Every: 1} }) }

type Prescale struct {
	core.Algorithm
	Every int64
}

func (a *Prescale) Execute(evt *core.Event) error {
	if evt.Entry()%a.Every != 0 {
		return evt.Reject()
	}
	return nil
}

// A job needs no files, and can be changed and run again.
func Example() {
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[Prescale]", "ApplicationMgr.EvtMax=100")
	job.Log = io.Discard
	for _, every := range []int{2, 10} {
		app.SetValue(job, "Prescale", "Every", every)
		summary, err := job.Run(context.Background())
		fmt.Println(summary.Algorithms["Prescale"].Passed, err)
	}
	// Output:
	// 50 <nil>
	// 10 <nil>
}

func ExampleJob_Run_refused() {
	var job app.Job
	_, err := job.Set("ApplicationMgr.TopAlg=[Prescale]", "Prescale.Evry=2").Run(context.Background())
	fmt.Println(errors.Is(err, app.ErrRefused), err)
	// Output: true Set: Prescale has no property "Evry"; did you mean "Every"?
}
