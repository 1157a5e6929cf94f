package athruntest_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/abi"
)

type jet struct{ pt float32 }

type cache struct {
	sync.Mutex
	hits int
}

type scene struct {
	Jets   []jet
	ByName map[string]*jet
	Extra  any
	Self   *scene
	Cache  *cache
}

type stage struct {
	core.Algorithm
	Scene core.Out[*scene]
	Cells core.Out[kernel.Array[float32]]
}

func (a *stage) Execute(evt *core.Event) error {
	shared := &jet{3}
	s := &scene{Jets: []jet{{1}, {2}}, ByName: map[string]*jet{"a": shared, "b": shared, "c": {4}}, Extra: []int{5}, Cache: new(cache)}
	s.Self = s
	a.Scene.Put(evt, s)
	a.Cells.Put(evt, kernel.Make[float32](evt, 4))
	return nil
}

type meddler struct {
	core.Algorithm
	Changes string
	Scene   core.In[*scene]
	Cells   core.In[[]float32]
	Column  core.In[[]int32]
}

func (a *meddler) Execute(evt *core.Event) error {
	s := a.Scene.Get(evt)
	s.Cache.Lock()
	s.Cache.hits++
	s.Cache.Unlock()
	switch a.Changes {
	case "element":
		s.Jets[1].pt *= 1.03
	case "order":
		s.Jets[0], s.Jets[1] = s.Jets[1], s.Jets[0]
	case "length":
		s.Jets = s.Jets[:1]
	case "entry":
		delete(s.ByName, "b")
	case "pointer":
		s.ByName["c"].pt = 0
	case "interface":
		s.Extra.([]int)[0]++
	case "array":
		a.Cells.Get(evt)[3] = 1
	case "column":
		a.Column.Get(evt)[0]++
	}
	return nil
}

func init() {
	core.Declare("Stage", func() *stage { return new(stage) })
	core.Declare("Meddler", func() *meddler { return new(meddler) })
}

func meddle(t *testing.T, settings ...string) error {
	_, err := athruntest.Try(t, athruntest.Algorithm("Stage"), athruntest.Input("Column", []int32{1}, []int32{2}, []int32{3}),
		athruntest.Algorithm("Meddler/Before"), athruntest.Algorithm("Meddler/Guilty"), athruntest.Algorithm("Meddler/After"),
		athruntest.Set("AvalancheSchedulerSvc.ThreadPoolSize=4", "EventLoopMgr.MaxFailedEvents=9"), athruntest.Set(settings...))
	return err
}

func TestAChangedInputIsNamed(t *testing.T) {
	if err := meddle(t); err != nil {
		t.Fatal(err)
	}
	for change, key := range map[string]string{"element": "Scene", "order": "Scene", "length": "Scene", "entry": "Scene",
		"pointer": "Scene", "interface": "Scene", "array": "Cells", "column": "Column"} {
		err := meddle(t, "Guilty.Changes="+change)
		if err == nil || !strings.Contains(err.Error(), `Guilty: fatal: it changed its input "`+key+`"`) {
			t.Errorf("%s: %v", change, err)
		}
	}
}

func TestTheCheckOfInputsCanBeTurnedOff(t *testing.T) {
	if err := meddle(t, "Guilty.Changes=column", "ApplicationMgr.CheckProducts=false"); err != nil && !abi.Checking() {
		t.Error(err)
	}
}
