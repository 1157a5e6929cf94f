package links

import (
	"math"

	"github.com/athrun/athrun/core"
)

func init() { core.Declare("EDM4hepExample", func() *trackErrors { return new(trackErrors) }) }

// A track has a stretch of the states that all the tracks of its collection share.
type track struct {
	Begin int `column:"trackStates_begin"`
	End   int `column:"trackStates_end"`
}

type trackState struct {
	Omega     float64
	CovMatrix struct{ Values [21]float64 } // the lower triangle, by rows
}

type trackErrors struct {
	core.Algorithm `doc:"In EDM4hep, the relative error of the curvature in each state of each track"`

	Tracks core.In[[]track]      `key:"TrackCollection"`
	States core.In[[]trackState] `key:"_TrackCollection_trackStates"`
	Errors core.Out[[][]float64] `key:"Track_omegaErrors"`
}

// Execute writes a list for each track.
func (a *trackErrors) Execute(evt *core.Event) error {
	const omegaVariance = 5
	tracks, states := a.Tracks.Get(evt), a.States.Get(evt)
	errors := make([][]float64, len(tracks))
	for i, t := range tracks {
		for _, s := range states[t.Begin:t.End] {
			errors[i] = append(errors[i], math.Sqrt(s.CovMatrix.Values[omegaVariance])/math.Abs(s.Omega))
		}
	}
	a.Errors.Put(evt, errors)
	return nil
}
