package avalancheschedulersvc_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

func init() {
	core.Declare("ListEntry", func() *listEntry { return &listEntry{Length: 3} })
	core.Declare("Empty", func() *empty { return new(empty) })
	core.Declare("GatherEntries", func() *gatherEntries { return new(gatherEntries) })
	core.Declare("RunNumber", func() *runNumber { return new(runNumber) })
}

// listEntry puts a list whose elements are all the entry, which is what a Probe expects to read.
type listEntry struct {
	core.Algorithm
	List   core.Out[[]int64]
	Length int

	EventDataSvc interfaces.IEventDataSvc
	lists        [][]int64
}

func (a *listEntry) Initialize() error {
	a.lists = make([][]int64, a.EventDataSvc.Slots())
	return nil
}

func (a *listEntry) Execute(evt *core.Event) error {
	list := &a.lists[evt.Slot()]
	*list = (*list)[:0]
	for range a.Length {
		*list = append(*list, evt.Entry())
	}
	a.List.Put(evt, *list)
	return nil
}

type empty struct{ core.Algorithm }

func (*empty) Execute(*core.Event) error { return nil }

type gatherEntries struct {
	core.Algorithm
	From core.Gather[int64]
	Seen core.Counter
}

func (a *gatherEntries) Execute(evt *core.Event) error {
	for _, entry := range a.From.All(evt) {
		if entry != evt.Entry() {
			return fmt.Errorf("a view is from event %d", entry)
		}
		a.Seen.Add(evt, 1)
	}
	return nil
}

// runNumber is a condition that holds for one run.
type runNumber struct {
	core.Algorithm
	Run core.Condition[int64]
}

func (a *runNumber) Execute(evt *core.Event) error {
	run := evt.ID().Run
	a.Run.Put(evt, int64(run), core.Runs(run, run))
	return nil
}

const (
	probeInViews = `
ApplicationMgr: {TopAlg: [ListEntry, EventViews/Each]}
Each: {ForEach: List, As: Item, Run: Probe}
Probe: {Reads: [Item]}
`
	probeInNestedViews = `
ApplicationMgr: {TopAlg: [ListEntry, EventViews/Outer]}
Outer: {ForEach: List, As: Item, Run: Sequencer/Both}
Both: {Members: [ListEntry/Again, EventViews/Inner]}
Inner: {ForEach: List, As: Item, Run: Probe}
Probe: {Reads: [Item]}
`
)

func TestViewsRunInParallel(t *testing.T) {
	for name, c := range map[string]struct {
		job      string
		together int
		blocks   bool
		options  []string
	}{
		"on threads":      {probeInViews, 3, false, []string{jobtest.Threads(3)}},
		"while they wait": {probeInViews, 40, true, []string{jobtest.Threads(1), "ListEntry.Length=40"}},
		"nested":          {probeInNestedViews, 9, true, []string{jobtest.Threads(1)}},
		"blocking":        {probeInNestedViews, 9, false, []string{jobtest.Threads(1), "Probe.Blocking=true", "AvalancheSchedulerSvc.PreemptiveBlockingTasks=true"}},
	} {
		t.Run(name, func(t *testing.T) {
			var inside jobtest.Gauge
			var slots sync.Map
			jobtest.Job{YAML: c.job, Execute: func(_ *jobtest.Probe, evt *core.Event) (err error) {
				if _, taken := slots.LoadOrStore(evt.Slot(), true); taken {
					return fmt.Errorf("two views have slot %d", evt.Slot())
				}
				inside.Enter()
				if c.blocks {
					evt.Block(func() { err = inside.Await(c.together) })
					return err
				}
				return inside.Await(c.together)
			}}.Run(t, append(c.options, jobtest.Events(1), jobtest.Slots(1))...).Succeeded(t)
		})
	}
}

