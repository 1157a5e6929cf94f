//go:build unix

package batch_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/athrun/athrun/cmd/athrun/cli"
	"github.com/athrun/athrun/core"
	_ "github.com/athrun/athrun/examples/linear_transform"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/safefile"
	"github.com/athrun/athrun/internal/testenv"
)

// TestMain lets the test binary, and the copies that submit freezes, stand in for athrun.
func TestMain(m *testing.M) {
	if os.Getenv("BATCH_TEST_AS_ATHRUN") != "" {
		cli.Main()
	}
	testenv.RunSeeded(m)
}

func init() {
	core.Declare("Weigh", func() *weigh { return &weigh{Line: core.Histogram{Name: "line", X: core.Axis{Bins: 10, High: 1}}} })
}

// weigh makes results that change with the order of a floating-point sum, or with any random number.
// At entry N it obeys a file "at-N" in the working directory.
type weigh struct {
	core.Algorithm
	X      core.OptionalIn[float64] `key:"x"`
	Weight core.Out[float64]
	Line   core.Histogram
	Total  core.Accumulator[float64, *core.Sum]
	Note   string
	Table  core.File
}

func (a *weigh) Execute(evt *core.Event) error {
	if evt.Entry()%50 == 0 {
		if err := obey(fmt.Sprint("at-", evt.Entry())); err != nil {
			return err
		}
	}
	random := evt.Random()
	x, _ := a.X.Get(evt)
	weight := (x + random.NormFloat64()) * []float64{1e-9, 1, 1e12}[random.IntN(3)]
	a.Weight.Put(evt, weight)
	a.Line.FillWeighted(evt, random.Float64(), weight)
	a.Total.Add(evt, weight)
	if random.IntN(3) == 0 {
		return evt.Reject()
	}
	return nil
}

func obey(file string) error {
	order, _ := os.ReadFile(file)
	switch string(order) {
	case "fail":
		return errors.New("told to fail")
	case "wait":
		_ = os.WriteFile(file+".reached", nil, 0o666)
		for exists(file) {
			time.Sleep(10 * time.Millisecond)
		}
	case "kill all":
		_ = syscall.Kill(os.Getppid(), syscall.SIGKILL)
		fallthrough
	case "kill":
		os.Remove(file)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

const jobText = `
ApplicationMgr: {EvtMax: 600, TopAlg: [Sequencer/Selected]}
Selected: {Sequential: true, Members: [Weigh, OutputStream/Skim]}
Skim: {File: skim.parquet}
HistogramSvc: {Plots: []}
`

// stepwise has a shard save a checkpoint after its first event.
var stepwise = []string{"--concurrent-events=1", "--set=OutputSvc.CheckpointInterval=1ns"}

// user works in a directory with an awkward name, which holds job.yaml.
type user struct {
	*testing.T
	dir, binary string
	env         []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	u := &user{T: t, dir: filepath.Join(t.TempDir(), `it's "a" $(job), $HOME`), binary: binary}
	u.write("job.yaml", jobText)
	return u
}

func (u *user) path(name string) string { return filepath.Join(u.dir, name) }

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) write(name, text string) {
	u.Helper()
	u.must(os.MkdirAll(filepath.Dir(u.path(name)), 0o777))
	u.must(os.WriteFile(u.path(name), []byte(text), 0o666))
}

func (u *user) read(name string) string {
	u.Helper()
	text, err := os.ReadFile(u.path(name))
	u.must(err)
	return string(text)
}

// program puts a shell script first on PATH. A shell writes it, since a file that this process has
// open while another test forks cannot be executed.
func (u *user) program(name, script string) {
	u.Helper()
	u.write("bin/"+name+".text", "#!/bin/sh\n"+script+"\n")
	u.must(exec.Command("sh", "-c", `cp "$0.text" "$0" && chmod +x "$0"`, u.path("bin/"+name)).Run())
	u.env = append(u.env, "PATH="+u.path("bin")+":"+os.Getenv("PATH"))
}

func (u *user) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.Context(), 5*time.Minute)
	u.Cleanup(cancel)
	command := exec.CommandContext(ctx, u.binary, args...)
	command.Dir = u.dir
	command.Env = append(append(os.Environ(), "BATCH_TEST_AS_ATHRUN=1", "GORACE=atexit_sleep_ms=0"), u.env...)
	return command
}

