package clue

import (
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/kernel"
)

func init() {
	core.Declare("ClusterSizes", func() *sizesAlg {
		return &sizesAlg{Size: core.Histogram{Name: "cluster_size", Title: "Clusters", X: core.Axis{Label: "hits", Bins: 100, High: 100}}}
	})
}

type sizesAlg struct {
	core.Algorithm `doc:"histograms how many hits each cluster has"`

	Cluster core.In[[]int32] `key:"Hit_cluster"`
	Size    core.Histogram
}

func (a *sizesAlg) Execute(evt *core.Event) error {
	clusters := a.Cluster.Get(evt)
	sizes, err := kernel.Make[int32](evt, len(clusters)+1).Host(evt)
	if err != nil {
		return err
	}
	for _, cluster := range clusters {
		sizes[cluster+1]++
	}
	for _, size := range sizes[1:] {
		if size == 0 {
			break
		}
		a.Size.Fill(evt, float64(size))
	}
	return nil
}
