package tracking

import (
	"math"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/kernel/kmath"
)

func init() {
	core.Declare("GatherTracks", func() *gatherAlg { return &gatherAlg{} })
	core.Declare("IsolatedTracks", func() *isolationAlg { return &isolationAlg{MinPt: 7, MaxIsolation: 0.6, MinTracks: 2} })
	core.Declare("PlotLeaders", func() *leaderPlots {
		return &leaderPlots{
			Pt:        core.Histogram{Name: "leader_pt", Title: "Leading tracks of accepted events", X: core.Axis{Label: "pT [GeV]", Bins: 60, High: 30}},
			Isolation: core.Histogram{Name: "leader_isolation", Title: "Their isolation", X: core.Axis{Label: "pT nearby / own pT", Bins: 50, High: 2.5}},
		}
	})
}

// leader is the stiff track that a region was made for.
type leader struct {
	pt float32
	// isolation is the pT of the other tracks near it, over its own.
	isolation float32
}

// gatherAlg brings the views' results back to the event.
type gatherAlg struct {
	core.Algorithm `doc:"gathers the tracks of each region, and finds the leading one and its isolation"`

	Regions core.In[[]region]    `key:"Regions"`
	Tracks  core.Gather[[]track] `key:"Tracks"`
	Leaders core.Out[[]leader]   `key:"Leaders"`

	BarrelSvc geometry `use:"BarrelSvc"`
}

func (a *gatherAlg) Execute(evt *core.Event) error {
	regions := a.Regions.Get(evt)
	var leaders []leader
	for i, tracks := range a.Tracks.All(evt) {
		leaders = appendLeader(leaders, tracks, regions[i], a.BarrelSvc.barrel().bend)
	}
	a.Leaders.Put(evt, leaders)
	return nil
}

// appendLeader adds the stiffest track that points where the region does, if there is one.
func appendLeader(leaders []leader, tracks []track, within region, bend float32) []leader {
	const match, cone = 0.02, 0.2
	var pt, inCone float32
	stretch := kmath.Sqrt(1 + within.slope*within.slope) // turns a small change of slope into one of pseudorapidity
	for i := range tracks {
		t := &tracks[i]
		if t.freedom == 0 {
			continue
		}
		distance := math.Hypot(float64(wrap(t.value.phi-within.phi)), float64((t.value.slope-within.slope)/stretch))
		own := bend / kmath.Abs(t.value.curvature)
		if distance < match {
			pt = max(pt, own)
		}
		if distance < cone {
			inCone += own
		}
	}
	if pt == 0 {
		return leaders
	}
	return append(leaders, leader{pt, (inCone - pt) / pt})
}

// isolationAlg is the decision of a trigger's second step.
type isolationAlg struct {
	core.Algorithm `doc:"passes events with enough stiff and isolated tracks"`

	Leaders core.In[[]leader] `key:"Leaders"`

	MinPt        float32 `doc:"least transverse momentum of a track, in GeV"`
	MaxIsolation float32 `doc:"most transverse momentum near a track, as a share of its own"`
	MinTracks    int     `doc:"fewest such tracks with which an event passes"`
}

func (a *isolationAlg) Execute(evt *core.Event) error {
	n := 0
	for _, l := range a.Leaders.Get(evt) {
		if l.pt >= a.MinPt && l.isolation <= a.MaxIsolation {
			n++
		}
	}
	if n < a.MinTracks {
		return evt.Reject()
	}
	return nil
}

type leaderPlots struct {
	core.Algorithm `doc:"histograms the leading track of each region"`

	Leaders       core.In[[]leader] `key:"Leaders"`
	Pt, Isolation core.Histogram
}

func (a *leaderPlots) Execute(evt *core.Event) error {
	for _, l := range a.Leaders.Get(evt) {
		a.Pt.Fill(evt, float64(l.pt))
		a.Isolation.Fill(evt, float64(l.isolation))
	}
	return nil
}
