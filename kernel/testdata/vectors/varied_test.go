package vectors

import (
	"io"
	"math"
	"reflect"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics"
	_ "github.com/athrun/athrun/services"
)

type particles = kernel.Array[physics.Particle]

func init() {
	core.Declare("Calibrate", func() *calibrate { return &calibrate{By: 1} })
	core.Declare("Vary", func() *vary { return new(vary) })
	core.Declare("Pair", func() *pair { return new(pair) })
	core.Declare("Plot", func() *plot { return &plot{H: core.Histogram{Name: "mass", X: core.Axis{Bins: 50, High: 500}}} })
}

// scaled leaves its result where the task ran.
func scaled(evt *core.Event, runner interfaces.IKernelRunnerSvc, in particles, by float64) (particles, error) {
	out := kernel.Make[physics.Particle](evt, in.Len())
	return out, runner.Execute(evt, scalePtTask(in.Len(), out, in, by))
}

// calibrate draws particles, and scales their pt.
type calibrate struct {
	core.Algorithm
	By     float64
	Out    core.Out[particles]
	Runner interfaces.IKernelRunnerSvc
}

func (a *calibrate) Execute(evt *core.Event) error {
	rng, drawn := evt.Random(), make([]physics.Particle, 20+evt.Entry()%50)
	for i := range drawn {
		drawn[i] = physics.Particle{Pt: 80 * rng.Float64(), Eta: 4*rng.Float64() - 2, Phi: 2 * math.Pi * rng.Float64(), Mass: 5}
	}
	out, err := scaled(evt, a.Runner, kernel.Wrap(evt, drawn), a.By)
	a.Out.Put(evt, out)
	return err
}

// vary doubles and halves the pt.
type vary struct {
	core.Algorithm
	Key    core.Varied[particles]
	Runner interfaces.IKernelRunnerSvc
}

func (a *vary) Validate() error {
	a.Key.Declare(a.Key.Key()+"_up", a.Key.Key()+"_down")
	return nil
}

func (a *vary) Execute(evt *core.Event) error {
	for v := range a.Key.Wanted(evt) {
		out, err := scaled(evt, a.Runner, a.Key.Get(evt), []float64{2, 0.5}[v])
		if err != nil {
			return err
		}
		a.Key.Put(evt, v, out)
	}
	return nil
}

type pair struct {
	core.Algorithm
	Jets, Muons core.In[particles]
	Masses      core.Out[kernel.Array[float64]]
	Runner      interfaces.IKernelRunnerSvc
}

func (a *pair) Execute(evt *core.Event) error {
	masses := kernel.Make[float64](evt, a.Jets.Get(evt).Len())
	a.Masses.Put(evt, masses)
	return a.Runner.Execute(evt, pairMassTask(masses.Len(), masses, a.Jets.Get(evt), a.Muons.Get(evt)))
}

type plot struct {
	core.Algorithm
	Masses core.In[kernel.Array[float64]]
	H      core.Histogram
	Runner interfaces.IKernelRunnerSvc
}

func (a *plot) Execute(evt *core.Event) error {
	return core.FillArray(evt, a.Runner, &a.H, a.Masses.Get(evt))
}

// TestVariedTasks varies arrays that are on a device by tasks there. Each variation must equal a job on the CPU
// whose nominal has its values.
func TestVariedTasks(t *testing.T) {
	const events, tasksAnEvent = 200, 2 + 4 + 5
	run := func(t *testing.T, settings ...string) *interfaces.Summary {
		job := app.NewJob().Set("ApplicationMgr.EvtMax=200", "HistogramSvc.Plots=[]", "KernelRunnerSvc.PoisonMemory=true",
			"ApplicationMgr.TopAlg=[Calibrate/MakeJets, Calibrate/MakeMuons, Vary/VaryJets, Vary/VaryMuons, Pair, Plot]",
			"MakeJets.Out=Jets", "MakeMuons.Out=Muons", "VaryJets.Key=Jets", "VaryMuons.Key=Muons").Set(settings...)
		app.SetValue(job, "ApplicationMgr", "OutputDir", t.TempDir())
		job.Log = io.Discard
		summary, err := job.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return summary
	}
	want := map[string]interfaces.HistogramSummary{}
	for name, setting := range map[string]string{"mass": "MakeJets.By=1",
		"mass_Jets_up": "MakeJets.By=2", "mass_Jets_down": "MakeJets.By=0.5", "mass_Muons_up": "MakeMuons.By=2", "mass_Muons_down": "MakeMuons.By=0.5"} {
		want[name] = run(t, setting, "VariationSvc.Run=[]", "ApplicationMgr.Device=cpu").Histograms["mass"]
	}
	check := func(t *testing.T, place string, settings ...string) {
		summary := run(t, append(settings, "AvalancheSchedulerSvc.ThreadPoolSize=3")...)
		if !reflect.DeepEqual(summary.Histograms, want) || reflect.DeepEqual(want["mass"], want["mass_Jets_up"]) {
			t.Errorf("\n got %v\nwant %v", summary.Histograms, want)
		}
		var there int64
		for _, k := range summary.Kernels {
			there += k.Tasks[place]
		}
		if there != events*tasksAnEvent {
			t.Errorf("%d of %d tasks ran on %s", there, events*tasksAnEvent, place)
		}
	}
	t.Run("CPU", func(t *testing.T) { check(t, "cpu", "ApplicationMgr.Device=cpu") })
	t.Run("host", func(t *testing.T) { check(t, "host0", "StreamPoolSvc.Backend=host", "KernelRunnerSvc.Placement=gpu") })
	t.Run("GPU", func(t *testing.T) {
		if _, err := device.GPUs(); err != nil {
			testenv.NoGPU(t, err)
		}
		check(t, "gpu0", "ApplicationMgr.Device=gpu", "StreamPoolSvc.Devices=[0]")
	})
}
