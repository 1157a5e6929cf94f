package device_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/athrun/athrun/core/device"
)

func TestGPUAChangedHeaderRuns(t *testing.T) {
	d := openGPU(t, device.Limits{})
	t.Setenv("ATHRUN_CACHE", t.TempDir())
	header := filepath.Join(t.TempDir(), "value.h")
	source := fmt.Sprintf("#include %q\n", header) + `extern "C" __global__ void f(int* out) { *out = VALUE; }`
	out, err := device.AllocPinned[int32](d, 1)
	check(t, err)
	stream := newStream(t, d)
	for _, value := range []int32{3, 5} {
		check(t, os.WriteFile(header, fmt.Appendf(nil, "#define VALUE %d\n", value), 0o666))
		f, err := device.Compile(d, source, "f")
		check(t, err)
		check(t, f.Launch(stream, device.Dim{X: 1}, device.Dim{X: 1}, out.Arg()), stream.Synchronize())
		if got := out.Slice()[0]; got != value {
			t.Errorf("the header says %d, and the kernel %d", value, got)
		}
	}
}
