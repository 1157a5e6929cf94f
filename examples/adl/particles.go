package adl

import (
	"math"

	"go-hep.org/x/hep/fmom"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/physics"
)

// Particle is filled from columns such as Jet_pt, Jet_eta, Jet_phi and Jet_mass.
type Particle = physics.Particle

// Lepton is a muon or an electron.
type Lepton struct {
	Particle
	Charge int
}

// MET is the missing transverse momentum, from MET_pt and MET_phi.
type MET struct{ Pt, Phi float64 }

// p4 differs from p.P4() only in rounding. The queries keep it so that their files stay the same to the bit.
func p4(p Particle) physics.Vector {
	var v fmom.PxPyPzE
	v.SetPtEtaPhiM(p.Pt, p.Eta, p.Phi, math.Abs(p.Mass))
	return physics.Vector{Px: v.Px(), Py: v.Py(), Pz: v.Pz(), E: v.E()}
}

// forPairs visits the pairs of opposite charge.
func forPairs(leptons []Lepton, visit func(i, j int, mass float64)) {
	if len(leptons) < 2 {
		return
	}
	p := make([]physics.Vector, 0, 8) // on the stack, unless there are more
	for _, l := range leptons {
		p = append(p, p4(l.Particle))
	}
	for i, j := range physics.Pairs(len(leptons)) {
		if leptons[i].Charge*leptons[j].Charge < 0 {
			visit(i, j, p[i].Add(p[j]).Mass())
		}
	}
}

func histogram(name, title, label string, low, high float64) core.Histogram {
	return core.Histogram{Name: name, Title: title, X: core.Axis{Label: label, Bins: 100, Low: low, High: high}}
}

const (
	metLabel   = "Missing transverse momentum [GeV]"
	jetPtLabel = "Jet pT [GeV]"
)
