package core_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/interfaces"
)

type squares struct {
	Squares core.Sum `json:"squares"`
}

type bySign struct {
	squares
	Sides [2]core.Sum
	Named map[string]*core.Sum
	Spare core.Sum `json:"-"`
	Text  string
}

func (s *bySign) Add(x float64) {
	s.Squares.Add(x * x)
	s.Sides[1].Add(x)
	s.Named, s.Text = map[string]*core.Sum{"right": &s.Sides[1], "none": nil}, "0x1p0"
}

func (s *bySign) Merge(*bySign) {}

type greatest struct{ X float64 }

func (g *greatest) Add(x float64)         { g.X = max(g.X, x) }
func (g *greatest) Merge(other *greatest) { g.Add(other.X) }

type weigher struct {
	core.Algorithm
	Weight   float64
	Hist     core.Histogram
	Plain    core.Accumulator[float64, *core.Sum]
	Parts    core.Accumulator[float64, *bySign]
	Greatest core.Accumulator[float64, *greatest]
}

func (a *weigher) Execute(evt *core.Event) error {
	a.Hist.FillWeighted(evt, 0.5, a.Weight)
	a.Hist.FillWeighted(evt, -1, -a.Weight)
	a.Plain.Add(evt, a.Weight)
	a.Parts.Add(evt, a.Weight)
	a.Greatest.Add(evt, 2*a.Weight)
	return nil
}

func init() {
	core.Declare("Weigher", func() *weigher { return &weigher{Hist: core.Histogram{X: core.Axis{Bins: 2, High: 2}}} })
}

// weigh gives the summary of two events, as JSON and as read back from that.
func weigh(t *testing.T, weight float64) (string, interfaces.Summary) {
	t.Helper()
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[Weigher]", "ApplicationMgr.EvtMax=2", fmt.Sprint("Weigher.Weight=", weight))
	app.SetValue(job, "ApplicationMgr", "OutputDir", t.TempDir())
	job.Log = io.Discard
	summary, err := job.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	text, err := json.Marshal(summary)
	if err != nil {
		t.Fatal(err)
	}
	var read interfaces.Summary
	if err := json.Unmarshal(text, &read); err != nil {
		t.Fatal(err)
	}
	return string(text), read
}

func TestSummaryGivesSumsInDecimal(t *testing.T) {
	_, summary := weigh(t, 1.25)
	want := "map[Weigher.Parts.Named[right]:2.5 Weigher.Parts.Sides[0]:0 Weigher.Parts.Sides[1]:2.5 Weigher.Parts.squares:3.125 Weigher.Plain:2.5]"
	if got := fmt.Sprint(summary.Sums); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
	if exact := string(summary.Accumulators["Weigher.Plain"]); exact != `"0x5p-1"` {
		t.Errorf("the exact sum is %s", exact)
	}
}

func TestSummaryHoldsTotalsThatOverflow(t *testing.T) {
	text, summary := weigh(t, 1e308)
	for _, want := range []string{`{"counts":["+Inf",0],"underflow":"-Inf","overflow":0}`, `"Weigher.Plain":"+Inf"`, `"Weigher.Greatest":"not shown: it holds +Inf"`} {
		if !strings.Contains(text, want) {
			t.Errorf("want %s in %s", want, text)
		}
	}
	if h := summary.Histograms["Weigher.Hist"]; !math.IsInf(h.Counts[0], 1) || !math.IsInf(h.Underflow, -1) {
		t.Errorf("the histogram is read back as %v", h)
	}
}
