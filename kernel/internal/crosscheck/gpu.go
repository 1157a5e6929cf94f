package crosscheck

import (
	"runtime"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/gpu"
	"github.com/athrun/athrun/internal/launch"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
)

// openGPU also compiles every kernel of the process, side by side. The GPU stays open.
var openGPU = sync.OnceValues(func() (*interfaces.Stream, error) {
	d, err := device.OpenGPU(0, device.Limits{})
	if err != nil {
		return nil, err
	}
	_ = Load(d, launch.Programs()) // a kernel that does not compile fails its own test
	return d.NewStream()
})

// Load compiles programs side by side, as the kernel runner does when it starts.
func Load(d *interfaces.Device, programs []*gpu.Program) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, program := range programs {
		group.Go(func() error {
			_, err := (*gpu.Device)(d).Load(program)
			return err
		})
	}
	return group.Wait()
}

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
