//go:build cuda

package cuda

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gorgonia.org/cu/nvrtc"

	"github.com/athrun/athrun/internal/device/gpu"
	registry "github.com/athrun/athrun/internal/device/launch"
	_ "github.com/athrun/athrun/internal/histogram" // registers its hand-written kernel
	"github.com/athrun/athrun/internal/models/program"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel/abi"
	_ "github.com/athrun/athrun/kernel/reduce" // registers its hand-written kernels
)

// needNVRTC also makes sure of its major version, if ATHRUN_TEST_NVRTC names one.
func needNVRTC(t *testing.T) {
	if _, err := loadNVRTC(); err != nil {
		testenv.Missing(t, "%v", err)
	}
	major, _, err := nvrtc.Version()
	if want := os.Getenv("ATHRUN_TEST_NVRTC"); err != nil || want != "" && want != strconv.Itoa(major) {
		t.Fatalf("found NVRTC %d (%v), want %s", major, err, want)
	}
}

// generatedPrograms reads the units out of the generated files below dir, so that no package can be forgotten.
func generatedPrograms(t *testing.T, dir string) (programs []gpu.Program) {
	registration := regexp.MustCompile(`Name: +"(.*)",\s+CUDA: +kernels_sections.Unit\("(.*)"\)`)
	root := os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(path string, _ fs.DirEntry, err error) error {
		stem, found := strings.CutSuffix(path, "kernels_gen.go")
		if err != nil || !found || strings.Contains(path, "testdata/") {
			return err
		}
		source, noSource := fs.ReadFile(root, path)
		header, noHeader := fs.ReadFile(root, stem+"kernels_gen.h")
		sections, units := abi.Split(string(header)), registration.FindAllStringSubmatch(string(source), -1)
		if len(units) == 0 || len(units) != bytes.Count(source, []byte(".Register(")) {
			t.Errorf("found only %d units in %s", len(units), path)
		}
		for _, unit := range units {
			programs = append(programs, gpu.Program{Name: unit[1], CUDA: sections.Unit(unit[2]), SelfContained: true})
		}
		return errors.Join(noSource, noHeader)
	})
	if err != nil || len(programs) == 0 {
		t.Fatalf("found %d kernels: %v", len(programs), err)
	}
	return programs
}

func TestEveryKernelCompiles(t *testing.T) {
	needNVRTC(t)
	programs := generatedPrograms(t, testenv.Root(t))
	t.Run("testdata", func(t *testing.T) {
		dir := os.Getenv("ATHRUN_TEST_GENERATED")
		if dir == "" {
			testenv.Missing(t, "needs the kernels of kernel/testdata; run it under kernel/compiler/withkernels")
		}
		programs = append(programs, generatedPrograms(t, dir)...)
	})
	// A model's kernels are registered when it is built.
	if _, err := program.Build("model", 0, func(b *program.Builder) { b.Output(b.Number(1)) }); err != nil {
		t.Fatal(err)
	}
	for _, own := range registry.Programs() {
		programs = append(programs, *own)
	}
	for _, p := range programs {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			if code, err := Compile(p, 90); err != nil || !bytes.HasPrefix(code, []byte("\x7fELF")) {
				t.Errorf("got %d bytes and %v, want machine code", len(code), err)
			}
		})
	}
}

func axpy(by string) gpu.Program {
	return gpu.Program{Name: "axpy", CUDA: `extern "C" __global__ void axpy(float *x) { x[0] = x[1] * ` + by + ` + x[2] / x[3] + sqrtf(x[4]); }`}
}

func TestOnlyWhatChangedIsCompiled(t *testing.T) {
	needNVRTC(t)
	dir := t.TempDir()
	t.Setenv("ATHRUN_CACHE", dir)
	for _, step := range []struct {
		by            string
		arch, entries int
	}{{"3.f", 90, 1}, {"5.f", 90, 2}, {"3.f", 90, 2}, {"3.f", 80, 3}, {"5.f", 90, 3}} {
		_, err := Compile(axpy(step.by), step.arch)
		if entries, _ := filepath.Glob(filepath.Join(dir, "*")); err != nil || len(entries) != step.entries {
			t.Fatalf("%+v: the cache has %d entries, and the error is %v", step, len(entries), err)
		}
	}
}

// The first release cached a source with headers under the source alone. SelfContained makes such an entry.
func TestAChangedHeaderGivesNewCode(t *testing.T) {
	needNVRTC(t)
	t.Setenv("ATHRUN_CACHE", t.TempDir())
	header := filepath.Join(t.TempDir(), "gain.h")
	for _, directive := range []string{"#include", "# /* a comment */ inc\\\nlude"} {
		p := axpy("GAIN")
		p.CUDA = directive + " " + strconv.Quote(header) + "\n" + p.CUDA
		for _, step := range []struct {
			gain, bits string
			cached     bool
		}{{"3.f", "0f40400000", true}, {"5.f", "0f40A00000", false}, {"7.f", "0f40E00000", false}} {
			if err := os.WriteFile(header, []byte("#define GAIN "+step.gain+"\n"), 0o666); err != nil {
				t.Fatal(err)
			}
			p.SelfContained = step.cached
			if ptx, err := Compile(p, 990); !bytes.Contains(ptx, []byte(step.bits)) {
				t.Fatalf("%q: the code lacks the gain %s (%v):\n%s", directive, step.gain, err, ptx)
			}
		}
	}
}

func TestNewerGPUGetsExactPTX(t *testing.T) {
	needNVRTC(t)
	t.Setenv("ATHRUN_CACHE", "off")
	code, err := Compile(axpy("3.f"), 990)
	// An instruction that names its rounding is one that the driver may not fuse.
	for _, instruction := range []string{"mul.rn.f32", "add.rn.f32", "div.rn.f32", "sqrt.rn.f32"} {
		if !bytes.Contains(code, []byte(instruction)) {
			t.Errorf("no %s (%v) in\n%s", instruction, err, code)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	needNVRTC(t)
	t.Setenv("ATHRUN_CACHE", "off")
	if _, err := Compile(axpy("three"), 90); err == nil || !strings.Contains(err.Error(), `axpy.cu(1): error: identifier "three"`) {
		t.Errorf("a mistake in the source gave %v", err)
	}
	if _, err := Compile(axpy("3.f"), 20); err == nil || !strings.Contains(err.Error(), "does not support compute capability 2.0") {
		t.Errorf("an old GPU gave %v", err)
	}
}
