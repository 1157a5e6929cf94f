// Package models reads a trained model, and chooses the engine that runs it. Its folders have the readers,
// xgboost and onnx, and the engines, program and onnxruntime.
package models

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/internal/models/onnx"
	"github.com/athrun/athrun/internal/models/onnxruntime"
	"github.com/athrun/athrun/internal/models/program"
	"github.com/athrun/athrun/internal/models/xgboost"
	"github.com/athrun/athrun/kernel"
	"github.com/athrun/athrun/physics/inference"
)

// MaxBytes is the size of the largest model.
const MaxBytes = 512 << 20

// Model is a checked model. Any number of events may run it at once.
type Model struct {
	Format          string
	Inputs, Outputs []inference.Tensor
	Engine          inference.Engine
	// RuledOut says why the kernels cannot run it, if they were tried.
	RuledOut error

	engine engine
}

// engine scores one or more rows, which its inputs hold exactly, and gives one column after another.
type engine interface {
	Run(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, rows int, inputs []kernel.Array[float32]) (kernel.Array[float32], error)
}

// Open reads a model. With an error from ONNX Runtime, such as an onnxruntime.AbsentError, it still returns what the file declares.
func Open(file core.File, options inference.Options) (*Model, error) {
	if !slices.Contains([]inference.Engine{"", inference.Kernels, inference.ONNXRuntime}, options.Engine) {
		return nil, fmt.Errorf("the Engine is %q; want %s or %s", options.Engine, inference.Kernels, inference.ONNXRuntime)
	}
	contents, err := file.Read(MaxBytes)
	if err != nil {
		return nil, err
	}
	m, err := read(filepath.Base(string(file)), contents, options)
	if err != nil {
		err = fmt.Errorf("%s: %w", file, err)
	}
	return m, err
}

// otherFiles has the starts of what is often taken for a model.
var otherFiles = []struct{ start, is string }{
	{"version https://git-lfs", "a pointer of Git LFS; fetch the model with 'git lfs pull'"},
	{"\x1f\x8b", "compressed with gzip; unpack it"},
	{"PK\x03\x04", "a zip archive, as PyTorch and Keras save; export the model to ONNX"},
	{"\x89HDF", "an HDF5 file, as Keras saves; export the model to ONNX"},
	{"\x80", "a Python pickle; export the model to ONNX, or write it with XGBoost's save_model"},
	{"binf", "in XGBoost's old binary format; write it with save_model to a name that ends in .json or .ubj"},
	{"\xff\xfe", "text in UTF-16; save it as UTF-8"},
	{"\xfe\xff", "text in UTF-16; save it as UTF-8"},
}

func read(name string, contents []byte, options inference.Options) (*Model, error) {
	if len(contents) == 0 {
		return nil, errors.New("it is empty")
	}
	for _, other := range otherFiles {
		if bytes.HasPrefix(contents, []byte(other.start)) {
			return nil, errors.New("it is " + other.is)
		}
	}
	if xgboost.Recognise(contents) {
		return readXGBoost(name, contents, options)
	}
	return readONNX(name, contents, options)
}

func readXGBoost(name string, contents []byte, options inference.Options) (*Model, error) {
	if options.Engine == inference.ONNXRuntime || len(options.Lengths) > 0 {
		return nil, errors.New("a model from XGBoost runs only as kernels, and takes no Lengths")
	}
	file, err := xgboost.Read(contents)
	if err != nil {
		return nil, err
	}
	m := &Model{Format: "XGBoost " + file.Format, Engine: inference.Kernels}
	m.engine, err = program.Build(name, len(contents), func(b *program.Builder) {
		input, output := file.Compile(b)
		m.Inputs, m.Outputs = []inference.Tensor{input}, []inference.Tensor{output}
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func readONNX(name string, contents []byte, options inference.Options) (*Model, error) {
	file, err := onnx.Read(contents, options.Lengths)
	if err != nil {
		return nil, err
	}
	m := &Model{Format: "ONNX", Engine: inference.Kernels, Inputs: tensorsOf(file.Inputs)}
	if options.Engine != inference.ONNXRuntime {
		m.engine, err = program.Build(name, len(contents), func(b *program.Builder) { m.Outputs = file.Compile(b) })
		switch {
		case err == nil:
			return m, nil
		case options.Engine == inference.Kernels || !errors.Is(err, program.ErrUnsupported):
			return nil, err
		}
		m.RuledOut = err
	}
	m.Engine, m.Outputs = inference.ONNXRuntime, tensorsOf(file.Outputs)
	loaded, err := onnxruntime.Load(file)
	switch {
	case err == nil:
		m.engine, m.Outputs = loaded, loaded.Outputs
	case m.RuledOut != nil:
		err = fmt.Errorf("%w; and %w", m.RuledOut, err)
	}
	return m, err
}

func tensorsOf(ports []onnx.Port) (tensors []inference.Tensor) {
	for _, p := range ports {
		tensors = append(tensors, p.Tensor)
	}
	return tensors
}

// Run is that of inference.IModel, for tasks that go to the given runner.
func (m *Model) Run(evt *interfaces.Event, runner interfaces.IKernelRunnerSvc, rows int, inputs []kernel.Array[float32]) (inference.Scores, error) {
	if len(inputs) != len(m.Inputs) {
		return inference.Scores{}, fmt.Errorf("the model takes %d tensors, but is given %d", len(m.Inputs), len(inputs))
	}
	for i, in := range m.Inputs {
		if n := inputs[i].Len(); !holds(n, rows, in) {
			return inference.Scores{}, fmt.Errorf("the tensor %q is given %d numbers for %d rows of the shape %s", in.Name, n, rows, Shape(in))
		}
	}
	if rows == 0 {
		return inference.Scores{}, nil
	}
	values, err := m.engine.Run(evt, runner, rows, inputs)
	return inference.Scores{Rows: rows, Values: values}, err
}

// holds reports whether n numbers are some rows of a tensor.
func holds(n, rows int, t inference.Tensor) bool {
	if rows <= 0 || rows > n {
		return n == 0 && rows == 0
	}
	if slices.Contains(t.Shape, inference.AnyLength) {
		return n%(rows*t.Size()) == 0
	}
	return n == rows*t.Size()
}

// Shape spells that of a tensor with its rows, as in "[rows, 40, 16]".
func Shape(t inference.Tensor) string {
	axes := []string{"rows"}
	for _, length := range t.Shape {
		if length == inference.AnyLength {
			axes = append(axes, "any")
		} else {
			axes = append(axes, strconv.Itoa(length))
		}
	}
	return "[" + strings.Join(axes, ", ") + "]"
}
