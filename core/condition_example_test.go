package core_test

import (
	"context"
	"fmt"
	"io"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
)

// Pedestal produces a condition.
type Pedestal struct {
	core.Algorithm
	Pedestal core.Condition[float64]
}

func (a *Pedestal) Execute(evt *core.Event) error {
	run := evt.ID().Run
	fmt.Println("looking up run", run)
	a.Pedestal.Put(evt, 0.5, core.Runs(run, run))
	return nil
}

// Subtract reads it like any product.
type Subtract struct {
	core.Algorithm
	Pedestal core.In[float64]
	Signal   core.Out[float64]
}

func (a *Subtract) Execute(evt *core.Event) error {
	a.Signal.Put(evt, evt.Random().Float64()-a.Pedestal.Get(evt))
	return nil
}

func init() {
	core.Declare("Pedestal", func() *Pedestal { return new(Pedestal) })
	core.Declare("Subtract", func() *Subtract { return new(Subtract) })
}

func ExampleCondition() {
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[Pedestal, Subtract]", "ApplicationMgr.EvtMax=1000")
	job.Log = io.Discard
	summary, err := job.Run(context.Background())
	fmt.Println(summary.Algorithms["Subtract"].Executed, "events;", err)
	// Output:
	// looking up run 1
	// 1000 events; <nil>
}
