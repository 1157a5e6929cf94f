package avalancheschedulersvc_test

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

func init() { core.Declare("Digest", func() *digestAlg { return new(digestAlg) }) }

// digestAlg derives its decision and its products from all that it can see. It keeps them in scratch space for
// its slot, as algorithms written before there were views may.
type digestAlg struct {
	core.Algorithm
	Reads                  []core.In[uint64]
	MayRead                []core.OptionalIn[uint64]
	Gathers, GathersPassed []core.Gather[[]uint64]
	Value                  core.Out[uint64]
	List                   core.Out[[]uint64]
	Sum                    core.Counter

	EventDataSvc interfaces.IEventDataSvc
	scratch      [][maxList]uint64
}

const maxList = 11

// digests has, for each event, the digest of every execution.
var digests struct {
	sync.Mutex
	byEvent [modelEvents][]uint64
}

func digestOf(name string, entry int64, position int, inputs []uint64) uint64 {
	h := fnv.New64a()
	_, _ = fmt.Fprint(h, name, entry, position, inputs)
	return h.Sum64() >> 24
}

func passes(digest uint64) bool { return digest%5 > 0 }

func listOf(digest uint64, into []uint64) []uint64 {
	for i := range [...]uint64{0, 1, 2, 2, 3, 3, maxList}[digest%7] {
		into = append(into, digest+i)
	}
	return into
}

func (a *digestAlg) Initialize() error {
	a.scratch = make([][maxList]uint64, a.EventDataSvc.Slots())
	return nil
}

func (a *digestAlg) Execute(evt *core.Event) error {
	var inputs []uint64
	for i := range a.Reads {
		inputs = append(inputs, a.Reads[i].Get(evt))
	}
	for i := range a.MayRead {
		value, _ := a.MayRead[i].Get(evt)
		inputs = append(inputs, value)
	}
	for i := range a.Gathers {
		for position, list := range a.Gathers[i].All(evt) {
			inputs = append(append(inputs, uint64(position)), list...)
		}
	}
	for i := range a.GathersPassed {
		for position, list := range a.GathersPassed[i].Passed(evt) {
			inputs = append(append(inputs, uint64(position)), list...)
		}
	}
	position, _ := evt.View()
	digest := digestOf(a.Name(), evt.Entry(), position, inputs)
	a.Value.Put(evt, digest)
	a.List.Put(evt, listOf(digest, a.scratch[evt.Slot()][:0]))
	a.Sum.Add(evt, int64(digest))
	if digest%8 == 0 {
		delay(evt)
	}
	digests.Lock()
	defer digests.Unlock()
	digests.byEvent[evt.Entry()] = append(digests.byEvent[evt.Entry()], digest)
	if !passes(digest) {
		return evt.Reject()
	}
	return nil
}

// scopeModel is the model of the event, or of the views of one maker.
type scopeModel struct {
	model
	parent *scopeModel
	steps  map[string]*stepModel
	// visible has the keys that may be read so far, and lists those of the scope's own lists.
	visible, lists []string
	// imported has those that it has read from above, which it can no longer write.
	imported []string
	element  string
}

// stepModel is a digestAlg, or an EventViews if views is set.
type stepModel struct {
	Reads, MayRead, Gathers, GathersPassed []string
	Value, List                            string
	Blocking                               bool
	Cardinality                            int

	views     *scopeModel
	forEach   string
	minPassed int
}

// viewState is the products of an event or view, with those of its parents.
type viewState struct {
	values map[string]uint64
	lists  map[string][]uint64
	views  map[string][]*viewState // by maker
	passed bool
}

// serialRun is what the plain execution of one event comes to.
type serialRun struct {
	entry            int64
	digests          []uint64
	executed, passed map[string]int64
	sums             map[string]int64
	failed           bool
}

// run takes an event or view through the model, and its views one after another.
func (s *scopeModel) run(r *serialRun, inherited map[string]uint64, position int) *viewState {
	state := &viewState{values: maps.Clone(inherited), lists: map[string][]uint64{}, views: map[string][]*viewState{}}
	for _, step := range s.steps {
		delete(state.values, step.Value)
	}
	s.execute = func(name string) bool {
		step := s.steps[name]
		if step.views != nil {
			return step.runViews(r, name, state)
		}
		digest := digestOf(name, r.entry, position, step.inputs(r, state, inherited))
		state.values[step.Value], state.lists[step.List] = digest, listOf(digest, []uint64{})
		r.digests = append(r.digests, digest)
		r.sums[name] += int64(digest)
		return passes(digest)
	}
	decisions, stalled, _ := s.process(0)
	r.failed = r.failed || stalled
	for name, pass := range decisions {
		r.executed[name]++
		if pass {
			r.passed[name]++
		}
	}
	state.passed = decisions[s.top[0]]
	return state
}