func TestLimitsHoldAcrossViews(t *testing.T) {
	for _, limit := range [][]string{{"Probe.Cardinality=2"}, {"Probe.Blocking=true", "AvalancheSchedulerSvc.MaxBlockingAlgosInFlight=2"}} {
		var inside jobtest.Gauge
		jobtest.Job{YAML: probeInNestedViews, Execute: func(_ *jobtest.Probe, evt *core.Event) (err error) {
			inside.Enter()
			defer inside.Leave()
			evt.Block(func() { err = inside.Await(2); runtime.Gosched() })
			return err
		}}.Run(t, append(limit, jobtest.Events(20), jobtest.Slots(1), "AvalancheSchedulerSvc.PreemptiveBlockingTasks=true")...).Succeeded(t)
		if inside.Most() != 2 {
			t.Errorf("%v: %d ran at once", limit, inside.Most())
		}
	}
}

// Events that together want more sub-slots than there are take turns, also when they ask for them in steps.
func TestEventsShareSubslots(t *testing.T) {
	var mu sync.Mutex
	holders := map[int]int64{}
	result := jobtest.Job{
		YAML: probeInNestedViews,
		Initialize: func(p *jobtest.Probe) error {
			p.IncidentSvc.Listen(interfaces.EndEvent, func(incident interfaces.Incident) error {
				mu.Lock()
				defer mu.Unlock()
				for number, entry := range holders {
					if entry == incident.Entry {
						delete(holders, number)
					}
				}
				return nil
			})
			return nil
		},
		Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			evt.Block(runtime.Gosched)
			mu.Lock()
			defer mu.Unlock()
			if entry, taken := holders[evt.Slot()]; taken {
				return fmt.Errorf("a view of event %d still has slot %d", entry, evt.Slot())
			}
			holders[evt.Slot()] = evt.Entry()
			return nil
		},
	}.Run(t, jobtest.Events(100), jobtest.Slots(16), jobtest.Threads(4), "ListEntry.Length=10", "Again.Length=9", "EventDataSvc.MaxViews=100").Succeeded(t)
	if got := result.Algorithms["Probe"].Executed; got != 100*90 {
		t.Errorf("%d executions", got)
	}
}

func TestAnErrorNamesTheEarliestView(t *testing.T) {
	for range 10 {
		jobtest.Job{YAML: probeInNestedViews, Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			delay(evt)
			if position, _ := evt.View(); evt.Entry() == 40 && position > 0 {
				return fmt.Errorf("it is %v", evt)
			}
			return nil
		}}.Run(t, jobtest.Events(50), jobtest.Threads(4)).
			Failed(t, "event 40: Probe in view 1 of Inner in view 0 of Outer: it is event 40, view 1 of Inner in view 0 of Outer")
	}
}

func TestViewsThatGoWrong(t *testing.T) {
	second := func(then func()) func(*jobtest.Probe, *core.Event) error {
		return func(_ *jobtest.Probe, evt *core.Event) error {
			if position, _ := evt.View(); position == 1 {
				then()
			}
			return nil
		}
	}
	one := jobtest.Events(1)
	jobtest.Job{YAML: probeInViews, Execute: second(func() { panic("broken") })}.Run(t, one).Failed(t, "Probe in view 1 of Each: panic: broken")
	jobtest.Job{YAML: probeInViews}.Run(t, one, "ListEntry.Length=1025").Failed(t, "Each: its list has 1025 elements", "1024 views", "EventDataSvc.MaxViews")
	jobtest.Job{YAML: probeInNestedViews}.Run(t, one, "EventDataSvc.MaxViews=11").Failed(t, "Inner in view ", "11 views")
	jobtest.Job{YAML: probeInNestedViews}.Run(t, one, "EventDataSvc.MaxViews=12").Succeeded(t)
	jobtest.Job{YAML: `
ApplicationMgr: {TopAlg: [ListEntry, EventViews/Each]}
Each: {ForEach: List, As: Item, Run: Sequencer/Both}
Both: {Members: [Sequencer/Cut, Probe/Reader]}
Cut: {Sequential: true, Members: [Probe/Filter, Probe/Writer]}
Writer: {Writes: [x]}
Reader: {Reads: [x]}
`, Execute: func(p *jobtest.Probe, evt *core.Event) error {
		if position, _ := evt.View(); p.Name() == "Filter" && position == 2 {
			return evt.Reject()
		}
		return nil
	}}.Run(t, one).Failed(t, `view 2 of Each has stalled: Reader waits for "Each/x", but its producer Writer was skipped`)
	jobtest.Job{YAML: probeInViews + "Late: {Writes: [x]}\nOrder: {Sequential: true, Members: [ListEntry, EventViews/Each, Probe/Late]}"}.
		Run(t, one, "ApplicationMgr.TopAlg=[Sequencer/Order]", "Probe.Reads=[x]").Failed(t, `Each waits for "x", but its producer Late comes after Each`)
}

