package inferencesvc

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/job/joboptions"
	"github.com/athrun/athrun/internal/models"
	"github.com/athrun/athrun/internal/wiring"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics/inference"
)

func init() { core.Declare("Inference", func() *algorithm { return new(algorithm) }) }

type algorithm struct {
	core.Algorithm `doc:"scores each event, or each of its objects, with a trained model"`

	Model   core.File         `doc:"an ONNX file, or XGBoost's JSON or UBJSON"`
	Inputs  joboptions.Groups `doc:"a key for each feature; for several tensors, a map from each one's name to its keys"`
	Mask    joboptions.Groups `doc:"the tensor that gets 1 for a list's entries and 0 for its padding; or a map from each such tensor to the one that it masks"`
	Outputs joboptions.Groups `doc:"a key for each column of the result, or a map from tensors to their keys; an empty key leaves a column out"`
	inference.Options

	InferenceSvc    inference.IInferenceSvc
	KernelRunnerSvc interfaces.IKernelRunnerSvc
	EventSelector   interfaces.IEventSelector

	model   inference.IModel
	inputs  []*input // in the model's order
	outputs []*output
	// counter is the input that says how many rows an event has. It is nil if the event is the row.
	counter *input
	// oneByOne means that a tensor has an open axis, so that each row has a shape of its own.
	oneByOne bool
}

// output puts a column of the scores. Only one of its handles is connected.
type output struct {
	key    string
	column int
	number core.Out[float32]
	list   core.Out[kernel.Array[float32]]
}

var _ wiring.Adapter = (*algorithm)(nil)

// Validate makes the checks that need not know the keys' types.
func (a *algorithm) Validate() (err error) {
	if a.Model == "" {
		return errors.New("it needs a Model")
	}
	if a.model, err = a.InferenceSvc.Open(a.Model, a.Options); err != nil {
		return err
	}
	return errors.Join(a.planInputs(), a.planOutputs())
}

func describe(tensors []inference.Tensor) string {
	var parts []string
	for _, t := range tensors {
		parts = append(parts, fmt.Sprintf("%q %s", t.Name, models.Shape(t)))
	}
	return strings.Join(parts, ", ")
}

// checkNames refuses a name in a property that none of some tensors has.
func checkNames(property string, names []string, tensors []inference.Tensor) error {
	for _, name := range names {
		if !slices.ContainsFunc(tensors, func(t inference.Tensor) bool { return t.Name == name }) {
			return fmt.Errorf("its %s names the tensor %q, but the model has %s", property, name, describe(tensors))
		}
	}
	return nil
}

// masks returns the name of the tensor that each mask is for, which is empty where the job leaves that open.
func (a *algorithm) masks() (map[string]string, error) {
	masks := map[string]string{}
	for _, name := range a.Mask[""] {
		masks[name] = ""
	}
	for name, masked := range a.Mask {
		if name != "" && len(masked) != 1 {
			return nil, errors.New("each tensor in its Mask must be for one other")
		} else if name != "" {
			masks[name] = masked[0]
		}
	}
	return masks, checkNames("Mask", slices.Sorted(maps.Keys(masks)), a.model.Inputs())
}

