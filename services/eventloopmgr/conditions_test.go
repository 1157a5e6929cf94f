package eventloopmgr_test

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/services/internal/jobtest"
)

// table is a condition's value. One for a luminosity block points to that of its run.
type table struct {
	id     interfaces.EventID
	base   *table
	closed atomic.Bool
}

// tables counts those that are open, and readers the consumers that wait for each other.
var tables, readers *jobtest.Gauge

func (t *table) Close() error {
	tables.Leave()
	if t.closed.Swap(true) || t.base != nil && t.base.closed.Load() {
		return errors.New("closed twice, or after its base")
	}
	return nil
}

type perRun struct {
	core.Algorithm
	Table core.Condition[*table] `key:"RunTable"`
	Fault string
}

func (a *perRun) Execute(evt *core.Event) error {
	run := evt.ID().Run
	valid := core.Runs(run, run)
	switch a.Fault {
	case "nothing":
		return nil
	case "error":
		return errors.New("no database")
	case "elsewhere":
		valid = core.Runs(run+1, run+1)
	case "overlap":
		valid = core.Runs(0, run)
	}
	evt.Block(runtime.Gosched)
	tables.Enter()
	a.Table.Put(evt, &table{id: evt.ID()}, valid)
	return nil
}

type perLumi struct {
	core.Algorithm
	Base  core.In[*table]        `key:"RunTable"`
	Table core.Condition[*table] `key:"LumiTable"`
	Other core.OptionalIn[int64] `key:""`
	// Forever claims all runs, which its input's interval must narrow.
	Forever bool
}

func (a *perLumi) Execute(evt *core.Event) error {
	id := evt.ID()
	valid := core.Interval{FirstRun: id.Run, FirstLumi: id.Lumi, LastRun: id.Run, LastLumi: id.Lumi}
	if a.Forever {
		valid = core.Runs(0, 1<<31)
	}
	tables.Enter()
	a.Table.Put(evt, &table{id: id, base: a.Base.Get(evt)}, valid)
	return nil
}

type tableReader struct {
	core.Algorithm
	Table    core.In[*table] `key:"LumiTable"`
	AnyLumi  bool
	Together int
}

func (a *tableReader) Execute(evt *core.Event) (err error) {
	t, id := a.Table.Get(evt), evt.ID()
	readers.Enter()
	defer readers.Leave()
	evt.Block(func() { runtime.Gosched(); err = readers.Await(a.Together) })
	if t.id.Run != id.Run || t.base.id.Run != id.Run || !a.AnyLumi && t.id.Lumi != id.Lumi || t.closed.Load() || t.base.closed.Load() {
		return fmt.Errorf("the table is closed or wrong: %v", t.id)
	}
	return err
}

func init() {
	core.Declare("PerRun", func() *perRun { return new(perRun) })
	core.Declare("PerLumi", func() *perLumi { return new(perLumi) })
	core.Declare("TableReader", func() *tableReader { return new(tableReader) })
}

func runConditions(t *testing.T, block *jobtest.Block, assignments ...string) jobtest.Result {
	t.Helper()
	tables, readers = new(jobtest.Gauge), new(jobtest.Gauge)
	result := jobtest.Job{YAML: "ApplicationMgr: {TopAlg: [PerRun, PerLumi, TableReader]}", Blocks: []*jobtest.Block{block}}.Run(t, assignments...)
	if tables.Now() != 0 {
		t.Errorf("%d tables were never closed", tables.Now())
	}
	return result
}

func wantProduced(t *testing.T, result jobtest.Result, perRun, perLumi int64) {
	t.Helper()
	if got := result.Succeeded(t).Algorithms; got["PerRun"].Executed != perRun || got["PerLumi"].Executed != perLumi {
		t.Errorf("want %d and %d values: %+v", perRun, perLumi, got)
	}
}

func TestConditionsAreProducedOncePerInterval(t *testing.T) {
	for _, threads := range []int{1, 2, 8} {
		// 64 events of three runs are inside the consumer together.
		together := []string{jobtest.Threads(threads), jobtest.Slots(64), "TableReader.Together=64"}
		wantProduced(t, runConditions(t, jobtest.Runs("", 30, 5, 3, 9, 10), together...), 4, 12)
		wantProduced(t, runConditions(t, jobtest.Runs("", 30, 5, 3, 9, 10), append(together, "PerLumi.Forever=true", "TableReader.AnyLumi=true")...), 4, 4)
	}
}

func TestConditionsAreFreedAsTheJobGoes(t *testing.T) {
	var runs, alternating []uint32
	for i := range uint32(300) {
		runs, alternating = append(runs, i), append(alternating, i%3)
	}
	wantProduced(t, runConditions(t, jobtest.Runs("", 20, runs...), jobtest.Threads(4), jobtest.Slots(8), "EventLoopMgr.MaxLead=40"), 300, 600)
	if tables.Most() > 20 {
		t.Errorf("%d tables were open at once", tables.Most())
	}
	runConditions(t, jobtest.Runs("", 7, alternating...), jobtest.Threads(4), jobtest.Slots(8)).Succeeded(t)
}

func TestConditionsAreProducedOnDemand(t *testing.T) {
	wantProduced(t, runConditions(t, jobtest.Runs("", 30, 1), "ApplicationMgr.TopAlg=[PerRun, PerLumi, Sequencer/S]",
		"S.Members=[CPUCruncher/Veto, TableReader]", "S.Sequential=true", "Veto.InvertDecision=true"), 0, 0)
}

func TestFaultyConditions(t *testing.T) {
	for fault, want := range map[string]string{
		"nothing": `PerRun: it did not put the condition "RunTable"`, "error": "PerRun: no database",
		"elsewhere": "does not include run 1, lumi 1", "overlap": "overlaps an earlier one",
	} {
		runConditions(t, jobtest.Runs("", 5, 1, 2), "PerRun.Fault="+fault, jobtest.Slots(1)).Failed(t, want)
	}
	runConditions(t, jobtest.Runs("", 5, 1), "PerLumi.Other=x").Refused(t, `"x" is not a condition`)
	runConditions(t, jobtest.Runs("", 5, 1), "ApplicationMgr.TopAlg=[PerRun, PerRun/Again]").Refused(t, "several producers: PerRun and Again")
}
