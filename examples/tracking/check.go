package tracking

import (
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/atomic"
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

// What a track is matched to in place of a particle.
const (
	noTrack = -1
	fake    = -2
)

// An event's values to histogram are in rows, with a column for each track.
const (
	ptRow = iota
	chi2Row
	firstPullRow
	rows = firstPullRow + 5
)

// verdicts counts an event's tracks.
type verdicts struct{ found, duplicates, fakes int32 }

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
	particles, tracks, runner := a.Particles.Get(evt), a.Tracks.Get(evt), a.KernelRunnerSvc
	n := tracks.Len()
	values, matches := kernel.MakeUnzeroed[float32](evt, rows*n), kernel.MakeUnzeroed[int32](evt, n)
	earliest, counts := kernel.Make[int32](evt, particles.Len()), kernel.Make[verdicts](evt, 1)
	exists, found := kernel.MakeUnzeroed[bool](evt, n), kernel.MakeUnzeroed[bool](evt, n)
	task := matchTrackTask(n, matches, earliest, values, tracks, a.Candidates.Get(evt), a.Hits.Get(evt), particles, a.BarrelSvc.barrel().bend)
	if err := runner.Execute(evt, task); err != nil {
		return err
	}
	if err := runner.Execute(evt, judgeTrackTask(n, exists, found, counts, matches, earliest)); err != nil {
		return err
	}
	for row, h := range [rows]*core.Histogram{&a.Pt, &a.Chi2, &a.PullPhi, &a.PullZ, &a.PullD, &a.PullSlope, &a.PullCurvature} {
		keep := found
		if row < firstPullRow {
			keep = exists
		}
		if err := core.FillArray(evt, runner, h, values.Slice(row*n, row*n+n), core.Where(keep)); err != nil {
			return err
		}
	}
	total, err := counts.Host(evt)
	if err != nil {
		return err
	}
	a.Simulated.Add(evt, int64(particles.Len()))
	a.Found.Add(evt, int64(total[0].found))
	a.Duplicates.Add(evt, int64(total[0].duplicates))
	a.Fakes.Add(evt, int64(total[0].fakes))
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

// matchTrack gives a track to the particle that left at least three quarters of its hits. earliest has, for
// each particle, how far from the end its first track is.
//
//athrun:kernel
func matchTrack(i int, matches, earliest []int32, values []float32, tracks []track, candidates []candidate, hits []hit, particles []perigee, bend float32) {
	t, n := tracks[i], len(tracks)
	if t.freedom == 0 {
		matches[i] = noTrack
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
	values[ptRow*n+i], values[chi2Row*n+i] = bend/kmath.Abs(t.value.curvature), t.chi2/float32(t.freedom)
	if 4*votes < 3*candidates[i].count || int(leader) >= len(particles) {
		matches[i] = fake
		return
	}
	matches[i] = leader
	atomic.Max(&earliest[leader], int32(n-i))
	p := particles[leader]
	for k, pull := range [...]float32{
		wrap(t.value.phi-p.phi) / t.sigma.phi, (t.value.z - p.z) / t.sigma.z, (t.value.d - p.d) / t.sigma.d,
		(t.value.slope - p.slope) / t.sigma.slope, (t.value.curvature - p.curvature) / t.sigma.curvature,
	} {
		values[(firstPullRow+k)*n+i] = pull
	}
}

//athrun:kernel
func judgeTrack(i int, exists, found []bool, counts []verdicts, matches, earliest []int32) {
	particle := matches[i]
	first := particle >= 0 && earliest[particle] == int32(len(matches)-i)
	exists[i], found[i] = particle != noTrack, first
	switch {
	case first:
		atomic.Add(&counts[0].found, 1)
	case particle >= 0:
		atomic.Add(&counts[0].duplicates, 1)
	case particle == fake:
		atomic.Add(&counts[0].fakes, 1)
	}
}
