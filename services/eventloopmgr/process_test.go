//go:build unix

package eventloopmgr_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// sticky holds event 3 until its standard input is closed.
type sticky struct {
	core.Algorithm
	// Where is Execute, EndEvent, or Goexit to end the goroutine.
	Where       string
	IncidentSvc interfaces.IIncidentSvc
}

func init() { core.Declare("Sticky", func() *sticky { return &sticky{Where: "Execute"} }) }

func (a *sticky) Initialize() error {
	a.IncidentSvc.Listen(interfaces.EndEvent, func(i interfaces.Incident) error { return a.hold("EndEvent", i.Event) })
	return nil
}

func (a *sticky) Execute(evt *core.Event) error {
	if a.Where == "Goexit" {
		runtime.Goexit()
	}
	return a.hold("Execute", evt)
}

func (a *sticky) hold(where string, evt *core.Event) (err error) {
	if where == a.Where && evt.Entry() == 3 {
		fmt.Println("holding")
		_, err = io.Copy(io.Discard, os.Stdin)
	}
	return err
}

func (a *sticky) Finalize() error {
	fmt.Println("finalised")
	return nil
}

type listOfOne struct {
	core.Algorithm
	List core.Out[[]int]
}

func init() { core.Declare("ListOfOne", func() *listOfOne { return new(listOfOne) }) }

func (a *listOfOne) Execute(evt *core.Event) error {
	a.List.Put(evt, []int{1})
	return nil
}

var stickyInAView = []string{"ApplicationMgr.TopAlg=[ListOfOne, EventViews]", "EventViews.ForEach=List", "EventViews.As=Item", "EventViews.Run=Sticky"}

// process is this test binary, run as athrun.
type process struct {
	*exec.Cmd
	t       *testing.T
	release io.Closer
	lines   *bufio.Scanner
	output  strings.Builder
	summary string
}

func start(t *testing.T, assignments ...string) *process {
	return startIn(t, t.TempDir(), assignments...)
}

// startIn takes flags among the assignments.
func startIn(t *testing.T, dir string, assignments ...string) *process {
	job := filepath.Join(dir, "job.yaml")
	if err := os.WriteFile(job, []byte("ApplicationMgr: {EvtMax: 1000000000000, TopAlg: [Sticky]}"), 0o666); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	p := &process{t: t, summary: filepath.Join(dir, "summary.json")}
	p.Cmd = exec.CommandContext(ctx, os.Args[0], job, "--summary", p.summary, "--output-dir", dir, "--threads", "2")
	for _, a := range assignments {
		if !strings.HasPrefix(a, "--") {
			p.Args = append(p.Args, "--set")
		}
		p.Args = append(p.Args, a)
	}
	p.Env = append(os.Environ(), beAthrun+"=1")
	out, err := p.StdoutPipe()
	if p.Stderr = p.Stdout; err == nil {
		p.release, err = p.StdinPipe()
	}
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	p.lines = bufio.NewScanner(out)
	return p
}

// await reads the output up to a line with the text, and reports whether there was one.
func (p *process) await(text string) bool {
	for p.lines.Scan() {
		if p.output.WriteString(p.lines.Text() + "\n"); strings.Contains(p.lines.Text(), text) {
			return true
		}
	}
	return false
}

func (p *process) signalAfter(text string, signal syscall.Signal) {
	p.t.Helper()
	if !p.await(text) || p.Process.Signal(signal) != nil {
		p.t.Fatalf("the process ended before %q:\n%s", text, &p.output)
	}
}

func (p *process) end(status int, finalised bool, parts ...string) (summary interfaces.Summary) {
	p.t.Helper()
	p.await("\n")
	_ = p.Wait() // the status tells
	if got := p.ProcessState.ExitCode(); got != status || strings.Contains(p.output.String(), "finalised") != finalised {
		p.t.Errorf("exit status %d, want %d and finalised = %v:\n%s", got, status, finalised, &p.output)
	}
	jobtest.Contains(p.t, p.output.String(), parts...)
	if text, err := os.ReadFile(p.summary); err != nil || json.Unmarshal(text, &summary) != nil || summary.Error == "" {
		p.t.Errorf("the summary does not tell of a failure: %s, %v", text, err)
	}
	return summary
}

func (p *process) succeed() (summary interfaces.Summary) {
	p.t.Helper()
	p.await("\n")
	if err := p.Wait(); err != nil {
		p.t.Fatalf("%v:\n%s", err, &p.output)
	}
	if err := json.Unmarshal(readFile(p.t, "", p.summary), &summary); err != nil {
		p.t.Fatal(err)
	}
	return summary
}

func TestTheFirstSignalDrains(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		p := start(t)
		p.signalAfter("holding", signal)
		p.await("finishing the events in flight")
		_ = p.release.Close()
		summary := p.end(128+int(signal), true, "Cut flow")
		if got := summary.Events; got.Read < 4 || got.Processed != got.Read || summary.Algorithms["Sticky"].Passed != got.Read {
			t.Errorf("%+v", summary)
		}
	}
}

func TestTheSecondSignalAborts(t *testing.T) {
	p := start(t)
	p.signalAfter("holding", syscall.SIGINT)
	p.signalAfter("Waiting to stop. Running: Sticky in event 3", syscall.SIGTERM)
	p.end(128+int(syscall.SIGTERM), false, "aborted")
}

func TestWatchdog(t *testing.T) {
	const timeout = "AvalancheSchedulerSvc.Timeout=200ms"
	start(t, timeout, jobtest.Events(4)).end(1, false, "Sticky has been stuck in event 3 for over 200ms", "(*sticky).hold", "process_test.go")
	start(t, timeout, jobtest.Events(4), "Sticky.Where=EndEvent").end(1, false, "EndEvent listener has been stuck in event 3", "(*sticky).hold")
	start(t, append(stickyInAView, timeout, jobtest.Events(4))...).end(1, false, "Sticky in view 0 of EventViews has been stuck in event 3", "(*sticky).hold")
}

func TestALostGoroutineEndsTheJob(t *testing.T) {
	start(t, append(stickyInAView, "Sticky.Where=Goexit")...).end(1, false, "Sticky in view 0 of EventViews: runtime.Goexit was called")
	start(t, "Sticky.Where=Goexit").end(1, false, "Sticky: runtime.Goexit was called", "(*sticky).Execute")
}

func TestAFailedEventExitsWithOne(t *testing.T) {
	start(t, "ApplicationMgr.TopAlg=[Sticky, CPUCruncher/A]", "Sticky.Where=nowhere", "A.FailNEvents=10").end(1, true, "event 9: A: failing")
}

// The last event queues for longer than the timeout, which is not the algorithm's fault.
func TestWatchdogDoesNotCountQueuing(t *testing.T) {
	jobtest.Job{YAML: `
ApplicationMgr: {EvtMax: 150, TopAlg: [CPUCruncher/A]}
A: {avgRuntime: 0.01, SleepFraction: 1, Cardinality: 1}
AvalancheSchedulerSvc: {Timeout: 1s}
EventDataSvc: {EventSlots: 150}`}.Run(t).Succeeded(t)
}
