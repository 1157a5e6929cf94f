package tracking

import (
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
)

func init() { core.Declare("FollowSeeds", func() *followAlg { return &followAlg{MaxHoles: 2} }) }

// candidate is the hits of one track, and its state in the last layer.
type candidate struct {
	count int32 // of hits; 0 if there is no track
	hits  [layers]int32
	end   state
}

// followAlg extends each seed to the last layer.
type followAlg struct {
	core.Algorithm `doc:"extends each seed outward with a Kalman filter"`

	Hits       core.In[kernel.Array[hit]]        `key:"Hits"`
	Edges      core.In[kernel.Array[int32]]      `key:"HitBinEdges"`
	Seeds      core.In[kernel.Array[seed]]       `key:"Seeds"`
	Candidates core.Out[kernel.Array[candidate]] `key:"TrackCandidates"`

	MaxHoles int `doc:"most layers in which a track may lack a hit"`

	BarrelSvc       geometry `use:"BarrelSvc"`
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *followAlg) Validate() error { return within("MaxHoles", a.MaxHoles, 0, layers-4) }

func (a *followAlg) Execute(evt *core.Event) error {
	seeds := a.Seeds.Get(evt)
	candidates := kernel.MakeUnzeroed[candidate](evt, seeds.Len())
	a.Candidates.Put(evt, candidates)
	return a.KernelRunnerSvc.Execute(evt,
		followTask(seeds.Len(), candidates, seeds, binnedArrays{a.Hits.Get(evt), a.Edges.Get(evt)}, a.BarrelSvc.barrel(), int32(a.MaxHoles)))
}

// follow runs a Kalman filter outward, taking in each layer the hit that fits its prediction best.
//
//athrun:kernel
func follow(i int, candidates []candidate, seeds []seed, all binned, b barrel, maxHoles int32) {
	candidates[i] = candidate{}
	s := seeds[i]
	if s.hits[0] == noHit {
		return
	}
	f := startFilter(&b, s.guess, b.radius[0])
	var holes int32
	for l := range layers {
		r := b.radius[l]
		if l > 0 {
			f.scatter(&b)
			f.move(b.radius[l-1], r)
		}
		if !(kmath.Abs(f.at.sin) < 0.7) {
			return // it curls up
		}
		var at int32
		if l < len(s.hits) {
			at = s.hits[l]
		} else {
			variancePhi, varianceZ := f.spread(&b, r)
			at, _ = all.nearest(l, f.at.phi, f.at.z, variancePhi, varianceZ)
		}
		candidates[i].hits[l] = at
		if at != noHit {
			f.measure(&b, r, all.hits[at])
		} else {
			holes++
			if holes > maxHoles {
				return
			}
		}
	}
	candidates[i].count, candidates[i].end = layers-holes, f.at
}
