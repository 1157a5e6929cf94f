package avalancheschedulersvc_test

import (
	"errors"
	"regexp"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/services/internal/jobtest"
)

type textAlgorithm struct {
	core.Algorithm
	Reads  []core.In[string]
	Writes []core.Out[string]
}

func (*textAlgorithm) Execute(*core.Event) error { return nil }

func init() { core.Declare("Text", func() *textAlgorithm { return new(textAlgorithm) }) }

func TestRefusedGraphs(t *testing.T) {
	for job, want := range map[string][]string{
		"[Probe/A, Probe/B]}\nA: {Writes: [Tracks]}\nB: {Reads: [Traks]}": {`unmet input: B reads "Traks"`, `did you mean "Tracks"`},
		"[Probe/A, Text/B]}\nA: {Writes: [x]}\nB: {Reads: [x]}":           {`B.Reads[0] reads "x" as string, but A.Writes[0] writes it as int64`},
		"[Probe/A, Text/B]}\nA: {Writes: [x]}\nB: {Writes: [x]}":          {`B.Writes[0] writes "x" as string, but A.Writes[0] as int64`},
		"[Probe/A, Probe/B]}\nA: {Writes: [x]}\nB: {Writes: [x]}":         {`"x" has several producers: A and B`},
		"[Probe/A]}\nA: {Reads: [x], Writes: [x]}":                        {`data cycle: A -> "x" -> A`},
		"[Sequencer/S]}\nS: {Members: [Sequencer/T]}\nT: {Members: [S]}":  {"S -> T -> S"},
		"[Probe/Down, Probe/A, Probe/B, Probe/C]}\nDown: {Reads: [a]}\nA: {Reads: [c], Writes: [a]}\nB: {Reads: [a], Writes: [b]}\nC: {MayRead: [b], Writes: [c]}": {
			`data cycle: A -> "a" -> B -> "b" -> C -> "c" -> A`},
	} {
		jobtest.Job{YAML: "ApplicationMgr: {EvtMax: 1, TopAlg: " + job}.Run(t).Refused(t, want...)
	}
}

// filtered has a producer behind a filter that passes even entries.
var filtered = jobtest.Job{
	YAML: `
ApplicationMgr: {EvtMax: 100, TopAlg: [Sequencer/Path, Probe/Reader]}
Path: {Sequential: true, Members: [Probe/Filter, Sequencer/Inner]}
Inner: {Members: [Probe/Maker]}
Maker: {Writes: [Tracks]}`,
	Execute: func(p *jobtest.Probe, evt *core.Event) error {
		delay(evt)
		odd := evt.Entry()%2 == 1
		if len(p.MayRead) > 0 {
			if _, ok := p.MayRead[0].Get(evt); ok == odd {
				return errors.New("the optional input is wrong")
			}
		}
		if p.Name() == "Filter" && odd {
			return evt.Reject()
		}
		return nil
	},
}

func TestStalls(t *testing.T) {
	filtered.Run(t, "Reader.Reads=[Tracks]").Failed(t, "event 1: the event has stalled",
		`Reader waits for "Tracks", but its producer Maker was skipped, as the decision of Filter ended the sequence Path`)
	filtered.Run(t, "Filter.Reads=[Tracks]").Failed(t, "event 0:",
		`Filter waits for "Tracks", but its producer Maker comes after Filter in the sequence Path`)
	filtered.Run(t, "ApplicationMgr.TopAlg=[Probe/Last, Sequencer/Path, Probe/Reader]", "Last.Reads=[Jets]", "Reader.Reads=[Tracks]", "Reader.Writes=[Jets]").
		Failed(t, `stalled: Reader waits for "Tracks"`, `Last waits for "Jets", but its producer Reader is itself waiting for input`)
}

func TestUnwrittenProductNamesItsProducer(t *testing.T) {
	filtered.Run(t, "Reader.Reads=[Tracks]", "Maker.Forgets=true").Failed(t, `event 0: Reader: it reads "Tracks", which Maker did not put in this event`)
}

func TestOptionalInput(t *testing.T) {
	for _, threads := range []int{1, 8} {
		result := filtered.Run(t, "Reader.MayRead=[Tracks, Nowhere]", jobtest.Threads(threads)).Succeeded(t)
		if got := result.Algorithms; got["Reader"].Passed != 100 || got["Maker"].Executed != 50 {
			t.Errorf("%+v", got)
		}
	}
}

