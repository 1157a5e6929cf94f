package auditors_test

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/internal/jobtest"
)

var heard []string

// witness notes what it is told of the algorithm A, and fails at one such moment.
type witness struct {
	core.Service
	FailAt string
}

func (w *witness) note(when string, a interfaces.Audit) error {
	if a.Component != "A" {
		return nil
	}
	moment := fmt.Sprint(when, " ", a.Step)
	heard = append(heard, fmt.Sprint(w.Name(), " ", moment, " ", a.Passed, " ", a.Err != nil))
	if moment == w.FailAt {
		return errors.New("objection")
	}
	return nil
}

func (w *witness) Before(a interfaces.Audit) error { return w.note("before", a) }
func (w *witness) After(a interfaces.Audit) error  { return w.note("after", a) }

type track struct {
	Chi2   float64
	Parent *track
	hits   kernel.Array[float32]
}

// fitter puts a NaN from event 7 on.
type fitter struct {
	core.Algorithm
	InHits bool
	Tracks core.Out[[]track]
}

func (a *fitter) Execute(evt *core.Event) error {
	tracks := make([]track, 3)
	tracks[0].Parent = &tracks[0]
	tracks[1].hits = kernel.Make[float32](evt, 4)
	hits, err := tracks[1].hits.Host(evt)
	clear(hits)
	if evt.Entry() >= 7 && a.InHits {
		hits[3] = float32(math.NaN())
	} else if evt.Entry() >= 7 {
		tracks[2].Chi2 = math.NaN()
	}
	a.Tracks.Put(evt, tracks)
	return err
}

type scorer struct {
	core.Algorithm
	Tracks core.In[[]track]
	Scores core.Out[map[string]float64]
}

func (a *scorer) Execute(evt *core.Event) error {
	a.Scores.Put(evt, map[string]float64{"best": 1, "worst": a.Tracks.Get(evt)[2].Chi2})
	return nil
}

func init() {
	core.Declare("Witness", func() *witness { return new(witness) })
	core.Declare("Fitter", func() *fitter { return new(fitter) })
	core.Declare("Scorer", func() *scorer { return new(scorer) })
}

func TestAuditorsAreToldInOrder(t *testing.T) {
	heard = nil
	jobtest.Job{
		YAML: `{ApplicationMgr: {TopAlg: [Probe/A], ExtSvc: [Witness/X, Witness/Y], EvtMax: 3}, EventDataSvc: {EventSlots: 1}, EventLoopMgr: {MaxFailedEvents: 1}}`,
		Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			if evt.Entry() == 2 {
				panic("oops")
			} else if evt.Entry() == 1 {
				return evt.Reject()
			}
			return nil
		},
	}.Run(t).Succeeded(t)
	var want []string
	for _, step := range []string{"Initialize true false", "Start true false", "Execute true false", "Execute false false", "Execute false true", "Stop true false", "Finalize true false"} {
		name, _, _ := strings.Cut(step, " ")
		want = append(want, "X before "+name+" false false", "Y before "+name+" false false", "Y after "+step, "X after "+step)
	}
	if !slices.Equal(heard, want) {
		t.Errorf("the auditors heard\n%s", strings.Join(heard, "\n"))
	}
}

func TestAnAuditorsFailureLeavesNothingUndone(t *testing.T) {
	for moment, finalised := range map[string]bool{"before Initialize": false, "after Initialize": true, "before Execute": true, "before Finalize": true} {
		heard = nil
		r := jobtest.Job{YAML: `{ApplicationMgr: {TopAlg: [Probe/A], ExtSvc: [Witness/X, Witness/Y], EvtMax: 1}}`}.Run(t, "Y.FailAt="+moment)
		if !strings.Contains(fmt.Sprint(r.Err), "Y: objection") || strings.HasPrefix(heard[len(heard)-1], "X after Finalize") != finalised {
			t.Errorf("a failure %s gave %v, and the auditors heard %q", moment, r.Err, heard)
		}
	}
}

func TestFirstNaN(t *testing.T) {
	job := jobtest.Job{YAML: `{ApplicationMgr: {TopAlg: [Fitter, Scorer], ExtSvc: [NaNAuditor], EvtMax: 1000}, AvalancheSchedulerSvc: {ThreadPoolSize: 4}}`}
	job.Run(t, "ApplicationMgr.EvtMax=7").Succeeded(t)
	job.Run(t).Failed(t, "event 7", "Fitter: NaNAuditor: Tracks[2].Chi2 is NaN, and no input had one")
	job.Run(t, "Fitter.InHits=true").Failed(t, "event 7", "Tracks[1].hits[3] is NaN")
	job.Run(t, "NaNAuditor.Ignore=[Tracks]").Failed(t, "event 7", "Scorer: NaNAuditor: Scores[worst] is NaN, and so was the input Tracks[2].Chi2")
	if r := job.Run(t, "NaNAuditor.Ignore=[Trucks]"); !strings.Contains(fmt.Sprint(r.Err), `did you mean "Tracks"`) {
		t.Errorf("got %v", r.Err)
	}
}

var kept []byte

func TestWhoAllocatesMost(t *testing.T) {
	r := jobtest.Job{
		YAML: `{ApplicationMgr: {TopAlg: [Probe/None, Probe/Little, Probe/Much], ExtSvc: [AllocationAuditor], EvtMax: 64}, AvalancheSchedulerSvc: {ThreadPoolSize: 4}}`,
		Execute: func(p *jobtest.Probe, _ *core.Event) error {
			kept = make([]byte, map[string]int{"Little": 1 << 16, "Much": 1 << 20}[p.Name()]) // one runs at a time
			return nil
		},
	}.Run(t).Succeeded(t)
	if !regexp.MustCompile(`Much +64\.\d +64 .*\n.*Little +4\.\d +64 .*\n.*None +0\.\d +64 `).MatchString(r.Log) {
		t.Error(r.Log)
	}
}
