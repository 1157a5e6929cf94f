// Package inference lets an algorithm score rows of features with a trained model: trees from XGBoost, or
// anything in ONNX. A job that only scores columns needs no code, but the built-in algorithm Inference.
//
// Kernels run XGBoost's models, ONNX's tree ensembles, and dense and deep-sets networks. Their tasks go through
// KernelRunnerSvc, and a row's scores have the same bits on any device and beside any other rows.
// ONNX Runtime runs the other models, in the caller, on the rows of that one call.
package inference

import (
	"github.com/athrun/athrun/core"
	"github.com/athrun/athrun/interfaces"
	"github.com/athrun/athrun/kernel"
)

// IInferenceSvc loads models. A field of this type is given the service.
type IInferenceSvc interface {
	interfaces.IService
	// Open reads and checks a model; call it in Validate. Components that open the same one share it. Take the
	// file from a property, so that it counts in the provenance and travels with batch shards.
	Open(file core.File, options Options) (IModel, error)
}

// Options say how a model is run. The zero value suits most.
type Options struct {
	Engine  Engine         `doc:"kernels or onnxruntime; by default the kernels if they can run the model"`
	Lengths map[string]int `doc:"for an input tensor, the length of the last axis that the model leaves open; the kernels need it"`
}

// Engine is what computes a model's scores.
type Engine string

// The engines.
const (
	Kernels     Engine = "kernels"
	ONNXRuntime Engine = "onnxruntime"
)

// IModel is a loaded model. Any number of events may use it at once.
type IModel interface {
	Inputs() []Tensor
	// Outputs have, one after another, the columns of the scores.
	Outputs() []Tensor
	// Run scores some rows, which may be none. It takes an array for each of Inputs, with one row after
	// another, and with NaN where a tree's feature is missing. It need not wait for the result.
	Run(evt *core.Event, rows int, inputs ...kernel.Array[float32]) (Scores, error)
}

// AnyLength stands in a Tensor's shape for an axis whose length is that of the data.
const AnyLength = -1

// Tensor describes an input or output of a model.
type Tensor struct {
	Name string
	// Shape is that of one row. An input may have AnyLength once.
	Shape []int
	// Features names the numbers of a row, if the file does.
	Features []string
	// Integer marks what the model holds as integers or bools, such as a class label.
	Integer bool
}

// Size is how many numbers a row has. AnyLength counts as 1.
func (t Tensor) Size() int {
	size := 1
	for _, length := range t.Shape {
		if length != AnyLength {
			size *= length
		}
	}
	return size
}

// Scores is the result for some rows.
type Scores struct {
	Rows int
	// Values holds one column after another.
	Values kernel.Array[float32]
}

// Column returns one score of every row.
func (s Scores) Column(i int) kernel.Array[float32] { return s.Values.Slice(i*s.Rows, (i+1)*s.Rows) }
