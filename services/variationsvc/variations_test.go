package variationsvc_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/reduce"
)

type bins = map[string]map[int]float64

const shiftedJob = `
ApplicationMgr: {TopAlg: [Sequencer/All]}
EventSelector: {Input: [DIR/x.csv]}
All: {Sequential: true, Members: [Shift, Fill/Cut, Factor, Fill]}
Shift: {X: x, Names: [up, far]}
Cut: {Least: 6}
Factor: {X: x, Names: [heavy]}
`

func newShiftedJob(t *testing.T) *job {
	j := newJob(t, shiftedJob)
	j.write("x.csv", "x,Pair_a,Pair_b\n1,1,2\n5,3,4\n6,5,1\n")
	return j
}

func TestVariationsPassCutsThatTheNominalFails(t *testing.T) {
	r := newShiftedJob(t).run()
	r.has(t, bins{
		"Cut.H": {6: 1}, "Cut.H_up": {6: 1, 7: 1}, "Cut.H_far": {7: 1, 8: 1},
		"Fill.H": {6: 2.5}, "Fill.H_up": {6: 2.5, 7: 2.75}, "Fill.H_far": {7: 2.75, 8: 3}, "Fill.H_heavy": {6: 3.5},
	})
	// The first event is the same in every variation, and a weight runs nothing again.
	if got := r.Algorithms["Cut"]; got.Executed != 3 || got.Passed != 1 || got.Repeated != 4 {
		t.Errorf("Cut: %+v", got)
	}
}

// The scheduler takes a slot's later events another way than its first few.
func TestCutsAndFailuresInALongJob(t *testing.T) {
	j := newJob(t, `
ApplicationMgr: {TopAlg: [Sequencer/All]}
EventSelector: {Input: [DIR/x.csv]}
EventLoopMgr: {MaxFailedEvents: 200}
VariationSvc: {Run: [up]}
All: {Sequential: true, Members: [Shift, Fill/Cut, Lister, Summer]}
Shift: {X: x, Names: [up]}
Cut: {X: Pair_a, Least: 2}
Lister: {FailAbove: 7}
`)
	j.write("x.csv", "x,Pair_a\n"+strings.Repeat("5,1\n5,7\n7,7\n1,7\n", 200))
	r := j.run()
	r.has(t, bins{"Cut.H": {7: 400}, "Summer.H": {2: 1400, 6: 1400}, "Summer.H_up": {2: 1400, 7: 1400}})
	if got := r.Algorithms["Lister"]; got.Executed != 600 || got.Repeated != 400 || !strings.Contains(r.log, "in the variation up: Lister: too large") {
		t.Errorf("Lister: %+v\n%s", got, r.log)
	}
}

func TestChoiceAndLayout(t *testing.T) {
	j := newShiftedJob(t)
	j.run("VariationSvc.Run=[]").has(t, bins{"Cut.H": {6: 1}, "Fill.H": {6: 2.5}})
	j.run("Factor.Names=[sf_up, sf_down]", "VariationSvc.Run=['sf_*']", "HistogramSvc.Layout='{process}/{name}/{nuisance}'", "HistogramSvc.Nominal=nominal").
		has(t, bins{"Cut.H/nominal": {6: 1}, "Fill.H/nominal": {6: 2.5}, "Fill.H/sfUp": {6: 3.5}, "Fill.H/sfDown": {6: 4.5}})
	j.refused(`did you mean "heavy"`, "VariationSvc.Run=[haevy]")
	j.refused("want a pattern of", "HistogramSvc.Layout='{nam}'")
	j.refused("two histograms would be named", "HistogramSvc.Layout='{name}'")
	j.refused("both a histogram and the folder", "HistogramSvc.Layout='{name}/{variation}'")
}

