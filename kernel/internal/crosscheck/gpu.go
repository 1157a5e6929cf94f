package crosscheck

import (
	"sync"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
)

// openGPU leaves the GPU open.
var openGPU = sync.OnceValues(func() (*interfaces.Stream, error) {
	d, err := device.OpenGPU(0, device.Limits{})
	if err != nil {
		return nil, err
	}
	return d.NewStream()
})

// GPU returns a stream of a real GPU, or nil after a skipped subtest that says why not.
func GPU(t *testing.T) *interfaces.Stream {
	stream, err := openGPU()
	if err != nil {
		missing.Do(func() { t.Run("GPU", func(t *testing.T) { testenv.NoGPU(t, err) }) })
	}
	return stream
}

var missing sync.Once

// runner runs each task to its end: on its stream or, without one, on the CPU.
type runner struct {
	core.Service
	stream *interfaces.Stream
}

func (r *runner) Execute(_ *interfaces.Event, task interfaces.IKernelTask) error {
	return execute(task.(*kernel.Task), r.stream)
}

// Runners returns a kernel runner for the CPU and, if there is one, for the GPU.
func Runners(t *testing.T) map[string]interfaces.IKernelRunnerSvc {
	runners := map[string]interfaces.IKernelRunnerSvc{"CPU": &runner{}}
	if stream := GPU(t); stream != nil {
		runners["GPU"] = &runner{stream: stream}
	}
	return runners
}

// GPURunner returns a kernel runner for the GPU, and skips if there is none.
func GPURunner(t testing.TB) interfaces.IKernelRunnerSvc {
	stream, err := openGPU()
	if err != nil {
		testenv.NoGPU(t, err)
	}
	return &runner{stream: stream}
}
