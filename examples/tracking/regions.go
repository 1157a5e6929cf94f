package tracking

import (
	"errors"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
	"github.com/athrun/athrun/kernel/reduce"
)

func init() {
	core.Declare("FindRegions", func() *regionAlg {
		return &regionAlg{
			MinPt: 6, MinRegions: 2, HalfWidth: 0.3,
			Count: core.Histogram{Name: "regions", Title: "Regions of interest", X: core.Axis{Label: "regions in an event", Bins: 20, High: 20}},
		}
	})
	core.Declare("CutRegion", func() *cutAlg { return &cutAlg{} })
}

// region is a wedge about a stiff track, of which only the outer layers have been seen.
type region struct {
	phi, halfWidth float32 // phi is at the beam
	slope          float32
}

// regionAlg is the first step of a trigger.
type regionAlg struct {
	core.Algorithm `doc:"finds regions of interest from stubs in the outer layers, and rejects events with too few"`

	Hits    core.In[kernel.Array[hit]]     `key:"AllHits"`
	Edges   core.In[kernel.Array[int32]]   `key:"AllHitBinEdges"`
	Regions core.Out[kernel.Array[region]] `key:"Regions"`

	MinPt      float32 `doc:"least transverse momentum of a stub, in GeV"`
	MinRegions int     `doc:"fewest regions with which an event passes"`
	HalfWidth  float32 `doc:"how far a region reaches in azimuth"`
	Count      core.Histogram

	BarrelSvc       geometry `use:"BarrelSvc"`
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *regionAlg) Validate() error {
	return errors.Join(within("MinPt", a.MinPt, 2, 100), within("HalfWidth", a.HalfWidth, 0.01, 3))
}

func (a *regionAlg) Execute(evt *core.Event) error {
	hits, runner := a.Hits.Get(evt), a.KernelRunnerSvc
	n := hits.Len() / layers
	stubs, found := kernel.MakeUnzeroed[region](evt, n), kernel.MakeUnzeroed[bool](evt, n)
	task := findStubTask(n, stubs, found, binnedArrays{hits, a.Edges.Get(evt)}, a.BarrelSvc.barrel(), a.MinPt, a.HalfWidth)
	if err := runner.Execute(evt, task); err != nil {
		return err
	}
	positions, count, err := reduce.Compact(evt, runner, found)
	if err != nil {
		return err
	}
	regions, err := reduce.Gather(evt, runner, stubs, positions.First(count))
	if err != nil {
		return err
	}
	a.Regions.Put(evt, regions)
	onHost, err := regions.Host(evt)
	if err != nil {
		return err
	}
	a.Count.Fill(evt, float64(len(onHost)))
	if len(onHost) < a.MinRegions {
		return evt.Reject()
	}
	return nil
}

// findStub pairs a hit in the last layer with one in the layer before, and looks for a third on their line.
// For a stiff track, phi and z are linear in the radius.
//
//athrun:kernel
func findStub(i int, stubs []region, found []bool, all binned, b barrel, minPt, halfWidth float32) {
	const last = layers - 1
	stubs[i], found[i] = region{}, false
	outerAt := all.edges[last*bins] + int32(i)
	if outerAt >= all.edges[layers*bins] {
		return
	}
	outer, r := all.hits[outerAt], b.radius[last]
	gap, depth, third := r-b.radius[last-1], r-b.radius[last-2], b.radius[last-2]
	reach := 0.5 * gap * b.bend / minPt
	sigmaPhi, sigmaZ := (0.05+3*b.sigmaRPhi)/third, 0.05+3*b.sigmaZ
	for _, inner := range all.near(last-1, outer.phi, reach) {
		turn, slope := wrap(outer.phi-inner.phi)/gap, (outer.z-inner.z)/gap
		if kmath.Abs(turn*gap) > reach || kmath.Abs(outer.z-slope*r) > 4*beamLength {
			continue
		}
		at, _ := all.nearest(last-2, outer.phi-turn*depth, outer.z-slope*depth, sigmaPhi*sigmaPhi, sigmaZ*sigmaZ)
		if at != noHit {
			stubs[i], found[i] = region{wrap(outer.phi - turn*r), halfWidth, slope}, true
		}
	}
}

// regionColumns is the most hits that a region takes from a layer.
const regionColumns = 128

// cutAlg gives a view its own Digits, on which the tracking algorithms then run as on a whole event.
type cutAlg struct {
	core.Algorithm `doc:"takes the hits of one region from those of the event"`

	Region core.In[region]               `key:"Region"`
	Hits   core.In[kernel.Array[hit]]    `key:"AllHits"`
	Edges  core.In[kernel.Array[int32]]  `key:"AllHitBinEdges"`
	Digits core.Out[kernel.Array[digit]] `key:"Digits"`

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *cutAlg) Execute(evt *core.Event) error {
	digits := kernel.MakeUnzeroed[digit](evt, layers*regionColumns)
	a.Digits.Put(evt, digits)
	return a.KernelRunnerSvc.Execute(evt, cutTask(digits.Len(), digits, binnedArrays{a.Hits.Get(evt), a.Edges.Get(evt)}, a.Region.Get(evt)))
}

// cut takes whole bins, which may go on past the last to the first.
//
//athrun:kernel
func cut(i int, digits []digit, all binned, within region) {
	layer, column := i/regionColumns*bins, int32(i%regionColumns)
	start, end := all.edges[layer], all.edges[layer+bins]
	first, last := binAt(within.phi-within.halfWidth)&(bins-1), binAt(within.phi+within.halfWidth)&(bins-1)
	at, stop := all.edges[layer+first]+column, all.edges[layer+last+1]
	if last < first {
		stop += end - start
	}
	digits[i] = digit{}
	if at >= stop {
		return
	}
	if at >= end {
		at -= end - start
	}
	digits[i] = digit{all.hits[at].phi, all.hits[at].z, 1}
}
