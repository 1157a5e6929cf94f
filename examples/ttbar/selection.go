package ttbar

import (
	"math"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/physics"
)

func init() {
	core.Declare("OneLepton", func() *OneLepton { return new(OneLepton) })
	core.Declare("FourJets", func() *FourJets { return new(FourJets) })
	core.Declare("TopRegions", func() *TopRegions { return new(TopRegions) })
}

// Electron is read from the columns Electron_pt and so on.
type Electron struct {
	Pt, Eta, Sip3d float64
	CutBased       int
}

func (e Electron) good() bool {
	return e.Pt > 30 && math.Abs(e.Eta) < 2.1 && e.CutBased == 4 && e.Sip3d < 4
}

// Muon is read from the columns Muon_pt and so on.
type Muon struct {
	Pt, Eta, Sip3d float64
	Isolation      float64 `column:"pfRelIso04_all"`
	TightID        bool
}

func (m Muon) good() bool {
	return m.Pt > 30 && math.Abs(m.Eta) < 2.1 && m.TightID && m.Sip3d < 4 && m.Isolation < 0.15
}

// Jet is read from the columns Jet_pt and so on.
type Jet struct {
	physics.Particle
	BTag  float64 `column:"btagCSVV2"`
	JetID int
}

func (j Jet) good() bool   { return j.Pt > 30 && math.Abs(j.Eta) < 2.4 && j.JetID >= 4 }
func (j Jet) tagged() bool { return j.BTag > 0.5 }

// OneLepton passes the events with exactly one good electron or muon.
type OneLepton struct {
	core.Algorithm `doc:"passes the events with exactly one good electron or muon"`

	Electron      core.In[[]Electron]
	Muon          core.In[[]Muon]
	GoodElectrons core.Out[[]Electron]
}

// Execute puts the good electrons.
func (a *OneLepton) Execute(evt *core.Event) error {
	electrons := physics.Select(a.Electron.Get(evt), Electron.good)
	if len(electrons)+physics.Count(a.Muon.Get(evt), Muon.good) != 1 {
		return evt.Reject()
	}
	a.GoodElectrons.Put(evt, electrons)
	return nil
}

// FourJets passes the events with at least four good jets.
type FourJets struct {
	core.Algorithm `doc:"passes the events with at least four good jets"`

	Jet      core.In[[]Jet]
	GoodJets core.Out[[]Jet]
}

// Execute puts the good jets.
func (a *FourJets) Execute(evt *core.Event) error {
	jets := a.Jet.Get(evt)
	if physics.Count(jets, Jet.good) < 4 {
		return evt.Reject()
	}
	a.GoodJets.Put(evt, physics.Select(jets, Jet.good))
	return nil
}

// TopRegions fills one histogram for events with one b-tagged jet, and another for those with more.
type TopRegions struct {
	core.Algorithm `doc:"fills the jets' summed pt for one b-tag, and the top quark's mass for more"`

	GoodJets core.In[[]Jet]
	HT       core.Histogram `doc:"the summed pt of the jets, with one b-tag"`
	Mass     core.Histogram `doc:"the mass of the top candidate, with more"`
}

// Execute fills the histogram of the event's region.
func (a *TopRegions) Execute(evt *core.Event) error {
	jets := a.GoodJets.Get(evt)
	switch tags := physics.Count(jets, Jet.tagged); {
	case tags == 1:
		a.HT.Fill(evt, physics.SumPt(jets))
	case tags > 1:
		a.Mass.Fill(evt, topCandidate(jets).Mass())
	}
	return nil
}

// topCandidate is the three-jet system of largest pt among those with a tagged jet.
func topCandidate(jets []Jet) (top physics.Vector) {
	momenta := physics.AppendP4(make([]physics.Vector, 0, 16), jets)
	for t := range physics.Triples(len(jets)) {
		if sum := t.Sum(momenta); sum.Pt() > top.Pt() && (jets[t.I].tagged() || jets[t.J].tagged() || jets[t.K].tagged()) {
			top = sum
		}
	}
	return top
}
