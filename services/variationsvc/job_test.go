package variationsvc_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
	_ "github.com/athrun/athrun/services"
)

func init() {
	core.Declare("Step", func() *step { return &step{Pass: 1} })
	core.Declare("Shift", func() *shift { return new(shift) })
	core.Declare("Factor", func() *factor { return new(factor) })
	core.Declare("Fill", func() *fill { return &fill{H: core.Histogram{X: core.Axis{Bins: 10, High: 10}}} })
}

// step mixes its inputs and a random number into a digit, which it puts, fills and cuts on.
type step struct {
	core.Algorithm
	Needs []core.In[float64]
	May   []core.OptionalIn[float64]
	Puts  []core.Out[float64]
	// It passes if the digit is below this share of ten.
	Pass float64
	// Add is added to what it puts, for digits above 4. That is what a shift does in its variations.
	Add   float64
	Fills []core.Histogram
	Count core.Counter
}

func (a *step) Execute(evt *core.Event) error {
	x := float64(evt.Random().IntN(10))
	for i := range a.Needs {
		x += math.Floor(a.Needs[i].Get(evt) / 2) // so that some changes go no further
	}
	for i := range a.May {
		if y, ok := a.May[i].Get(evt); ok {
			x += y + 1
		}
	}
	x = math.Mod(x, 10)
	for i := range a.Puts {
		a.Puts[i].Put(evt, shifted(x, a.Add))
	}
	for i := range a.Fills {
		a.Fills[i].FillWeighted(evt, x, 3)
	}
	a.Count.Add(evt, 1)
	if x >= 10*a.Pass {
		return evt.Reject()
	}
	return nil
}

func shifted(x, by float64) float64 {
	if x > 4 {
		return x + by
	}
	return x
}

// shift adds 1 in its first variation, 2 in its second, and so on.
type shift struct {
	core.Algorithm
	X      core.Varied[float64]
	Names  []string
	Reject bool
}

func (a *shift) Validate() error {
	a.X.Declare(a.Names...)
	return nil
}

func (a *shift) Execute(evt *core.Event) error {
	for v := range a.X.Wanted(evt) {
		a.X.Put(evt, v, shifted(a.X.Get(evt), float64(v+1)))
	}
	if a.Reject {
		return evt.Reject()
	}
	return nil
}

// factor weighs by 1 + x/4 + Add, and by one more in its first variation, two more in its second, and so on.
type factor struct {
	core.Algorithm
	X      core.OptionalIn[float64] `key:""`
	Weight core.Weight
	Names  []string
	Add    float64
}

func (a *factor) Validate() error {
	a.Weight.Declare(a.Names...)
	return nil
}

func (a *factor) Execute(evt *core.Event) error {
	x, _ := a.X.Get(evt)
	a.Weight.Put(evt, 1+x/4+a.Add)
	for v := range a.Weight.Wanted(evt) {
		a.Weight.PutVariation(evt, v, 1+x/4+float64(v+1))
	}
	return nil
}

// fill histograms x, and rejects the events where that is below Least.
type fill struct {
	core.Algorithm
	X     core.In[float64] `key:"x"`
	Least float64
	H     core.Histogram
}

func (a *fill) Execute(evt *core.Event) error {
	if a.X.Get(evt) < a.Least {
		return evt.Reject()
	}
	a.H.Fill(evt, a.X.Get(evt))
	return nil
}

// job is a folder for a job's inputs, which its text calls DIR, and the text.
type job struct {
	t         *testing.T
	dir, text string
}

func newJob(t *testing.T, text string) *job {
	j := &job{t: t, dir: t.TempDir()}
	j.text = j.write("job.yaml", strings.ReplaceAll(text, "DIR", j.dir))
	return j
}

func (j *job) write(name, text string) (path string) {
	path = filepath.Join(j.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		j.t.Fatal(err)
	}
	return path
}

// result is what one run of a job left.
type result struct {
	*interfaces.Summary
	dir string
	log string
	err error
}

func (j *job) prepare(dir string, settings ...string) *app.Job {
	prepared := app.NewJob(j.text).Set("HistogramSvc.Plots=[]", "ApplicationMgr.Device=cpu")
	for _, setting := range settings {
		prepared.Set(strings.ReplaceAll(setting, "DIR", j.dir))
	}
	app.SetValue(prepared, "ApplicationMgr", "OutputDir", dir)
	prepared.Log = new(bytes.Buffer)
	return prepared
}

func (j *job) tryIn(dir string, settings ...string) result {
	prepared := j.prepare(dir, settings...)
	summary, err := prepared.Run(j.t.Context())
	return result{summary, dir, fmt.Sprint(prepared.Log), err}
}

func (j *job) try(settings ...string) result { return j.tryIn(j.t.TempDir(), settings...) }

func (j *job) run(settings ...string) result {
	j.t.Helper()
	r := j.try(settings...)
	if r.err != nil {
		j.t.Fatal(r.err)
	}
	return r
}

func (j *job) refused(want string, settings ...string) {
	j.t.Helper()
	if err := j.try(settings...).err; !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
		j.t.Errorf("%v:\n got %v\nwant a refusal with %q", settings, err, want)
	}
}

func (j *job) fails(want string, settings ...string) {
	j.t.Helper()
	if err := j.try(settings...).err; err == nil || errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
		j.t.Errorf("%v:\n got %v\nwant a failure with %q", settings, err, want)
	}
}

// has checks all of a run's histograms, each given by its bins that are not empty.
func (r result) has(t *testing.T, want map[string]map[int]float64) {
	t.Helper()
	got := map[string]map[int]float64{}
	for name, h := range r.Histograms {
		got[name] = map[int]float64{}
		for bin, sum := range h.Counts {
			if sum != 0 {
				got[name][bin] = sum
			}
		}
	}
	if fmt.Sprintf("%.12v", got) != fmt.Sprintf("%.12v", want) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}