// athrun runs it, and wants an exit status and output that matches a pattern.
func (u *user) athrun(status int, pattern string, args ...string) string {
	u.Helper()
	command := u.command(args...)
	out, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != status || !regexp.MustCompile(pattern).Match(out) {
		u.Fatalf("athrun %q: want exit %d and /%s/, got %v and:\n%s", args, status, pattern, err, out)
	}
	return string(out)
}

// submit submits job.yaml in three shards, with the output folder out.
func (u *user) submit(status int, pattern string, more ...string) string {
	u.Helper()
	out := u.athrun(status, pattern, append([]string{"submit", "job.yaml", "--shards=3", "--output-dir=out"}, more...)...)
	if slices.Contains(more, wait) { // a pool outlives its last shard by a moment
		locks, _ := filepath.Glob(u.path("*/batch/submissions/*/pool.lock"))
		u.await("the pools to end", func() bool { return !slices.ContainsFunc(locks, safefile.Held) })
	}
	return out
}

func (u *user) await(what string, reached func() bool) {
	u.Helper()
	for began := time.Now(); !reached(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 5*time.Minute {
			u.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (u *user) awaitFile(name string) {
	u.Helper()
	u.await(name, func() bool { return exists(u.path(name)) })
}

func (u *user) summary(name string) (s interfaces.Summary) {
	u.Helper()
	u.must(json.Unmarshal([]byte(u.read(name)), &s))
	return s
}

func (u *user) outputs(dir string) map[string][sha256.Size]byte {
	u.Helper()
	sums := map[string][sha256.Size]byte{}
	u.must(fs.WalkDir(os.DirFS(u.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == "batch" {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			sums[name] = sha256.Sum256([]byte(u.read(dir + "/" + name)))
		}
		return err
	}))
	return sums
}

// runSingly leaves what a merge must equal.
func (u *user) runSingly(more ...string) {
	u.Helper()
	u.athrun(0, "", append([]string{"job.yaml", "--output-dir=single", "--summary=single.json"}, more...)...)
}

// sameAsSingle compares the bytes of the files in a folder, and all of merged.json but times and places.
func (u *user) sameAsSingle(dir string) {
	u.Helper()
	if got, want := u.outputs(dir), u.outputs("single"); len(want) < 2 || !maps.Equal(got, want) {
		u.Errorf("the merged files are %x, and those of a single run %x", got, want)
	}
	got, want := u.summary("merged.json"), u.summary("single.json")
	for _, s := range []interfaces.Summary{got, want} {
		for name, a := range s.Algorithms {
			s.Algorithms[name] = interfaces.AlgorithmSummary{Executed: a.Executed, Passed: a.Passed}
		}
	}
	if !reflect.DeepEqual(got.Events, want.Events) || !maps.Equal(got.Algorithms, want.Algorithms) || got.Tasks.All != want.Tasks.All ||
		!reflect.DeepEqual(got.Histograms, want.Histograms) || !maps.EqualFunc(got.Accumulators, want.Accumulators, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		u.Errorf("the merged summary is %+v, and that of a single run %+v", got, want)
	}
}

// writeTables writes CSV files with the given numbers of rows, in the order of their names.
func (u *user) writeTables(rows ...int) {
	for i, n := range rows {
		var text strings.Builder
		text.WriteString("x,y\n")
		for row := range n {
			fmt.Fprintf(&text, "%d.5,%d.25\n", row, i)
		}
		u.write(fmt.Sprintf("in put/%d, $x.csv", i), text.String())
	}
}

const (
	wait   = "--wait"
	merged = "--summary=merged.json"
	tables = "--input=in put/*.csv"
)
