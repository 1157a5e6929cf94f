package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	_ "github.com/athrun/athrun/examples/linear_transform"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
)

// observed is what the algorithm Observed does.
var observed func(*core.Event) error

type observedAlgorithm struct {
	core.Algorithm
	Entries core.Histogram
	execute func(*core.Event) error
}

func init() {
	core.Declare("Observed", func() *observedAlgorithm {
		return &observedAlgorithm{execute: observed, Entries: core.Histogram{Name: "entries", X: core.Axis{Bins: 10, High: 10}}}
	})
}

func (a *observedAlgorithm) Execute(evt *core.Event) error {
	a.Entries.Fill(evt, float64(evt.Entry()))
	return a.execute(evt)
}

// observeJob runs a job's text in a new working folder.
func observeJob(t testing.TB, job, flags string, stdout, stderr io.Writer) error {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("job.yaml", []byte(job), 0o666); err != nil {
		t.Fatal(err)
	}
	command := runCommand()
	command.SilenceErrors, command.SilenceUsage = true, true
	command.SetArgs(strings.Fields("job.yaml " + flags))
	command.SetOut(stdout)
	command.SetErr(stderr)
	return command.ExecuteContext(t.Context())
}

func fileHolding(t testing.TB, name string, parts ...string) []byte {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range parts {
		if !bytes.Contains(text, []byte(part)) {
			t.Errorf("%s lacks %q", name, part)
		}
	}
	return text
}

type traceEvent struct {
	Ph, Cat, Name string
	Tid           int
	Ts, Dur       float64
	Args          struct{ Event, Tasks, Bytes int64 }
}

// readTrace returns the events of trace.json by category. It checks what viewers insist on: that
// the spans of a track nest, which only a batch's work may do, and that every wait ends.
func readTrace(t *testing.T) map[string][]traceEvent {
	t.Helper()
	var trace struct{ TraceEvents []traceEvent }
	if err := json.Unmarshal(fileHolding(t, "trace.json"), &trace); err != nil {
		t.Fatal(err)
	}
	events, free, batchEnd, waiting := map[string][]traceEvent{}, map[int]float64{}, map[int]float64{}, 0
	for _, e := range trace.TraceEvents {
		begin := math.Round(e.Ts * 1000)
		switch end := begin + math.Round(e.Dur*1000); {
		case e.Ph == "b":
			waiting++
		case e.Ph == "e":
			waiting--
			continue
		case e.Ph != "X":
		case begin < free[e.Tid] || end < begin || begin < batchEnd[e.Tid] && (end > batchEnd[e.Tid] || e.Cat == "batch"):
			t.Fatalf("%+v overlaps the span before it", e)
		case e.Cat == "batch":
			batchEnd[e.Tid] = end
		default:
			free[e.Tid] = end
		}
		events[e.Cat] = append(events[e.Cat], e)
	}
	if waiting != 0 {
		t.Errorf("%d waits do not end", waiting)
	}
	return events
}

