package eventloopmgr_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/services/internal/jobtest"
)

type iScore interface{ Score(*core.Event) int64 }

// steps records the life cycle, which is serial.
var steps []string

type fixedScore struct {
	core.Tool
	Value int64
	Calls core.Counter
}

func (t *fixedScore) Initialize() error { steps = append(steps, "+"+t.Name()); return nil }
func (t *fixedScore) Finalize() error   { steps = append(steps, "-"+t.Name()); return nil }

func (t *fixedScore) Score(evt *core.Event) int64 {
	t.Calls.Add(evt, 1)
	return t.Value
}

type readScore struct {
	core.Tool
	From core.In[int64] `key:"x"`
}

func (t *readScore) Score(evt *core.Event) int64 { return t.From.Get(evt) }

type scorer struct {
	core.Algorithm
	Main  iScore `use:"FixedScore"`
	More  []iScore
	Total core.Counter
}

func (a *scorer) Initialize() error { steps = append(steps, "+"+a.Name()); return nil }
func (a *scorer) Finalize() error   { steps = append(steps, "-"+a.Name()); return nil }

func (a *scorer) Execute(evt *core.Event) error {
	for _, tool := range append([]iScore{a.Main}, a.More...) {
		a.Total.Add(evt, tool.Score(evt))
	}
	return nil
}

func init() {
	core.Declare("FixedScore", func() *fixedScore { return &fixedScore{Value: 1} })
	core.Declare("ReadScore", func() *readScore { return new(readScore) })
	core.Declare("Scorer", func() *scorer { return new(scorer) })
}

func TestTools(t *testing.T) {
	steps = nil
	result := jobtest.Job{YAML: `
ApplicationMgr: {EvtMax: 1000, TopAlg: [Scorer/A, Scorer/B, Scorer/C, Probe/Maker]}
A: {More: ["FixedScore/Common:PUBLIC"]}
A.FixedScore: {Value: 2}
B: {More: ["Common:PUBLIC"], Cardinality: 2}
ToolSvc.Common: {Value: 100}
C: {Main: ReadScore/Reader}
C.Reader: {From: y}
Maker: {Writes: [y]}`}.Run(t, jobtest.Threads(4)).Succeeded(t)
	for name, want := range map[string]string{
		"A.Total": "102000", "B.Total": "101000", "C.Total": "499500", "ToolSvc.Common.Calls": "2000", "B.FixedScore.Calls": "1000",
	} {
		if got := string(result.Accumulators[name]); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	want := strings.Fields("+ToolSvc.Common +A.FixedScore +A +B.FixedScore +B +B.FixedScore +B +C -C -B -B.FixedScore -B -B.FixedScore -A -A.FixedScore -ToolSvc.Common")
	if !slices.Equal(steps, want) {
		t.Errorf("the life cycle was\n%v, want\n%v", steps, want)
	}
}

func TestRefusedTools(t *testing.T) {
	for assignment, want := range map[string]string{
		"A.Main=FixedScor":     `did you mean "FixedScore"`,
		"A.Main=IncidentSvc":   "A.Main needs a service or tool that is an eventloopmgr_test.iScore",
		"A.Main=ReadScore":     `unmet input: A reads "x"`,
		"A.FixedScore.Valu=2":  `A.FixedScore has no property "Valu"`,
		"A.FixedScores.Value=": `did you mean "A.FixedScore"`,
	} {
		jobtest.Job{YAML: "ApplicationMgr: {EvtMax: 1, TopAlg: [Scorer/A]}"}.Run(t, assignment).Refused(t, want)
	}
}
