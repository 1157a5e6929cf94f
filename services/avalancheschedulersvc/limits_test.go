package avalancheschedulersvc_test

import (
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// crowd holds each execution until n have been inside at once, and then lingers to let one too many in.
func crowd(g *jobtest.Gauge, n int) error {
	g.Enter()
	defer g.Leave()
	err := g.Await(n)
	for range 20 {
		runtime.Gosched()
	}
	return err
}

func wantMost(t *testing.T, what string, g *jobtest.Gauge, want int) {
	t.Helper()
	if g.Most() != want {
		t.Errorf("%d %s at once, want %d", g.Most(), what, want)
	}
}

func TestThreadPoolSize(t *testing.T) {
	for _, c := range []struct{ threads, slots int }{{1, 8}, {2, 8}, {8, 16}, {2, 1}, {3, 1}} {
		var computing jobtest.Gauge
		jobtest.Job{
			YAML:    "ApplicationMgr: {EvtMax: 200, TopAlg: [Probe/A, Probe/B, Probe/C, Probe/D]}",
			Execute: func(*jobtest.Probe, *core.Event) error { return crowd(&computing, c.threads) },
		}.Run(t, jobtest.Threads(c.threads), jobtest.Slots(c.slots)).Succeeded(t)
		wantMost(t, "algorithms", &computing, c.threads)
	}
}

// Algorithms that have always been short run back to back on one worker.
func TestSuddenlyLongAlgorithmsShareOneSlot(t *testing.T) {
	var computing jobtest.Gauge
	jobtest.Job{
		YAML: "ApplicationMgr: {EvtMax: 1000, TopAlg: [Probe/A, Probe/B]}",
		Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			if evt.Entry() == 900 {
				return crowd(&computing, 2)
			}
			return nil
		},
	}.Run(t, jobtest.Threads(2), jobtest.Slots(1)).Succeeded(t)
}

func TestBlockingAlgorithms(t *testing.T) {
	const job = `
ApplicationMgr: {EvtMax: 100, TopAlg: [Probe/Wait, Probe/AlsoWait, Probe/Compute]}
Wait: {Blocking: true}
AlsoWait: {Blocking: true}
AvalancheSchedulerSvc: {ThreadPoolSize: 2, PreemptiveBlockingTasks: true}
EventDataSvc: {EventSlots: 8}`
	for limit, want := range map[int]int{1: 1, 5: 5, 0: 16} {
		var waiting, computing jobtest.Gauge
		jobtest.Job{YAML: job, Execute: func(p *jobtest.Probe, _ *core.Event) error {
			if !p.Blocking {
				return crowd(&computing, 2)
			}
			// Both workers compute while this one waits.
			if err := computing.Await(2); err != nil {
				return err
			}
			return crowd(&waiting, want)
		}}.Run(t, fmt.Sprint("AvalancheSchedulerSvc.MaxBlockingAlgosInFlight=", limit)).Succeeded(t)
		wantMost(t, "blocking algorithms", &waiting, want)
		wantMost(t, "other algorithms", &computing, 2)
	}

	var all jobtest.Gauge
	jobtest.Job{YAML: job, Execute: func(*jobtest.Probe, *core.Event) error { return crowd(&all, 2) }}.
		Run(t, "AvalancheSchedulerSvc.PreemptiveBlockingTasks=false").Succeeded(t)
	wantMost(t, "algorithms without PreemptiveBlockingTasks", &all, 2)
}

// device ends waits in bursts from a goroutine of its own, through the latch that kernel tasks use.
type device struct {
	waits   chan *launch.Latch
	latches sync.Pool
}

func idleDevice(t testing.TB) *device {
	d := &device{waits: make(chan *launch.Latch, 1<<16), latches: sync.Pool{New: func() any { return new(launch.Latch) }}}
	t.Cleanup(func() { close(d.waits) })
	return d
}

