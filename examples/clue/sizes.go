package clue

import (
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/atomic"
)

func init() {
	core.Declare("ClusterSizes", func() *sizesAlg {
		return &sizesAlg{Size: core.Histogram{Name: "cluster_size", Title: "Clusters", X: core.Axis{Label: "hits", Bins: 100, High: 100}}}
	})
}

type sizesAlg struct {
	core.Algorithm `doc:"counts the clusters, and histograms how many hits each has"`

	Cluster  core.In[kernel.Array[int32]] `key:"Hit_cluster"`
	Size     core.Histogram
	Clusters core.Counter

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *sizesAlg) Execute(evt *core.Event) error {
	cluster, runner := a.Cluster.Get(evt), a.KernelRunnerSvc
	n := cluster.Len()
	size, exists := kernel.Make[int32](evt, n), kernel.MakeUnzeroed[bool](evt, n)
	if err := runner.Execute(evt, countHitsTask(n, size, cluster)); err != nil {
		return err
	}
	if err := runner.Execute(evt, hasHitsTask(n, exists, size)); err != nil {
		return err
	}
	if err := core.FillArray(evt, runner, &a.Size, size, core.Where(exists)); err != nil {
		return err
	}
	// The host gets every hit's cluster, as the next step of a reconstruction would.
	numbers, err := cluster.Host(evt)
	if err != nil {
		return err
	}
	last := [1]int32{-1}
	err = findLastCPU(n, last[:], numbers)
	a.Clusters.Add(evt, int64(last[0])+1)
	return err
}

//athrun:kernel
func findLast(i int, last, cluster []int32) { atomic.Max(&last[0], cluster[i]) }

//athrun:kernel
func countHits(i int, size, cluster []int32) {
	if cluster[i] >= 0 {
		atomic.Add(&size[cluster[i]], 1)
	}
}

//athrun:kernel
func hasHits(c int, exists []bool, size []int32) { exists[c] = size[c] > 0 }
