package avalancheschedulersvc_test

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/services/internal/jobtest"
)

func TestOptimizers(t *testing.T) {
	// Wide has the most consumers, Deep the longest chain and Forked the most paths.
	const job = `
ApplicationMgr:
  EvtMax: 12
  TopAlg: [Probe/First, Probe/Slow, Probe/Wide, Probe/Deep, Probe/Forked,
    Probe/W1, Probe/W2, Probe/W3, Probe/D1, Probe/D2, Probe/D3, Probe/F1, Probe/F2, Probe/G1, Probe/G2]
Wide: {Writes: [w]}
W1: {Reads: [w]}
W2: {Reads: [w]}
W3: {Reads: [w]}
Deep: {Writes: [d]}
D1: {Reads: [d], Writes: [d1]}
D2: {Reads: [d1], Writes: [d2]}
D3: {Reads: [d2]}
Forked: {Writes: [f]}
F1: {Reads: [f], Writes: [f1]}
F2: {Reads: [f], Writes: [f2]}
G1: {Reads: [f1, f2]}
G2: {Reads: [f1, f2]}`
	for optimizer, want := range map[string]string{"''": "First", "PCE": "Wide", "DRE": "Deep", "COD": "Forked", "T": "Slow"} {
		var first []string
		jobtest.Job{YAML: job, Execute: func(p *jobtest.Probe, evt *core.Event) error {
			if len(first) == int(evt.Entry()) {
				first = append(first, p.Name())
			}
			if optimizer == "T" && p.Name() == "Slow" {
				time.Sleep(20 * time.Millisecond)
			}
			return nil
		}}.Run(t, jobtest.Threads(1), jobtest.Slots(1), "AvalancheSchedulerSvc.Optimizer="+optimizer).Succeeded(t)
		// T has nothing to go by at first, and a busy machine can make any algorithm slow once.
		if !slices.Contains(first[1:], want) || optimizer != "T" && len(slices.Compact(first)) > 1 {
			t.Errorf("Optimizer %s begins its events with %v, want %s", optimizer, first, want)
		}
	}
}

func TestOlderEventsGoFirst(t *testing.T) {
	const events = 20
	var waiting jobtest.Gauge
	var order []int64
	// All events wait until the last has come, and then queue for the one instance of B behind it.
	jobtest.Job{
		YAML: "ApplicationMgr: {TopAlg: [Probe/A, Probe/B]}\nA: {Writes: [a]}\nB: {Reads: [a], Cardinality: 1}",
		Execute: func(p *jobtest.Probe, evt *core.Event) (err error) {
			evt.Block(func() {
				switch last := evt.Entry() == events-1; {
				case p.Name() == "B":
					if order = append(order, evt.Entry()); last {
						waiting.Enter()
						jobtest.Eventually(func() bool { return strings.Count(stacks(), "(*semaphore).take") == events-1 })
					}
				case !last:
					err = waiting.Await(1)
				}
			})
			return err
		},
	}.Run(t, jobtest.Threads(1), jobtest.Slots(events), jobtest.Events(events)).Succeeded(t)
	if !slices.IsSorted(order[1:]) {
		t.Errorf("the events ran in the order %v", order)
	}
}

func TestAWorkerLeavesAYoungerEventToHelpAnOlder(t *testing.T) {
	var begun, helped atomic.Bool
	var overtook atomic.Int64
	// While event 6 is held in A, the other worker could go on through all the later events.
	jobtest.Job{
		YAML: "ApplicationMgr: {EvtMax: 40, TopAlg: [Probe/A, Probe/B]}",
		Execute: func(p *jobtest.Probe, evt *core.Event) error {
			time.Sleep(2 * time.Millisecond)
			switch entry := evt.Entry(); {
			case entry == 6 && p.Name() == "A":
				begun.Store(true)
				jobtest.Eventually(helped.Load)
			case entry == 6:
				helped.Store(true)
			case entry > 6 && begun.Load() && !helped.Load() && overtook.Add(1) > 1:
				return errors.New("event 6 still has work")
			}
			return nil
		},
	}.Run(t, jobtest.Threads(2), jobtest.Slots(4)).Succeeded(t)
}

func TestNoEventBeginsWhileAnOlderOneHasWork(t *testing.T) {
	var order []int64
	jobtest.Job{
		YAML: "ApplicationMgr: {EvtMax: 50, TopAlg: [Probe/A, Probe/B, Probe/C]}\nA: {Writes: [a]}\nB: {Reads: [a]}",
		Execute: func(_ *jobtest.Probe, evt *core.Event) error {
			order = append(order, evt.Entry())
			return nil
		},
	}.Run(t, jobtest.Threads(1), jobtest.Slots(8)).Succeeded(t)
	if !slices.IsSorted(order) {
		t.Errorf("the events ran in the order %v", order)
	}
}
