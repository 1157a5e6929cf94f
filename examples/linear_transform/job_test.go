package lineartransform_test

import (
	"bytes"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/core/device"
	_ "github.com/athrun/athrun/examples/linear_transform"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	_ "github.com/athrun/athrun/services"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// run runs a shipped job, whose log must hold the given texts in their order.
func run(t *testing.T, file string, settings []string, texts ...string) *interfaces.Summary {
	t.Helper()
	var log bytes.Buffer
	job := app.NewJob(testenv.Root(t, "joboptions", file)).Set(settings...)
	job.Log = &log
	summary, err := job.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	rest := log.String()
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			t.Fatalf("the log lacks %q in its place:\n%s", text, &log)
		}
	}
	return summary
}

func TestOnTheCPU(t *testing.T) {
	settings := []string{"ApplicationMgr.Device=cpu", "ApplicationMgr.EvtMax=2000"}
	for _, file := range []string{"linear_transform_task.yaml", "linear_transform_task.opts", "linear_transform_batched.yaml"} {
		run(t, file, settings, "Everything will run on the CPU", "All task(s) executed: 2000", "GPU task(s) executed: 0 (0%)")
	}
	run(t, "linear_transform_standalone.yaml", settings, "There is no GPU: looping on the CPU", "Event(s) transformed on the GPU: 0")
}

func TestAHostDeviceIsNotCountedAsAGPU(t *testing.T) {
	s := run(t, "linear_transform_task.yaml", []string{"CUDAStreamPoolSvc.Backend=host", "ApplicationMgr.EvtMax=2000"},
		"Name: host", "Allocated 5 stream(s)", "GPU task(s) executed: 0 (0%)", "Destroyed 5 stream(s)")
	for name, k := range s.Kernels {
		if k.Tasks["host0"] != 2000 {
			t.Errorf("%s ran on %v", name, k.Tasks)
		}
	}
}

func TestGPU(t *testing.T) {
	if _, err := device.GPUs(); err != nil {
		testenv.NoGPU(t, err)
	}
	one := []string{"CUDAStreamPoolSvc.Devices=[0]", "ApplicationMgr.EvtMax=10000"}
	for _, file := range []string{"linear_transform_task.yaml", "linear_transform_batched.yaml"} {
		run(t, file, one, "Device ID: 0", "Max. threads per block", "Concurrent kernels", "Total memory", "Allocated 5 stream(s)",
			"Thread pool size: 4", "All task(s) executed: 10000", "GPU task(s) executed: 10000 (100%)", "Destroyed 5 stream(s)")
	}
	run(t, "linear_transform_standalone.yaml", one, "Event(s) transformed on the GPU: 10000")
}
