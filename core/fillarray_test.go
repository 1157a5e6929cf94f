package core_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/athrun/athrun/cmd/athrun/athruntest"
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/core/device"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/testenv"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/kernel/reduce"
)

// arrayFiller has pairs of histograms. fillBoth fills one from arrays, and its twin singly.
type arrayFiller struct {
	core.Algorithm
	Line, LineTwin   core.Histogram
	Plane, PlaneTwin core.Histogram2D

	KernelRunnerSvc interfaces.IKernelRunnerSvc
}

var fillBoth func(*arrayFiller, *core.Event) error

func init() { core.Declare("ArrayFiller", func() *arrayFiller { return new(arrayFiller) }) }

func (a *arrayFiller) Execute(evt *core.Event) error { return fillBoth(a, evt) }

func (a *arrayFiller) Stop() error {
	for _, pair := range [][2]interfaces.HistogramContents{{a.Line.Contents(), a.LineTwin.Contents()}, {a.Plane.Contents(), a.PlaneTwin.Contents()}} {
		pair[1].Name = pair[0].Name
		if got, want := fmt.Sprintf("%+v", pair[0]), fmt.Sprintf("%+v", pair[1]); got != want {
			return fmt.Errorf("arrays gave\n%.3000s\nand single fills\n%.3000s", got, want)
		}
	}
	return nil
}

func fillerJob(events int, x string, settings ...string) []athruntest.Option {
	const y = "{Edges: [-2, -0.1, 0.3, 5]}"
	return []athruntest.Option{athruntest.Algorithm("ArrayFiller"), athruntest.Set(settings...), athruntest.Set(
		fmt.Sprint("ApplicationMgr.EvtMax=", events), "HistogramSvc.Plots=[]", "KernelRunnerSvc.PoisonMemory=true",
		"ArrayFiller.Line={X: "+x+"}", "ArrayFiller.LineTwin={X: "+x+"}",
		"ArrayFiller.Plane={X: "+x+", Y: "+y+"}", "ArrayFiller.PlaneTwin={X: "+x+", Y: "+y+"}")}
}

func onEachDevice(t *testing.T, test func(t *testing.T, settings ...string)) {
	t.Run("CPU", func(t *testing.T) { test(t, "KernelRunnerSvc.Placement=cpu") })
	t.Run("host", func(t *testing.T) { test(t, "KernelRunnerSvc.Placement=gpu", "StreamPoolSvc.Backend=host") })
	t.Run("GPU", func(t *testing.T) {
		if _, err := device.GPUs(); err != nil {
			testenv.NoGPU(t, err)
		}
		test(t, "KernelRunnerSvc.Placement=gpu")
	})
}

// fillWith draws n values and weights, and fills with and without each option by turns.
func fillWith[X, W core.Numeric](a *arrayFiller, evt *core.Event, n int, value func(*rand.Rand) X, weight func(*rand.Rand) W) error {
	rng, entry := evt.Random(), evt.Entry()
	x, y, weights, keep := make([]X, n), make([]float32, n), make([]W, n), make([]bool, n)
	for i := range n {
		x[i], y[i], weights[i], keep[i] = value(rng), float32(rng.NormFloat64()), 1, entry&1 == 0 || rng.IntN(3) > 0
		if entry&2 != 0 {
			weights[i] = weight(rng)
		}
		if keep[i] {
			a.LineTwin.FillWeighted(evt, float64(x[i]), float64(weights[i]))
			a.PlaneTwin.FillWeighted(evt, float64(x[i]), float64(y[i]), float64(weights[i]))
		} else {
			weights[i] = W(math.NaN())
		}
	}
	var options []core.FillOption
	if entry&1 != 0 {
		options = append(options, core.Where(kernel.Wrap(evt, keep)))
	}
	if entry&2 != 0 {
		options = append(options, core.Weights(kernel.Wrap(evt, weights)))
	}
	xs := kernel.Wrap(evt, x)
	return errors.Join(
		core.FillArray(evt, a.KernelRunnerSvc, &a.Line, xs, options...),
		core.FillArray2D(evt, a.KernelRunnerSvc, &a.Plane, xs, kernel.Wrap(evt, y), options...))
}

func filling[X, W core.Numeric](value func(*rand.Rand) X, weight func(*rand.Rand) W) func(*arrayFiller, *core.Event) error {
	return func(a *arrayFiller, evt *core.Event) error {
		return fillWith(a, evt, []int{0, 7, 1500, 9000}[evt.Entry()/4%4], value, weight)
	}
}