func (step *stepModel) runViews(r *serialRun, name string, parent *viewState) bool {
	passed := 0
	for position, element := range parent.lists[step.forEach] {
		inherited := maps.Clone(parent.values)
		inherited[step.views.element] = element
		view := step.views.run(r, inherited, position)
		parent.views[name] = append(parent.views[name], view)
		if view.passed {
			passed++
		}
	}
	return passed >= step.minPassed
}

func (step *stepModel) inputs(r *serialRun, state *viewState, inherited map[string]uint64) (inputs []uint64) {
	for i, key := range slices.Concat(step.Reads, step.MayRead) {
		value, ok := state.values[key]
		if key == step.Value {
			value, ok = inherited[key]
		}
		r.failed = r.failed || !ok && i < len(step.Reads)
		inputs = append(inputs, value)
	}
	for i, key := range slices.Concat(step.Gathers, step.GathersPassed) {
		maker, key, _ := strings.Cut(key, "/")
		for position, view := range state.views[maker] {
			if list, ok := view.lists[key]; ok && (view.passed || i < len(step.Gathers)) {
				inputs = append(append(inputs, uint64(position)), list...)
			}
		}
	}
	return inputs
}

// modelDrawer draws a job, and writes its options.
type modelDrawer struct {
	*rapid.T
	options map[string]any
}

func (d *modelDrawer) below(n int) int {
	return int(rapid.Uint32().Draw(d.T, "choice") * 2654435761 >> 16 % uint32(n))
}

func (d *modelDrawer) pick(from []string, most int) []string {
	picked := []string{}
	for range min(len(from), d.below(most+1)) {
		picked = append(picked, from[d.below(len(from))])
	}
	return picked
}

// newName reserves a component's name.
func (d *modelDrawer) newName(prefix string) string {
	name := fmt.Sprint(prefix, len(d.options))
	d.options[name] = nil
	return name
}

// drawScope returns the model, and how a job file names its one sequence.
func (d *modelDrawer) drawScope(parent *scopeModel, depth int) (s *scopeModel, spec string) {
	s = &scopeModel{parent: parent, steps: map[string]*stepModel{}}
	s.sequences, s.algorithms, s.producers = map[string]sequence{}, map[string]modelAlgorithm{}, map[string][]string{}
	if parent != nil {
		s.element = fmt.Sprint("element", depth)
		s.visible = append(slices.Clone(parent.visible), s.element)
	}
	var specs, gatherable []string
	for range 2 + d.below(4) {
		if len(s.lists) > 0 && depth < 3 && d.below(1+depth*depth) == 0 && len(gatherable) < 2 {
			maker, keys := d.drawMaker(s, depth)
			specs, gatherable = append(specs, "EventViews/"+maker), append(gatherable, keys...)
		}
		specs = append(specs, "Digest/"+d.drawAlgorithm(s, gatherable))
		if from := d.below(len(specs)); d.below(3) == 0 {
			specs = append(specs[:from], d.drawSequence(s, specs[from:]))
		}
	}
	spec = d.drawSequence(s, specs)
	s.top = namesOf(spec)
	return s, spec
}

func namesOf(specs ...string) (names []string) {
	for _, spec := range specs {
		_, name, _ := strings.Cut(spec, "/")
		names = append(names, name)
	}
	return names
}

func (d *modelDrawer) drawSequence(s *scopeModel, members []string) (spec string) {
	name := d.newName("S")
	q := sequence{d.below(4) == 0, d.below(2) == 0, d.below(2) == 0, d.below(6) == 0, d.below(6) == 0, slices.Clone(members)}
	d.options[name] = q
	q.Members = namesOf(members...)
	s.sequences[name] = q
	return "Sequencer/" + name
}

// own returns those of the keys that the scope writes, and notes the others as imported.
func (s *scopeModel) own(keys []string) (own []string) {
	for _, key := range keys {
		if s.producers[key] != nil {
			own = append(own, key)
		} else if key != s.element {
			s.imported = append(s.imported, key)
		}
	}
	return own
}

func (d *modelDrawer) drawAlgorithm(s *scopeModel, gatherable []string) (name string) {
	name = d.newName("A")
	step := &stepModel{
		Reads: d.pick(s.visible, d.below(4)/3), MayRead: d.pick(s.visible, 3), Gathers: d.pick(gatherable, 2), GathersPassed: d.pick(gatherable, 1),
		Value: "v" + name, List: fmt.Sprint("list", len(s.lists)), Blocking: d.below(6) == 0, Cardinality: d.below(8) / 6,
	}
	for _, key := range d.pick(s.visible, 1) { // to hide a parent's product
		if s.producers[key] == nil && key != s.element && !slices.Contains(s.imported, key) {
			step.Value = key
		}
	}
	a := modelAlgorithm{reads: s.own(step.Reads), mayRead: s.own(step.MayRead)}
	for _, key := range slices.Concat(step.Gathers, step.GathersPassed) {
		maker, _, _ := strings.Cut(key, "/")
		a.mayRead = append(a.mayRead, maker)
	}
	s.algorithms[name], s.steps[name], d.options[name] = a, step, step
	s.producers[step.Value], s.producers[step.List] = []string{name}, []string{name}
	s.visible, s.lists = append(s.visible, step.Value), append(s.lists, step.List)
	return name
}

