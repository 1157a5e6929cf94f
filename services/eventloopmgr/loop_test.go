package eventloopmgr_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

const oneProbe = "ApplicationMgr: {TopAlg: [Probe/A]}"

// seen collects entries from any goroutine.
type seen struct {
	sync.Mutex
	entries []int64
}

func (s *seen) add(_ *jobtest.Probe, evt *core.Event) error {
	s.Lock()
	defer s.Unlock()
	s.entries = append(s.entries, evt.Entry())
	return nil
}

// wantRange checks that each of n entries from first was seen once, and no other.
func (s *seen) wantRange(t *testing.T, first, n int64) {
	t.Helper()
	slices.Sort(s.entries)
	for i, entry := range s.entries {
		if entry != first+int64(i) {
			t.Fatalf("entry %d stands where %d should", entry, first+int64(i))
		}
	}
	if int64(len(s.entries)) != n {
		t.Errorf("%d events ran, want %d", len(s.entries), n)
	}
}

func TestCountsBalance(t *testing.T) {
	for most, want := range map[int]int64{-1: 100, 0: 0, 1: 1, 60: 60, 99: 99, 100: 100, 101: 100} {
		for _, threads := range []int{1, 8} {
			var s seen
			blocks := []*jobtest.Block{jobtest.Runs("a", 60, 1), {Path: "empty"}, jobtest.Runs("b", 40, 1)}
			result := jobtest.Job{YAML: oneProbe, Blocks: blocks, Execute: s.add}.Run(t, jobtest.Events(most), jobtest.Threads(threads)).Succeeded(t)
			s.wantRange(t, 0, want)
			if got := result.Events; got.Read != want || got.Processed != want || got.Failed != 0 {
				t.Errorf("EvtMax %d: %+v", most, got)
			}
			for i, first := range []int64{0, 60, 60} {
				if got := blocks[i].Released.Load(); got > 1 || got == 1 != (want > first) {
					t.Errorf("EvtMax %d: block %d was released %d times", most, i, got)
				}
			}
		}
	}
}

func TestEventsWithoutInput(t *testing.T) {
	var s seen
	result := jobtest.Job{YAML: oneProbe, Execute: s.add}.
		Run(t, jobtest.Events(30000), "ApplicationMgr.SkipEvents=7", "EventLoopMgr.EventPrintoutInterval=10000").Succeeded(t)
	s.wantRange(t, 7, 30000)
	jobtest.Contains(t, result.Log, "Processed 10000 of 30000", "Processed 20000 of 30000", "Processed 30000 of 30000")
	jobtest.Job{YAML: oneProbe}.Run(t).Refused(t, "would never end")
}

func TestTheFirstFailureEndsTheJob(t *testing.T) {
	for _, threads := range []int{1, 2, 8} {
		result := jobtest.Job{YAML: `
ApplicationMgr: {EvtMax: 100000000, TopAlg: [CPUCruncher/A, CPUCruncher/B]}
A: {FailNEvents: 500, outKeys: [a]}
B: {inpKeys: [a]}`}.Run(t, jobtest.Threads(threads)).Failed(t, "event 499: A: failing")
		if got := result.Events; got.Read != got.Processed+got.Failed || got.Processed < 499 || got.Read > 40000 || result.Algorithms["B"].Executed != got.Processed {
			t.Errorf("%+v; B: %+v", got, result.Algorithms["B"])
		}
	}
}

type counting struct {
	core.Algorithm
	Count core.Counter
}

func (a *counting) Execute(evt *core.Event) error {
	a.Count.Add(evt, 1)
	return nil
}

func init() { core.Declare("Counting", func() *counting { return new(counting) }) }

func TestSkippingFailedEvents(t *testing.T) {
	job := jobtest.Job{YAML: `
ApplicationMgr: {EvtMax: 1000, TopAlg: [Sequencer/S]}
S: {Sequential: true, Members: [Counting, CPUCruncher/A]}
A: {FailNEvents: 250}`}
	for _, threads := range []int{1, 8} {
		result := job.Run(t, jobtest.Threads(threads), "EventLoopMgr.MaxFailedEvents=4").Succeeded(t)
		jobtest.Contains(t, result.Log, "Skipped 4 failed event(s): 249, 499, 749, 999")
		if got := result.Events; got.Processed != 996 || got.Failed != 4 || got.Failures[2].Entry != 749 {
			t.Errorf("%+v", got)
		}
		if got := string(result.Accumulators["Counting.Count"]); got != "996" {
			t.Errorf("the counter is at %s, want 996: failed events do not count", got)
		}
		job.Run(t, jobtest.Threads(threads), "EventLoopMgr.MaxFailedEvents=2").Failed(t, "more than 2 events failed", "event 749")
	}
}

func TestPanicsAndFatalErrors(t *testing.T) {
	failing := func(fail func() error) jobtest.Job {
		return jobtest.Job{YAML: oneProbe, Blocks: []*jobtest.Block{jobtest.Runs("", 50, 7)}, Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			if evt.Entry() == 13 {
				return fail()
			}
			return nil
		}}
	}
	failing(func() error { panic("oh no") }).Run(t).Failed(t, "event 13 (run 7, lumi 2, number 13): A: panic: oh no", "loop_test.go")
	failing(func() error { return fmt.Errorf("device lost: %w", interfaces.ErrFatal) }).
		Run(t, "EventLoopMgr.MaxFailedEvents=10").Failed(t, "event 13", "device lost")
}

func TestAFailingSourceKeepsEarlierEvents(t *testing.T) {
	var s seen
	blocks := []*jobtest.Block{jobtest.Runs("a", 500, 1), {Err: errors.New("bad basket")}, jobtest.Runs("b", 5, 1)}
	jobtest.Job{YAML: oneProbe, Blocks: blocks, Execute: s.add}.Run(t, "EventLoopMgr.MaxFailedEvents=10").Failed(t, "Listed, before event 500: bad basket")
	s.wantRange(t, 0, 500)
}

func TestCancellingLeavesAPrefix(t *testing.T) {
	for _, threads := range []int{1, 8} {
		var s seen
		ctx, cancel := context.WithCancelCause(t.Context())
		result := jobtest.Job{YAML: oneProbe, Context: ctx, Execute: func(p *jobtest.Probe, evt *core.Event) error {
			if evt.Entry() == 5000 {
				cancel(errors.New("enough"))
			}
			return s.add(p, evt)
		}}.Run(t, jobtest.Events(1<<40), jobtest.Threads(threads)).Failed(t, "enough")
		s.wantRange(t, 0, result.Events.Processed)
	}
}

func TestMaxLead(t *testing.T) {
	var newest atomic.Int64
	jobtest.Job{YAML: oneProbe, Execute: func(_ *jobtest.Probe, evt *core.Event) error {
		if evt.Entry() > 0 {
			newest.Store(evt.Entry())
		} else if !jobtest.Eventually(func() bool { return strings.Contains(stacks(), "sync.(*Cond).Wait") && newest.Load() >= 99 }) || newest.Load() != 99 {
			return fmt.Errorf("the loop has run ahead to %d", newest.Load())
		}
		return nil
	}}.Run(t, jobtest.Events(1000), jobtest.Threads(2), jobtest.Slots(2), "EventLoopMgr.MaxLead=100").Succeeded(t)
}
