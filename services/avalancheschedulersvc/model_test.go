package avalancheschedulersvc_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/app"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// model is a job, and the rules applied to it in the plainest way: walk the whole tree again and
// again until nothing more can run.
type model struct {
	top        []string
	sequences  map[string]sequence
	algorithms map[string]modelAlgorithm
	producers  map[string][]string
	// execute, if set, decides for the algorithms.
	execute func(name string) bool
}

type modelAlgorithm struct {
	passes                 uint32 // a bit for each event
	reads, mayRead, writes []string
	blocking               bool
	cardinality            int
	resources              []string
}

const modelEvents = 32

// outcome is one event's decisions, by algorithm or sequence.
type outcome map[string]bool

func (m *model) process(entry int) (decisions outcome, stalled, twice bool) {
	decisions = outcome{}
	for before := -1; before != len(decisions); {
		before = len(decisions)
		for _, name := range m.top {
			m.visit(name, entry, decisions)
		}
	}
	for _, producers := range m.producers {
		twice = twice || len(slices.DeleteFunc(slices.Clone(producers), func(p string) bool { return !decisions.has(p) })) > 1
	}
	return decisions, slices.ContainsFunc(m.top, func(name string) bool { return !decisions.has(name) }), twice
}

func (o outcome) has(name string) bool { _, ok := o[name]; return ok }

func (s sequence) skips() bool { return s.Sequential && s.ShortCircuit && !s.IgnoreFilterPassed }

func (m *model) visit(name string, entry int, o outcome) {
	s, isSequence := m.sequences[name]
	if a := m.algorithms[name]; !isSequence {
		unwritten := func(key string) bool { return !slices.ContainsFunc(m.producers[key], o.has) }
		pending := func(key string) bool {
			return unwritten(key) && slices.ContainsFunc(m.producers[key], func(p string) bool { return m.mayReach(m.top, p, o) })
		}
		switch {
		case o.has(name) || slices.ContainsFunc(a.reads, unwritten) || slices.ContainsFunc(a.mayRead, pending):
		case m.execute != nil:
			o[name] = m.execute(name)
		default:
			o[name] = a.passes>>entry&1 == 1
		}
		return
	}
	result, complete := !s.ModeOR, true
	for _, member := range s.Members {
		m.visit(member, entry, o)
		pass, decided := o[member]
		if complete = complete && decided; decided && pass == s.ModeOR {
			result = s.ModeOR
		}
		if s.Sequential && !decided || s.skips() && result == s.ModeOR {
			break
		}
	}
	if complete {
		o[name] = s.IgnoreFilterPassed || result != s.Invert
	}
}

// mayReach reports whether target is below the names, leaving out what sequences have skipped.
func (m *model) mayReach(names []string, target string, o outcome) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		s := m.sequences[name]
		if s.skips() && o.has(name) {
			if last := slices.IndexFunc(s.Members, func(member string) bool { return o[member] == s.ModeOR }); last >= 0 {
				s.Members = s.Members[:last+1]
			}
		}
		return name == target || m.mayReach(s.Members, target, o)
	})
}

func (m *model) always(names []string, target string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name == target || !m.sequences[name].skips() && m.always(m.sequences[name].Members, target)
	})
}

func (m *model) refused() bool {
	for _, producers := range m.producers {
		if len(producers) == 2 && m.always(m.top, producers[0]) && m.always(m.top, producers[1]) {
			return true
		}
	}
	return false
}

func drawModel(t *rapid.T) *model {
	m := &model{sequences: map[string]sequence{}, algorithms: map[string]modelAlgorithm{}, producers: map[string][]string{}}
	chance := func(in int) bool { return rapid.Uint32().Draw(t, "chance")*2654435761>>16%uint32(in) == 0 }
	pick := func(from []string, least, most int) []string {
		if len(from) == 0 {
			return []string{}
		}
		return rapid.SliceOfN(rapid.SampledFrom(from), least, most).Draw(t, "pick")
	}
	var algorithms []string
	for i := range rapid.IntRange(2, 12).Draw(t, "algorithms") {
		algorithms = append(algorithms, fmt.Sprint("A", i))
	}
	names := slices.Clone(algorithms)
	for i := range rapid.IntRange(1, 6).Draw(t, "sequences") {
		name := fmt.Sprint("S", i)
		m.sequences[name] = sequence{chance(2), !chance(3), !chance(4), chance(6), chance(4), pick(names, 0, 5)}
		names = append(names, name)
	}
	m.top = append(pick(names, 0, 3), names[max(len(algorithms), len(names)-2):]...)
	// Keys flow from lower to higher numbers, so there is no cycle.
	var keys, unread []string
	for _, name := range algorithms {
		if !m.mayReach(m.top, name, nil) {
			continue
		}
		a := modelAlgorithm{passes: rapid.Uint32().Draw(t, "passes")*2654435761 + 0x5a3c96f1, blocking: chance(4), writes: []string{"k" + name},
			reads: pick(keys, 0, 1), mayRead: pick(keys, 0, 2), cardinality: rapid.IntRange(0, 2).Draw(t, "clones"), resources: pick([]string{"x", "y"}, 0, 2)}
		unread = slices.DeleteFunc(unread, func(key string) bool { return slices.Contains(a.reads, key) || slices.Contains(a.mayRead, key) })
		if len(unread) > 0 && chance(4) {
			a.writes, unread = append(a.writes, unread[0]), unread[1:]
		}
		for _, key := range a.writes {
			m.producers[key] = append(m.producers[key], name)
		}
		m.algorithms[name], keys, unread = a, append(keys, "k"+name), append(unread, "k"+name)
	}
	return m
}