func TestMiswiredVariationsAreRefused(t *testing.T) {
	j := newShiftedJob(t)
	j.refused("move Shift before Cut", "All.Members=[Fill/Cut, Shift, Factor, Fill]")
	j.refused("but Early also reads that in others", "All.Members=[Step, Shift, Fill/Cut, Factor, Fill]", "ApplicationMgr.TopAlg=[Sequencer/All, Fill/Early]")
	j.refused(`varies "xx", which no other algorithm reads; did you mean "x"`, "Shift.X=xx")
	j.refused("the variation heavy changes no histogram; put Factor before", "All.Members=[Shift, Fill/Cut, Fill, Factor]")
	j.refused("declares the variation up twice", "Shift.Names=[up, up]")
	j.refused(`"a/b" cannot name a variation`, "Shift.Names=[a/b]")
	const twice = "All.Members=[Shift, Shift/Again, Fill/Cut, Factor, Fill]"
	j.refused(`both vary "x" in the variation up`, twice, "Again.X=x", "Again.Names=[up]")
	j.refused(`which also changes what "y" is made from`, "All.Members=[Shift, Step, Shift/Again, Fill/Cut, Factor, Fill]",
		"Step.Needs=[x]", "Step.Puts=[y]", "Again.X=y", "Again.Names=[up]", "Fill.X=y")
	j.refused("it comes after a cut that its variation up changes", "All.Members=[Shift, Fill/Cut, Shift/Again, Factor, Fill]",
		"Again.X=Pair_a", "Again.Names=[up]", "Fill.X=Pair_a")
	j.refused("give one of them another key", "All.Members=[Shift, Fill/Cut, Factor, Factor/Other, Fill]")
	j.fails("Shift rejected the event, but an algorithm that only varies", "Shift.Reject=true")
	j.fails("Factor.Weight is given the weight factor +Inf", "Factor.Add=.inf")
}

func TestFactorsStayInTheirRegion(t *testing.T) {
	j := newJob(t, `
ApplicationMgr: {TopAlg: [ConstantWeight/Everywhere, Sequencer/All]}
EventSelector: {Input: [DIR/x.csv]}
All: {Sequential: true, Members: [Sequencer/Lepton, Sequencer/Regions, Fill/After]}
Lepton: {Sequential: true, Members: [Fill/Before, ConstantWeight/Carried]}
Regions: {IgnoreFilterPassed: true, Members: [Sequencer/Signal, Fill/Control]}
Signal: {Members: [Fill/Beside, ConstantWeight/Own]}
Everywhere: {Factor: 2}
Carried: {Factor: 3}
Own: {Factor: 5}
`)
	j.write("x.csv", "x\n1\n")
	j.run().has(t, bins{"Before.H": {1: 2}, "Beside.H": {1: 30}, "Control.H": {1: 6}, "After.H": {1: 6}})
}

type pair struct{ A, B float64 }

// pairSum reads two columns as one struct, through a tool.
type pairSum struct {
	core.Algorithm
	Tool interface{ fill(*core.Event) } `use:"PairTool"`
}

func (a *pairSum) Execute(evt *core.Event) error {
	a.Tool.fill(evt)
	return nil
}

type pairTool struct {
	core.Tool
	Pair core.In[pair]
	H    core.Histogram
}

func (t *pairTool) fill(evt *core.Event) { t.H.Fill(evt, t.Pair.Get(evt).A+t.Pair.Get(evt).B) }

// varyPair swaps a struct's columns.
type varyPair struct {
	core.Algorithm
	Pair core.Varied[pair]
}

func (a *varyPair) Execute(evt *core.Event) error {
	p := a.Pair.Get(evt)
	a.Pair.Put(evt, 0, pair{p.B, p.A})
	return nil
}

func TestVariedColumnsReachEveryReader(t *testing.T) {
	j := newShiftedJob(t)
	j.run("All.Members=[Shift, VaryPair, PairSum, PairSum/Shares, Fill/Cut, Factor]", "Shift.X=Pair_a", "Shift.Names=[up]", "Cut.X=Pair_b", "Cut.Least=0",
		"Factor.Names=[]", "Shares.Tool=PairTool:PUBLIC").has(t, bins{
		"PairSum.PairTool.H": {3: 1, 6: 1, 7: 1}, "PairSum.PairTool.H_up": {3: 1, 7: 2}, "PairSum.PairTool.H_swap": {3: 1, 6: 1, 7: 1},
		"ToolSvc.PairTool.H": {3: 1, 6: 1, 7: 1}, "ToolSvc.PairTool.H_up": {3: 1, 7: 2}, "ToolSvc.PairTool.H_swap": {3: 1, 6: 1, 7: 1},
		"Cut.H": {1: 1, 2: 1, 4: 1}, "Cut.H_up": {1: 1, 2: 1, 4: 1}, "Cut.H_swap": {1: 1, 3: 1, 5: 1},
	})
}

