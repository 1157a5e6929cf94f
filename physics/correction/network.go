package correction

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/athrun/athrun/kernel/kmath"
)

// network is a feed-forward network in lwtnn's format, and a formula of its outputs.
type network struct {
	features  []feature
	layers    []layer
	finalizer *formula
	scratch   sync.Pool // of *networkScratch
}

type feature struct {
	input         input
	offset, scale float64
}

// A layer appends its outputs to out, which is empty.
type layer func(out, in []float64) []float64

type networkScratch struct {
	in, out []float64
	results []Arg
}

func (b *builder) network(e *element) *network {
	model := e.get("opaque")
	n := &network{scratch: sync.Pool{New: func() any { return new(networkScratch) }}}
	n.features = each(model.get("inputs").items(), func(item *element) feature {
		return feature{b.numericInput(item.get("name")), item.get("offset").number(), item.get("scale").number()}
	})
	width := len(n.features)
	for _, item := range model.get("layers").items() {
		var l layer
		l, width = readLayer(item, width)
		n.layers = append(n.layers, l)
	}
	var outputs []input
	for i, item := range model.get("outputs").items() {
		outputs = append(outputs, input{item.text(), realKind, i})
	}
	if len(outputs) != width {
		model.get("outputs").fail("there are %d, but the last layer has %d", len(outputs), width)
	}
	finalizer := e.get("finalizer")
	n.finalizer = bind(newBuilder(outputs).expression(finalizer), finalizer.get("parameters"))
	return n
}

func (n *network) eval(args []Arg) float64 {
	s := n.scratch.Get().(*networkScratch)
	defer n.scratch.Put(s)
	s.in, s.results = s.in[:0], s.results[:0]
	for _, f := range n.features {
		s.in = append(s.in, (args[f.input.at].number+f.offset)*f.scale)
	}
	for _, apply := range n.layers {
		s.in, s.out = apply(s.out[:0], s.in), s.in
	}
	for _, x := range s.in {
		s.results = append(s.results, Arg{number: x})
	}
	return n.finalizer.root.eval(s.results, n.finalizer.parameters)
}

// readLayer reads a layer that has so many inputs, and returns how many outputs it has.
func readLayer(e *element, width int) (layer, int) {
	read := oneOf(e.get("architecture"), map[string]func(*element, int) (layer, int){
		"dense": readDense, "normalization": readNormalization, "maxout": readMaxout, "highway": readHighway,
	})
	if e.err() != nil {
		return nil, 0
	}
	return read(e, width)
}

// affine multiplies by a matrix, stored by rows, and adds a bias. Either may be empty.
type affine struct {
	weights, bias []float64
	rows          int
}

func readAffine(e *element, width int) affine {
	a := affine{each(e.get("weights").items(), (*element).number), each(e.get("bias").items(), (*element).number), width}
	if len(a.weights) > 0 {
		a.rows = len(a.weights) / max(width, 1)
	}
	if len(a.weights) > 0 && len(a.weights) != a.rows*width || len(a.bias) > 0 && len(a.bias) != a.rows {
		e.fail("%d weights and %d biases do not fit %d inputs", len(a.weights), len(a.bias), width)
	}
	return a
}

func (a *affine) row(i int, in []float64) (y float64) {
	if len(a.weights) == 0 {
		y = in[i]
	} else {
		for j, weight := range a.weights[i*len(in):][:len(in)] {
			y += float64(weight * in[j])
		}
	}
	if len(a.bias) > 0 {
		y += a.bias[i]
	}
	return y
}

func readDense(e *element, width int) (layer, int) {
	a, activate := readAffine(e, width), readActivation(e.get("activation"))
	return func(out, in []float64) []float64 {
		for i := range a.rows {
			out = append(out, a.row(i, in))
		}
		activate(out)
		return out
	}, a.rows
}

func readNormalization(e *element, width int) (layer, int) {
	scales, offsets := each(e.get("weights").items(), (*element).number), each(e.get("bias").items(), (*element).number)
	if len(scales) != width || len(offsets) != width {
		e.fail("%d weights and %d biases do not fit %d inputs", len(scales), len(offsets), width)
	}
	return func(out, in []float64) []float64 {
		for i, x := range in {
			out = append(out, (x+offsets[i])*scales[i])
		}
		return out
	}, width
}

func readMaxout(e *element, width int) (layer, int) {
	pieces := each(e.get("sublayers").items(), func(item *element) affine { return readAffine(item, width) })
	if len(pieces) == 0 || slices.ContainsFunc(pieces, func(a affine) bool { return a.rows != pieces[0].rows }) {
		e.fail("it needs sublayers, all of one size")
		return nil, 0
	}
	return func(out, in []float64) []float64 {
		for i := range pieces[0].rows {
			largest := math.Inf(-1)
			for _, piece := range pieces {
				largest = max(largest, piece.row(i, in))
			}
			out = append(out, largest)
		}
		return out
	}, pieces[0].rows
}

func readHighway(e *element, width int) (layer, int) {
	parts, activate := e.get("components"), readActivation(e.get("activation"))
	transformed, gate := readAffine(parts.get("t"), width), readAffine(parts.get("carry"), width)
	if transformed.rows != width || gate.rows != width {
		parts.fail("each needs as many outputs as inputs, which is %d", width)
	}
	return func(out, in []float64) []float64 {
		for i := range in {
			out = append(out, transformed.row(i, in))
		}
		activate(out)
		for i, x := range in {
			share := sigmoid(gate.row(i, in))
			out[i] = float64(share*out[i]) + float64((1-share)*x)
		}
		return out
	}, width
}

var activations = map[string]func(x, alpha float64) float64{
	"linear":       func(x, _ float64) float64 { return x },
	"abs":          func(x, _ float64) float64 { return math.Abs(x) },
	"rectified":    func(x, _ float64) float64 { return max(x, 0) },
	"tanh":         func(x, _ float64) float64 { return kmath.Tanh(x) },
	"sigmoid":      func(x, _ float64) float64 { return sigmoid(x) },
	"hard_sigmoid": func(x, _ float64) float64 { return min(max(float64(0.2*x)+0.5, 0), 1) },
	"swish":        func(x, alpha float64) float64 { return x * sigmoid(alpha*x) },
	"leakyrelu":    func(x, alpha float64) float64 { return max(x, 0) + float64(alpha*min(x, 0)) },
	"elu":          func(x, alpha float64) float64 { return max(x, 0) + float64(alpha*(kmath.Exp(min(x, 0))-1)) },
	"softmax":      nil, // it takes all values together
}

// readActivation reads a name, or an object with a function and its alpha. The result works in place.
func readActivation(e *element) func([]float64) {
	name, alpha := e, 1.0
	if is[map[string]any](e) {
		name, alpha = e.get("function"), e.get("alpha").number()
	}
	name.value = strings.TrimSuffix(name.text(), "_legacy")
	activation := oneOf(name, activations)
	if activation == nil {
		return softmax
	}
	return func(values []float64) {
		for i, x := range values {
			values[i] = activation(x, alpha)
		}
	}
}

// sigmoid is cut off where lwtnn's is.
func sigmoid(x float64) float64 {
	switch {
	case x < -30:
		return 0
	case x > 30:
		return 1
	}
	return 1 / (1 + kmath.Exp(-x))
}

func softmax(values []float64) {
	largest, sum := math.Inf(-1), 0.0
	for _, x := range values {
		largest = max(largest, x)
	}
	for i, x := range values {
		values[i] = kmath.Exp(x - largest)
		sum += values[i]
	}
	for i := range values {
		values[i] /= sum
	}
}
