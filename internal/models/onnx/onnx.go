// Package onnx reads ONNX files, finds how their tensors hold rows, and describes to a program.Builder those
// that the kernels can run.
//
// A program works on one row. So the compiler follows the rows' axis through the graph, and rules out a model
// in which it leaves the first place or in which one row could affect another. Whatever depends on no input,
// such as the arithmetic on shapes that exporters write, is computed at once.
package onnx

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/athrun/athrun/internal/models/program"
	"github.com/athrun/athrun/physics/inference"
)

const open = inference.AnyLength

// Model is a file whose graph is well formed.
type Model struct {
	Inputs []Port
	// Outputs has those that hold numbers, with their shapes as far as the file declares them.
	Outputs []Port
	// Batch is the length of every tensor's first axis, along which the rows lie: a number above 1, or
	// inference.AnyLength. If it is 1, the model takes a single row and its tensors need have no such axis.
	Batch int

	graph    graph
	versions map[string]int64 // of the operators, by domain
	contents []byte
}

// Port is an input or output.
type Port struct {
	inference.Tensor
	// Value is its name in the graph.
	Value string
	// Dims is its whole shape, with the axis of the rows if it has one.
	Dims    []int
	Element Element
}

// Read parses a file. lengths is that of inference.Options.
func Read(contents []byte, lengths map[string]int) (*Model, error) {
	m := &Model{versions: map[string]int64{}, contents: contents}
	var d decoder
	d.model(m, contents)
	if len(m.versions) == 0 || len(m.graph.outputs) == 0 {
		d.fail(errSyntax)
	}
	if d.err != nil {
		return nil, d.err
	}
	if err := m.graph.check(); err != nil {
		return nil, err
	}
	if err := m.graph.fixLengths(lengths); err != nil {
		return nil, err
	}
	return m, m.findPorts()
}

// check refuses a name that is used but never defined, or defined twice. It drops the inputs that have a default.
func (g *graph) check() error {
	defined := map[string]bool{}
	for i := range g.constants {
		if err := g.constants[i].check(); err != nil {
			return err
		}
		defined[g.constants[i].name] = true
	}
	g.inputs = slices.DeleteFunc(g.inputs, func(in declared) bool { return defined[in.name] })
	var made, used []string
	for _, in := range g.inputs {
		made = append(made, in.name)
	}
	for _, n := range g.nodes {
		made, used = append(made, n.outputs...), append(used, n.inputs...)
	}
	for _, out := range g.outputs {
		used = append(used, out.name)
	}
	for _, name := range made {
		if defined[name] && name != "" {
			return fmt.Errorf("its graph defines %.100q twice", name)
		}
		defined[name] = true
	}
	for _, name := range used {
		if !defined[name] && name != "" && !g.sparse {
			return fmt.Errorf("its graph uses %.100q, which nothing defines", name)
		}
	}
	return nil
}

// fixLengths closes the last open axis of some inputs, and every other axis of the same name.
func (g *graph) fixLengths(lengths map[string]int) error {
	named := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(lengths)) {
		var last *axis
		for _, in := range g.inputs {
			for i := range in.axes {
				if in.name == name && in.axes[i].length == open {
					last = &in.axes[i]
				}
			}
		}
		if last == nil || lengths[name] < 1 {
			return fmt.Errorf("the Lengths must be positive, and for inputs that have an open axis, which %q: %d is not", name, lengths[name])
		}
		last.length, named[last.name] = lengths[name], lengths[name]
	}
	for _, v := range slices.Concat(g.inputs, g.outputs) {
		for i, a := range v.axes {
			if a.length == open && a.name != "" && named[a.name] > 0 {
				v.axes[i].length = named[a.name]
			}
		}
	}
	return nil
}

func (v declared) startsWith(length int) bool { return len(v.axes) > 0 && v.axes[0].length == length }

// batch finds the Model's. A fixed first axis is taken for the rows' only if the outputs have it too.
func (g *graph) batch() int {
	first := g.inputs[0].axes
	if len(first) == 0 {
		return 1
	}
	batch, tensors := first[0].length, g.inputs
	if batch != open {
		tensors = slices.Concat(tensors, g.outputs)
	}
	differs := func(v declared) bool { return v.hasShape && !v.startsWith(batch) }
	if batch != open && len(first) == 1 || slices.ContainsFunc(tensors, differs) {
		return 1
	}
	return batch
}

// RowShape takes the rows' axis from a tensor's whole shape, if it has one.
func (m *Model) RowShape(dims []int) []int {
	if len(dims) > 0 && (m.Batch != 1 || dims[0] == 1) {
		return dims[1:]
	}
	return dims
}

func (m *Model) portOf(v declared) Port {
	p := Port{Value: v.name, Element: v.elem}
	for _, a := range v.axes {
		p.Dims = append(p.Dims, a.length)
	}
	p.Tensor = inference.Tensor{Name: v.name, Shape: m.RowShape(p.Dims), Integer: !v.elem.isFloat()}
	return p
}

const maxPorts = 1024

func (m *Model) findPorts() error {
	g := &m.graph
	if len(g.inputs) == 0 || len(g.inputs) > maxPorts || len(g.outputs) > maxPorts {
		return fmt.Errorf("it has %d inputs and %d outputs; there must be 1 to %d of each", len(g.inputs), len(g.outputs), maxPorts)
	}
	m.Batch = g.batch()
	for _, in := range g.inputs {
		p := m.portOf(in)
		if err := p.checkInput(in.hasShape, max(m.Batch, 1)); err != nil {
			return fmt.Errorf("its input %.100q %w", in.name, err)
		}
		m.Inputs = append(m.Inputs, p)
	}
	// scikit-learn's classifiers end by making a map of each row's probabilities. They are taken from before that.
	zipped := map[string]string{}
	for _, n := range g.nodes {
		if n.op == "ZipMap" && len(n.inputs) == 1 && len(n.outputs) == 1 {
			zipped[n.outputs[0]] = n.inputs[0]
		}
	}
	for _, out := range g.outputs {
		if tensor, ok := zipped[out.name]; ok {
			m.Outputs = append(m.Outputs, Port{Tensor: inference.Tensor{Name: out.name, Shape: []int{open}}, Value: tensor, Element: Float32})
		} else if out.elem.readable() {
			m.Outputs = append(m.Outputs, m.portOf(out))
		}
	}
	if len(m.Outputs) == 0 {
		return errors.New("none of its outputs is a tensor of float32, float64, integers or bools")
	}
	return nil
}

func (p Port) checkInput(hasShape bool, batch int) error {
	size, openAxes := float64(batch), 0
	for _, length := range p.Shape {
		size *= float64(max(length, 1))
		if length == open {
			openAxes++
		}
	}
	switch {
	case !p.Element.readable():
		return fmt.Errorf("is of %v; athrun can give float32, float64, integers and bools", p.Element)
	case !hasShape:
		return errors.New("has no declared shape")
	case openAxes > 1:
		return errors.New("has several open axes in a row; fix the last with Lengths")
	case size > program.MaxValue:
		return fmt.Errorf("has over %d numbers", program.MaxValue)
	}
	return nil
}