// lister puts the list {x, 1} from scratch space that it keeps for each slot, and varies its own product.
type lister struct {
	core.Algorithm
	X            core.In[float64] `key:"x"`
	List         core.Out[[]int32]
	Own          core.VariedSlice[int32] `key:"List"`
	FailAbove    float64
	EventDataSvc interfaces.IEventDataSvc

	scratch [][2]int32
}

func (a *lister) Initialize() error {
	a.scratch = make([][2]int32, a.EventDataSvc.Slots())
	return nil
}

func (a *lister) Execute(evt *core.Event) error {
	if a.X.Get(evt) > a.FailAbove {
		return errors.New("too large")
	}
	a.scratch[evt.Slot()] = [2]int32{int32(a.X.Get(evt)), 1}
	a.List.Put(evt, a.scratch[evt.Slot()][:])
	a.Own.Edit(evt, 0)[1] = 2
	return nil
}

// summer adds up the list in a kernel task.
type summer struct {
	core.Algorithm
	List   core.In[kernel.Array[int32]]
	Extra  core.In[float64] `key:"Pair_a"`
	H      core.Histogram
	Runner interfaces.IKernelRunnerSvc
}

func (a *summer) Execute(evt *core.Event) error {
	sum, err := reduce.Sums(evt, a.Runner, a.List.Get(evt), kernel.Wrap(evt, []int32{0, 2}))
	if err != nil {
		return err
	}
	values, err := sum.Host(evt)
	if err != nil {
		return err
	}
	a.H.FillWeighted(evt, float64(values[0]), a.Extra.Get(evt))
	return nil
}

func TestScratchSpaceAndKernels(t *testing.T) {
	j := newJob(t, `
ApplicationMgr: {TopAlg: [Shift, Shift/Later, Lister, Summer]}
EventSelector: {Input: [DIR/x.csv]}
EventDataSvc: {EventSlots: 1}
Shift: {X: x, Names: [up]}
Later: {X: Pair_a, Names: [later]}
`)
	j.write("x.csv", "x,Pair_a\n5,7\n")
	want := bins{"Summer.H": {6: 7}, "Summer.H_up": {7: 7}, "Summer.H_later": {6: 8}, "Summer.H_own": {7: 7}}
	j.run().has(t, want)
	j.run("ApplicationMgr.Device=auto", "StreamPoolSvc.Backend=host", "KernelRunnerSvc.Placement=gpu", "ApplicationMgr.CheckProducts=true").has(t, want)

	j.fails("event 0: in the variation up: Lister: too large", "Lister.FailAbove=5")
	j.write("x.csv", "x,Pair_a\n5,7\n2,1\n")
	r := j.run("Lister.FailAbove=5", "EventLoopMgr.MaxFailedEvents=1")
	r.has(t, bins{"Summer.H": {3: 1}, "Summer.H_up": {3: 1}, "Summer.H_later": {3: 1}, "Summer.H_own": {4: 1}})
	if all := r.CutFlows[0].Steps[0]; all.Events != 1 {
		t.Errorf("the failed event counts: %+v", all)
	}
}

func init() {
	tenBins := core.Histogram{X: core.Axis{Bins: 10, High: 10}}
	core.Declare("PairSum", func() *pairSum { return new(pairSum) })
	core.Declare("PairTool", func() *pairTool { return &pairTool{H: tenBins} })
	core.Declare("Summer", func() *summer { return &summer{H: tenBins} })
	core.Declare("VaryPair", func() *varyPair {
		a := new(varyPair)
		a.Pair.Declare("swap")
		return a
	})
	core.Declare("Lister", func() *lister {
		a := &lister{FailAbove: 100}
		a.Own.Declare("own")
		return a
	})
}
