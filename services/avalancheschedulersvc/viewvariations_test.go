package avalancheschedulersvc_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/services/internal/jobtest"
)

func init() {
	axis := core.Axis{Bins: 20, High: 20}
	core.Declare("DrawJets", func() *drawJets { return new(drawJets) })
	core.Declare("VaryList", func() *varyList { return new(varyList) })
	core.Declare("WeighEvent", func() *weighEvent { return new(weighEvent) })
	core.Declare("FewJets", func() *fewJets { return new(fewJets) })
	core.Declare("SplitJet", func() *splitJet { return &splitJet{Pt: core.Histogram{X: axis}} })
	core.Declare("CutPart", func() *cutPart { return &cutPart{Pt: core.Histogram{X: axis}} })
	core.Declare("SumJets", func() *sumJets { return &sumJets{Sum: core.Histogram{X: axis}} })
}

// shifted is what the variation "jets" does. It leaves some events alone, and adds a jet to others.
func shifted(evt *core.Event, jets []float64) []float64 {
	if evt.Entry()%3 == 0 {
		return jets
	}
	varied := slices.Clone(jets)
	for i := range varied {
		varied[i] += 2
	}
	if evt.Entry()%3 == 1 {
		return append(varied, 9)
	}
	return varied[:len(varied)/2]
}

// drawJets can also make the nominal what a variation would.
type drawJets struct {
	core.Algorithm
	Jets      core.Out[[]float64]
	Threshold core.Out[float64]
	As        string
}

func (a *drawJets) Execute(evt *core.Event) error {
	jets, threshold := make([]float64, evt.Random().IntN(7)), 2.0
	for i := range jets {
		jets[i] = float64(evt.Random().IntN(12))
	}
	switch a.As {
	case "jets":
		jets = shifted(evt, jets)
	case "threshold":
		threshold = 4
	}
	a.Jets.Put(evt, jets)
	a.Threshold.Put(evt, threshold)
	return nil
}

type varyList struct {
	core.Algorithm
	Jets      core.Varied[[]float64]
	Threshold core.Varied[float64]
}

func (a *varyList) Validate() error {
	a.Jets.Declare("jets")
	a.Threshold.Declare("threshold")
	return nil
}

func (a *varyList) Execute(evt *core.Event) error {
	a.Jets.Put(evt, 0, shifted(evt, a.Jets.Get(evt)))
	a.Threshold.Put(evt, 0, 4)
	return nil
}

type weighEvent struct {
	core.Algorithm
	Weight core.Weight
	As     string
}

func (a *weighEvent) Validate() error {
	a.Weight.Declare("weight")
	return nil
}

func (a *weighEvent) Execute(evt *core.Event) error {
	nominal, varied := 0.5, float64(evt.Entry()%4)
	if a.As == "weight" {
		nominal = varied
	}
	a.Weight.Put(evt, nominal)
	a.Weight.PutVariation(evt, 0, varied)
	return nil
}

type fewJets struct {
	core.Algorithm
	Jets core.In[[]float64]
}

func (a *fewJets) Execute(evt *core.Event) error {
	if len(a.Jets.Get(evt)) > 4 {
		return evt.Reject()
	}
	return nil
}

type splitJet struct {
	core.Algorithm
	Jet   core.In[float64]
	Parts core.Out[[]float64]
	Pt    core.Histogram
}

func (a *splitJet) Execute(evt *core.Event) error {
	pt, share := a.Jet.Get(evt), evt.Random().Float64()
	delay(evt)
	a.Pt.Fill(evt, pt)
	a.Parts.Put(evt, []float64{share * pt, (1 - share) * pt})
	return nil
}

type cutPart struct {
	core.Algorithm
	Part, Threshold core.In[float64]
	Pt              core.Histogram
}

func (a *cutPart) Execute(evt *core.Event) error {
	if a.Part.Get(evt) < a.Threshold.Get(evt) {
		return evt.Reject()
	}
	a.Pt.Fill(evt, a.Part.Get(evt))
	return nil
}

type sumJets struct {
	core.Algorithm
	Jets core.Gather[float64] `key:"Jet"`
	Sum  core.Histogram
}

func (a *sumJets) Execute(evt *core.Event) error {
	sum := 0.0
	for _, pt := range a.Jets.Passed(evt) {
		sum += pt / 3
	}
	a.Sum.Fill(evt, sum)
	return nil
}

// Each variation of a job with nested views must equal a job whose nominal is varied in the same way.
func TestViewsInVariations(t *testing.T) {
	const job = `
ApplicationMgr: {TopAlg: [Sequencer/All], EvtMax: 300}
All: {Sequential: true, Members: [DrawJets, VaryList, WeighEvent, FewJets, EventViews/InJets, SumJets]}
InJets: {ForEach: Jets, As: Jet, Run: Sequencer/PerJet}
PerJet: {Members: [SplitJet, EventViews/InParts]}
InParts: {ForEach: Parts, As: Part, Run: CutPart}
EventDataSvc: {MaxViews: 12}
`
	together := jobtest.Job{YAML: job}.Run(t, jobtest.Threads(4)).Succeeded(t)
	for _, variation := range []string{"", "jets", "threshold", "weight"} {
		alone := jobtest.Job{YAML: job}.Run(t, "VariationSvc.Run=[]", "DrawJets.As='"+variation+"'", "WeighEvent.As='"+variation+"'").Succeeded(t)
		for _, name := range []string{"SplitJet.Pt", "CutPart.Pt", "SumJets.Sum"} {
			want, part := alone.Histograms[name], name
			if variation != "" {
				part += "_" + variation
			}
			if got := together.Histograms[part]; !slices.ContainsFunc(want.Counts, func(c float64) bool { return c > 5 }) || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("%s is %v, want %v", part, got, want)
			}
		}
		if got, want := together.Algorithms["CutPart"], alone.Algorithms["CutPart"]; variation == "" && (got.Executed != want.Executed || got.Passed != want.Passed || got.Repeated == 0) {
			t.Errorf("CutPart has %+v with variations, and %+v without", got, want)
		}
	}
}
