package tracking

import (
	"github.com/athrun/athrun/core"
)

func init() { core.Declare("LoopOverRegions", func() *loopAlg { return new(loopAlg) }) }

// loopAlg does the second step of regions.yaml in plain Go, with no view, task or array.
type loopAlg struct {
	core.Algorithm

	Regions core.In[[]region]  `key:"Regions"`
	Hits    core.In[[]hit]     `key:"AllHits"`
	Edges   core.In[[]int32]   `key:"AllHitBinEdges"`
	Leaders core.Out[[]leader] `key:"Leaders"`

	BarrelSvc geometry `use:"BarrelSvc"`
}

func (a *loopAlg) Execute(evt *core.Event) error {
	b, all := a.BarrelSvc.barrel(), binned{a.Hits.Get(evt), a.Edges.Get(evt)}
	var leaders []leader
	for _, within := range a.Regions.Get(evt) {
		own := binPlainly(all, within)
		seeds, candidates, tracks := make([]seed, regionColumns), make([]candidate, regionColumns), make([]track, regionColumns)
		for i := range tracks {
			findSeed(i, seeds, own, b, 0.45)
			follow(i, candidates, seeds, own, b, 2)
			fit(i, tracks, candidates, own.hits, b)
		}
		leaders = appendLeader(leaders, tracks, within, b.bend)
	}
	a.Leaders.Put(evt, leaders)
	return nil
}

// binPlainly copies the bins that a region touches. BinHits reverses the order within each.
func binPlainly(all binned, within region) (own binned) {
	first, last := binAt(within.phi-within.halfWidth), binAt(within.phi+within.halfWidth)
	for bin := range layers * bins {
		own.edges = append(own.edges, int32(len(own.hits)))
		for at := all.edges[bin+1] - 1; at >= all.edges[bin] && (bin-first)&(bins-1) <= last-first; at-- {
			own.hits = append(own.hits, all.hits[at])
		}
	}
	own.edges = append(own.edges, int32(len(own.hits)))
	return own
}
