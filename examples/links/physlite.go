package links

import (
	"fmt"
	"math"

	"github.com/athrun/athrun/core"
)

func init() { core.Declare("PHYSLITEExample", func() *electronTracks { return new(electronTracks) }) }

// elementLink is the hash of a container's name, or 0 if the link leads nowhere, and a place in that container.
type elementLink struct {
	Key   uint32 `column:"m_persKey"`
	Index uint32 `column:"m_persIndex"`
}

type electron struct {
	TrackParticleLinks []elementLink // the best track is the first
}

type trackParticle struct {
	D0        float64
	Variances []float64 `column:"definingParametersCovMatrixDiag"` // that of D0 is the first
}

type electronTracks struct {
	core.Algorithm `doc:"In PHYSLITE, the significance of the impact parameter of each electron's track"`

	Electrons    core.In[[]electron]      `key:"AnalysisElectronsAuxDyn"`
	Tracks       core.In[[]trackParticle] `key:"GSFTrackParticlesAuxDyn"`
	Significance core.Out[[]float64]      `key:"Electron_d0Significance"`
}

// Execute gives NaN for an electron whose track was not kept.
func (a *electronTracks) Execute(evt *core.Event) error {
	tracks := a.Tracks.Get(evt)
	var significances []float64
	for _, e := range a.Electrons.Get(evt) {
		significance := math.NaN()
		if len(e.TrackParticleLinks) > 0 && e.TrackParticleLinks[0].Key != 0 {
			i := int(e.TrackParticleLinks[0].Index)
			if i >= len(tracks) {
				return fmt.Errorf("an electron has track %d of %d", i, len(tracks))
			}
			significance = tracks[i].D0 / math.Sqrt(tracks[i].Variances[0])
		}
		significances = append(significances, significance)
	}
	a.Significance.Put(evt, significances)
	return nil
}
