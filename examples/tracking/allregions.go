package tracking

import (
	"errors"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/reduce"
)

func init() {
	core.Declare("TrackAllRegions", func() *allRegionsAlg { return &allRegionsAlg{MinPt: 0.45, MaxHoles: 2} })
}

// allRegionsAlg is what one would write without views, and what their speed is measured against. Each
// kernel takes all the regions of an event in one task, with their arrays end to end.
type allRegionsAlg struct {
	core.Algorithm `doc:"does the work of regions.yaml's views and of GatherTracks, for all regions at once"`

	Regions core.In[kernel.Array[region]] `key:"Regions"`
	Hits    core.In[kernel.Array[hit]]    `key:"AllHits"`
	Edges   core.In[kernel.Array[int32]]  `key:"AllHitBinEdges"`
	Leaders core.Out[[]leader]            `key:"Leaders"`

	MinPt    float32 `doc:"as for FindSeeds"`
	MaxHoles int     `doc:"as for FollowSeeds"`

	BarrelSvc       geometry `use:"BarrelSvc"`
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

// The sizes of one region's part of the digits and of the bins.
const (
	regionDigits = layers * regionColumns
	regionBins   = layers * bins
)

func (a *allRegionsAlg) Validate() error {
	return errors.Join(a.BarrelSvc.barrel().checkMinPt(a.MinPt), within("MaxHoles", a.MaxHoles, 0, layers-4))
}

func (a *allRegionsAlg) Execute(evt *core.Event) error {
	regions, err := a.Regions.Get(evt).Host(evt)
	if err != nil {
		return err
	}
	all, err := a.binHits(evt, len(regions))
	if err != nil {
		return err
	}
	tracks, err := a.findTracks(evt, all, len(regions))
	if err != nil {
		return err
	}
	var leaders []leader
	for i, within := range regions {
		leaders = appendLeader(leaders, tracks[i*regionColumns:][:regionColumns], within, a.BarrelSvc.barrel().bend)
	}
	a.Leaders.Put(evt, leaders)
	return nil
}

func (a *allRegionsAlg) binHits(evt *core.Event, regions int) (all binnedArrays, err error) {
	n, runner := regions*regionDigits, a.KernelRunnerSvc
	digits, bin, hits := kernel.MakeUnzeroed[digit](evt, n), kernel.MakeUnzeroed[int32](evt, n), kernel.MakeUnzeroed[hit](evt, n)
	if err := runner.Execute(evt, cutAllTask(n, digits, binnedArrays{a.Hits.Get(evt), a.Edges.Get(evt)}, a.Regions.Get(evt))); err != nil {
		return all, err
	}
	if err := runner.Execute(evt, findAllBinsTask(n, bin, digits)); err != nil {
		return all, err
	}
	edges, members, err := reduce.Group(evt, runner, bin, regions*regionBins)
	if err != nil {
		return all, err
	}
	return binnedArrays{hits, edges}, runner.Execute(evt, arrangeAllTask(n, hits, members, digits))
}

func (a *allRegionsAlg) findTracks(evt *core.Event, all binnedArrays, regions int) ([]track, error) {
	n, b := regions*regionColumns, a.BarrelSvc.barrel()
	seeds, candidates, tracks := kernel.MakeUnzeroed[seed](evt, n), kernel.MakeUnzeroed[candidate](evt, n), kernel.MakeUnzeroed[track](evt, n)
	for _, task := range [...]*kernel.Task{
		findAllSeedsTask(n, seeds, all, b, a.MinPt),
		followAllTask(n, candidates, seeds, all, b, int32(a.MaxHoles)),
		fitTask(n, tracks, candidates, all.hits, b),
	} {
		if err := a.KernelRunnerSvc.Execute(evt, task); err != nil {
			return nil, err
		}
	}
	return tracks.Host(evt)
}

//athrun:kernel
func cutAll(i int, digits []digit, all binned, regions []region) {
	r := i / regionDigits
	cut(i%regionDigits, digits[r*regionDigits:], all, regions[r])
}

//athrun:kernel
func findAllBins(i int, bin []int32, digits []digit) {
	r := i / regionDigits
	findBin(i%regionDigits, bin[r*regionDigits:], digits[r*regionDigits:][:regionDigits])
	if bin[i] >= 0 {
		bin[i] += int32(r * regionBins)
	}
}

//athrun:kernel
func arrangeAll(k int, hits []hit, members []int32, digits []digit) {
	at := members[k]/regionDigits*regionDigits + regionDigits - 1 - members[k]%regionDigits
	hits[k] = hit{digits[at].phi, digits[at].z, at % regionColumns}
}

//athrun:kernel
func findAllSeeds(i int, seeds []seed, all binned, b barrel, minPt float32) {
	r := i / regionColumns
	findSeed(i%regionColumns, seeds[r*regionColumns:], binned{all.hits, all.edges[r*regionBins:]}, b, minPt)
}

//athrun:kernel
func followAll(i int, candidates []candidate, seeds []seed, all binned, b barrel, maxHoles int32) {
	follow(i, candidates, seeds, binned{all.hits, all.edges[i/regionColumns*regionBins:]}, b, maxHoles)
}