// newDevice returns one that answers nobody until first are waiting.
func newDevice(t testing.TB, first int) *device {
	d := idleDevice(t)
	go func() {
		var err error
		if !jobtest.Eventually(func() bool { return len(d.waits) >= first }) {
			err = fmt.Errorf("only %d events waited at once, want %d", len(d.waits), first)
		}
		for l := range d.waits {
			l.Finish(err)
		}
	}()
	return d
}

func (d *device) wait(evt *core.Event) error {
	l := d.latches.Get().(*launch.Latch)
	defer d.latches.Put(l)
	l.Reset()
	d.waits <- l
	return l.Wait(twin.Cursor(evt))
}

func TestWaitingFreesTheWorker(t *testing.T) {
	for _, c := range []struct{ threads, slots int }{{1, 4}, {2, 300}, {4, 4}, {4, 2000}} {
		var computing jobtest.Gauge
		d, events := newDevice(t, 2*c.slots), shrunk(20000)
		result := jobtest.Job{
			YAML: "ApplicationMgr: {TopAlg: [Probe/A, Probe/B, Probe/C]}\nA: {Writes: [a]}\nC: {Reads: [a]}",
			Execute: func(_ *jobtest.Probe, evt *core.Event) error {
				err := d.wait(evt)
				computing.Enter()
				defer computing.Leave()
				if evt.Entry()%16 == 0 {
					runtime.Gosched()
				}
				return err
			},
		}.Run(t, jobtest.Threads(c.threads), jobtest.Slots(c.slots), jobtest.Events(events)).Succeeded(t)
		if computing.Most() > c.threads || result.Algorithms["C"].Passed != int64(events) {
			t.Errorf("%+v: %d computed at once; C: %+v", c, computing.Most(), result.Algorithms["C"])
		}
	}
}

// gatedTask stays on its stream until all the slots have a task.
type gatedTask struct {
	kernel.Status
	owner *submitter
}

func (t *gatedTask) Execute(holder interfaces.StreamHolder) error {
	return holder.Stream().Call(func() error { return t.owner.waiting.Await(t.owner.Slots) })
}

type submitter struct {
	core.Algorithm
	Slots           int
	Waits           bool // if not, the event does at its end
	KernelRunnerSvc interfaces.IKernelRunnerSvc

	waiting jobtest.Gauge
}

func init() { core.Declare("Submitter", func() *submitter { return new(submitter) }) }

func (a *submitter) Execute(evt *core.Event) error {
	task := &gatedTask{owner: a}
	a.waiting.Enter()
	if err := a.KernelRunnerSvc.Execute(evt, task); err != nil || !a.Waits {
		return err
	}
	return task.Wait(evt)
}

func TestWaitingOnAKernelTaskFreesTheWorker(t *testing.T) {
	for _, waits := range []bool{true, false} {
		result := jobtest.Job{YAML: `
ApplicationMgr: {EvtMax: 200, TopAlg: [Submitter]}
Submitter: {Slots: 50}
EventDataSvc: {EventSlots: 50}
AvalancheSchedulerSvc: {ThreadPoolSize: 1}
StreamPoolSvc: {Backend: host}
KernelRunnerSvc: {Placement: gpu}`}.Run(t, fmt.Sprint("Submitter.Waits=", waits)).Succeeded(t)
		if result.Tasks.All != 200 {
			t.Errorf("%+v", result.Tasks)
		}
	}
}

func TestCardinality(t *testing.T) {
	for _, clones := range []int{1, 3} {
		var running jobtest.Gauge
		var initialised atomic.Int64
		busy := map[*jobtest.Probe]*int{} // the race detector sees whether an instance's runs are ordered
		jobtest.Job{
			YAML: fmt.Sprintf("ApplicationMgr: {EvtMax: 200, TopAlg: [Probe/A]}\nA: {Cardinality: %d}", clones),
			Initialize: func(p *jobtest.Probe) error {
				initialised.Add(1)
				busy[p] = new(int)
				return nil
			},
			Execute: func(p *jobtest.Probe, evt *core.Event) (err error) {
				if *busy[p]++; *busy[p] > 1 {
					t.Error("an instance runs two events at once")
				}
				evt.Block(func() { err = crowd(&running, clones) })
				*busy[p]--
				return err
			},
		}.Run(t, jobtest.Threads(6), jobtest.Slots(12)).Succeeded(t)
		wantMost(t, "instances", &running, clones)
		if initialised.Load() != int64(clones) {
			t.Errorf("%d instances were initialised, want %d", initialised.Load(), clones)
		}
	}
}

