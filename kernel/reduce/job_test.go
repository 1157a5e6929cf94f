package reduce_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/internal/crosscheck"
	"github.com/athrun/athrun/kernel/reduce"
)

// chain passes an event's numbers through every operation.
type chain struct {
	core.Algorithm
	Numbers core.In[kernel.Array[int32]] `key:"Numbers"`
	Flags   core.In[kernel.Array[bool]]  `key:"Flags"`
	Results core.Out[[]int32]            `key:"Results"`

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

func init() { core.Declare("Chain", func() *chain { return new(chain) }) }

func (a *chain) Execute(evt *core.Event) error {
	var arrays []kernel.Array[int32]
	note := func(array kernel.Array[int32], err error) kernel.Array[int32] {
		if err != nil {
			panic(err)
		}
		arrays = append(arrays, array)
		return array
	}
	runner, numbers := a.KernelRunnerSvc, a.Numbers.Get(evt)
	starts, members, err := reduce.Group(evt, runner, numbers, 300+numbers.Len())
	totals := note(reduce.Gather(evt, runner, note(reduce.Offsets(evt, runner, numbers)), note(members, err)))
	note(reduce.SortBy(evt, runner, note(reduce.Sums(evt, runner, totals, starts))))
	positions, count, err := reduce.Compact(evt, runner, a.Flags.Get(evt))
	note(positions, err)
	note(count, err)
	var results []int32
	for _, array := range arrays {
		values, err := array.Host(evt)
		if err != nil {
			return err
		}
		results = append(results, values...)
	}
	a.Results.Put(evt, results)
	return nil
}

func TestEventsOfMixedSizesInFlight(t *testing.T) {
	p := place{rng: rand.New(rand.NewPCG(5, 6))}
	var numbers [][]int32
	var flags [][]bool
	for _, n := range slices.Repeat([]int{100, 20_000, 0, 9000, 1, 3000}, 6) {
		numbers, flags = append(numbers, p.numbers(n, 0, 300)), append(flags, crosscheck.Random[bool](p.rng, n))
	}
	run := func(settings ...string) (results [][]int32, summary *interfaces.Summary) {
		summary = athruntest.Run(t, athruntest.Algorithm("Chain"), athruntest.Set(settings...),
			athruntest.Set("KernelRunnerSvc.PoisonMemory=true", "KernelRunnerSvc.NParallelKernels=1", "EventDataSvc.EventSlots=36"),
			athruntest.Input("Numbers", numbers...), athruntest.Input("Flags", flags...), athruntest.Output("Results", &results))
		return results, summary
	}
	want, _ := run("KernelRunnerSvc.Placement=cpu")
	backends := []string{"host"}
	if crosscheck.GPU(t) != nil {
		backends = append(backends, "cuda")
	}
	for _, backend := range backends {
		got, summary := run("KernelRunnerSvc.Placement=gpu", "StreamPoolSvc.Backend="+backend)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the results are not the CPU's", backend)
		}
		for name, k := range summary.Kernels {
			if k.Tasks["cpu"] > 0 {
				t.Errorf("%s: %s ran on %v", backend, name, k.Tasks)
			}
			t.Logf("%s: %s had %.1f tasks in a launch", backend, name, k.MeanBatch)
		}
		run("ApplicationMgr.CompareDevices=true", "ApplicationMgr.EvtMax=6", "StreamPoolSvc.Backend="+backend)
	}
}
