package eventloopmgr_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// cheapEvents is enough for spans to reach their full length.
const cheapEvents = 100_000

// The costly events all wait until each thread has one, which they would do for ever in one slot's span.
func TestCostlyEventsAfterCheapOnesAreShared(t *testing.T) {
	const threads = 8
	for _, events := range []int{cheapEvents + threads, 3 * cheapEvents} {
		var begun atomic.Int64
		var s seen
		jobtest.Job{YAML: oneProbe, Execute: func(p *jobtest.Probe, evt *core.Event) error {
			if evt.Entry() >= cheapEvents && evt.Entry() < cheapEvents+threads {
				begun.Add(1)
				if !jobtest.Eventually(func() bool { return begun.Load() == threads }) {
					return errors.New("the other costly events have not begun")
				}
			}
			return s.add(p, evt)
		}}.Run(t, jobtest.Events(events), jobtest.Threads(threads)).Succeeded(t)
		s.wantRange(t, 0, int64(events))
	}
}

// filling adds each entry to every kind of total.
type filling struct {
	core.Algorithm
	Entries core.Counter
	Parity  core.Histogram
	// Fills is how often an event fills the histogram.
	Fills int
}

func (a *filling) Execute(evt *core.Event) error {
	a.Entries.Add(evt, evt.Entry())
	for range a.Fills {
		a.Parity.Fill(evt, float64(evt.Entry()%2))
	}
	return nil
}

func init() {
	core.Declare("Filling", func() *filling { return &filling{Fills: 1, Parity: core.Histogram{X: core.Axis{Bins: 2, High: 2}}} })
}

// The interruption comes as soon as a costly event begins far beyond the first. Those between would take
// minutes, so they must be left, and that event and the failures after them retracted.
func TestInterruptionAmongCostlyEventsLeavesAPrefix(t *testing.T) {
	for _, fills := range []int64{1, 3} {
		ctx, cancel := context.WithCancelCause(t.Context())
		var costly, latest atomic.Int64
		result := jobtest.Job{YAML: "ApplicationMgr: {TopAlg: [Sequencer/S]}\nS: {Sequential: true, Members: [Filling, Probe/A]}", Context: ctx,
			Execute: func(_ *jobtest.Probe, evt *core.Event) error {
				if evt.Entry() >= cheapEvents {
					latest.Store(max(latest.Load(), evt.Entry()))
					if costly.Add(1) == 8 {
						cancel(errors.New("enough"))
					}
					time.Sleep(50 * time.Millisecond)
				}
				if evt.Entry() >= cheapEvents && evt.Entry()%2 == 1 {
					return errors.New("odd")
				}
				return nil
			}}.Run(t, jobtest.Events(1<<30), jobtest.Threads(8), "EventLoopMgr.MaxFailedEvents=10000", fmt.Sprint("Filling.Fills=", fills)).Failed(t, "enough")

		n := result.Events.Read
		t.Logf("%d costly events ran, up to entry %d, and the prefix ends at %d", costly.Load(), latest.Load(), n)
		if costly.Load() > 400 {
			t.Errorf("%d costly events ran", costly.Load())
		}
		var sum, failed int64
		var parity [2]float64
		for entry := range n {
			if entry >= cheapEvents && entry%2 == 1 {
				failed++
				continue
			}
			sum += entry
			parity[entry%2] += float64(fills)
		}
		got := fmt.Sprint(string(result.Accumulators["Filling.Entries"]), " ", result.Histograms["Filling.Parity"].Counts, result.Events.Failed,
			result.Events.Processed, result.Algorithms["A"].Executed, result.Algorithms["A"].Passed, result.Algorithms["Filling"].Passed)
		if want := fmt.Sprint(sum, " ", parity[:], failed, n-failed, n, n-failed, n); got != want {
			t.Errorf("the totals of %d events are\n%s, want\n%s", n, got, want)
		}
	}
}

