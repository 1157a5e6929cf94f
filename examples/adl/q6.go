package adl

import (
	"fmt"
	"math"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics"
)

func init() {
	const title = "The three jets nearest the top mass"
	core.Declare("ADLQuery6", func() *query6 {
		return &query6{
			PtHist:   histogram("q6a", title, "pT of their sum [GeV]", 0, 200),
			BTagHist: histogram("q6b", title, "Their largest b-tag value", 0, 1),
		}
	})
}

// query6 finds the three jets whose mass is nearest that of the top quark, and plots the pt of their
// sum and their largest b-tag value. The search is a kernel, so it can run on a GPU.
type query6 struct {
	core.Algorithm `doc:"ADL query 6: the three jets nearest the top mass, found by a kernel"`

	Jets             core.In[[]Particle] `key:"Jet"`
	BTag             core.In[[]float64]  `key:"Jet_btag"`
	PtHist, BTagHist core.Histogram

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

// A trijet is three jets, their pt, and how far their mass is from the one sought.
type trijet struct {
	distance, pt float64
	i, j, k      int
}

// nearestTrijet finds the best of the combinations that start with jet i.
//
//athrun:kernel
func nearestTrijet(i int, best []trijet, jets []physics.Vector, target float64) {
	found := trijet{distance: math.MaxFloat64}
	for j := i + 1; j < len(jets); j++ {
		pair := jets[i].Add(jets[j])
		for k := j + 1; k < len(jets); k++ {
			sum := pair.Add(jets[k])
			if distance := math.Abs(sum.Mass() - target); distance < found.distance {
				found = trijet{distance, sum.Pt(), i, j, k}
			}
		}
	}
	best[i] = found
}

// Execute selects the event and fills the histograms.
func (a *query6) Execute(evt *core.Event) error {
	const topMass = 172.5
	jets, btag := a.Jets.Get(evt), a.BTag.Get(evt)
	if len(btag) != len(jets) {
		return fmt.Errorf("%s has %d values for %d jets", a.BTag.Key(), len(btag), len(jets))
	}
	if len(jets) < 3 {
		return evt.Reject()
	}
	momenta, best := kernel.MakeUnzeroed[physics.Vector](evt, len(jets)), kernel.MakeUnzeroed[trijet](evt, len(jets)-2)
	p, err := momenta.Host(evt)
	if err != nil {
		return err
	}
	for i, jet := range jets {
		p[i] = jet.P4()
	}
	if err := a.KernelRunnerSvc.Execute(evt, nearestTrijetTask(best.Len(), best, momenta, topMass)); err != nil {
		return err
	}
	candidates, err := best.Host(evt)
	if err != nil {
		return err
	}
	top := candidates[0]
	for _, c := range candidates {
		if c.distance < top.distance {
			top = c
		}
	}
	a.PtHist.Fill(evt, top.pt)
	a.BTagHist.Fill(evt, max(btag[top.i], btag[top.j], btag[top.k]))
	return nil
}
