package adl_test

import (
	"bytes"
	"io"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/examples/adl"
	"github.com/athrun/athrun/internal/testenv"
)

func init() { core.Declare("RandomJets", func() *randomJets { return new(randomJets) }) }

type randomJets struct {
	core.Algorithm
	Jets core.Out[[]adl.Particle] `key:"Jet"`
	BTag core.Out[[]float64]      `key:"Jet_btag"`
}

func (a *randomJets) Execute(evt *core.Event) error {
	rng := evt.Random()
	jets := make([]adl.Particle, rng.IntN(12))
	btag := make([]float64, len(jets))
	for i := range jets {
		jets[i] = adl.Particle{Pt: 15 + 30*rng.ExpFloat64(), Eta: rng.NormFloat64(), Phi: 2 * math.Pi * rng.Float64(), Mass: 10 * rng.Float64()}
		btag[i] = rng.Float64()
	}
	a.Jets.Put(evt, jets)
	a.BTag.Put(evt, btag)
	return nil
}

// compareWithCPU runs query 6 on a device and on the CPU. The histograms' moments are exact sums,
// so equal files mean that each event's pt had the same bits.
func compareWithCPU(t *testing.T, place string, settings ...string) {
	run := func(settings ...string) (files []byte, onDevice, selected int64) {
		dir := t.TempDir()
		job := app.NewJob().Set("ApplicationMgr.EvtMax=500", "ApplicationMgr.TopAlg=[RandomJets, Sequencer/Selected]", "Selected.Sequential=true",
			"Selected.Members=[ADLQuery6/Q6, OutputStream/Skim]", "HistogramSvc.Plots=[q6a]", "ApplicationMgr.OutputDir="+dir).Set(settings...)
		job.Log = io.Discard
		summary, err := job.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"histograms.root", "q6a.png", "Skim.root"} {
			data, err := os.ReadFile(filepath.Join(dir, name))
			files = append(files, data...)
			if err != nil {
				t.Fatal(err)
			}
		}
		for _, k := range summary.Kernels {
			onDevice += k.Tasks[place]
		}
		return files, onDevice, summary.Algorithms["Q6"].Passed
	}
	got, onDevice, selected := run(append(settings, "AvalancheSchedulerSvc.ThreadPoolSize=3")...)
	if want, _, _ := run("ApplicationMgr.Device=cpu"); !bytes.Equal(got, want) || onDevice != selected || selected == 0 {
		t.Errorf("%d of %d tasks ran on %s; the files are the same: %v", onDevice, selected, place, bytes.Equal(got, want))
	}
}

func TestHostDeviceWritesTheSameFiles(t *testing.T) {
	compareWithCPU(t, "host0", "StreamPoolSvc.Backend=host", "KernelRunnerSvc.Placement=gpu")
}

func TestGPUWritesTheSameFiles(t *testing.T) {
	gpu, err := device.OpenGPU(0, device.Limits{})
	if err != nil {
		testenv.NoGPU(t, err)
	}
	if err := gpu.Close(); err != nil {
		t.Fatal(err)
	}
	compareWithCPU(t, "gpu0", "ApplicationMgr.Device=gpu", "StreamPoolSvc.Devices=[0]")
}
