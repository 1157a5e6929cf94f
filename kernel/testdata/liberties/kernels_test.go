package liberties

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel/internal/cpupath"
	c "github.com/athrun/athrun/kernel/internal/crosscheck"
)

const n = 4096 // as in testdata/main.c

// results compares all forms in this build, and returns the input and the outputs.
func results(t *testing.T) (in, out [][2]float32) {
	in, out = c.Random[[2]float32](rand.New(rand.NewPCG(1, 1)), n+1), make([][2]float32, 2*n)
	err := errors.Join(
		c.Forms(arithmetic, arithmeticCPU, arithmeticTask).Run(t, 1, n, c.Of(out[:n]), c.Of(in)),
		c.Forms(complexProduct, complexProductCPU, complexProductTask).Run(t, 1, n, c.Of(out[n:]), c.Of(in)))
	if err != nil {
		t.Fatal(err)
	}
	return in, out
}

// CI also runs this with other values of CC and CGO_CFLAGS.
func TestThisBuildIsExact(t *testing.T) { results(t) }

func TestACompilerIsExactOrRefused(t *testing.T) {
	if runtime.GOARCH != "amd64" || cpupath.Best < cpupath.Narrow {
		t.Skip("the flags are for amd64 with AVX2")
	}
	in, out := results(t)
	input, _ := binary.Append(nil, binary.NativeEndian, in)
	output, _ := binary.Append(nil, binary.NativeEndian, out)
	widest := int(cpupath.Best - cpupath.Narrow)
	want := bytes.Repeat(output, widest+1)

	include := t.TempDir()
	if err := os.WriteFile(filepath.Join(include, "kernels_gen.h"), []byte(kernels_text), 0o666); err != nil {
		t.Fatal(err)
	}

	// These must be accepted, or their users would lose the fast code.
	usual := []string{"gcc -march=native", "clang -march=native", "gcc", "clang", "gcc -march=native -ffp-contract=fast"}
	odd := []string{
		"gcc -ffast-math", "clang -march=native -ffp-contract=fast",
		"gcc -Ofast", "gcc -funsafe-math-optimizations", "gcc -freciprocal-math", "gcc -ffinite-math-only", "gcc -fno-signed-zeros",
		"gcc -mfpmath=387", "gcc -fsingle-precision-constant", "gcc -mrecip -march=native", "gcc -flto -march=native",
		"clang -ffast-math", "clang -ffp-model=fast", "clang -fno-honor-nans", "clang -fno-honor-infinities", "clang -fno-signed-zeros",
		"clang -freciprocal-math", "clang -fapprox-func -mrecip=all", "clang -fassociative-math -fno-signed-zeros",
	}
	if testing.Short() {
		usual, odd = usual[:2], odd[:2]
	}
	for i, command := range append(usual, odd...) {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			words, program := strings.Fields(command), filepath.Join(t.TempDir(), "main")
			// cgo puts the package's own -O3 last.
			build := exec.Command(testenv.Program(t, words[0]), append(words[1:], "-O3", "-I", include, "testdata/main.c", "-o", program, "-lm")...)
			if log, err := build.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, log)
			}
			run := exec.Command(program, fmt.Sprint(widest))
			run.Stdin = bytes.NewReader(input)
			got, err := run.Output()
			if run.ProcessState.ExitCode() == 3 && i >= len(usual) {
				t.Log("refused")
				return
			}
			if err != nil || len(got) != len(want) {
				t.Fatalf("got %d bytes and %v", len(got), err)
			}
			if err := launch.FirstDifference(reflect.TypeFor[float32](), want, got); err != nil {
				t.Errorf("the self-test passed, but C differs from Go at %v", err)
			}
		})
	}
}