func TestAlternativeProducers(t *testing.T) {
	// Bits 0 and 1 of the entry say which producers run.
	result := jobtest.Job{
		YAML: `
ApplicationMgr: {EvtMax: 4, TopAlg: [Probe/Reader, Sequencer/S0, Sequencer/S1]}
S0: {Sequential: true, Members: [Probe/Bit0, Probe/A]}
S1: {Sequential: true, Members: [Probe/Bit1, Probe/B]}
A: {Writes: [x]}
B: {Writes: [x]}
Reader: {Reads: [x]}
EventLoopMgr: {MaxFailedEvents: 2}`,
		Execute: func(p *jobtest.Probe, evt *core.Event) error {
			if bit := map[string]int64{"Bit0": 1, "Bit1": 2}[p.Name()]; evt.Entry()&bit != bit {
				return evt.Reject()
			}
			return nil
		},
	}.Run(t).Succeeded(t)
	if result.Events.Failed != 2 {
		t.Fatalf("%+v", result.Events)
	}
	jobtest.Contains(t, result.Events.Failures[0].Error, "event 0: the event has stalled", "its producer A was skipped", "its producer B was skipped")
	jobtest.Contains(t, result.Events.Failures[1].Error, "event 3", `"x" is put twice in one event; its producers are A and B`)
}

// The reader of a key with two producers waits for the one that wrote it, not for the first to end.
func TestRivalProducerThatWritesNothing(t *testing.T) {
	var put, done atomic.Bool
	jobtest.Job{
		YAML: `
ApplicationMgr: {EvtMax: 1, TopAlg: [Sequencer/Path, Probe/Writer, Probe/Reader]}
Path: {Sequential: true, Members: [Probe/Idle]}
Idle: {Writes: [x], Forgets: true}
Writer: {Writes: [x], Forgets: true}
Reader: {Reads: [x]}`,
		Execute: func(p *jobtest.Probe, evt *core.Event) error {
			switch p.Name() {
			case "Writer":
				p.Writes[0].Put(evt, 0)
				put.Store(true)
				time.Sleep(20 * time.Millisecond)
				done.Store(true)
			case "Idle":
				jobtest.Eventually(put.Load)
			default:
				if !done.Load() {
					return errors.New("the producer is still running")
				}
			}
			return nil
		},
	}.Run(t, jobtest.Threads(3)).Succeeded(t)
}

func TestTables(t *testing.T) {
	log := filtered.Run(t).Succeeded(t).Log
	for _, row := range []string{
		`Cut flow +Executed +Passed +Share`, `INFO   Path +100 +50 +50.00%`, `INFO     Filter +100 +50 +50.00%`,
		`INFO       Maker +50 +50 +100.00%`, `Time per algorithm +Executed +Working`, `INFO   Maker +50 +\d\.\d{3} +\d\.\d{3} +\d+\.\d\d`,
	} {
		if !regexp.MustCompile(row).MatchString(log) {
			t.Errorf("no row %q in:\n%s", row, log)
		}
	}
}

func TestTimesTellWorkingFromWaiting(t *testing.T) {
	result := jobtest.Job{YAML: `
ApplicationMgr: {EvtMax: 5, TopAlg: [CPUCruncher/Spin, CPUCruncher/Sleep]}
Spin: {avgRuntime: 0.002}
Sleep: {avgRuntime: 0.002, SleepFraction: 1, Blocking: true}
AvalancheSchedulerSvc: {PreemptiveBlockingTasks: true}`}.Run(t).Succeeded(t)
	spin, sleep := result.Algorithms["Spin"], result.Algorithms["Sleep"]
	if spin.Seconds < 0.01 || spin.WaitSeconds != 0 || sleep.WaitSeconds < 0.01 || sleep.Seconds != 0 {
		t.Errorf("Spin: %+v; Sleep: %+v", spin, sleep)
	}
}

func TestNoAllocationsInSteadyState(t *testing.T) {
	const job = `
ApplicationMgr: {TopAlg: [Sequencer/Path, Probe/Reader, Probe/Waiter, Probe/Lone, CPUCruncher/Noisy]}
Path: {Sequential: true, Members: [Probe/Filter, Probe/Maker]}
Maker: {Writes: [x]}
Reader: {MayRead: [x], NeededResources: [r]}
Waiter: {Blocking: true}
Lone: {Cardinality: 1}
Noisy: {varRuntime: 1e-9}
AvalancheSchedulerSvc: {ThreadPoolSize: 2, PreemptiveBlockingTasks: true, MaxBlockingAlgosInFlight: 2, AvailableResources: {r: 1}, Optimizer: T, Timeout: 1h}
EventDataSvc: {EventSlots: 4}
EventLoopMgr: {EventPrintoutInterval: 1000000, MaxLead: 64}`
	const from, to = 8200, 16000 // between two rankings by time
	var before, after runtime.MemStats
	jobtest.Job{YAML: job, Execute: func(p *jobtest.Probe, evt *core.Event) error {
		switch entry := evt.Entry(); {
		case p.Name() != "Filter":
		case entry == from:
			runtime.ReadMemStats(&before)
		case entry == to:
			runtime.ReadMemStats(&after)
		case entry%2 == 1:
			return evt.Reject()
		}
		return nil
	}}.Run(t, jobtest.Events(to+1)).Succeeded(t)
	// A queue or the set of goroutines may still reach a new height, and Go's runtime has its own needs.
	if n := after.Mallocs - before.Mallocs; n > (to-from)/25 {
		t.Errorf("%d allocations in %d events", n, to-from)
	}
}
