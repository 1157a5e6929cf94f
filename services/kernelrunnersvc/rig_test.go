package kernelrunnersvc_test

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/kernel"
	_ "github.com/athrun/athrun/services"
	"github.com/athrun/athrun/services/kernelrunnersvc/internal/sample"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a job whose algorithms do what a test says.
type rig struct {
	backend string
	// start runs before the first event, and stop after the last.
	start, stop func(*script) error
	// first runs for each event. If second is set, it then runs as another algorithm, on what first put.
	first  func(*script, *core.Event) error
	second func(*script, *core.Event, kernel.Array[int64]) error
	log    bytes.Buffer
	// interrupt does to the running job what a first SIGINT does.
	interrupt func()
}

var current *rig

type script struct {
	core.Algorithm
	Product         core.Out[kernel.Array[int64]]
	KernelRunnerSvc interfaces.IKernelRunnerSvc
	StreamPoolSvc   interfaces.IStreamPoolSvc
	EventDataSvc    interfaces.IEventDataSvc
}

type sequel struct {
	script
	Input core.In[kernel.Array[int64]] `key:"Product"`
}

func init() {
	core.Declare("First", func() *script { return &script{} })
	core.Declare("Second", func() *sequel { return &sequel{} })
}

func (s *script) hook(f func(*script) error) error {
	if f == nil || s.Name() != "First" {
		return nil
	}
	return f(s)
}

func (s *script) Start() error                  { return s.hook(current.start) }
func (s *script) Stop() error                   { return s.hook(current.stop) }
func (s *script) Execute(evt *core.Event) error { return current.first(s, evt) }
func (s *sequel) Execute(evt *core.Event) error {
	return current.second(&s.script, evt, s.Input.Get(evt))
}

func (s *script) run(evt *core.Event, tasks ...interfaces.IKernelTask) error {
	for _, task := range tasks {
		if err := s.KernelRunnerSvc.Execute(evt, task); err != nil {
			return err
		}
	}
	return nil
}

func (s *script) device() *gpu.Device { return twin.Device(s.StreamPoolSvc.Opened()[0]) }

func (s *script) inject(faults gpu.Faults) { s.device().Driver().(gpu.Injector).Inject(faults) }

func onHost() *rig { return &rig{backend: "host"} }

func onGPU(t testing.TB) *rig {
	if _, err := device.GPUs(); err != nil {
		testenv.NoGPU(t, err)
	}
	// While the GPU is open here, each job is spared the making of a context.
	d, err := device.OpenGPU(0, device.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() }) // fails after a real fault
	return &rig{backend: "cuda"}
}

// onBoth runs a test on the host device and on a GPU.
func onBoth(t *testing.T, test func(*testing.T, *rig)) {
	t.Run("host", func(t *testing.T) { test(t, onHost()) })
	t.Run("GPU", func(t *testing.T) { test(t, onGPU(t)) })
}

// label is the summary's name for the first device.
func (r *rig) label() string {
	if r.backend == "host" {
		return "host0"
	}
	return "gpu0"
}

func (r *rig) try(t testing.TB, events int, settings ...string) (*interfaces.Summary, error) {
	current = r
	r.log.Reset()
	job := app.NewJob().Set("ApplicationMgr.TopAlg=[First]", fmt.Sprint("ApplicationMgr.EvtMax=", events),
		"ApplicationMgr.OutputDir="+t.TempDir(), "AvalancheSchedulerSvc.ThreadPoolSize=3", "EventDataSvc.EventSlots=16",
		"StreamPoolSvc.Backend="+r.backend, "StreamPoolSvc.Devices=[0]", "KernelRunnerSvc.Placement=gpu")
	if job.Log = &r.log; r.second != nil {
		job.Set("ApplicationMgr.TopAlg=[First, Second]", "Second.Product=Unused")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.interrupt = cancel
	return job.Set(settings...).Run(ctx)
}

func (r *rig) run(t testing.TB, events int, settings ...string) *interfaces.Summary {
	t.Helper()
	summary, err := r.try(t, events, settings...)
	if err != nil {
		t.Fatalf("%v: %v", settings, err)
	}
	if summary.Events.Read != int64(events) {
		t.Fatalf("%v: %+v", settings, summary.Events)
	}
	return summary
}

// expect fails unless every element is what want says.
func expect(evt *core.Event, array kernel.Array[int64], want func(i int64) int64) error {
	values, err := array.Host(evt)
	for i, v := range values {
		if v != want(int64(i)) {
			return fmt.Errorf("element %d of %d is %d, not %d", i, len(values), v, want(int64(i)))
		}
	}
	return err
}

// scaleOnce is an event with one task, whose size and parameter depend on the event.
func scaleOnce(s *script, evt *core.Event) error { return scaleN(s, evt, 1+int(evt.Entry()*37%900)) }

func scaleN(s *script, evt *core.Event, n int) error {
	array, by := kernel.MakeUnzeroed[int64](evt, n), evt.Entry()+2
	values, err := array.Host(evt)
	if err != nil {
		return err
	}
	for i := range values {
		values[i] = int64(i)
	}
	if err := s.run(evt, sample.ScaleTask(n, array, by)); err != nil {
		return err
	}
	return expect(evt, array, func(i int64) int64 { return i * by })
}

// gate holds a host device's launches back until it is opened.
type gate struct {
	opened chan struct{}
	once   sync.Once
}

func newGate() *gate  { return &gate{opened: make(chan struct{})} }
func (g *gate) open() { g.once.Do(func() { close(g.opened) }) }

func (g *gate) hold(op gpu.Op) error {
	if op.Kind == gpu.OpLaunch {
		<-g.opened
	}
	return nil
}
