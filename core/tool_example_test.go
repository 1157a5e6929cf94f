package core_test

import (
	"context"
	"fmt"
	"io"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
)

// IPicker is what Prescale needs of its tool.
type IPicker interface{ Picks(evt *core.Event) bool }

// EveryNth is a tool that a job may choose.
type EveryNth struct {
	core.Tool
	N int64
}

func (t *EveryNth) Picks(evt *core.Event) bool { return evt.Entry()%t.N == 0 }

// Prescale passes the events that its tool picks.
type Prescale struct {
	core.Algorithm
	Picker IPicker
}

func (a *Prescale) Execute(evt *core.Event) error {
	if !a.Picker.Picks(evt) {
		return evt.Reject()
	}
	return nil
}

func init() {
	core.Declare("EveryNth", func() *EveryNth { return &EveryNth{N: 2} })
	core.Declare("Prescale", func() *Prescale { return new(Prescale) })
}

func ExampleTool() {
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[Prescale]", "ApplicationMgr.EvtMax=100",
		"Prescale.Picker=EveryNth/Rare", "Prescale.Rare.N=25")
	job.Log = io.Discard
	summary, err := job.Run(context.Background())
	fmt.Println(summary.Algorithms["Prescale"].Passed, "passed;", err)
	// Output: 4 passed; <nil>
}