func TestViewsAreCheckedBeforeTheFirstEvent(t *testing.T) {
	const job = `
ApplicationMgr: {TopAlg: [ListEntry, EventViews/Each, GatherEntries], EvtMax: 1}
Each: {ForEach: List, As: Item, Run: Sequencer/Body}
Body: {Members: [Probe]}
Probe: {Reads: [Item], Writes: [x]}
GatherEntries: {From: x}
`
	also := func(algorithm string) string {
		return "ApplicationMgr.TopAlg=[ListEntry, EventViews/Each, GatherEntries, " + algorithm + "]"
	}
	for want, assignments := range map[string][]string{
		`ForEach is "Lists", which no algorithm writes; did you mean "List"`: {"Each.ForEach=Lists", "Probe.Reads=[]"},
		`ForEach needs a slice or a kernel.Array, but P writes "y" as int64`: {also("Probe/P"), "P.Writes=[y]", "Each.ForEach=y"},
		"set ForEach to the key of a list":                                   {"Each.As=''"},
		"MinPassed is -1":                                                    {"Each.MinPassed=-1"},
		"set Blocking, Cardinality and NeededResources for the algorithms":   {"Each.Blocking=true"},
		`As is "Item", which Probe also writes`:                              {"Probe.Writes=[x, Item]"},
		"listed for both the views of Each and the whole event":              {also("Probe")},
		`gathers "xx", which no algorithm writes in a view`:                  {"GatherEntries.From=xx"},
		`gathers "List" as int64, but L writes it as []int64`:                {"Body.Members=[Probe, ListEntry/L]", "GatherEntries.From=List"},
		`choose one of ["Each/x" "Other/x"]`:                                 {also("EventViews/Other"), "Other.ForEach=List", "Other.As=x", "Other.Run=Empty"},
		"so list it beside Each, in the whole event":                         {"Body.Members=[Probe, GatherEntries/G]", "G.From=x"},
		"each view of Each has its own, which a core.Gather reads":           {also("Probe/P"), "P.Reads=[x]"},
		`has the key "Each/x", which belongs to views`:                       {also("Probe/P"), "P.Reads=[Each/x]"},
		`unmet input: Probe reads "Itme"`:                                    {"Probe.Reads=[Itme]"},
		`Probe.Reads[0] reads "List" as int64`:                               {"Probe.Reads=[List]"},
		`"Each/x" has several producers`:                                     {"Body.Members=[Probe, Probe/P]", "P.Writes=[x]"},
		"data cycle":                                                         {also("Digest"), "Digest.Gathers=[List]", "Digest.List=other", "Body.Members=[Probe, Digest/D]", "D.Reads=[Value]"},
		"in a cycle: Each -> Body -> Each":                                   {"Body.Members=[Probe, Each]"},
		"it writes whole events, so it cannot run in the views of Each":      {"Body.Members=[Probe, OutputStream]", "OutputStream.File=x.parquet"},
		"varies or weighs a whole event":                                     {"Body.Members=[Probe, VaryList]"},
		"MaxViews is 0":                                                      {"EventDataSvc.MaxViews=0"},
	} {
		t.Run(want, func(t *testing.T) { jobtest.Job{YAML: job}.Run(t, assignments...).Refused(t, want) })
	}
}

