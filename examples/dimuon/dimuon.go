package dimuon

import (
	"math"

	"go-hep.org/x/hep/fmom"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
)

func init() { core.Declare("Dimuon", func() *dimuonAlg { return &dimuonAlg{Spectrum: newSpectrum()} }) }

// Muon is filled from the columns Muon_pt, Muon_eta and so on. Narrower types in a file are widened.
type Muon struct {
	Pt, Eta, Phi, Mass float64
	Charge             int
}

func (m Muon) momentum() Momentum {
	var p fmom.PxPyPzE
	p.SetPtEtaPhiM(m.Pt, m.Eta, m.Phi, math.Abs(m.Mass))
	return Momentum{p.Px(), p.Py(), p.Pz(), p.E()}
}

// Momentum is a four-momentum in GeV.
type Momentum struct{ Px, Py, Pz, E float64 }

func pairMass(a, b Momentum) float64 {
	sum := fmom.NewPxPyPzE(a.Px+b.Px, a.Py+b.Py, a.Pz+b.Pz, a.E+b.E)
	return max(sum.M(), 0)
}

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
	mass := pairMass(muons[0].momentum(), muons[1].momentum())
	a.Mass.Put(evt, mass)
	a.Spectrum.Fill(evt, mass)
	return nil
}
