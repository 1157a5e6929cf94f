package inferencesvc

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/device/launch"
	"github.com/athrun/athrun/internal/models/program"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics/inference"
)

// input fills one of the model's tensors. A row of that is a number of each key, a list of each key, the mask
// of another input's lists, or a part of one array that has the whole tensor.
type input struct {
	inference.Tensor
	keys []string
	// named means that Inputs is a map.
	named bool
	size  int

	// length is that to which lists are cut or padded, or inference.AnyLength. It is 0 if the row has no lists.
	length int
	// listsFirst means that a row has one whole list after another, and not one entry of each after another.
	listsFirst bool
	masked     *input
	whole      *array

	features []feature // by key
	// counter is the first of them that has an entry for each object, if any does.
	counter feature
}

func (in *input) String() string { return describe([]inference.Tensor{in.Tensor}) }

func (in *input) wrongCount() error {
	return fmt.Errorf("its Inputs has %d keys for the features of the tensor %s", len(in.keys), in)
}

// arrange finds how the keys fill a row.
func (in *input) arrange() error {
	n := len(in.keys)
	axes := slices.DeleteFunc(slices.Clone(in.Shape), func(length int) bool { return length == 1 })
	switch {
	case slices.Contains(in.keys, ""):
		return errors.New("its Inputs has an empty key")
	case !slices.Equal(in.keys, in.Features) && slices.Equal(slices.Sorted(slices.Values(in.keys)), slices.Sorted(slices.Values(in.Features))):
		return fmt.Errorf("its Inputs has the model's features in another order than %q", in.Features)
	case n == in.size && !slices.Contains(axes, inference.AnyLength):
	case n == 1 && len(axes) == 1:
		in.length = axes[0]
	case len(axes) == 2 && axes[1] == n:
		in.length = axes[0]
	case len(axes) == 2 && axes[0] == n:
		in.length, in.listsFirst = axes[1], true
	case n > 1: // one key may yet be the whole tensor
		return in.wrongCount()
	}
	return nil
}

// findMasked takes the input with the given name, or else the only one with lists that this one suits.
func (in *input) findMasked(name string, inputs []*input) error {
	in.length = in.size
	if slices.Contains(in.Shape, inference.AnyLength) {
		in.length = inference.AnyLength * in.size
	}
	suitable := slices.DeleteFunc(slices.Clone(inputs), func(other *input) bool {
		return len(other.keys) == 0 || other.length != in.length || name != "" && other.Name != name
	})
	switch len(suitable) {
	case 0:
		return fmt.Errorf("its Mask %s is for no tensor of lists of that length", in)
	case 1:
		in.masked = suitable[0]
		return nil
	}
	return fmt.Errorf("its Mask could be for several tensors; say which, as in {%s: %s}", in.Name, suitable[0].Name)
}

// adapt makes a handle for each key.
func (in *input) adapt(types *types, likelyObjects bool) error {
	arrayType := reflect.TypeFor[kernel.Array[float32]]()
	if len(in.keys) == 1 && in.size > 1 && types.of(in.keys[0], 0) == arrayType && !slices.Contains(in.Shape, inference.AnyLength) {
		in.whole, in.length = new(array), 0
		in.whole.SetKey(in.keys[0])
		in.features, in.counter = []feature{in.whole}, in.whole
		return nil
	}
	if in.masked != nil {
		if len(in.masked.keys) == 1 && types.of(in.masked.keys[0], 0) == arrayType {
			return fmt.Errorf("its Mask is for %s, which is given whole and so has no lists; give the mask in Inputs too", in.masked)
		}
		return nil
	}
	if in.length == 0 && len(in.keys) != in.size {
		return in.wrongCount()
	}
	// depth is that of a key that gives one row.
	depth, likely := 0, 0
	if in.length != 0 {
		depth = 1
	}
	if likelyObjects {
		likely = 1
	}
	for _, key := range in.keys {
		t := types.of(key, depth+likely)
		if slice := launch.SliceBehind(t); slice != nil && (t != arrayType || in.length != 0) {
			t = slice
		}
		if features[t] == nil {
			return fmt.Errorf("its input %q is a %v; want numbers or bools, or slices or slices of slices of them", key, t)
		}
		f := features[t]()
		f.SetKey(key)
		in.features = append(in.features, f)
		switch first := in.features[0]; {
		case len(in.keys) == 1 && in.length > 0 && f.depth() < 2 && !in.named && types.arrayLengths[key] != in.length:
			return in.wrongCount() // more likely than a list that is meant to be padded
		case f.depth() < depth || f.depth() > depth+1 || in.length != 0 && f.depth() != first.depth():
			return fmt.Errorf("its input %q is a %v, but the %d keys of the tensor %s must be %s", key, t, len(in.keys), in, [...]string{"numbers or lists", "all lists, or all lists of lists"}[depth])
		case f.depth() > depth && in.counter == nil:
			in.counter = f
		}
	}
	return nil
}

