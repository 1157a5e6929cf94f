package dimuon

import (
	"math"

	"go-hep.org/x/hep/fmom"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/physics"
)

func init() { core.Declare("Dimuon", func() *dimuonAlg { return &dimuonAlg{Spectrum: newSpectrum()} }) }

// Muon is filled from the columns Muon_pt, Muon_eta and so on. Narrower types in a file are widened.
type Muon struct {
	Pt, Eta, Phi, Mass float64
	Charge             int
}

// momentum differs from physics.Particle's P4 only in rounding. It is kept so that skims stay the same to the bit.
func (m Muon) momentum() Momentum {
	var p fmom.PxPyPzE
	p.SetPtEtaPhiM(m.Pt, m.Eta, m.Phi, math.Abs(m.Mass))
	return Momentum{Px: p.Px(), Py: p.Py(), Pz: p.Pz(), E: p.E()}
}

// Momentum is a four-momentum in GeV.
type Momentum = physics.Vector

// dimuonAlg keeps the events that have exactly two muons, of opposite charge.
type dimuonAlg struct {
	core.Algorithm `doc:"keeps events with two muons of opposite charge, and plots their mass"`

	Muons    core.In[[]Muon]   `key:"Muon"`
	Mass     core.Out[float64] `key:"DimuonMass"`
	Spectrum core.Histogram    `doc:"the histogram of the pairs' masses"`

	EventSelector interfaces.IEventSelector
}

func newSpectrum() core.Histogram {
	return core.Histogram{Name: "mass", Title: "Muon pairs of opposite charge",
		X: core.Axis{Label: "Dimuon mass [GeV]", Bins: 120, Low: 0, High: 120}}
}

// Validate makes sure that a plot of toy events cannot pass for one of data.
func (a *dimuonAlg) Validate() error {
	if catalog, ok := a.EventSelector.(interfaces.IInputCatalog); ok {
		if files, err := catalog.InputFiles(); err == nil && len(files) == 0 {
			a.Spectrum.Title += " (toy events, not data)"
		}
	}
	return nil
}

// Execute selects the event and fills the histogram.
func (a *dimuonAlg) Execute(evt *core.Event) error {
	muons := a.Muons.Get(evt)
	if len(muons) != 2 || muons[0].Charge*muons[1].Charge >= 0 {
		return evt.Reject()
	}
	mass := muons[0].momentum().Add(muons[1].momentum()).Mass()
	a.Mass.Put(evt, mass)
	a.Spectrum.Fill(evt, mass)
	return nil
}
