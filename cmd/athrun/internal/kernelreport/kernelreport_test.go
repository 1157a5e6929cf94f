package kernelreport

import (
	"regexp"
	"strings"
	"testing"

	_ "github.com/athrun/athrun/examples/adl"
	_ "github.com/athrun/athrun/examples/linear_transform"
	"github.com/athrun/athrun/internal/device/cuda"
	"github.com/athrun/athrun/internal/device/gpu"
	"github.com/athrun/athrun/internal/testenv"
)

func report(t *testing.T, arch int, names ...string) string {
	var out strings.Builder
	if err := Write(t.Context(), &out, names, arch); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func mustMatch(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
			t.Errorf("%s is not in\n%s", pattern, text)
		}
	}
}

func TestReport(t *testing.T) {
	testenv.Program(t, "cc")
	text := report(t, 90, "linear", "Trijet")
	mustMatch(t, text, `^linear\S+ .* vectorised$`, `^adl.nearestTrijet .* scalar: the data decide the length of the loop at q6.go:\d+$`)
	if _, err := cuda.Assemble(gpu.Program{CUDA: "\n"}, 90); err == nil {
		mustMatch(t, text, `^adl.nearestTrijet +\d\d +0 B +\d+ B`)
	} else {
		mustMatch(t, text, `^No figures for the GPU: .*(CUDA|NVRTC)`)
	}
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	t.Setenv("CC", "no-such-compiler")
	mustMatch(t, report(t, 11, "linear"), `not confirmed: no-such-compiler`, `^No figures for the GPU`)
	if err := Write(t.Context(), nil, []string{"linear", "nonesuch"}, 90); err == nil || !strings.Contains(err.Error(), `"nonesuch"`) {
		t.Errorf("got %v", err)
	}
}

func TestResourcesAreThoseOfTheLargestEntry(t *testing.T) {
	const log = "16 bytes stack frame, 0 bytes spill stores\nUsed 38 registers, 616 bytes smem\n8 bytes stack frame\nUsed 40 registers, 544 bytes smem"
	if got := resources(log); got != "40\t16 B\t616 B" {
		t.Errorf("got %q", got)
	}
}
