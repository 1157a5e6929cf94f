package athruntest_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/kernel"
)

func init() { core.Declare("Repeat", func() *repeat { return &repeat{Times: 1} }) }

type wrapped struct{ ByName map[string]*[]int32 }

// repeat writes pooled memory, which the next event overwrites. It rejects 0 and fails on -1.
type repeat struct {
	core.Algorithm
	N       core.In[int32]
	Array   core.Out[kernel.Array[int32]]
	Wrapped core.Out[wrapped]
	Times   int
}

func (a *repeat) Execute(evt *core.Event) error {
	n := a.N.Get(evt)
	switch n {
	case 0:
		return evt.Reject()
	case -1:
		return errors.New("negative")
	}
	array := kernel.Make[int32](evt, a.Times)
	values, err := array.Host(evt)
	for i := range values {
		values[i] = n
	}
	a.Array.Put(evt, array)
	a.Wrapped.Put(evt, wrapped{map[string]*[]int32{"values": &values}})
	return err
}

func TestOutputsAreCopiesInInputOrder(t *testing.T) {
	for _, slots := range []string{"1", "8"} {
		t.Run(slots, func(t *testing.T) {
			t.Parallel()
			var inputs []int32
			var want, got [][]int32
			for n := range int32(200) {
				if inputs = append(inputs, n%7); n%7 != 0 {
					want = append(want, []int32{n % 7, n % 7})
				}
			}
			var nested []wrapped
			summary := athruntest.Run(t, athruntest.Algorithm("Repeat/R"), athruntest.Set("R.Times=2", "EventDataSvc.EventSlots="+slots),
				athruntest.Input("N", inputs...), athruntest.Output("Array", &got), athruntest.Output("Wrapped", &nested))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
			for i := range want {
				if values := *nested[i].ByName["values"]; !reflect.DeepEqual(values, want[i]) {
					t.Fatalf("nested value %d is %v, want %v", i, values, want[i])
				}
			}
			if len(summary.Algorithms) != 1 || summary.Algorithms["R"].Passed != int64(len(want)) {
				t.Errorf("the summary has %v", summary.Algorithms)
			}
		})
	}
}

func TestInputReplacesThatOfAJobFile(t *testing.T) {
	job := filepath.Join(t.TempDir(), "job.yaml")
	if err := os.WriteFile(job, []byte("ApplicationMgr: {TopAlg: [Repeat], SkipEvents: 1, EvtMax: 2}\nEventSelector: {Input: absent.root}"), 0o666); err != nil {
		t.Fatal(err)
	}
	var got [][]int32
	athruntest.Run(t, athruntest.File(job), athruntest.Input[int32]("N", 1, 2, 3, 4), athruntest.Output("Array", &got))
	if want := [][]int32{{2}, {3}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOneEventByDefault(t *testing.T) {
	if n := athruntest.Run(t, athruntest.Algorithm("CPUCruncher")).Events.Processed; n != 1 {
		t.Errorf("%d events", n)
	}
}

func TestMistakes(t *testing.T) {
	one := athruntest.Input[int32]("N", 1)
	for want, options := range map[string][]athruntest.Option{
		`reads "N" as int32, but the Input is of int`: {athruntest.Input("N", 1)},
		`reads "N" as int32; give it an Input`:        {athruntest.Input[int32]("M", 1)},
		`the Input "M" is not needed`:                 {one, athruntest.Input[int32]("M", 1)},
		`the Input "M" has 2 values, but "N" has 1`:   {one, athruntest.Input[int32]("M", 1, 2)},
		`the Input "N" is given twice`:                {one, one},
		`the Output "Aray"; did you mean "Array"?`:    {one, athruntest.Output("Aray", new([][]int32))},
		`collect the Output "Array" as []int32`:       {one, athruntest.Output("Array", new([]kernel.Array[int32]))},
		`reads "Array" as []float32`:                  {one, athruntest.Output("Array", new([][]float32))},
		`did you mean "Times"?`:                       {one, athruntest.Set("Repeat.Time=2")},
		`Repeat: negative`:                            {athruntest.Input[int32]("N", -1)},
	} {
		summary, err := athruntest.Try(t, append(options, athruntest.Algorithm("Repeat"))...)
		if err == nil || !strings.Contains(err.Error(), want) || summary.Error != err.Error() {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