func TestRepeatedFailuresAreCounted(t *testing.T) {
	const events = 5000
	result := jobtest.Job{YAML: oneProbe, Execute: func(_ *jobtest.Probe, evt *core.Event) error {
		if evt.Entry() == 4000 {
			return errors.New("something new")
		}
		return fmt.Errorf("no track %d", evt.Entry())
	}}.Run(t, jobtest.Events(events), jobtest.Threads(4), "EventLoopMgr.MaxFailedEvents=5000").Succeeded(t)
	jobtest.Contains(t, result.Log, "something new", "more event(s) failed with: A: no track N", "Skipped 5000 failed event(s): 0, 1, 2,")
	if lines := strings.Count(result.Log, "no track"); lines > 101 {
		t.Errorf("%d failures are logged", lines)
	}
	got := result.Events
	if got.Failed != events || len(got.Failures) != 1000 || got.Failures[999].Entry != 999 || len(got.FurtherFailed) != 4000 || got.FurtherFailed[3999] != 4999 {
		t.Errorf("%d failed, of which %d are described and %d listed", got.Failed, len(got.Failures), len(got.FurtherFailed))
	}
}

// BenchmarkCostlyAfterCheap is the time of 200 events of 0.1 s on 16 threads when they follow rejected ones,
// over their time alone. They sleep, so that it needs no 16 cores.
func BenchmarkCostlyAfterCheap(b *testing.B) {
	loopSeconds := func(cheap int) float64 {
		return jobtest.Job{YAML: oneProbe, Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			if evt.Entry() < int64(cheap) {
				return evt.Reject()
			}
			time.Sleep(100 * time.Millisecond)
			return nil
		}}.Run(b, jobtest.Events(cheap+200), jobtest.Threads(16)).Succeeded(b).LoopSeconds
	}
	var alone, after float64
	for b.Loop() {
		alone += loopSeconds(0)
		after += loopSeconds(cheapEvents)
	}
	b.ReportMetric(after/alone, "times-alone")
}

// By then the events follow the scheduler's remembered flow, which guards its executions itself.
func TestLatePanicsAmongCheapEventsAreSkipped(t *testing.T) {
	result := jobtest.Job{YAML: oneProbe, Execute: func(_ *jobtest.Probe, evt *core.Event) error {
		if evt.Entry()%10_000 == 9_999 {
			panic("late")
		}
		return nil
	}}.Run(t, jobtest.Events(cheapEvents), jobtest.Threads(2), "EventLoopMgr.MaxFailedEvents=10").Succeeded(t)
	if got, a := result.Events, result.Algorithms["A"]; got.Failed != 10 || got.Failures[0].Entry != 9_999 || a.Executed != cheapEvents || a.Passed != cheapEvents-10 {
		t.Errorf("the events are %+v, and the algorithm's counts %+v", got, a)
	}
	jobtest.Contains(t, result.Log, "A: panic: late")
}

// So many algorithms share their journals, to which several of one event may add at once.
func TestManyAlgorithmsKeepTheFillsOfEventsThatSucceed(t *testing.T) {
	const algorithms, events = 500, 90
	var names []string
	for i := range algorithms {
		names = append(names, fmt.Sprint("Filling/F", i))
	}
	result := jobtest.Job{YAML: "ApplicationMgr: {TopAlg: [" + strings.Join(names, ", ") + ", Probe/A]}", Execute: func(_ *jobtest.Probe, evt *core.Event) error {
		if evt.Entry()%6 == 1 {
			return errors.New("one in six")
		}
		return nil
	}}.Run(t, jobtest.Events(events), jobtest.Threads(4), jobtest.Slots(2), "EventLoopMgr.MaxFailedEvents=100", "HistogramSvc.Plots=[]").Succeeded(t)
	for i := range algorithms {
		if got := result.Histograms[fmt.Sprint("F", i, ".Parity")].Counts; fmt.Sprint(got) != "[45 30]" {
			t.Fatalf("algorithm %d has the counts %v", i, got)
		}
	}
}
