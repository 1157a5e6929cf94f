// Package jettagging has what surrounds the built-in algorithm Inference in joboptions/jet_tagging.yaml:
// made-up jets to tag, and histograms of their scores. train.py has made the network, tagger.onnx.
package jettagging

import (
	"math/rand/v2"

	"github.com/athrun/athrun/core"
)

func init() {
	core.Declare("ToyJets", func() *toyJets { return new(toyJets) })
	core.Declare("TagScores", func() *tagScores {
		axis := core.Axis{Label: "b-tagging score", Bins: 20, Low: 0, High: 1}
		return &tagScores{
			OfB:      core.Histogram{Name: "score_of_b_jets", Title: "Toy b jets", X: axis},
			OfOthers: core.Histogram{Name: "score_of_other_jets", Title: "Toy light and charm jets", X: axis},
		}
	})
}

// The flavours.
const (
	light int32 = iota
	charm
	bottom
)

// toyJets is no simulation of any detector. Some of a heavy jet's tracks miss the collision point.
type toyJets struct {
	core.Algorithm `doc:"makes up light, charm and b jets, with their tracks"`

	Flavour core.Out[[]int32]     `key:"Jet_flavour" doc:"0 for light, 1 for charm, 2 for b"`
	D0      core.Out[[][]float32] `key:"Jet_track_d0" doc:"each track's transverse impact parameter, over its error"`
	Z0      core.Out[[][]float32] `key:"Jet_track_z0" doc:"the same along the beam"`
	Share   core.Out[[][]float32] `key:"Jet_track_share" doc:"each track's share of its jet's momentum"`
}

func (a *toyJets) Execute(evt *core.Event) error {
	rng := evt.Random()
	jets := rng.IntN(9)
	flavours, d0, z0, share := make([]int32, jets), make([][]float32, jets), make([][]float32, jets), make([][]float32, jets)
	for jet := range jets {
		flavours[jet] = rng.Int32N(3)
		d0[jet], z0[jet], share[jet] = toyTracks(rng, flavours[jet])
	}
	a.Flavour.Put(evt, flavours)
	a.D0.Put(evt, d0)
	a.Z0.Put(evt, z0)
	a.Share.Put(evt, share)
	return nil
}

// toyTracks starts with those from the decay of a heavy hadron.
func toyTracks(rng *rand.Rand, flavour int32) (d0, z0, share []float32) {
	fromDecay := [...]int{light: 0, charm: 2, bottom: 4}[flavour]
	flight, tracks := rng.ExpFloat64()*float64(fromDecay), 4+rng.IntN(16)
	for track := range tracks {
		miss, mean := 0.0, 1/float64(tracks)
		if track < fromDecay {
			miss, mean = flight*rng.ExpFloat64(), 0.6/float64(fromDecay)
		}
		d0 = append(d0, float32(miss+rng.NormFloat64()))
		z0 = append(z0, float32((1+miss/2)*rng.NormFloat64()))
		share = append(share, float32(2*mean*rng.Float64()))
	}
	return d0, z0, share
}

type tagScores struct {
	core.Algorithm `doc:"plots a tagger's scores for b jets and for the others"`

	Flavour       core.In[[]int32]   `key:"Jet_flavour"`
	Score         core.In[[]float32] `key:"Jet_b"`
	OfB, OfOthers core.Histogram
}

func (a *tagScores) Execute(evt *core.Event) error {
	scores := a.Score.Get(evt)
	for jet, flavour := range a.Flavour.Get(evt) {
		if flavour == bottom {
			a.OfB.Fill(evt, float64(scores[jet]))
		} else {
			a.OfOthers.Fill(evt, float64(scores[jet]))
		}
	}
	return nil
}