func TestTheTraceShowsEveryExecutionAndWait(t *testing.T) {
	observed = func(evt *core.Event) error {
		evt.Block(func() { time.Sleep(time.Millisecond) })
		return nil
	}
	if err := observeJob(t, "ApplicationMgr: {EvtMax: 200, TopAlg: [Observed, CPUCruncher]}", "--threads 3 --concurrent-events 16 --trace trace.json", io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	events, counts := readTrace(t), map[string]int{}
	for _, e := range append(events["algorithm"], events["wait"]...) {
		if counts[fmt.Sprint(e.Cat, e.Name, e.Args.Event)]++; e.Cat == "algorithm" && (e.Tid < 20000 || e.Tid > 20002) {
			t.Fatalf("%+v is on none of the three workers", e)
		}
	}
	for entry := range 200 {
		for what, want := range map[string]int{"algorithmCPUCruncher": 1, "algorithmObserved": 2, "waitObserved": 1} {
			if got := counts[fmt.Sprint(what, entry)]; got != want {
				t.Fatalf("event %d has %d of %s, want %d", entry, got, what, want)
			}
		}
	}
}

func TestTraceAndReportOfAHostDevice(t *testing.T) { observeDevice(t, "host") }

func TestGPUTraceAndReport(t *testing.T) {
	if _, err := device.GPUs(); err != nil {
		testenv.NoGPU(t, err)
	}
	observeDevice(t, "cuda")
}

func observeDevice(t *testing.T, backend string) {
	job := `
ApplicationMgr: {EvtMax: 300, TopAlg: [LinearTransformTaskExampleAlg]}
EventDataSvc: {EventSlots: 64}
KernelRunnerSvc: {Placement: gpu, NParallelKernels: 3, MaxMappedBytes: 0}
StreamPoolSvc: {Devices: [0], Backend: ` + backend + "}"
	if err := observeJob(t, job, "--threads 2 --trace trace.json --report report.html --summary summary.json", io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	var summary interfaces.Summary
	if err := json.Unmarshal(fileHolding(t, "summary.json"), &summary); err != nil {
		t.Fatal(err)
	}
	const name = "lineartransform.multiply"
	events, kernel := readTrace(t), summary.Kernels[name]
	var tasks, copied int64
	var inBatches, inKernels float64
	for _, e := range events["batch"] {
		tasks, inBatches = tasks+e.Args.Tasks, inBatches+e.Dur
	}
	for _, e := range events["kernel"] {
		inKernels += e.Dur
	}
	for _, e := range events["copy"] {
		if e.Name == "copy out" {
			copied += e.Args.Bytes
		}
	}
	t.Logf("%d launches: %.0f µs in kernels, of %.0f µs in batches", kernel.Launches, inKernels, inBatches)
	if tasks != 300 || len(events["batch"]) != int(kernel.Launches) || len(events["kernel"]) != int(kernel.Launches) || copied != kernel.BytesOut || inKernels <= 0 || inKernels > inBatches {
		t.Errorf("%d tasks in %d batches and %d kernels, %d bytes out; the summary has %+v", tasks, len(events["batch"]), len(events["kernel"]), copied, kernel)
	}
	for _, file := range []string{"trace.json", "report.html"} {
		text := fileHolding(t, file, name, "copy in")
		if real := backend == "cuda"; bytes.Contains(text, []byte("gpu0")) != real || bytes.Contains(text, []byte("not a GPU")) == real {
			t.Errorf("%s mislabels the %s device", file, backend)
		}
	}
}

func TestProfileSamplesAreLabelledByAlgorithm(t *testing.T) {
	var goroutines bytes.Buffer
	observed = func(evt *core.Event) error {
		x := uint64(evt.Entry())
		for range 100_000_000 { // many times the profiler's period, in CPU time
			x = x*x + 1
		}
		fmt.Fprintln(&goroutines, x)
		return pprof.Lookup("goroutine").WriteTo(&goroutines, 1)
	}
	if err := observeJob(t, "ApplicationMgr: {EvtMax: 1, TopAlg: [Observed/Spinner]}", "--cpuprofile new/cpu.prof", io.Discard, io.Discard); err != nil {
		t.Fatal(err)
	}
	if n := strings.Count(goroutines.String(), `# labels: {"algorithm":"Spinner"}`); n != 1 {
		t.Errorf("%d goroutines had the label:\n%s", n, &goroutines)
	}
	zipped, err := gzip.NewReader(bytes.NewReader(fileHolding(t, "new/cpu.prof")))
	if err != nil {
		t.Fatal(err)
	}
	if profile, err := io.ReadAll(zipped); err != nil || !bytes.Contains(profile, []byte("Spinner")) {
		t.Errorf("no sample has the label: %v", err)
	}
}

func TestAJobThatEndsBadlyIsStillShown(t *testing.T) {
	const job, flags = "ApplicationMgr: {EvtMax: 10, TopAlg: [Observed]}\n", "--threads 1 --trace trace.json --report report.html"
	t.Run("failed", func(t *testing.T) {
		observed = func(*core.Event) error { return errors.New("<no luck>") }
		if err := observeJob(t, job+"HistogramSvc: {LogScale: [ent*]}", flags, io.Discard, io.Discard); exitStatus(err) != exitFailed || len(readTrace(t)["algorithm"]) != 1 {
			t.Error(err)
		}
		fileHolding(t, "report.html", "did not succeed", "Observed: &lt;no luck&gt;", "job.yaml:1", `<input type="checkbox" checked> log`)
	})
	t.Run("refused", func(t *testing.T) {
		if err := observeJob(t, job+"Observed: {Typo: 1}", flags, io.Discard, io.Discard); exitStatus(err) != exitRefused || len(readTrace(t)["algorithm"]) != 0 {
			t.Error(err)
		}
		fileHolding(t, "report.html", "did not succeed", "Typo")
	})
	t.Run("stuck", func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		observed = func(*core.Event) error { <-release; return errors.New("too late") }
		err := observeJob(t, job+"AvalancheSchedulerSvc: {Timeout: 300ms}", flags, io.Discard, io.Discard)
		if spans := readTrace(t)["algorithm"]; !errors.Is(err, interfaces.ErrAbandoned) || len(spans) != 1 || spans[0].Name != "Observed" {
			t.Errorf("%+v after %v", spans, err)
		}
		fileHolding(t, "report.html", "has been stuck")
	})
}

func TestBadReportFilesAreErrors(t *testing.T) {
	const job = "ApplicationMgr: {EvtMax: 1, TopAlg: [CPUCruncher]}"
	for flags, want := range map[string]string{
		"--trace a.json --summary ./a.json":    "2 --summary cannot write ./a.json: --trace writes it too",
		"--report other.yaml":                  "2 --report cannot write other.yaml: it has the name of a job file",
		"--trace skim.root":                    "2 --trace cannot write skim.root: it has the name of event data",
		"--cpuprofile job.yaml/cpu.prof":       "2 --cpuprofile cannot write job.yaml/cpu.prof: not a directory",
		"--report .":                           "2 --report cannot write .: it exists and is not a plain file",
		"--trace-after 1s":                     "2 --trace-after needs --trace",
		"--trace /dev/full":                    "1 --trace cannot write /dev/full: no space",
		"--report /dev/full":                   "1 --report cannot write /dev/full: no space",
		"--cpuprofile /dev/full":               "1 --cpuprofile cannot write /dev/full: no space",
		"--trace /dev/null --report /dev/null": "0 <nil>",
	} {
		if _, err := os.Stat("/dev/full"); err != nil && strings.Contains(flags, "/dev/") {
			continue
		}
		if err := observeJob(t, job, flags, io.Discard, io.Discard); !strings.HasPrefix(fmt.Sprint(exitStatus(err), " ", err), want) {
			t.Errorf("%s: status %d, %v; want %s", flags, exitStatus(err), err, want)
		}
	}
}

// BenchmarkObserved is a worker's time for an algorithm that only reads and writes its keys, in a real
// graph. A trace is full after about 350 events.
func BenchmarkObserved(b *testing.B) {
	job := fmt.Sprintf("Include: [%q]\nCPUCrunchSvc: {TimeScale: 0}", testenv.Shared(b, "gaudi", "cms_reco.json"))
	for _, flag := range []string{"summary", "report", "cpuprofile", "trace"} {
		b.Run(flag, func(b *testing.B) {
			const threads, algorithms = 2, 707
			var summary interfaces.Summary
			err := observeJob(b, job, fmt.Sprintf("--threads %d --evt-max %d --%s file --summary summary.json", threads, b.N, flag), io.Discard, io.Discard)
			if err = errors.Join(err, json.Unmarshal(fileHolding(b, "summary.json"), &summary)); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(summary.LoopSeconds*1e9*threads/algorithms/float64(b.N), "ns/algorithm")
		})
	}
}
