package ttbar

import (
	"fmt"
	"math"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/physics/correction"
)

func init() {
	core.Declare("VaryJets", func() *VaryJets { return &VaryJets{EtaBins: 10} })
	core.Declare("ElectronWeight", func() *ElectronWeight { return new(ElectronWeight) })
	core.Declare("BTagWeight", func() *BTagWeight { return new(BTagWeight) })
}

// directions has the order in which each pair of variations is declared.
var directions = []string{"up", "down"}

// VaryJets varies the jets' energy scale in bins of |eta|, and their resolution.
type VaryJets struct {
	core.Algorithm `doc:"varies the jets' energy scale in bins of |eta|, and their resolution"`

	Jet     core.VariedSlice[Jet]
	GenPt   core.In[[]float64] `key:"Jet_genPt"`
	EtaBins int                `doc:"bins up to |eta| = 2.4, each with its own uncertainty"`
}

// Validate declares two variations for each bin, and then one for the resolution.
func (a *VaryJets) Validate() error {
	for bin := range a.EtaBins {
		a.Jet.Declare(fmt.Sprintf("jes_%d_up", bin), fmt.Sprintf("jes_%d_down", bin))
	}
	a.Jet.Declare("jer_up")
	return nil
}

// Execute changes each jet in the variations that concern it.
func (a *VaryJets) Execute(evt *core.Event) error {
	generated, smeared := a.GenPt.Get(evt), a.Jet.Edit(evt, 2*a.EtaBins)
	for i, jet := range a.Jet.Get(evt) {
		if bin := int(math.Abs(jet.Eta) / (2.4 / float64(a.EtaBins))); bin < a.EtaBins {
			a.Jet.Edit(evt, 2*bin)[i].Pt *= 1.03
			a.Jet.Edit(evt, 2*bin+1)[i].Pt *= 0.97
		}
		smeared[i].Pt = generated[i] + 1.1*(jet.Pt-generated[i])
	}
	return nil
}

// ElectronWeight weighs an event by the efficiency of its electron.
type ElectronWeight struct {
	core.Algorithm `doc:"weighs an event by the scale factor of its electron, and varies that"`

	GoodElectrons core.In[[]Electron]
	Factor        correction.Func3[string, float64, float64] `doc:"of direction, eta and pt"`
	ElectronSF    core.Weight
}

// Validate declares the variations.
func (a *ElectronWeight) Validate() error {
	a.ElectronSF.Declare("electron_up", "electron_down")
	return nil
}

// Execute leaves the factor at 1 if the event's one lepton is a muon.
func (a *ElectronWeight) Execute(evt *core.Event) error {
	for _, e := range a.GoodElectrons.Get(evt) {
		a.ElectronSF.Put(evt, a.Factor.Eval("nominal", e.Eta, e.Pt))
		for v := range a.ElectronSF.Wanted(evt) {
			a.ElectronSF.PutVariation(evt, v, a.Factor.Eval(directions[v], e.Eta, e.Pt))
		}
	}
	return nil
}

// BTagWeight varies an event's weight by the b-tagging efficiency of each of its first four jets.
type BTagWeight struct {
	core.Algorithm `doc:"varies an event's weight by the b-tagging efficiency of each of its first four jets"`

	GoodJets core.In[[]Jet]
	Factor   correction.Func2[string, float64] `doc:"of direction and pt"`
	BTagSF   core.Weight
}

// Validate declares two variations for each jet.
func (a *BTagWeight) Validate() error {
	for jet := range 4 {
		a.BTagSF.Declare(fmt.Sprintf("btag_%d_up", jet), fmt.Sprintf("btag_%d_down", jet))
	}
	return nil
}

// Execute leaves the nominal factor at 1.
func (a *BTagWeight) Execute(evt *core.Event) error {
	for v := range a.BTagSF.Wanted(evt) {
		a.BTagSF.PutVariation(evt, v, a.Factor.Eval(directions[v%2], a.GoodJets.Get(evt)[v/2].Pt))
	}
	return nil
}
