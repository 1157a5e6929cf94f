package dimuon

import "github.com/athrun/athrun/core"

func init() {
	core.Declare("CartesianDimuon", func() *cartesianAlg { return &cartesianAlg{Spectrum: newSpectrum()} })
	core.Declare("PairedDimuon", func() *pairedAlg { return &pairedAlg{Spectrum: newSpectrum()} })
}

// CartesianMuon is filled from the columns Muon_Px, Muon_Py, Muon_Pz, Muon_E and Muon_Charge.
type CartesianMuon struct {
	Momentum
	Charge int
}

// cartesianAlg is Dimuon for files that store the components of each momentum.
type cartesianAlg struct {
	core.Algorithm `doc:"Dimuon for files that store px, py, pz and E"`

	Muons    core.In[[]CartesianMuon] `key:"Muon"`
	Mass     core.Out[float64]        `key:"DimuonMass"`
	Spectrum core.Histogram           `doc:"the histogram of the pairs' masses"`
}

// Execute selects the event and fills the histogram.
func (a *cartesianAlg) Execute(evt *core.Event) error {
	muons := a.Muons.Get(evt)
	if len(muons) != 2 || muons[0].Charge*muons[1].Charge >= 0 {
		return evt.Reject()
	}
	mass := muons[0].Add(muons[1].Momentum).Mass()
	a.Mass.Put(evt, mass)
	a.Spectrum.Fill(evt, mass)
	return nil
}

// PairedMuon is one muon of a row. Under the key "*1" it is filled from px1, py1, pz1, E1 and Q1.
type PairedMuon struct {
	Momentum
	Charge int `column:"Q"`
}

// pairedAlg is Dimuon for tables with two muons in each row, such as CMS's CSV files.
type pairedAlg struct {
	core.Algorithm `doc:"Dimuon for tables with two muons in each row"`

	First    core.In[PairedMuon] `key:"*1"`
	Second   core.In[PairedMuon] `key:"*2"`
	Mass     core.Out[float64]   `key:"DimuonMass"`
	Spectrum core.Histogram      `doc:"the histogram of the pairs' masses"`
}

// Execute selects the event and fills the histogram.
func (a *pairedAlg) Execute(evt *core.Event) error {
	first, second := a.First.Get(evt), a.Second.Get(evt)
	if first.Charge*second.Charge >= 0 {
		return evt.Reject()
	}
	mass := first.Add(second.Momentum).Mass()
	a.Mass.Put(evt, mass)
	a.Spectrum.Fill(evt, mass)
	return nil
}
