package core_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
	_ "github.com/athrun/athrun/services"
)

// census is a user's own state.
type census struct {
	ByKind  map[string]int64
	Largest int64
	Thirds  core.Sum
	Unused  sync.Mutex `json:"-"`
}

type specimen struct {
	kind string
	size int64
}

func (c *census) Add(s specimen) {
	other := census{ByKind: map[string]int64{s.kind: 1}, Largest: s.size}
	other.Thirds.Add(float64(s.size) / 3)
	c.Merge(&other)
}

func (c *census) Merge(other *census) {
	if c.ByKind == nil {
		c.ByKind = map[string]int64{}
	}
	for kind, n := range other.ByKind {
		c.ByKind[kind] += n
	}
	c.Largest = max(c.Largest, other.Largest)
	c.Thirds.Merge(&other.Thirds)
}

// tally adds to each kind of accumulator. It fails every seventh event if Fail is set, and otherwise
// passes them over.
type tally struct {
	core.Algorithm
	Line   core.Histogram
	Map    core.Histogram2D
	Count  core.Counter
	Exact  core.Accumulator[float64, *core.Sum]
	Census core.Accumulator[specimen, *census]
	Fail   bool
	Weight float64
	// The totals start from the file From, and are saved in the file To.
	From, To string

	ApplicationMgr interfaces.IApplicationMgr
}

func (a *tally) Execute(evt *core.Event) error {
	n := evt.Entry()
	if n%7 == 6 && !a.Fail {
		return nil
	}
	for i := range n % 4 {
		a.Line.Fill(evt, float64(i)-1)
	}
	a.Line.FillWeighted(evt, float64(n%5), a.Weight*float64(n))
	a.Map.Fill(evt, float64(n%3), 0.5)
	a.Map.FillWeighted(evt, 0.25, float64(n%4), -a.Weight)
	a.Count.Add(evt, n)
	a.Exact.Add(evt, math.Ldexp(a.Weight, int(n%100)))
	a.Census.Add(evt, specimen{[]string{"even", "odd"}[n%2], n})
	if n%7 == 6 {
		return errors.New("too late")
	}
	return nil
}

func (a *tally) Start() error {
	if a.From == "" {
		return nil
	}
	var totals map[string]json.RawMessage
	text, err := os.ReadFile(a.From)
	err = errors.Join(err, json.Unmarshal(text, &totals))
	for _, total := range a.ApplicationMgr.Accumulators() {
		err = errors.Join(err, total.Merge(totals[total.Name()]))
	}
	return err
}

func (a *tally) Stop() error {
	var lines []string
	for _, total := range a.ApplicationMgr.Accumulators() {
		saved, err := total.Save()
		if err != nil {
			return err
		}
		lines = append(lines, fmt.Sprintf("%q: %s", total.Name(), saved))
	}
	return os.WriteFile(a.To, []byte("{\n"+strings.Join(lines, ",\n")+"\n}\n"), 0o666)
}

// holding is a state with a field of any type.
type holding[T, V any] struct{ Field T }

func (*holding[T, V]) Add(V)                {}
func (*holding[T, V]) Merge(*holding[T, V]) {}

type holder[T, V any] struct {
	core.Algorithm
	Total core.Accumulator[V, *holding[T, V]]
}

func (*holder[T, V]) Execute(*core.Event) error { return nil }

func declareHolder[T, V any](name string) {
	core.Declare(name, func() *holder[T, V] { return new(holder[T, V]) })
}

type (
	withHidden struct{ hidden int } //nolint:unused // only its name matters
	withSum    struct {
		core.Sum
		N int
	}
)

func init() {
	core.Declare("Tally", func() *tally {
		return &tally{
			Weight: 0.1,
			Line:   core.Histogram{X: core.Axis{Label: "x", Bins: 3, High: 3}},
			Map:    core.Histogram2D{Name: "map", X: core.Axis{Bins: 2, High: 2}, Y: core.Axis{Edges: []float64{0.5, 1, 3}}},
		}
	})
	declareHolder[int, []int]("SliceValues")
	declareHolder[[]withHidden, int]("HiddenField")
	declareHolder[withSum, int]("EmbeddedSum")
	declareHolder[map[float64]int, int]("FloatKeys")
	declareHolder[map[string]any, int]("InterfaceField")
	declareHolder[complex128, int]("ComplexField")
}