func (d *modelDrawer) drawMaker(s *scopeModel, depth int) (name string, gatherable []string) {
	name = d.newName("V")
	views, run := d.drawScope(s, depth+1)
	step := &stepModel{views: views, forEach: s.lists[d.below(len(s.lists))], minPassed: d.below(3)}
	s.algorithms[name] = modelAlgorithm{reads: []string{step.forEach}, mayRead: s.own(views.imported)}
	s.steps[name], s.producers[name] = step, []string{name}
	d.options[name] = map[string]any{"ForEach": step.forEach, "As": views.element, "Run": run, "MinPassed": step.minPassed}
	for _, key := range views.lists {
		gatherable = append(gatherable, name+"/"+key)
	}
	return name, gatherable
}

func TestViewsAgainstSerialModel(t *testing.T) {
	seedRapid(t, shrunk(40))
	var events, succeeded int
	rapid.Check(t, func(r *rapid.T) {
		d := &modelDrawer{r, map[string]any{}}
		m, top := d.drawScope(nil, 0)
		d.options["ApplicationMgr"] = map[string]any{"TopAlg": []string{top}}
		file, err := json.Marshal(d.options)
		if err != nil {
			r.Fatal(err)
		}
		r.Log(string(file))
		digests.byEvent = [modelEvents][]uint64{}
		result := jobtest.Job{YAML: string(file)}.Run(t, jobtest.Events(modelEvents), "EventLoopMgr.MaxFailedEvents=1000", "EventDataSvc.MaxViews=4000",
			jobtest.Threads([]int{2, 8, 1}[d.below(3)]), jobtest.Slots([]int{4, 1, 16}[d.below(3)]),
			"AvalancheSchedulerSvc.Optimizer="+[]string{"''", "''", "DRE", "T"}[d.below(4)],
			"AvalancheSchedulerSvc.Timeout="+[]string{"0s", "0s", "1m"}[d.below(3)],
			fmt.Sprint("ApplicationMgr.CheckProducts=", d.below(6) == 0),
			fmt.Sprint("AvalancheSchedulerSvc.PreemptiveBlockingTasks=", d.below(2) == 0),
			fmt.Sprint("AvalancheSchedulerSvc.MaxBlockingAlgosInFlight=", d.below(3)))
		if result.Err != nil {
			r.Fatal(result.Err)
		}
		events, succeeded = events+modelEvents, succeeded+m.compare(r, result)
	})
	if 2*succeeded < events {
		t.Errorf("only %d of %d events succeed, so the graphs test little", succeeded, events)
	}
}

// compare returns how many events have succeeded.
func (s *scopeModel) compare(t *rapid.T, result jobtest.Result) int {
	failures := map[int64]string{}
	for _, f := range result.Events.Failures {
		failures[f.Entry] = f.Error
	}
	executed, passed, sums := map[string]int64{}, map[string]int64{}, map[string]int64{}
	for entry := range int64(modelEvents) {
		want := serialRun{entry: entry, executed: executed, passed: passed, sums: map[string]int64{}}
		s.run(&want, map[string]uint64{}, 0)
		if want.failed != (failures[entry] != "") {
			t.Fatalf("event %d: the model fails: %v; the job: %q", entry, want.failed, failures[entry])
		}
		if want.failed { // what else runs in it depends on timing
			continue
		}
		got := digests.byEvent[entry]
		slices.Sort(got)
		slices.Sort(want.digests)
		if !slices.Equal(got, want.digests) {
			t.Fatalf("event %d has the executions %v; the model %v", entry, got, want.digests)
		}
		for name, sum := range want.sums {
			sums[name] += sum
		}
	}
	for name, got := range result.Algorithms {
		if len(failures) == 0 && (got.Executed != executed[name] || got.Passed != passed[name]) {
			t.Fatalf("%s: %+v; the model executes %d and passes %d", name, got, executed[name], passed[name])
		}
		if got, counts := result.Accumulators[name+".Sum"]; counts && string(got) != fmt.Sprint(sums[name]) {
			t.Fatalf("%s has counted %s; the model %d", name, got, sums[name])
		}
	}
	return modelEvents - len(failures)
}