func TestArraysGiveTheBitsOfSingleFills(t *testing.T) {
	const equal = "{Bins: 7, Low: -0.7, High: 2.8}"
	normal := (*rand.Rand).NormFloat64
	awkward := func(r *rand.Rand) float64 {
		edge := -0.7 + 0.5*float64(r.IntN(8))
		return []float64{edge, math.Nextafter(edge, 9), math.Nextafter(edge, -9), math.NaN(), math.Inf(-1), 0, 5e-324}[r.IntN(7)]
	}
	spread := func(powers int) func(*rand.Rand) float64 {
		return func(r *rand.Rand) float64 { return math.Ldexp(r.Float64()-0.5, r.IntN(2*powers)-powers) }
	}
	for name, c := range map[string]struct {
		axis string
		fill func(*arrayFiller, *core.Event) error
	}{
		"floats":        {equal, filling(func(r *rand.Rand) float32 { return 3 * r.Float32() }, normal)},
		"on the edges":  {equal, filling(awkward, (*rand.Rand).Float32)},
		"given edges":   {"{Edges: [-0.7, -0.2, 0.8, 2.8]}", filling(awkward, func(r *rand.Rand) uint8 { return uint8(r.Uint32()) })},
		"integers":      {"{Bins: 5, Low: -100, High: 100}", filling(func(r *rand.Rand) int16 { return int16(r.IntN(300) - 150) }, (*rand.Rand).Uint64)},
		"many bins":     {"{Bins: 5000, Low: -3, High: 3}", filling(normal, normal)},
		"several pages": {"{Bins: 60, Low: -3, High: 3}", filling(normal, func(r *rand.Rand) int { return r.IntN(4) - 2 })},
		"any size":      {equal, filling(spread(200), spread(500))},
		"overflowing":   {"{Bins: 2, Low: -1e300, High: 1e300}", filling(spread(1000), spread(1020))},
	} {
		t.Run(name, func(t *testing.T) {
			fillBoth = c.fill
			onEachDevice(t, func(t *testing.T, settings ...string) {
				if len(athruntest.Run(t, fillerJob(16, c.axis, settings...)...).Kernels) == 0 {
					t.Error("no array was summed by a task")
				}
			})
		})
	}
}

func TestOnlyTheElementsThatCountAreFilled(t *testing.T) {
	fillBoth = func(a *arrayFiller, evt *core.Event) error {
		values, keep := make([]float64, 3000), make([]bool, 3000)
		for i := range values {
			values[i], keep[i] = evt.Random().Float64(), i < []int{0, 1, 700, 3000}[evt.Entry()%4]
			if keep[i] {
				a.LineTwin.FillWeighted(evt, values[i], values[i])
				a.PlaneTwin.Fill(evt, values[i], values[i])
			}
		}
		_, count, err := reduce.Compact(evt, a.KernelRunnerSvc, kernel.Wrap(evt, keep))
		x := kernel.Wrap(evt, values).First(count)
		return errors.Join(err, core.FillArray(evt, a.KernelRunnerSvc, &a.Line, x, core.Weights(x)), core.FillArray2D(evt, a.KernelRunnerSvc, &a.Plane, x, x))
	}
	onEachDevice(t, func(t *testing.T, settings ...string) {
		if _, summed := athruntest.Run(t, fillerJob(8, "{Bins: 7, Low: 0, High: 1}", settings...)...).Kernels["core.FillArray"]; !summed {
			t.Error("no array was summed by a task")
		}
	})
}

func TestAFailedEventTakesItsArraysBack(t *testing.T) {
	fill := filling((*rand.Rand).Float64, (*rand.Rand).Float64)
	fillBoth = func(a *arrayFiller, evt *core.Event) error {
		if err := fill(a, evt); err != nil || evt.Entry()%3 != 0 {
			return err
		}
		return errors.New("this event fails")
	}
	onEachDevice(t, func(t *testing.T, settings ...string) {
		summary := athruntest.Run(t, fillerJob(16, "{Bins: 3, High: 1}", append(settings, "EventLoopMgr.MaxFailedEvents=6")...)...)
		if summary.Events.Failed != 6 || summary.Histograms["ArrayFiller.Line"].Counts[0] == 0 {
			t.Errorf("got %+v and %v", summary.Events, summary.Histograms)
		}
	})
}

func TestBadArraysFailTheEvent(t *testing.T) {
	zerosThen := func(evt *core.Event, n int, last float64) kernel.Array[float64] {
		return kernel.Wrap(evt, append(make([]float64, n-1), last))
	}
	withWeights := func(n int, weights ...func(*core.Event) kernel.Array[float64]) func(*arrayFiller, *core.Event) error {
		return func(a *arrayFiller, evt *core.Event) error {
			var options []core.FillOption
			for _, w := range weights {
				options = append(options, core.Weights(w(evt)))
			}
			return core.FillArray(evt, a.KernelRunnerSvc, &a.Line, zerosThen(evt, n, 0), options...)
		}
	}
	ending := func(n int, last float64) func(*core.Event) kernel.Array[float64] {
		return func(evt *core.Event) kernel.Array[float64] { return zerosThen(evt, n, last) }
	}
	onEachDevice(t, func(t *testing.T, settings ...string) {
		for want, fill := range map[string]func(*arrayFiller, *core.Event) error{
			"is filled with the weight NaN":                                      withWeights(3, ending(3, math.NaN())),
			"index 2999: a histogram is filled with a weight that is not finite": withWeights(3000, ending(3000, math.Inf(1))),
			"filled with 3 values, but Weights has 4":                            withWeights(3, ending(4, 1)),
			"filled with Weights twice":                                          withWeights(3, ending(3, 1), ending(3, 1)),
			"filled with 3 values, but Where has 0": func(a *arrayFiller, evt *core.Event) error {
				return core.FillArray(evt, a.KernelRunnerSvc, &a.Line, zerosThen(evt, 3, 0), core.Where(kernel.Array[bool]{}))
			},
			"3 values of x, but 2 of y": func(a *arrayFiller, evt *core.Event) error {
				return core.FillArray2D(evt, a.KernelRunnerSvc, &a.Plane, zerosThen(evt, 3, 0), zerosThen(evt, 2, 0))
			},
		} {
			fillBoth = fill
			if _, err := athruntest.Try(t, fillerJob(1, "{Bins: 3, High: 1}", settings...)...); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}
