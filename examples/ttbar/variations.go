package ttbar

import (
	"fmt"
	"math"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/physics/correction"
)

func init() {
	core.Declare("VaryJets", func() *VaryJets { return &VaryJets{EtaBins: 10} })
	core.Declare("ScaleFactors", func() *ScaleFactors { return new(ScaleFactors) })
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

// ScaleFactors weighs an event by the efficiency of its electron, and varies that and the efficiency of b-tagging.
type ScaleFactors struct {
	core.Algorithm `doc:"weighs an event by its electron's scale factor, and varies that and those of its first four jets"`

	GoodElectrons      core.In[[]Electron]
	GoodJets           core.In[[]Jet]
	Electron           correction.Func3[string, float64, float64] `doc:"the factor by direction, eta and pt"`
	BTag               correction.Func2[string, float64]          `doc:"the factor by direction and pt"`
	ElectronSF, BTagSF core.Weight
}

// Validate declares two variations for the electron, and two for each jet.
func (a *ScaleFactors) Validate() error {
	a.ElectronSF.Declare("electron_up", "electron_down")
	for jet := range 4 {
		a.BTagSF.Declare(fmt.Sprintf("btag_%d_up", jet), fmt.Sprintf("btag_%d_down", jet))
	}
	return nil
}

// Execute leaves the nominal b-tagging factor at 1, and the electron's too if the one lepton is a muon.
func (a *ScaleFactors) Execute(evt *core.Event) error {
	for _, e := range a.GoodElectrons.Get(evt) {
		a.ElectronSF.Put(evt, a.Electron.Eval("nominal", e.Eta, e.Pt))
		for v := range a.ElectronSF.Wanted(evt) {
			a.ElectronSF.PutVariation(evt, v, a.Electron.Eval(directions[v], e.Eta, e.Pt))
		}
	}
	for v := range a.BTagSF.Wanted(evt) {
		a.BTagSF.PutVariation(evt, v, a.BTag.Eval(directions[v%2], a.GoodJets.Get(evt)[v/2].Pt))
	}
	return nil
}
