package adl

import (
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

// forPairs visits the pairs of opposite charge.
func forPairs(leptons []Lepton, visit func(i, j int, mass float64)) {
	if len(leptons) < 2 {
		return
	}
	p := physics.AppendP4(make([]physics.Vector, 0, 8), leptons)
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
