package muonscale_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/examples/dimuon"
	_ "github.com/athrun/athrun/examples/muon_scale"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	_ "github.com/athrun/athrun/services"
)

func run(t *testing.T, settings ...string) (*interfaces.Summary, error) {
	job := app.NewJob(testenv.Root(t, "joboptions", "muon_scale.yaml")).Set("ApplicationMgr.OutputDir=" + t.TempDir()).Set(settings...)
	job.Log = io.Discard
	return job.Run(t.Context())
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestToyPeakMoves(t *testing.T) {
	summary, err := run(t)
	if err != nil {
		t.Fatal(err)
	}
	counts := summary.Histograms["mass"].Counts
	if peak := slices.Index(counts, slices.Max(counts)); peak != 95 && peak != 96 || summary.Algorithms["MuonScale"].Executed != 1 {
		t.Errorf("the peak is at %d GeV, want 1.05 times the Z mass; %+v", peak, summary.Algorithms)
	}
}

// fixedPair makes two muons with a mass of 20.2 GeV.
type fixedPair struct {
	core.Algorithm
	Muon core.Out[[]dimuon.Muon]
}

func init() { core.Declare("FixedPair", func() *fixedPair { return new(fixedPair) }) }

func (a *fixedPair) Execute(evt *core.Event) error {
	a.Muon.Put(evt, []dimuon.Muon{{Pt: 10.1, Charge: 1}, {Pt: 10.1, Phi: math.Pi, Charge: -1}})
	return nil
}

func TestEachRunGetsItsFactor(t *testing.T) {
	// Run n has 100 n events.
	events := "run,lumi,event\n"
	for run := 1; run <= 4; run++ {
		for i := range 100 * run {
			events += fmt.Sprintf("%d,1,%d\n", run, i)
		}
	}
	input := "EventSelector.Input=" + write(t, events)
	const algorithms = "ApplicationMgr.TopAlg=[FixedPair, MuonScale, ScaleMuons, Dimuon]"
	summary, err := run(t, input, algorithms, "MuonScale.File="+write(t, "1,1,1\n2,3,2\n4,9,3\n10,10,4\n"), "AvalancheSchedulerSvc.ThreadPoolSize=8")
	if err != nil {
		t.Fatal(err)
	}
	if c := summary.Histograms["mass"].Counts; c[20] != 100 || c[40] != 500 || c[60] != 400 || summary.Algorithms["MuonScale"].Executed != 3 {
		t.Errorf("%v; %+v", c, summary.Algorithms)
	}
	if _, err := run(t, input, algorithms, "MuonScale.File="+write(t, "1,3,1\n")); err == nil || !strings.Contains(err.Error(), "no factor for run 4") {
		t.Errorf("a run without a factor: %v", err)
	}
}

func TestBadTables(t *testing.T) {
	for table, want := range map[string]string{
		"": "want lines of", "1,2\n": "wrong number of fields", "# note\n1,2,NaN\n": "line 2: want two run numbers", "-1,2,1\n": "line 1: want two run numbers",
		"1,5,1\n5,6,1\n": "line 2: the runs must ascend", "5,1,1\n": "line 1: the runs must ascend",
	} {
		if _, err := run(t, "MuonScale.File="+write(t, table)); !errors.Is(err, app.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %q", table, err, want)
		}
	}
}