func TestDepthOfViews(t *testing.T) {
	nested := func(depth int) jobtest.Job {
		job := "ApplicationMgr: {TopAlg: [ListEntry, EventViews/V1], EvtMax: 2}\nListEntry: {Length: 1}\n"
		for level := 1; level < depth; level++ {
			job += fmt.Sprintf("V%d: {ForEach: List, As: Item, Run: EventViews/V%d}\n", level, level+1)
		}
		return jobtest.Job{YAML: job + fmt.Sprintf("V%d: {ForEach: List, As: Item, Run: Probe}\nProbe: {Reads: [Item]}", depth)}
	}
	if got := nested(8).Run(t).Succeeded(t).Algorithms["Probe"].Executed; got != 2 {
		t.Errorf("%d executions", got)
	}
	nested(9).Run(t).Refused(t, "V9: its views are nested 9 deep, and the limit is 8")
}

func TestRivalProducersInViews(t *testing.T) {
	result := jobtest.Job{YAML: `
ApplicationMgr: {TopAlg: [ListEntry, EventViews/Each, GatherEntries]}
Each: {ForEach: List, As: Item, Run: Sequencer/Body}
Body: {Members: [Sequencer/Either, Probe/Reader]}
Either: {ModeOR: true, Sequential: true, Members: [Sequencer/First, Probe/Second]}
First: {Sequential: true, Members: [Probe/Filter, Probe/Writer]}
Writer: {Writes: [x]}
Second: {Writes: [x]}
Reader: {Reads: [x]}
GatherEntries: {From: x}
`, Execute: func(p *jobtest.Probe, evt *core.Event) error {
		if position, _ := evt.View(); p.Name() == "Filter" && position == 1 {
			return evt.Reject()
		}
		return nil
	}}.Run(t, jobtest.Events(10)).Succeeded(t)
	if seen := string(result.Accumulators["GatherEntries.Seen"]); seen != "30" || result.Algorithms["Second"].Executed != 10 {
		t.Errorf("%s gathered; %+v", seen, result.Algorithms)
	}
	jobtest.Contains(t, strings.Join(strings.Fields(result.Log), " "), "Each 10 10 100.00%", "Body (in each view) 30 30 100.00%", "Filter 30 20 66.67%")
}

func TestViewsSeeConditions(t *testing.T) {
	result := jobtest.Job{
		YAML: `
ApplicationMgr: {TopAlg: [ListEntry, EventViews/Each, GatherEntries]}
Each: {ForEach: List, As: Item, Run: Sequencer/Body}
Body: {Members: [RunNumber, Probe]}
Probe: {Reads: [Run], Writes: [x]}
GatherEntries: {From: x}
`,
		Blocks: []*jobtest.Block{jobtest.Runs("a", 1, 0, 1, 2, 3)}, // a Probe expects the entry
	}.Run(t).Succeeded(t)
	if result.Algorithms["RunNumber"].Executed != 4 || result.Algorithms["Probe"].Executed != 12 {
		t.Errorf("%+v", result.Algorithms)
	}
}

func TestRandomNumbersOfViews(t *testing.T) {
	draw := func(options ...string) map[string]uint64 {
		var mu sync.Mutex
		drawn := map[string]uint64{}
		jobtest.Job{YAML: probeInNestedViews, Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			delay(evt)
			mu.Lock()
			defer mu.Unlock()
			drawn[evt.String()] = evt.Random().Uint64()
			return nil
		}}.Run(t, append(options, jobtest.Events(10))...).Succeeded(t)
		return drawn
	}
	serial, distinct := draw(jobtest.Threads(1), jobtest.Slots(1)), map[uint64]bool{}
	for _, number := range serial {
		distinct[number] = true
	}
	if len(distinct) != 90 || !reflect.DeepEqual(serial, draw(jobtest.Threads(4))) {
		t.Errorf("%d distinct numbers in 90 views, or they depend on the threads", len(distinct))
	}
	if got := serial["event 1, view 2 of Inner in view 1 of Outer"]; got != 15101619727522479091 {
		t.Errorf("a number that results depend on for good has changed to %d", got)
	}
}

