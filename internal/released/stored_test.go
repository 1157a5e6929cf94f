package released_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/cmd/athrun/cli"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/internal/testenv"
	_ "github.com/athrun/athrun/joboptions"
	_ "github.com/athrun/athrun/testdata/released/outside"
)

// TestMain puts this binary on PATH as athrun, which saves linking one.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"athrun": cli.Main}) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestScripts(t *testing.T) { runScripts(t, "testdata") }

// runScripts runs each script of a folder in a copy of testdata/released, with one further command:
//
//	agrees SUMMARY RELEASED   the summary has every value of the released one, apart from times
func runScripts(t *testing.T, dir string) {
	fixtures := os.DirFS(testenv.Root(t, "testdata", "released"))
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("LD_LIBRARY_PATH", os.Getenv("LD_LIBRARY_PATH")) // for CUDA
			env.Setenv("ATHRUN_CACHE", "off")
			return os.CopyFS(env.WorkDir, fixtures)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"agrees": agrees},
	})
}

func agrees(ts *testscript.TestScript, _ bool, args []string) {
	var got, want any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[0])), &got))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(args[1])), &want))
	ts.Check(compareJSON("summary", got, want))
}

func compareJSON(path string, got, want any) error {
	wantFields, isObject := want.(map[string]any)
	if !isObject {
		if fmt.Sprintf("%#v", got) != fmt.Sprintf("%#v", want) {
			return fmt.Errorf("%s is %v, and was %v", path, got, want)
		}
		return nil
	}
	gotFields, _ := got.(map[string]any)
	for name, value := range wantFields {
		if strings.HasSuffix(name, "seconds") {
			continue
		}
		if err := compareJSON(path+"."+name, gotFields[name], value); err != nil {
			return err
		}
	}
	return nil
}

func TestOutsidePackageIsAsReleased(t *testing.T) {
	files, _ := filepath.Glob(testenv.Root(t, "testdata", "released", "outside", "*"))
	hash := sha256.New()
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		hash.Write([]byte(strings.ReplaceAll(string(text), "\r\n", "\n")))
	}
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != "36b5c8bcc1733f1bd2231ab1b425fdf6c70d9b1f485f123807f7aa215d7a3cd0" {
		t.Errorf("the package has been edited or generated again, so it proves nothing; restore it (SHA-256 %s)", got)
	}
}

func TestReleasedKernelsOnAGPU(t *testing.T) {
	gpu, err := device.OpenGPU(0, device.Limits{})
	if err != nil {
		testenv.NoGPU(t, err)
	}
	check(t, gpu.Close())
	runScripts(t, "testdata/gpu")
}

func TestHarnessAcceptsReleasedKernels(t *testing.T) {
	summary := athruntest.Run(t, athruntest.File(testenv.Root(t, "testdata", "released", "outside", "job.yaml")))
	if got := summary.Algorithms["Measure"].Passed; got != 40 {
		t.Errorf("%d of 40 events were measured", got)
	}
}