func TestResources(t *testing.T) {
	job := jobtest.Job{YAML: `
ApplicationMgr: {EvtMax: 100, TopAlg: [Probe/A, Probe/B, Probe/C, Probe/D]}
A: {NeededResources: [Licence]}
B: {NeededResources: [Licence, Db.Link]}
C: {NeededResources: [Db.Link, Licence]}
D: {NeededResources: [Db.Link]}
AvalancheSchedulerSvc: {ThreadPoolSize: 8, AvailableResources: {Licence: 3, Db.Link: 1}}`}
	held := map[string]*jobtest.Gauge{"Licence": {}, "Db.Link": {}}
	job.Execute = func(p *jobtest.Probe, _ *core.Event) error {
		for _, name := range p.NeededResources {
			held[name].Enter()
			defer held[name].Leave()
		}
		return held["Licence"].Await(3)
	}
	job.Run(t).Succeeded(t)
	wantMost(t, "licences", held["Licence"], 3)
	wantMost(t, "links", held["Db.Link"], 1)

	job.Run(t, "A.NeededResources=[Licnce]").Refused(t, `A needs the resource "Licnce"`, `"Licence"`)
	job.Run(t, "AvalancheSchedulerSvc.AvailableResources={Licence: 0}").Refused(t, "want at least 1")
}

func TestAFailureGivesBackWhatItHeld(t *testing.T) {
	result := jobtest.Job{
		YAML: `
ApplicationMgr: {EvtMax: 40, TopAlg: [Probe/A]}
A: {Cardinality: 1, NeededResources: [r], Blocking: true}
AvalancheSchedulerSvc: {ThreadPoolSize: 1, AvailableResources: {r: 1}, PreemptiveBlockingTasks: true, MaxBlockingAlgosInFlight: 1}
EventLoopMgr: {MaxFailedEvents: 20}`,
		Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			evt.Block(func() {
				if evt.Entry()%2 == 0 {
					panic("while waiting")
				}
			})
			return nil
		},
	}.Run(t).Succeeded(t)
	if result.Events.Processed != 20 || result.Events.Failed != 20 {
		t.Errorf("%+v", result.Events)
	}
}

func TestBadProperties(t *testing.T) {
	for assignment, want := range map[string]string{
		"AvalancheSchedulerSvc.ThreadPoolSize=-2":           "ThreadPoolSize is -2",
		"AvalancheSchedulerSvc.ThreadPoolSize=100000":       "want 1 to 4096",
		"AvalancheSchedulerSvc.Optimizer=fast":              "want PCE, COD, DRE or T",
		"AvalancheSchedulerSvc.MaxBlockingAlgosInFlight=-1": "cannot be negative",
		"EventDataSvc.EventSlots=1000000":                   "want 1 to 65536",
		"EventLoopMgr.MaxFailedEvents=-1":                   "cannot be negative",
		"CPUCrunchSvc.TimeScale=-1":                         "TimeScale is -1",
		"A.Cardinality=-1":                                  "Cardinality is -1",
		"A.SleepFraction=2":                                 "SleepFraction is 2",
		"A.avgRuntime=-1":                                   "avgRuntime is -1",
	} {
		jobtest.Job{YAML: "ApplicationMgr: {EvtMax: 1, TopAlg: [CPUCruncher/A]}"}.Run(t, assignment).Refused(t, want)
	}
}
