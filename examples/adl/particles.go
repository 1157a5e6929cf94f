package adl

import (
	"math"

	"go-hep.org/x/hep/fmom"

	"github.com/athrun/athrun/core"
)

// Particle is filled from columns such as Jet_pt, Jet_eta, Jet_phi and Jet_mass.
type Particle struct{ Pt, Eta, Phi, Mass float64 }

// Lepton is a muon or an electron.
type Lepton struct {
	Particle
	Charge int
}

// MET is the missing transverse momentum, from MET_pt and MET_phi.
type MET struct{ Pt, Phi float64 }

// p4 is a four-vector. Unlike fmom's, it adds without allocating, and a kernel can use it.
type p4 struct{ x, y, z, e float64 }

func (p Particle) p4() p4 {
	var v fmom.PxPyPzE
	v.SetPtEtaPhiM(p.Pt, p.Eta, p.Phi, math.Abs(p.Mass))
	return p4{v.Px(), v.Py(), v.Pz(), v.E()}
}

func add(a, b p4) p4 { return p4{a.x + b.x, a.y + b.y, a.z + b.z, a.e + b.e} }

func mass(p p4) float64 { return math.Sqrt(max(0, p.e*p.e-(p.x*p.x+p.y*p.y+p.z*p.z))) }

// forPairs visits the pairs of opposite charge.
func forPairs(leptons []Lepton, visit func(i, j int, mass float64)) {
	if len(leptons) < 2 {
		return
	}
	p := make([]p4, 0, 8) // on the stack, unless there are more
	for _, l := range leptons {
		p = append(p, l.p4())
	}
	for i, a := range leptons {
		for j := i + 1; j < len(leptons); j++ {
			if a.Charge*leptons[j].Charge < 0 {
				visit(i, j, mass(add(p[i], p[j])))
			}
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
