package core

import (
	"fmt"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/builtin"
	"github.com/athrun/athrun/internal/device/launch"
	sums "github.com/athrun/athrun/internal/histogram"
	"github.com/athrun/athrun/internal/twin"
	"github.com/athrun/athrun/internal/twin/tasktwin"
	"github.com/athrun/athrun/kernel"
)

// Numeric is any integer or float.
type Numeric interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// FillArray fills a histogram with each element of x, to the same bits as a call of Fill for each. The
// elements are summed by a task, so they need not leave their device, and the algorithm need not wait.
// As with any task, a wrapped slice must then stay as it is. The arrays are read on the host instead if they
// are short for the histogram's size, or if the histogram is kept for each sample or variation.
//
//	err := core.FillArray(evt, runner, &a.Pt, pt, core.Weights(w), core.Where(good))
func FillArray[X Numeric](evt *Event, runner interfaces.IKernelRunnerSvc, h *Histogram, x kernel.Array[X], options ...FillOption) error {
	return h.fillArray(evt, runner, sums.Arrays{X: columnOf(x)}, options)
}

// FillArray2D is FillArray for points.
func FillArray2D[X, Y Numeric](evt *Event, runner interfaces.IKernelRunnerSvc, h *Histogram2D, x kernel.Array[X], y kernel.Array[Y], options ...FillOption) error {
	if !launch.SameLength(launch.ViewOf(x), launch.ViewOf(y)) {
		return fmt.Errorf("a histogram is filled with %d values of x, but %d of y", x.Len(), y.Len())
	}
	return h.fillArray(evt, runner, sums.Arrays{X: columnOf(x), Y: columnOf(y)}, options)
}

// FillOption is one more array for FillArray, with an element for each value.
type FillOption struct {
	weights sums.Column
	keep    launch.View
}

// Weights gives each value a weight, which must be finite unless the value is left out.
func Weights[W Numeric](weights kernel.Array[W]) FillOption {
	return FillOption{weights: columnOf(weights)}
}

// Where leaves out the values for which keep is false.
func Where(keep kernel.Array[bool]) FillOption { return FillOption{keep: launch.ViewOf(keep)} }

func columnOf[T Numeric](array kernel.Array[T]) sums.Column {
	return sums.Column{View: launch.ViewOf(array), Type: builtin.TypeOf[T]()}
}

func (h *histogram) fillArray(evt *Event, runner interfaces.IKernelRunnerSvc, arrays sums.Arrays, options []FillOption) error {
	l, c := h.ledger, twin.Cursor(evt)
	if l == nil {
		failUnconnectedAccumulator()
	}
	if _, inLoop := runner.(launch.Recorder); inLoop {
		return fmt.Errorf("the histogram %q is filled in the body of kernel.Repeat; fill it after the loop", l.name)
	}
	if err := applyFillOptions(&arrays, options); err != nil {
		return fmt.Errorf("the histogram %q is filled with %w", l.name, err)
	}
	if l.split != nil || !l.total.WorthSumming(&arrays) {
		return arrays.Each(c, func(x, y, weight float64) { h.fill(evt, x, y, 0, weight) })
	}
	task, summary := l.total.SumTask(c, &arrays)
	if err := runner.Execute(evt, tasktwin.PublicTask(task)); err != nil {
		return err
	}
	l.total.Collect(c, &arrays, summary, l.summaries)
	return nil
}

func applyFillOptions(arrays *sums.Arrays, options []FillOption) error {
	n := arrays.X.Cap()
	if n > sums.MaxArrayFills {
		return fmt.Errorf("%d values at once: the limit is 2^30", n)
	}
	for _, option := range options {
		name, from, to := "Where", option.keep, &arrays.Keep
		if option.weights.Type.Bytes != 0 {
			name, from, to = "Weights", option.weights.View, &arrays.Weight.View
			arrays.Weight.Type = option.weights.Type
		}
		switch {
		case !launch.SameLength(from, arrays.X.View):
			return fmt.Errorf("%d values, but %s has %d", arrays.X.Len(), name, from.Len())
		case to.Cap() > 0:
			return fmt.Errorf("%s twice", name)
		}
		*to = from
	}
	return nil
}