// countRows is for an input that has a counter.
func (in *input) countRows(evt *core.Event) int {
	if in.whole != nil {
		return in.whole.count(evt) / in.size
	}
	return in.counter.count(evt)
}

// checkRows fails an event in which the keys do not all have as many rows as the job's counter.
func (in *input) checkRows(evt *core.Event, rows int, counter feature) error {
	for _, f := range in.features {
		switch n := f.count(evt); {
		case in.whole != nil && n != rows*in.size:
			return fmt.Errorf("%q has %d numbers, which are not %d rows of the tensor %s", f.Key(), n, rows, in)
		case in.whole == nil && f.depth() > 0 && n != rows:
			return fmt.Errorf("%q has %d entries, but there are %d rows by %q", f.Key(), n, rows, counter.Key())
		}
	}
	return nil
}

// stretch is count of an event's rows, from first on.
type stretch struct{ first, count int }

// gather returns the tensor for a stretch.
func (in *input) gather(evt *core.Event, runner interfaces.IKernelRunnerSvc, s stretch) (kernel.Array[float32], error) {
	switch {
	case s.count == 0:
		return kernel.Array[float32]{}, nil
	case in.whole != nil:
		return in.whole.Get(evt).Slice(s.first*in.size, (s.first+s.count)*in.size), nil
	case in.length == 0:
		return in.gatherNumbers(evt, runner, s)
	}
	return in.gatherLists(evt, s)
}

// gatherNumbers leaves it to tasks to copy the features that are arrays, which may be on a device.
func (in *input) gatherNumbers(evt *core.Event, runner interfaces.IKernelRunnerSvc, s stretch) (tensor kernel.Array[float32], err error) {
	tensor = kernel.MakeUnzeroed[float32](evt, s.count*in.size)
	var numbers []float32
	var columns []program.Column
	for place, f := range in.features {
		if a, ok := f.(*array); ok {
			columns = append(columns, program.Column{Values: a.Get(evt).Slice(s.first, s.first+s.count), Place: place})
			continue
		}
		if numbers == nil {
			if numbers, err = tensor.Host(evt); err != nil {
				return tensor, err
			}
		}
		f.(flat).copy(evt, numbers[place:], in.size, s.first, s.count)
	}
	return tensor, program.SetColumns(evt, runner, tensor, in.size, columns)
}

func (in *input) gatherLists(evt *core.Event, s stretch) (kernel.Array[float32], error) {
	source := in
	if in.masked != nil {
		source = in.masked
	}
	var room [32]int
	lengths := room[:0]
	for row := range s.count {
		lengths = append(lengths, source.features[0].(lists).length(evt, s.first+row))
	}
	to := destination{length: in.length, stride: max(len(in.keys), 1)}
	if in.length == inference.AnyLength {
		to.length = max(lengths[0], 1) // there is only one row
	}
	to.rowSize = to.length * to.stride
	between := 1
	if in.listsFirst {
		to.stride, between = 1, to.length
	}
	tensor := kernel.Make[float32](evt, s.count*to.rowSize)
	numbers, err := tensor.Host(evt)
	if err != nil {
		return tensor, err
	}
	if in.masked != nil {
		for row, length := range lengths {
			for i := range min(length, to.length) {
				numbers[row*to.rowSize+i] = 1
			}
		}
	}
	for place := 0; place < len(in.features); place++ {
		to.numbers = numbers[place*between:]
		if !in.listsFirst && copyFour(evt, in.features[place:], to, s.first, lengths) {
			place += 3
			continue
		}
		f := in.features[place]
		if row := f.(lists).copyLists(evt, to, s.first, lengths); row >= 0 {
			return tensor, fmt.Errorf("the list of row %d has %d entries in %q, but %d in %q", row, f.(lists).length(evt, row), f.Key(), lengths[row-s.first], in.keys[0])
		}
	}
	return tensor, nil
}
