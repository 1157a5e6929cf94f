package tracking

import (
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/kmath"
)

func init() {
	pull := func(name, of string) core.Histogram {
		return core.Histogram{Name: "pull_" + name, Title: "Pull of " + of, X: core.Axis{Label: "(fitted - true) / error", Bins: 100, Low: -5, High: 5}}
	}
	core.Declare("CheckTracks", func() *checkAlg {
		return &checkAlg{
			Pt:            core.Histogram{Name: "pt", Title: "Fitted tracks", X: core.Axis{Label: "pT [GeV]", Bins: 100, High: 5}},
			Chi2:          core.Histogram{Name: "chi2", Title: "Quality of the fit", X: core.Axis{Label: "chi2 / degrees of freedom", Bins: 100, High: 4}},
			PullPhi:       pull("phi", "the azimuth"),
			PullZ:         pull("z0", "the position along the beam"),
			PullD:         pull("d0", "the distance from the beam"),
			PullSlope:     pull("slope", "pz / pT"),
			PullCurvature: pull("curvature", "the curvature"),
		}
	})
}

// What a match has in place of a particle.
const (
	noTrack = -1
	fake    = -2
)

// match compares one track with the truth. It is all that the host reads of an event.
type match struct {
	particle int32
	pt, chi2 float32
	pull     perigee
}

// checkAlg histograms the tracks and counts how many particles they account for.
type checkAlg struct {
	core.Algorithm `doc:"compares tracks with the simulated truth and histograms them"`

	Particles  core.In[kernel.Array[perigee]]   `key:"Particles"`
	Hits       core.In[kernel.Array[hit]]       `key:"Hits"`
	Candidates core.In[kernel.Array[candidate]] `key:"TrackCandidates"`
	Tracks     core.In[kernel.Array[track]]     `key:"Tracks"`

	Pt, Chi2                                        core.Histogram
	PullPhi, PullZ, PullD, PullSlope, PullCurvature core.Histogram
	// Simulated counts particles. Each track is the first of a particle, a later one, or of none.
	Simulated, Found, Duplicates, Fakes core.Counter

	BarrelSvc       geometry `use:"BarrelSvc"`
	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func (a *checkAlg) Execute(evt *core.Event) error {
	particles, tracks := a.Particles.Get(evt), a.Tracks.Get(evt)
	results := kernel.MakeUnzeroed[match](evt, tracks.Len())
	task := matchTrackTask(tracks.Len(), results, tracks, a.Candidates.Get(evt), a.Hits.Get(evt), particles, a.BarrelSvc.barrel().bend)
	if err := a.KernelRunnerSvc.Execute(evt, task); err != nil {
		return err
	}
	matches, err := results.Host(evt)
	if err != nil {
		return err
	}
	seen, err := kernel.Make[bool](evt, particles.Len()).Host(evt)
	if err != nil {
		return err
	}
	var found, duplicates, fakes int64
	for _, m := range matches {
		switch {
		case m.particle == noTrack:
			continue
		case m.particle == fake:
			fakes++
		case seen[m.particle]:
			duplicates++
		default:
			seen[m.particle] = true
			found++
			a.PullPhi.Fill(evt, float64(m.pull.phi))
			a.PullZ.Fill(evt, float64(m.pull.z))
			a.PullD.Fill(evt, float64(m.pull.d))
			a.PullSlope.Fill(evt, float64(m.pull.slope))
			a.PullCurvature.Fill(evt, float64(m.pull.curvature))
		}
		a.Pt.Fill(evt, float64(m.pt))
		a.Chi2.Fill(evt, float64(m.chi2))
	}
	a.Simulated.Add(evt, int64(particles.Len()))
	a.Found.Add(evt, found)
	a.Duplicates.Add(evt, duplicates)
	a.Fakes.Add(evt, fakes)
	return nil
}

func (a *checkAlg) Stop() error {
	simulated, found, duplicates, fakes := a.Simulated.Total(), a.Found.Total(), a.Duplicates.Total(), a.Fakes.Total()
	tracks := found + duplicates + fakes
	percent := func(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
	a.Log(nil).Info().Msgf("found %.2f%% of %d particles; of %d tracks %.3f%% are fakes and %.3f%% duplicates",
		percent(found, simulated), simulated, tracks, percent(fakes, tracks), percent(duplicates, tracks))
	return nil
}

// matchTrack gives a track to the particle that left at least three quarters of its hits.
//
//athrun:kernel
func matchTrack(i int, matches []match, tracks []track, candidates []candidate, hits []hit, particles []perigee, bend float32) {
	t := tracks[i]
	if t.freedom == 0 {
		matches[i] = match{particle: noTrack}
		return
	}
	// Boyer and Moore's vote finds the only column that can have a majority.
	var columns [layers]int32
	var leader, lead, votes int32
	for l := range layers {
		columns[l] = noHit
		if at := candidates[i].hits[l]; at != noHit {
			columns[l] = hits[at].column
			if lead == 0 || columns[l] == leader {
				leader, lead = columns[l], lead+1
			} else {
				lead--
			}
		}
	}
	for _, column := range columns {
		if column == leader {
			votes++
		}
	}
	m := match{particle: fake, pt: bend / kmath.Abs(t.value.curvature), chi2: t.chi2 / float32(t.freedom)}
	if 4*votes >= 3*candidates[i].count && int(leader) < len(particles) {
		p := particles[leader]
		m.particle = leader
		m.pull = perigee{
			wrap(t.value.phi-p.phi) / t.sigma.phi, (t.value.z - p.z) / t.sigma.z, (t.value.d - p.d) / t.sigma.d,
			(t.value.slope - p.slope) / t.sigma.slope, (t.value.curvature - p.curvature) / t.sigma.curvature,
		}
	}
	matches[i] = m
}
