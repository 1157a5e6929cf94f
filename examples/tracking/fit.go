package tracking

import (
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
)

func init() { core.Declare("FitTracks", func() *fitAlg { return &fitAlg{} }) }

// track is the fit of the candidate at the same position.
type track struct {
	value, sigma perigee
	chi2         float32
	freedom      int32 // degrees of; 0 if there is no track
}

// fitAlg finds each candidate's parameters at the beam, and their errors.
type fitAlg struct {
	core.Algorithm `doc:"fits each candidate inward to the beam"`

	Hits       core.In[kernel.Array[hit]]       `key:"Hits"`
	Candidates core.In[kernel.Array[candidate]] `key:"TrackCandidates"`
	Tracks     core.Out[kernel.Array[track]]    `key:"Tracks"`

	BarrelSvc       geometry `use:"BarrelSvc"`
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *fitAlg) Execute(evt *core.Event) error {
	candidates := a.Candidates.Get(evt)
	tracks := kernel.MakeUnzeroed[track](evt, candidates.Len())
	a.Tracks.Put(evt, tracks)
	return a.KernelRunnerSvc.Execute(evt, fitTask(tracks.Len(), tracks, candidates, a.Hits.Get(evt), a.BarrelSvc.barrel()))
}

// fit runs a Kalman filter inward, so that it has seen every hit when it reaches the beam.
//
//athrun:kernel
func fit(i int, tracks []track, candidates []candidate, hits []hit, b barrel) {
	count := candidates[i].count
	if count == 0 {
		tracks[i] = track{}
		return
	}
	f := startFilter(&b, candidates[i].end, b.radius[layers-1])
	for l := layers - 1; l >= 0; l-- {
		if at := candidates[i].hits[l]; at != noHit {
			f.measure(&b, b.radius[l], hits[at])
		}
		f.scatter(&b)
		if l > 0 {
			f.move(b.radius[l], b.radius[l-1])
		}
	}
	r := b.radius[0]
	value, path := f.at.origin(r)
	tracks[i] = track{value, perigee{
		phi:       f.cov.sigma(state{phi: 1, sin: 1, curvature: path}),
		z:         f.cov.sigma(state{z: 1, slope: path}),
		d:         f.cov.sigma(state{sin: r, curvature: -0.5 * r * r}),
		slope:     kmath.Sqrt(f.cov.slope.slope),
		curvature: kmath.Sqrt(f.cov.curvature.curvature),
	}, f.chi2, 2*count - 5}
}

// sigma is the error of a quantity that has the given derivatives.
func (c *covariance) sigma(by state) float32 {
	v := state{}.plus(by.phi, c.phi).plus(by.z, c.z).plus(by.sin, c.sin).plus(by.slope, c.slope).plus(by.curvature, c.curvature)
	return kmath.Sqrt(v.phi*by.phi + v.z*by.z + v.sin*by.sin + v.slope*by.slope + v.curvature*by.curvature)
}
