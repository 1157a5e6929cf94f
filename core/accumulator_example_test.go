package core_test

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
)

func ExampleSum() {
	var exact core.Sum
	plain := 0.0
	for _, x := range []float64{1e20, 3, -1e20} {
		exact.Add(x)
		plain += x
	}
	fmt.Println(exact.Value(), plain)
	// Output: 3 0
}

// Longest is the state of an accumulator.
type Longest struct{ Length int64 }

func (l *Longest) Add(length int64)     { l.Length = max(l.Length, length) }
func (l *Longest) Merge(other *Longest) { l.Add(other.Length) }

// Collatz follows each entry number's Collatz sequence.
type Collatz struct {
	core.Algorithm
	Lengths core.Histogram
	Steps   core.Counter
	Longest core.Accumulator[int64, *Longest]
}

func (a *Collatz) Execute(evt *core.Event) error {
	var length int64
	for n := evt.Entry() + 1; n > 1; length++ {
		if n%2 == 0 {
			n /= 2
		} else {
			n = 3*n + 1
		}
	}
	a.Lengths.Fill(evt, float64(length))
	a.Steps.Add(evt, length)
	a.Longest.Add(evt, length)
	return nil
}

func (a *Collatz) Finalize() error {
	fmt.Println("underflow, bins and overflow:", a.Lengths.Contents().SumW)
	fmt.Println("steps:", a.Steps.Total(), "longest:", a.Longest.Total().Length)
	return nil
}

func init() {
	core.Declare("Collatz", func() *Collatz {
		return &Collatz{Lengths: core.Histogram{Name: "lengths", X: core.Axis{Label: "Steps", Edges: []float64{1, 5, 10}}}}
	})
}

func ExampleAccumulator() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[Collatz]", "ApplicationMgr.EvtMax=10", "ApplicationMgr.OutputDir="+dir)
	job.Log = io.Discard
	if _, err := job.Run(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// underflow, bins and overflow: [1 3 4 2]
	// steps: 67 longest: 19
}