// runTally returns the saved totals.
func runTally(t *testing.T, settings ...string) (string, *interfaces.Summary, error) {
	dir := t.TempDir()
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[Tally]", "ApplicationMgr.EvtMax=10", "HistogramSvc.Plots=[]", "HistogramSvc.File=''").Set(settings...)
	app.SetValue(job, "ApplicationMgr", "OutputDir", dir)
	if !strings.Contains(strings.Join(settings, " "), "TopAlg") {
		app.SetValue(job, "Tally", "To", dir+"/totals.json")
	}
	job.Log = io.Discard
	summary, err := job.Run(t.Context())
	saved, _ := os.ReadFile(dir + "/totals.json")
	return string(saved), summary, err
}

func mustTally(t *testing.T, settings ...string) (string, *interfaces.Summary) {
	t.Helper()
	saved, summary, err := runTally(t, settings...)
	if err != nil {
		t.Fatal(err)
	}
	return saved, summary
}

func TestTotalsIgnoreThreadsAndFailedEvents(t *testing.T) {
	const events = "ApplicationMgr.EvtMax=1400"
	want, _ := mustTally(t, events, "AvalancheSchedulerSvc.ThreadPoolSize=1", "EventDataSvc.EventSlots=1")
	for _, setting := range []string{"EventDataSvc.EventSlots=1", "EventDataSvc.EventSlots=50", "Tally.Cardinality=3"} {
		got, summary := mustTally(t, events, setting, "AvalancheSchedulerSvc.ThreadPoolSize=4", "Tally.Fail=true", "EventLoopMgr.MaxFailedEvents=200")
		if got != want || summary.Events.Failed != 200 {
			t.Errorf("with %s, %d events fail and the totals are\n%swant\n%s", setting, summary.Events.Failed, got, want)
		}
	}
}

// The fixture has the totals of the first ten events, as checkpoints of format 1 hold them.
func TestSavedTotalsOfFormat1(t *testing.T) {
	const fixture = "testdata/totals1.json"
	got, summary := mustTally(t)
	if want, _ := mustTally(t, "ApplicationMgr.EvtMax=0", "Tally.From="+fixture); got != want {
		t.Errorf("the totals are saved as\n%swant\n%s", got, want)
	}
	if got, want := fmt.Sprintf("%.6g %.6g %s", summary.Histograms["Tally.Line"], summary.Histograms["map"], summary.Accumulators["Tally.Count"]),
		"{[3.5 2.1 0.9] 6 2.4 []} {[3 3 -0.4 0] -0.3 2.8 []} 39"; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	whole, _ := mustTally(t, "ApplicationMgr.EvtMax=30")
	if continued, _ := mustTally(t, "ApplicationMgr.SkipEvents=10", "ApplicationMgr.EvtMax=20", "Tally.From="+fixture); continued != whole {
		t.Errorf("continuing from the fixture gives\n%swant\n%s", continued, whole)
	}
}

func TestBadAccumulatorsAreRefused(t *testing.T) {
	for setting, want := range map[string]string{
		"ApplicationMgr.TopAlg=[SliceValues]":    "may point to memory that is recycled",
		"ApplicationMgr.TopAlg=[HiddenField]":    "withHidden.hidden of its state would not be saved",
		"ApplicationMgr.TopAlg=[EmbeddedSum]":    "embeds Sum",
		"ApplicationMgr.TopAlg=[FloatKeys]":      "use strings or integers as keys",
		"ApplicationMgr.TopAlg=[InterfaceField]": "use a concrete type",
		"ApplicationMgr.TopAlg=[ComplexField]":   "complex128 in its state cannot be saved",
		"ApplicationMgr.TopAlg=[Tally, Tally/B]": `"map"`,
		"Tally.Map={Y: {Edges: [2, 1]}}":         "axis Y needs increasing Edges",
	} {
		if _, _, err := runTally(t, setting); !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want a refusal with %q", setting, err, want)
		}
	}
}

func TestWeightMustBeFinite(t *testing.T) {
	_, summary, err := runTally(t, "Tally.Weight=1e308", "AvalancheSchedulerSvc.ThreadPoolSize=1")
	if err == nil || !strings.Contains(err.Error(), `"Tally.Line" is filled with the weight +Inf`) || summary.Events.Failures[0].Entry != 2 {
		t.Errorf("the job ended with %v", err)
	}
}
