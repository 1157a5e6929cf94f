package avalancheschedulersvc_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/services/internal/jobtest"
)

type sequence struct {
	ModeOR, Sequential, ShortCircuit, IgnoreFilterPassed, Invert bool
	Members                                                      []string
}

type recordedCase struct {
	ID, Root   string
	Sequences  map[string]sequence
	Algorithms map[string]struct {
		Pass            bool
		Inputs, Outputs []string
	}
	Gaudi struct {
		Status, Reason    string
		Executed, Waiting []string
		Decisions         map[string]*bool
	}
}

// jobFile writes the components that can be reached from top. Those not in sequences are Probes.
func jobFile(top []string, sequences map[string]sequence, properties func(algorithm string) map[string]any) string {
	options := map[string]any{}
	var declare func(names []string) []string
	declare = func(names []string) []string {
		specs := []string{}
		for _, name := range names {
			if s, ok := sequences[name]; ok {
				s.Members = declare(s.Members)
				options[name], specs = s, append(specs, "Sequencer/"+name)
			} else {
				options[name], specs = properties(name), append(specs, "Probe/"+name)
			}
		}
		return specs
	}
	options["ApplicationMgr"] = map[string]any{"TopAlg": declare(top)}
	text, err := json.Marshal(options)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func TestRecordedCases(t *testing.T) {
	text, err := os.ReadFile(testenv.Shared(t, "gaudi", "control_flow_cases.json"))
	if err != nil {
		t.Fatal(err)
	}
	var cases []recordedCase
	if err := json.Unmarshal(text, &cases); err != nil || len(cases) != 116 {
		t.Fatalf("read %d cases: %v", len(cases), err)
	}
	for _, c := range cases {
		for _, threads := range []int{1, 2, 8} {
			t.Run(fmt.Sprintf("%s/%d", c.ID, threads), func(t *testing.T) { c.check(t, threads) })
		}
	}
}

func (c recordedCase) check(t *testing.T, threads int) {
	events := shrunk(50)
	result := jobtest.Job{
		YAML: jobFile([]string{c.Root}, c.Sequences, func(name string) map[string]any {
			a := c.Algorithms[name]
			return map[string]any{"Reads": a.Inputs, "Writes": a.Outputs}
		}),
		Execute: func(p *jobtest.Probe, evt *core.Event) error {
			if delay(evt); !c.Algorithms[p.Name()].Pass {
				return evt.Reject()
			}
			return nil
		},
	}.Run(t, jobtest.Threads(threads), jobtest.Slots(4), jobtest.Events(events), "EventLoopMgr.MaxFailedEvents=1000")
	if c.Gaudi.Status == "refused" {
		result.Refused(t, map[string]string{"data cycle": "data cycle", "several producers of one key": "several producers"}[c.Gaudi.Reason])
		return
	}
	result.Succeeded(t)
	all := func(yes bool) int64 {
		if yes {
			return int64(events)
		}
		return 0
	}
	if got := result.Events; got.Failed != all(c.Gaudi.Status == "stalled") || got.Read != int64(events) {
		t.Fatalf("Gaudi: %s; here: %+v", c.Gaudi.Status, got)
	}
	for _, failure := range result.Events.Failures {
		for _, name := range c.Gaudi.Waiting {
			jobtest.Contains(t, failure.Error, "stalled", name+" waits for")
		}
	}
	for name := range c.Algorithms {
		if got, want := result.Algorithms[name].Executed, all(slices.Contains(c.Gaudi.Executed, name)); got != want {
			t.Errorf("%s ran %d times, want %d", name, got, want)
		}
	}
	for name, decision := range c.Gaudi.Decisions {
		executed, passed := all(decision != nil), all(decision != nil && *decision)
		if got := result.Algorithms[name]; got.Executed != executed || got.Passed != passed {
			t.Errorf("%s: %+v, want %d decisions and %d passes", name, got, executed, passed)
		}
	}
}

func TestRealGraphs(t *testing.T) {
	for file, algorithms := range map[string]int{"atlas_q431.json": 309, "cms_reco.json": 707, "lhcb_brunel.json": 296} {
		for _, optimizer := range []string{"''", "PCE", "COD", "DRE", "T"} {
			events := shrunk(40)
			result := jobtest.Job{YAML: fmt.Sprintf("Include: [%q]", testenv.Shared(t, "gaudi", file))}.Run(t, jobtest.Events(events),
				jobtest.Threads(4), jobtest.Slots(3), "CPUCrunchSvc.TimeScale=0.00001", "AvalancheSchedulerSvc.Optimizer="+optimizer).Succeeded(t)
			jobtest.Contains(t, result.Log, fmt.Sprintf("Found %d algorithm(s)", algorithms))
			for name, got := range result.Algorithms {
				if got.Executed != int64(events) {
					t.Fatalf("%s, %s: %s ran %d times in %d events", file, optimizer, name, got.Executed, events)
				}
			}
		}
	}
}
