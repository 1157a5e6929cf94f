package athruntest_test

import (
	"slices"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
)

func init() { core.Declare("Square", func() *Square { return new(Square) }) }

type Square struct {
	core.Algorithm
	X core.In[float64]
	Y core.Out[float64]
}

func (a *Square) Execute(evt *core.Event) error {
	a.Y.Put(evt, a.X.Get(evt)*a.X.Get(evt))
	return nil
}

func TestSquare(t *testing.T) {
	var squares []float64
	athruntest.Run(t, athruntest.Algorithm("Square"), athruntest.Input("X", 2.0, 3.0), athruntest.Output("Y", &squares))
	if !slices.Equal(squares, []float64{4, 9}) {
		t.Errorf("got %v", squares)
	}
}

// A test of a whole job.
func ExampleRun() {
	_ = func(t *testing.T) {
		summary := athruntest.Run(t, athruntest.File("job.yaml"), athruntest.Set("ApplicationMgr.EvtMax=10"))
		if summary.Events.Processed != 10 {
			t.Errorf("processed %d events", summary.Events.Processed)
		}
	}
}
