package links

import "github.com/athrun/athrun/core"

func init() { core.Declare("DelphesExample", func() *chargedFraction { return new(chargedFraction) }) }

type jet struct {
	PT float64
	// A TRefArray has the fUniqueID of each object that it refers to, in whichever collection that is.
	Constituents struct{ Refs []uint32 }
}

type flowTrack struct {
	ID uint32 `column:"fUniqueID"`
	PT float64
}

type chargedFraction struct {
	core.Algorithm `doc:"In Delphes, the share of each jet's transverse momentum that its tracks carry"`

	Jets     core.In[[]jet]       `key:"Jet"`
	Tracks   core.In[[]flowTrack] `key:"EFlowTrack"`
	Fraction core.Out[[]float64]  `key:"Jet_chargedFraction"`
}

// Execute sums the constituents that are tracks.
func (a *chargedFraction) Execute(evt *core.Event) error {
	pt := map[uint32]float64{}
	for _, t := range a.Tracks.Get(evt) {
		pt[t.ID] = t.PT
	}
	var fractions []float64
	for _, j := range a.Jets.Get(evt) {
		charged := 0.0
		for _, id := range j.Constituents.Refs {
			charged += pt[id]
		}
		fractions = append(fractions, charged/j.PT)
	}
	a.Fraction.Put(evt, fractions)
	return nil
}