func (a *algorithm) planInputs() error {
	tensors, keys := a.model.Inputs(), a.Inputs
	masks, err := a.masks()
	if err != nil {
		return err
	}
	if only, unnamed := keys[""]; unnamed {
		others := slices.DeleteFunc(slices.Clone(tensors), func(t inference.Tensor) bool { _, masks := masks[t.Name]; return masks })
		if len(others) != 1 || len(keys) > 1 {
			return fmt.Errorf("the model takes %s, so its Inputs must map each tensor's name to its keys, and Mask must name any mask", describe(tensors))
		}
		keys = joboptions.Groups{others[0].Name: only}
	}
	errs := []error{checkNames("Inputs", slices.Sorted(maps.Keys(keys)), tensors)}
	for _, t := range tensors {
		in := &input{Tensor: t, keys: keys[t.Name], named: a.Inputs[t.Name] != nil, size: t.Size()}
		a.inputs = append(a.inputs, in)
		a.oneByOne = a.oneByOne || slices.Contains(t.Shape, inference.AnyLength)
		switch _, isMask := masks[t.Name]; {
		case isMask == (len(in.keys) > 0):
			errs = append(errs, fmt.Errorf("the tensor %s must either have keys in Inputs, or be named in Mask", in))
		case !isMask:
			errs = append(errs, in.arrange())
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for _, in := range a.inputs {
		if masked, isMask := masks[in.Name]; isMask {
			errs = append(errs, in.findMasked(masked, a.inputs))
		}
	}
	return errors.Join(errs...)
}

// planOutputs takes one list for all the tensors, or for all but a classifier's labels.
func (a *algorithm) planOutputs() error {
	tensors, keys := a.model.Outputs(), maps.Clone(a.Outputs)
	if list, unnamed := keys[""]; unnamed && len(keys) == 1 {
		all, floats := 0, 0
		for _, t := range tensors {
			all += t.Size()
			if !t.Integer {
				floats += t.Size()
			}
		}
		if len(list) != all && len(list) != floats {
			return fmt.Errorf("its Outputs has %d keys, but the model gives %d columns: %s", len(list), all, describe(tensors))
		}
		withLabels := len(list) == all
		clear(keys)
		for _, t := range tensors {
			if withLabels || !t.Integer {
				keys[t.Name], list = list[:t.Size()], list[t.Size():]
			}
		}
	}
	errs, first := []error{checkNames("Outputs", slices.Sorted(maps.Keys(keys)), tensors)}, 0
	for _, t := range tensors {
		if list, wanted := keys[t.Name]; wanted && len(list) != t.Size() {
			errs = append(errs, fmt.Errorf("its Outputs has %d keys for the %d columns of %s", len(list), t.Size(), describe([]inference.Tensor{t})))
		}
		for i, key := range keys[t.Name] {
			if key != "" {
				a.outputs = append(a.outputs, &output{key: key, column: first + i})
			}
		}
		first += t.Size()
	}
	_, writes := a.Keys()
	if len(writes) == 0 || len(slices.Compact(slices.Sorted(slices.Values(writes)))) < len(writes) {
		errs = append(errs, fmt.Errorf("its Outputs must have a different key for each column of %s", describe(tensors)))
	}
	return errors.Join(errs...)
}

// Keys implements wiring.Adapter.
func (a *algorithm) Keys() (reads, writes []string) {
	for _, in := range a.inputs {
		reads = append(reads, in.keys...)
	}
	for _, out := range a.outputs {
		writes = append(writes, out.key)
	}
	return reads, writes
}

// Adapt implements wiring.Adapter. It decides from the keys' types whether a row is an event or an object.
func (a *algorithm) Adapt(products []wiring.Product) (ports []wiring.Port, err error) {
	types, err := findTypes(products, a.EventSelector)
	if err != nil {
		return nil, err
	}
	// A key of unknown type is taken for a list, unless the scores are read as numbers.
	likelyObjects := !slices.ContainsFunc(a.outputs, func(out *output) bool { return types.read[out.key] == reflect.TypeFor[float32]() })
	var errs []error
	for _, in := range a.inputs {
		errs = append(errs, in.adapt(types, likelyObjects))
		for _, f := range in.features {
			ports = append(ports, wiring.PortOf(f))
		}
		if a.counter == nil && in.counter != nil {
			a.counter = in
		}
	}
	for _, in := range a.inputs {
		if a.counter != nil && in.counter == nil && in.length != 0 && in.masked == nil {
			errs = append(errs, fmt.Errorf("%q gives a row for each object, but the lists of %s are the whole event's", a.counter.counter.Key(), in))
		}
	}
	for _, out := range a.outputs {
		out.number.SetKey(out.key)
		out.list.SetKey(out.key)
		if a.counter == nil {
			ports = append(ports, wiring.PortOf(&out.number))
		} else {
			ports = append(ports, wiring.PortOf(&out.list))
		}
	}
	return ports, errors.Join(errs...)
}

// Execute leaves the scores of objects where they are computed. Those of an event are waited for.
func (a *algorithm) Execute(evt *core.Event) (err error) {
	rows := 1
	if a.counter != nil {
		rows = a.counter.countRows(evt)
		for _, in := range a.inputs {
			if err := in.checkRows(evt, rows, a.counter.counter); err != nil {
				return err
			}
		}
	}
	var scores inference.Scores
	if a.oneByOne && rows > 1 {
		scores, err = a.scoreOneByOne(evt, rows)
	} else {
		scores, err = a.score(evt, stretch{count: rows})
	}
	if err != nil {
		return err
	}
	if a.counter != nil {
		for _, out := range a.outputs {
			out.list.Put(evt, scores.Column(out.column))
		}
		return nil
	}
	row, err := scores.Values.Host(evt)
	if err != nil {
		return err
	}
	for _, out := range a.outputs {
		out.number.Put(evt, row[out.column])
	}
	return nil
}

func (a *algorithm) score(evt *core.Event, s stretch) (inference.Scores, error) {
	arrays := make([]kernel.Array[float32], len(a.inputs))
	for i, in := range a.inputs {
		var err error
		if arrays[i], err = in.gather(evt, a.KernelRunnerSvc, s); err != nil {
			return inference.Scores{}, err
		}
	}
	return a.model.Run(evt, s.count, arrays...)
}

func (a *algorithm) scoreOneByOne(evt *core.Event, rows int) (inference.Scores, error) {
	var values []float32
	for first := range rows {
		scores, err := a.score(evt, stretch{first, 1})
		if err != nil {
			return scores, err
		}
		row, err := scores.Values.Host(evt)
		if err != nil {
			return scores, err
		}
		if values == nil {
			values = make([]float32, rows*len(row))
		}
		for column, x := range row {
			values[column*rows+first] = x
		}
	}
	return inference.Scores{Rows: rows, Values: kernel.Wrap(evt, values)}, nil
}
