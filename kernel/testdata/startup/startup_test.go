package startup

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/internal/twin"
	_ "github.com/athrun/athrun/kernel/testdata/corpus"
	_ "github.com/athrun/athrun/kernel/testdata/mathcheck"
)

const (
	kernels = 50
	// childVariable makes the test binary load the kernels and print the nanoseconds that took.
	childVariable = "ATHRUN_TEST_STARTUP"
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	d, err := device.OpenGPU(0, device.Limits{})
	began := time.Now()
	if programs := launch.Programs(); err == nil {
		err = load(twin.Device(d), programs[len(programs)-kernels:])
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
	fmt.Println(time.Since(began).Nanoseconds())
}

// load compiles side by side, as the kernel runner does when it starts.
func load(d *gpu.Device, programs []*gpu.Program) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, program := range programs {
		group.Go(func() error {
			_, err := d.Load(program)
			return err
		})
	}
	return group.Wait()
}

// BenchmarkGPUStart times new processes, from an open device to 50 kernels that are ready to launch.
func BenchmarkGPUStart(b *testing.B) {
	if _, err := device.GPUs(); err != nil {
		testenv.NoGPU(b, err)
	}
	start := func(cache string) (milliseconds float64) {
		child := exec.Command(os.Args[0])
		child.Env = append(os.Environ(), childVariable+"=1", "ATHRUN_CACHE="+cache, "CUDA_CACHE_DISABLE=1")
		out, err := child.CombinedOutput()
		var ns float64
		if _, unread := fmt.Sscan(string(out), &ns); err != nil || unread != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		return ns / 1e6
	}
	var cold, warm float64
	for b.Loop() {
		cache := b.TempDir()
		cold += start(cache)
		warm += start(cache)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(cold/float64(b.N), "cold-ms")
	b.ReportMetric(warm/float64(b.N), "warm-ms")
}
