package variationsvc_test

import (
	"reflect"
	"testing"

	"github.com/athrun/athrun/core"
)

func init() { core.Declare("Twice", func() *twice { return new(twice) }) }

type twice struct {
	core.Algorithm
	X    core.In[float64] `key:"x"`
	List core.Out[[]float64]
}

func (a *twice) Execute(evt *core.Event) error {
	x := a.X.Get(evt)
	a.List.Put(evt, []float64{x, x})
	return nil
}

// Two views with the event's x fill twice what the event does, in every sample and variation.
func TestSamplesAndVariationsInViews(t *testing.T) {
	j := newSampledJob(t)
	inViews := []string{"All.Members=[Shift, Factor, Twice, EventViews]", "EventViews.ForEach=List", "EventViews.As=element", "EventViews.Run=Fill"}
	for _, samples := range []string{"Fill.Samples=[]", "Fill.Samples=[low]"} {
		want := j.run(samples).Histograms
		for _, h := range want {
			for bin := range h.Counts {
				h.Counts[bin] *= 2
			}
		}
		for _, key := range []string{"Fill.X=element", "Fill.X=x"} {
			got := j.run(append(inViews, samples, key)...).Histograms
			for name, h := range want {
				if len(got) != len(want) || !reflect.DeepEqual(got[name].Counts, h.Counts) {
					t.Errorf("%s, %s: %s is %v, want %v", samples, key, name, got[name].Counts, h.Counts)
				}
			}
		}
	}
	// Collisions need not have a column that views read only for simulation.
	j.run(append(inViews, "Fill.X=truth", "Fill.Samples=[simulation]")...)
}
