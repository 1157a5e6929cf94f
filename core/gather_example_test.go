package core_test

import (
	"context"
	"fmt"
	"io"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
)

// FindClusters puts a list, for each element of which there will be a view.
type FindClusters struct {
	core.Algorithm
	Clusters core.Out[[]float64]
}

func (a *FindClusters) Execute(evt *core.Event) error {
	a.Clusters.Put(evt, []float64{30, 4, 12})
	return nil
}

// Refine knows nothing of views.
type Refine struct {
	core.Algorithm
	Cluster core.In[float64]
	Energy  core.Out[float64]
}

func (a *Refine) Execute(evt *core.Event) error {
	energy := 1.5 * a.Cluster.Get(evt)
	a.Energy.Put(evt, energy)
	if energy < 10 {
		return evt.Reject()
	}
	return nil
}

// ListEnergies gathers from the views.
type ListEnergies struct {
	core.Algorithm
	Energy core.Gather[float64]
}

func (a *ListEnergies) Execute(evt *core.Event) error {
	for position, energy := range a.Energy.Passed(evt) {
		fmt.Println("cluster", position, "has", energy)
	}
	return nil
}

func init() {
	core.Declare("FindClusters", func() *FindClusters { return new(FindClusters) })
	core.Declare("Refine", func() *Refine { return new(Refine) })
	core.Declare("ListEnergies", func() *ListEnergies { return new(ListEnergies) })
}

func ExampleGather() {
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[FindClusters, EventViews/InClusters, ListEnergies]", "ApplicationMgr.EvtMax=1",
		"InClusters.ForEach=Clusters", "InClusters.As=Cluster", "InClusters.Run=Refine")
	job.Log = io.Discard
	summary, err := job.Run(context.Background())
	fmt.Println(summary.Algorithms["Refine"].Executed, "views;", err)
	// Output:
	// cluster 0 has 45
	// cluster 2 has 18
	// 3 views; <nil>
}