// seedRapid sets what the command line has not, for one test.
func seedRapid(t *testing.T, checks int) {
	for name, value := range map[string]int{"rapid.checks": checks, "rapid.seed": 1} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			_ = f.Value.Set(fmt.Sprint(value))
			t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
		}
	}
	_ = flag.Set("rapid.nofailfile", "true")
}

func TestAgainstSerialModel(t *testing.T) {
	seedRapid(t, shrunk(400))
	rapid.Check(t, func(r *rapid.T) {
		m := drawModel(r)
		var mu sync.Mutex
		var ran [modelEvents]map[string]int
		job := jobtest.Job{
			YAML: jobFile(m.top, m.sequences, func(name string) map[string]any {
				a := m.algorithms[name]
				return map[string]any{"Reads": a.reads, "MayRead": a.mayRead, "Writes": a.writes,
					"Blocking": a.blocking, "Cardinality": a.cardinality, "NeededResources": a.resources}
			}),
			Execute: func(p *jobtest.Probe, evt *core.Event) error {
				delay(evt)
				mu.Lock()
				defer mu.Unlock()
				if ran[evt.Entry()] == nil {
					ran[evt.Entry()] = map[string]int{}
				}
				if ran[evt.Entry()][p.Name()]++; m.algorithms[p.Name()].passes>>evt.Entry()&1 == 0 {
					return evt.Reject()
				}
				return nil
			},
		}
		r.Log(job.YAML)
		result := job.Run(t, jobtest.Events(modelEvents), "EventLoopMgr.MaxFailedEvents=1000", "AvalancheSchedulerSvc.AvailableResources={x: 1, y: 2}",
			jobtest.Threads(rapid.SampledFrom([]int{2, 8, 1}).Draw(r, "threads")), jobtest.Slots(rapid.SampledFrom([]int{4, 1, 16}).Draw(r, "slots")),
			"AvalancheSchedulerSvc.Optimizer="+rapid.SampledFrom([]string{"''", "PCE", "COD", "DRE", "T"}).Draw(r, "optimizer"),
			fmt.Sprint("AvalancheSchedulerSvc.PreemptiveBlockingTasks=", rapid.Bool().Draw(r, "preemptive")),
			fmt.Sprint("AvalancheSchedulerSvc.MaxBlockingAlgosInFlight=", rapid.IntRange(0, 2).Draw(r, "blocking")))
		if m.refused() && errors.Is(result.Err, app.ErrRefused) {
			return
		}
		if m.refused() || result.Err != nil {
			r.Fatalf("the model refuses: %v; the job's error: %v", m.refused(), result.Err)
		}
		m.compare(r, result, ran[:])
	})
}

func (m *model) compare(t *rapid.T, result jobtest.Result, ran []map[string]int) {
	failures := map[int]string{}
	for _, f := range result.Events.Failures {
		failures[int(f.Entry)] = f.Error
	}
	executed, passed, countable := map[string]int64{}, map[string]int64{}, true
	for entry := range modelEvents {
		want, stalled, twice := m.process(entry)
		if twice != strings.Contains(failures[entry], "put twice") || !twice && stalled != (failures[entry] != "") {
			t.Fatalf("event %d: the model stalls: %v, puts twice: %v; the job: %q", entry, stalled, twice, failures[entry])
		}
		if twice { // what else runs in a failing event depends on timing
			countable = false
			continue
		}
		if stalled && !strings.Contains(failures[entry], " waits for ") {
			t.Fatalf("event %d: a stall without its reason: %s", entry, failures[entry])
		}
		for name := range m.algorithms {
			if times := ran[entry][name]; times > 1 || times == 1 != want.has(name) {
				t.Fatalf("event %d: %s ran %d times; the model: %v", entry, name, times, want)
			}
		}
		for name, pass := range want {
			if executed[name]++; pass {
				passed[name]++
			}
		}
	}
	for name, got := range result.Algorithms {
		if countable && (got.Executed != executed[name] || got.Passed != passed[name]) {
			t.Fatalf("%s: %+v; the model executes %d and passes %d", name, got, executed[name], passed[name])
		}
	}
}