// After a signal, what the views of retracted events have counted is gone too.
func TestASignalRetractsViews(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	result := jobtest.Job{YAML: probeInViews + "GatherEntries: {From: Item}", Context: ctx, Execute: func(_ *jobtest.Probe, evt *core.Event) error {
		delay(evt)
		if evt.Entry() == 2000 {
			cancel(errors.New("a signal"))
		}
		return nil
	}}.Run(t, jobtest.Events(1e6), jobtest.Threads(4), "ApplicationMgr.TopAlg=[ListEntry, EventViews/Each, GatherEntries]").Failed(t, "a signal")
	want := 3 * result.Events.Processed
	if seen := string(result.Accumulators["GatherEntries.Seen"]); result.Algorithms["Probe"].Executed != want || seen != fmt.Sprint(want) {
		t.Errorf("%d events, but %+v and %s gathered", result.Events.Processed, result.Algorithms["Probe"], seen)
	}
}

func init() {
	core.Declare("ViewAuditor", func() *viewAuditor { return new(viewAuditor) })
	core.Declare("Announce", func() *announce { return new(announce) })
	core.Declare("Invert", func() *invert { return new(invert) })
}

type viewSeen struct{ evt *core.Event }

// viewAuditor counts the audits and incidents that come from views.
type viewAuditor struct {
	core.Service
	Audits, Incidents core.Counter
	IncidentSvc       interfaces.IIncidentSvc
}

func (a *viewAuditor) Initialize() error {
	core.Listen(a.IncidentSvc, func(seen viewSeen) error {
		a.Incidents.Add(seen.evt, 1)
		return nil
	})
	return nil
}

func (*viewAuditor) Before(interfaces.Audit) error { return nil }

func (a *viewAuditor) After(audit interfaces.Audit) error {
	if audit.Step != interfaces.ExecuteStep {
		return nil
	}
	if _, inView := audit.Event.View(); inView {
		a.Audits.Add(audit.Event, 1)
	}
	return nil
}

type announce struct {
	core.Algorithm
	IncidentSvc interfaces.IIncidentSvc
}

func (*announce) Execute(*core.Event) error { return errors.New("it was given no context") }

func (a *announce) ExecuteContext(_ context.Context, evt *core.Event) error {
	return core.Fire(a.IncidentSvc, viewSeen{evt})
}

func TestAuditorsIncidentsAndContextsInViews(t *testing.T) {
	result := jobtest.Job{YAML: `
ApplicationMgr: {TopAlg: [ListEntry, EventViews/Each], ExtSvc: [ViewAuditor], EvtMax: 100}
Each: {ForEach: List, As: Item, Run: Announce}
`}.Run(t).Succeeded(t)
	if audits, incidents := string(result.Accumulators["ViewAuditor.Audits"]), string(result.Accumulators["ViewAuditor.Incidents"]); audits != "300" || incidents != "300" {
		t.Errorf("%s audits and %s incidents from 300 views", audits, incidents)
	}
}

type invert struct {
	core.Algorithm
	X       core.In[float64]
	Inverse core.Out[float64]
}

func (a *invert) Execute(evt *core.Event) error {
	x := a.X.Get(evt)
	a.Inverse.Put(evt, x/(x*x))
	return nil
}

func TestTheFirstNaNInAView(t *testing.T) {
	_, err := athruntest.Try(t, athruntest.Algorithm("EventViews"), athruntest.Input("List", []float64{1, 2}, []float64{3, 0, 0}),
		athruntest.Set("EventViews.ForEach=List", "EventViews.As=X", "EventViews.Run=Invert", "ApplicationMgr.ExtSvc=[NaNAuditor]"))
	jobtest.Contains(t, fmt.Sprint(err), "event 1: Invert in view 1 of EventViews: ", "EventViews/Inverse is NaN, and no input had one")
}

