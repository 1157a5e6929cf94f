package adl

import (
	"math"

	"github.com/athrun/athrun/core"
)

func init() {
	core.Declare("ADLQuery1", func() *query1 { return &query1{Hist: histogram("q1", "All events", metLabel, 0, 200)} })
	core.Declare("ADLQuery2", func() *query2 { return &query2{Hist: histogram("q2", "All jets", jetPtLabel, 15, 60)} })
	core.Declare("ADLQuery3", func() *query3 { return &query3{Hist: histogram("q3", "Jets with |eta| < 1", jetPtLabel, 15, 60)} })
	core.Declare("ADLQuery4", func() *query4 {
		return &query4{Hist: histogram("q4", "Events with two jets above 40 GeV", metLabel, 0, 200)}
	})
	core.Declare("ADLQuery5", func() *query5 {
		return &query5{Hist: histogram("q5", "Events with a muon pair of 60 to 120 GeV", metLabel, 0, 200)}
	})
}

// query1 plots the missing transverse momentum of all events. It reads one flat column.
type query1 struct {
	core.Algorithm `doc:"ADL query 1: the missing momentum of all events"`

	MET  core.In[float64] `key:"MET_pt"`
	Hist core.Histogram
}

// Execute fills the histogram.
func (a *query1) Execute(evt *core.Event) error {
	a.Hist.Fill(evt, a.MET.Get(evt))
	return nil
}

// query2 plots the pt of all jets. It reads one column that has a list in each event.
type query2 struct {
	core.Algorithm `doc:"ADL query 2: the pt of all jets"`

	Pt   core.In[[]float64] `key:"Jet_pt"`
	Hist core.Histogram
}

// Execute fills the histogram.
func (a *query2) Execute(evt *core.Event) error {
	for _, pt := range a.Pt.Get(evt) {
		a.Hist.Fill(evt, pt)
	}
	return nil
}

// query3 plots the pt of central jets. It reads several columns as one collection.
type query3 struct {
	core.Algorithm `doc:"ADL query 3: the pt of central jets"`

	Jets core.In[[]Particle] `key:"Jet"`
	Hist core.Histogram
}

// Execute fills the histogram.
func (a *query3) Execute(evt *core.Event) error {
	for _, jet := range a.Jets.Get(evt) {
		if math.Abs(jet.Eta) < 1 {
			a.Hist.Fill(evt, jet.Pt)
		}
	}
	return nil
}

// query4 plots the missing transverse momentum of events with at least two jets above 40 GeV.
type query4 struct {
	core.Algorithm `doc:"ADL query 4: the missing momentum of events with two jets above 40 GeV"`

	Jets core.In[[]Particle] `key:"Jet"`
	MET  core.In[MET]        `key:"MET"`
	Hist core.Histogram
}

// Execute selects the event and fills the histogram.
func (a *query4) Execute(evt *core.Event) error {
	hard := 0
	for _, jet := range a.Jets.Get(evt) {
		if jet.Pt > 40 {
			hard++
		}
	}
	if hard < 2 {
		return evt.Reject()
	}
	a.Hist.Fill(evt, a.MET.Get(evt).Pt)
	return nil
}

// query5 plots the missing transverse momentum of events with a pair of muons near the Z mass.
type query5 struct {
	core.Algorithm `doc:"ADL query 5: the missing momentum of events with a muon pair near the Z mass"`

	Muons core.In[[]Lepton] `key:"Muon"`
	MET   core.In[MET]      `key:"MET"`
	Hist  core.Histogram
}

// Execute selects the event and fills the histogram.
func (a *query5) Execute(evt *core.Event) error {
	found := false
	forPairs(a.Muons.Get(evt), func(_, _ int, mass float64) { found = found || 60 < mass && mass < 120 })
	if !found {
		return evt.Reject()
	}
	a.Hist.Fill(evt, a.MET.Get(evt).Pt)
	return nil
}
