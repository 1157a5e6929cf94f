package tracking

import (
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
)

func init() { core.Declare("FindSeeds", func() *seedAlg { return &seedAlg{MinPt: 0.45} }) }

// maxChi2 is the most that a hit may differ from a prediction, in its two coordinates together.
const maxChi2 = 20

// seed is a hit in each of the first three layers, and a guess at the track in the first.
type seed struct {
	hits  [3]int32 // all noHit if there is no seed
	guess state
}

// seedAlg finds at most one seed for each hit in the second layer.
type seedAlg struct {
	core.Algorithm `doc:"finds triplets of hits that may start a track"`

	Hits  core.In[kernel.Array[hit]]   `key:"Hits"`
	Edges core.In[kernel.Array[int32]] `key:"HitBinEdges"`
	Seeds core.Out[kernel.Array[seed]] `key:"Seeds"`

	MinPt float32 `doc:"least transverse momentum sought, in GeV"`

	BarrelSvc       geometry `use:"BarrelSvc"`
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *seedAlg) Validate() error { return a.BarrelSvc.barrel().checkMinPt(a.MinPt) }

func (a *seedAlg) Execute(evt *core.Event) error {
	hits := a.Hits.Get(evt)
	// Only the device knows how many hits there are, so there is a place for as many as could be.
	seeds := kernel.MakeUnzeroed[seed](evt, hits.Len()/layers)
	a.Seeds.Put(evt, seeds)
	return a.KernelRunnerSvc.Execute(evt, findSeedTask(seeds.Len(), seeds, binnedArrays{hits, a.Edges.Get(evt)}, a.BarrelSvc.barrel(), a.MinPt))
}

// findSeed pairs a middle hit with each inner one that points to the collisions, and looks for an
// outer hit where a track from the beam through both would be. So near the beam, phi and z are
// almost linear in the radius. It keeps the triplet that agrees best.
//
//athrun:kernel
func findSeed(i int, seeds []seed, all binned, b barrel, minPt float32) {
	best, least := seed{hits: [3]int32{noHit, noHit, noHit}}, float32(maxChi2)
	middleAt := all.edges[bins] + int32(i)
	if middleAt >= all.edges[2*bins] {
		seeds[i] = best
		return
	}
	middle := all.hits[middleAt]
	r0, r1, r2 := b.radius[0], b.radius[1], b.radius[2]
	perGap, lever := 1/(r1-r0), (r2-r1)/(r1-r0)

	// The variance of the outer hit about the line: from the three hits, and the beam's width.
	beam := beamWidth * (1/r2 - (1+lever)/r1 + lever/r0)
	fixedPhi := beam*beam + b.sigmaRPhi*b.sigmaRPhi*(1/(r2*r2)+(1+lever)*(1+lever)/(r1*r1)+lever*lever/(r0*r0))
	fixedZ := b.sigmaZ * b.sigmaZ * (1 + (1+lever)*(1+lever) + lever*lever)

	reach := 0.5*(r1-r0)*b.bend/minPt + 3*(beamWidth+b.sigmaRPhi)/r0
	for innerAt, inner := range all.near(0, middle.phi, reach) {
		turn, slope := wrap(middle.phi-inner.phi), (middle.z-inner.z)*perGap
		if kmath.Abs(turn) > reach || kmath.Abs(inner.z-slope*r0) > 4*beamLength || kmath.Abs(slope) > 2 {
			continue
		}
		guess := state{inner.phi, inner.z, turn * perGap * r0, slope, 2 * turn * perGap}
		sideways, along := b.kicks(guess)
		// Scattering in the first layer mimics curvature, and adds about a third in phi.
		shiftPhi, shiftZ := 1.3*sideways.sin*(r2-r1)/r2, along.slope*(r2-r1)
		outerAt, chi2 := all.nearest(2, middle.phi+lever*turn, middle.z+slope*(r2-r1), fixedPhi+shiftPhi*shiftPhi, fixedZ+shiftZ*shiftZ)
		if chi2 < least {
			best, least = seed{[3]int32{innerAt, middleAt, outerAt}, guess}, chi2
		}
	}
	seeds[i] = best
}

// nearest returns the hit of a layer that best fits a prediction, or noHit and maxChi2.
func (b binned) nearest(layer int, phi, z, variancePhi, varianceZ float32) (best int32, least float32) {
	best, least = noHit, maxChi2
	weightPhi, weightZ := 1/variancePhi, 1/varianceZ
	for at, h := range b.near(layer, phi, kmath.Sqrt(maxChi2*variancePhi)) {
		dPhi, dZ := wrap(h.phi-phi), h.z-z
		if chi2 := dPhi*dPhi*weightPhi + dZ*dZ*weightZ; chi2 < least {
			best, least = at, chi2
		}
	}
	return best, least
}