func init() { core.Declare("Spoil", func() *spoil { return new(spoil) }) }

type spoil struct {
	core.Algorithm
	Lists core.Gather[[]int64] `key:"List"`
}

func (a *spoil) Execute(evt *core.Event) error {
	for position, list := range a.Lists.All(evt) {
		list[0] += int64(position)
	}
	return nil
}

func TestGatheredProductsAreReadOnly(t *testing.T) {
	jobtest.Job{YAML: `
ApplicationMgr: {TopAlg: [ListEntry, EventViews/Each, Spoil], EvtMax: 1}
Each: {ForEach: List, As: Item, Run: ListEntry/Again}
`}.Run(t, "ApplicationMgr.CheckProducts=true").Failed(t, `Spoil: fatal: it changed its input "Each/List"`)
}

// emptyAlgorithms is a job with n of them one after another, in the event or in each of some views.
func emptyAlgorithms(n, views int) string {
	var members []string
	for i := range n {
		members = append(members, fmt.Sprint("Empty/A", i))
	}
	job := fmt.Sprintf("Body: {Sequential: true, Members: [%s]}\n", strings.Join(members, ", "))
	if views == 0 {
		return job + "ApplicationMgr: {TopAlg: [Sequencer/Body]}"
	}
	return job + fmt.Sprintf("ApplicationMgr: {TopAlg: [ListEntry, EventViews]}\nListEntry: {Length: %d}\nEventViews: {ForEach: List, As: Item, Run: Sequencer/Body}", views)
}

func TestViewsDoNotAllocate(t *testing.T) {
	const events = 4000
	var before, after runtime.MemStats
	var reads atomic.Int32
	jobtest.Job{YAML: probeInNestedViews + "GatherEntries: {From: Item}", Execute: func(_ *jobtest.Probe, evt *core.Event) error {
		evt.Random()
		if evt.Entry() == events/2 && reads.CompareAndSwap(0, 1) {
			runtime.ReadMemStats(&before)
		} else if evt.Entry() == events-1 && reads.CompareAndSwap(1, 2) {
			runtime.ReadMemStats(&after)
		}
		return nil
	}}.Run(t, jobtest.Events(events), jobtest.Threads(1), jobtest.Slots(1), "Both.Members=[ListEntry/Again, EventViews/Inner, GatherEntries]").Succeeded(t)
	if allocations := after.Mallocs - before.Mallocs; allocations > events/20 {
		t.Errorf("%d allocations in %d events", allocations, events/2)
	}
}

// BenchmarkViews is the cost of an empty algorithm in views, with their making, over its cost in events.
func BenchmarkViews(b *testing.B) {
	for _, c := range []struct{ algorithms, views int }{{1, 10}, {10, 4}, {10, 10}, {10, 100}, {100, 1}, {100, 10}} {
		b.Run(fmt.Sprintf("%dalgorithms/%dviews", c.algorithms, c.views), func(b *testing.B) {
			each := func(views int) float64 {
				events := b.N / c.algorithms / max(views, 1)
				result := jobtest.Job{YAML: emptyAlgorithms(c.algorithms, views)}.Run(b, jobtest.Events(events+1), jobtest.Threads(1)).Succeeded(b)
				return result.LoopSeconds * 1e9 / float64(b.N)
			}
			var inEvents, inViews []float64
			for range 3 {
				inEvents, inViews = append(inEvents, each(0)), append(inViews, each(c.views))
			}
			b.ReportMetric(slices.Min(inEvents), "ns/in-event")
			b.ReportMetric(slices.Min(inViews), "ns/in-view")
			b.ReportMetric(slices.Min(inViews)/slices.Min(inEvents), "ratio")
		})
	}
}
