package adl

import (
	"math"

	"github.com/athrun/athrun/core"
)

func init() {
	core.Declare("ADLQuery7", func() *query7 {
		return &query7{Hist: histogram("q7", "Jets above 30 GeV with no lepton near", "Sum of pT [GeV]", 15, 200)}
	})
	core.Declare("ADLQuery8", func() *query8 {
		return &query8{Hist: histogram("q8", "The leading lepton outside the Z pair", "Transverse mass with the missing momentum [GeV]", 0, 200)}
	})
}

// query7 plots the summed pt of the jets above 30 GeV that have no lepton above 10 GeV within 0.4.
type query7 struct {
	core.Algorithm `doc:"ADL query 7: the summed pt of jets with no lepton near"`

	Jets      core.In[[]Particle] `key:"Jet"`
	Muons     core.In[[]Lepton]   `key:"Muon"`
	Electrons core.In[[]Lepton]   `key:"Electron"`
	Hist      core.Histogram
}

// Execute selects the event and fills the histogram.
func (a *query7) Execute(evt *core.Event) error {
	sum := 0.0
	for _, jet := range a.Jets.Get(evt) {
		if jet.Pt > 30 && !near(jet, a.Muons.Get(evt)) && !near(jet, a.Electrons.Get(evt)) {
			sum += jet.Pt
		}
	}
	if sum == 0 {
		return evt.Reject()
	}
	a.Hist.Fill(evt, sum)
	return nil
}

func near(jet Particle, leptons []Lepton) bool {
	for _, l := range leptons {
		if l.Pt > 10 && jet.DeltaR(l.Particle) < 0.4 {
			return true
		}
	}
	return false
}

// query8 takes, of three or more leptons, the pair of one flavour and opposite charge that is nearest
// the Z mass. It plots the transverse mass of the missing momentum and the leading other lepton.
type query8 struct {
	core.Algorithm `doc:"ADL query 8: the transverse mass of the leading lepton outside the Z pair"`

	Muons     core.In[[]Lepton] `key:"Muon"`
	Electrons core.In[[]Lepton] `key:"Electron"`
	MET       core.In[MET]      `key:"MET"`
	Hist      core.Histogram
}

// Execute selects the event and fills the histogram.
func (a *query8) Execute(evt *core.Event) error {
	const zMass = 91.2
	flavours := [2][]Lepton{a.Muons.Get(evt), a.Electrons.Get(evt)}
	if len(flavours[0])+len(flavours[1]) < 3 {
		return evt.Reject()
	}
	var first, second, other *Lepton
	nearest := math.Inf(1)
	for _, leptons := range flavours {
		forPairs(leptons, func(i, j int, mass float64) {
			if distance := math.Abs(mass - zMass); distance < nearest {
				nearest, first, second = distance, &leptons[i], &leptons[j]
			}
		})
	}
	if first == nil {
		return evt.Reject()
	}
	for _, leptons := range flavours {
		for i := range leptons {
			if l := &leptons[i]; l != first && l != second && (other == nil || l.Pt > other.Pt) {
				other = l
			}
		}
	}
	met := a.MET.Get(evt)
	a.Hist.Fill(evt, math.Sqrt(2*other.Pt*met.Pt*(1-math.Cos(met.Phi-other.Phi))))
	return nil
}
