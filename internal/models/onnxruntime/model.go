package onnxruntime

import (
	"fmt"
	"slices"

	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/models/onnx"
	"github.com/athrun/athrun/internal/models/program"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics/inference"
)

// AbsentError says how to get the library, which could not be loaded.
type AbsentError string

func (e AbsentError) Error() string { return "ONNX Runtime cannot be loaded. " + string(e) }

// Model is ready to run, for any number of events at once.
type Model struct {
	// Outputs has those of the file's that have the same size in every row.
	Outputs []inference.Tensor

	file    *onnx.Model
	session *session
	// kept has the place of each of Outputs among the file's.
	kept    []int
	columns int
}

// tensor is an argument or result of the library.
type tensor struct {
	dims    []int
	numbers []float32
	element onnx.Element
}

// Load gives a model to the library, and tries it to find the outputs' shapes.
func Load(file *onnx.Model) (*Model, error) {
	var inputs []string
	for _, in := range file.Inputs {
		inputs = append(inputs, in.Value)
	}
	contents, outputs := file.Wrapped()
	s, err := newSession(contents, inputs, outputs)
	if err != nil {
		return nil, err
	}
	m := &Model{file: file, session: s}
	var shapes [2][][]int
	for i := range shapes {
		const openLength = 32
		if shapes[i], err = m.try(2+i, openLength+i); err != nil {
			return nil, err
		}
	}
	for i, out := range file.Outputs {
		out.Shape = shapes[0][i]
		if out.Shape != nil && shapes[1][i] != nil && slices.Equal(out.Shape, shapes[1][i]) {
			m.Outputs, m.kept = append(m.Outputs, out.Tensor), append(m.kept, i)
			m.columns += out.Size()
		}
	}
	if m.columns == 0 || m.columns > program.MaxValue {
		return nil, fmt.Errorf("its outputs must have from 1 to %d numbers for each row, and always as many; if its first axis is not that of the rows, fix that with Lengths", program.MaxValue)
	}
	return m, nil
}

// try runs rows of ones, which also suit masks and counts. It returns the shape of a row of each output,
// or nil for one that has no rows.
func (m *Model) try(rows, openLength int) ([][]int, error) {
	if m.file.Batch != inference.AnyLength {
		rows = m.file.Batch
	}
	inputs := make([][]float32, len(m.file.Inputs))
	for i, in := range m.file.Inputs {
		size := rows * in.Size()
		if slices.Contains(in.Shape, inference.AnyLength) {
			size *= openLength
		}
		inputs[i] = slices.Repeat([]float32{1}, size)
	}
	outputs, err := m.call(rows, inputs)
	if err != nil {
		return nil, fmt.Errorf("a trial on rows of ones has failed: %w", err)
	}
	shapes := make([][]int, len(outputs))
	for i, out := range outputs {
		if m.file.Batch == 1 || len(out.dims) > 0 && out.dims[0] == rows {
			shapes[i] = append([]int{}, m.file.RowShape(out.dims)...)
		}
	}
	return shapes, nil
}

// call runs as many rows as the model takes at once.
func (m *Model) call(rows int, inputs [][]float32) ([]tensor, error) {
	tensors := make([]tensor, len(inputs))
	for i, in := range m.file.Inputs {
		dims := slices.Clone(in.Dims)
		if m.file.Batch != 1 {
			dims[0] = rows
		}
		if at := slices.Index(dims, inference.AnyLength); at >= 0 {
			dims[at] = len(inputs[i]) / rows / in.Size()
		}
		tensors[i] = tensor{dims, inputs[i], in.Element}
	}
	return m.session.run(tensors)
}

// Run scores one or more rows, which each input must hold exactly. The results are column after column.
func (m *Model) Run(evt *interfaces.Event, _ interfaces.IKernelRunnerSvc, rows int, inputs []kernel.Array[float32]) (results kernel.Array[float32], err error) {
	numbers := make([][]float32, len(inputs))
	for i, input := range inputs {
		if numbers[i], err = input.Host(evt); err != nil {
			return results, err
		}
	}
	results = kernel.MakeUnzeroed[float32](evt, rows*m.columns)
	columns, err := results.Host(evt)
	batch := m.file.Batch
	if batch == inference.AnyLength {
		batch = rows
	}
	for first := 0; first < rows && err == nil; first += batch {
		err = m.runBatch(columns, numbers, first, batch, rows)
	}
	return results, err
}

// runBatch fills a batch that runs past the last row with copies of its first.
func (m *Model) runBatch(columns []float32, inputs [][]float32, first, batch, rows int) error {
	taken, part := min(batch, rows-first), make([][]float32, len(inputs))
	for i, input := range inputs {
		size := len(input) / rows
		part[i] = append(slices.Clip(input[first*size:][:taken*size]), slices.Repeat(input[first*size:][:size], batch-taken)...)
	}
	outputs, err := m.call(batch, part)
	if err != nil {
		return err
	}
	for i, out := range m.Outputs {
		got, size := outputs[m.kept[i]], out.Size()
		if len(got.numbers) != batch*size {
			return fmt.Errorf("the output %q has the shape %v for %d rows, which should have %d numbers each", out.Name, got.dims, batch, size)
		}
		for j, x := range got.numbers[:taken*size] {
			columns[j%size*rows+first+j/size] = x
		}
		columns = columns[size*rows:]
	}
	return nil
}
