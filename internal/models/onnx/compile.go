package onnx

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/athrun/athrun/internal/models/program"
	"github.com/athrun/athrun/physics/inference"
)

// oldestVersion is the first of the standard operators that broadcasts as NumPy does.
const oldestVersion = 7

// operator returns the first output of the compiler's node.
type operator func(c *compiler) tensor

// operators is by the name that messages use. Each file adds its own.
var operators = map[string]operator{}

func (n *node) operator() string { return strings.TrimPrefix(n.domain+"."+n.op, ".") }

// compiler turns one node after another into steps.
type compiler struct {
	b       *program.Builder
	graph   *graph
	version int64
	stored  map[string]*stored
	values  map[string]tensor

	node *node
	// unread has the node's attributes that its operator has not asked for, and so would ignore.
	unread []attribute
}

// Compile describes the model to a builder, and returns its outputs with their true shapes.
func (m *Model) Compile(b *program.Builder) (outputs []inference.Tensor) {
	c := &compiler{b: b, graph: &m.graph, version: m.versions[""], stored: map[string]*stored{}, values: map[string]tensor{}}
	for _, n := range m.graph.nodes {
		quoted := fmt.Sprintf("%.100q", n.operator())
		b.Support(operators[n.operator()] != nil, "the kernels do not have the operator %s", strings.Trim(quoted, `"`))
		b.Support(n.domain != "" || c.version >= oldestVersion, "its operators are of version %d, and the kernels' from %d on", c.version, oldestVersion)
	}
	for i, t := range m.graph.constants {
		c.stored[t.name] = &m.graph.constants[i]
	}
	for i, in := range m.Inputs {
		b.Doing = fmt.Sprintf("the input %.100q", in.Name)
		c.values[in.Value] = c.input(i, in, m.Batch != 1)
	}
	for i := range m.graph.nodes {
		c.compile(&m.graph.nodes[i])
	}
	for _, out := range m.Outputs {
		b.Doing = fmt.Sprintf("the output %.100q", out.Name)
		t := c.named(out.Value)
		b.Support(m.Batch == 1 || t.batched && t.dims[0] == 1, "it does not have one entry for each row")
		b.Output(c.valueOf(t))
		out.Shape = m.RowShape(t.dims)
		outputs = append(outputs, out.Tensor)
	}
	return outputs
}

func (c *compiler) input(number int, in Port, batched bool) tensor {
	c.b.Support(!slices.Contains(in.Shape, open), "it has an open axis, whose length can be given in Lengths")
	dims := slices.Clone(in.Dims)
	if batched {
		dims[0] = 1
	}
	return c.cast(computed(c.b.Input(number, dims), Float32, batched), in.Element)
}

func (c *compiler) compile(n *node) {
	c.b.Require(len(n.outputs) > 0, "a node has no output")
	c.b.Doing = fmt.Sprintf("the operator %s at %.100q", n.operator(), cmp.Or(n.name, n.outputs[0]))
	c.node, c.unread = n, slices.Clone(n.attributes)
	c.put(0, operators[n.operator()](c))
	for _, a := range c.unread {
		c.b.Support(false, "the kernels do not have its attribute %.100q", a.name)
	}
}

// put defines one of the node's outputs, if it has that many.
func (c *compiler) put(output int, t tensor) {
	if output < len(c.node.outputs) {
		c.values[c.node.outputs[output]] = t
	}
}

func (c *compiler) named(name string) tensor {
	t, ok := c.values[name]
	if !ok {
		c.b.Support(c.stored[name] != nil, "it needs %.100q, which the kernels have not computed", name)
		t = c.load(c.stored[name])
		c.values[name] = t
	}
	return t
}

func (c *compiler) load(t *stored) tensor {
	c.b.Support(t.elem.readable(), "it uses a constant of %v", t.elem)
	err := t.check()
	c.b.Require(err == nil, "%w", err)
	dims := intsOf(t.dims)
	c.b.Spend(c.b.Size(dims))
	return constant(dims, t.numbers(), t.elem)
}

// has reports whether the node is given an input.
func (c *compiler) has(input int) bool {
	return input < len(c.node.inputs) && c.node.inputs[input] != ""
}

// in returns one of the node's inputs.
func (c *compiler) in(input int) tensor {
	c.b.Require(c.has(input), "it lacks input %d", input+1)
	return c.named(c.node.inputs[input])
}

// attribute returns one of the node's, which has no name if it is not given.
func (c *compiler) attribute(name string) (a attribute) {
	if i := slices.IndexFunc(c.unread, func(a attribute) bool { return a.name == name }); i >= 0 {
		a = c.unread[i]
		c.unread = slices.Delete(c.unread, i, i+1)
	}
	return a
}

func (c *compiler) ignore(attributes ...string) {
	for _, name := range attributes {
		c.attribute(name)
	}
}

// single returns the value of an attribute. Some writers leave out a zero.
func single[T any](a attribute, values []T, otherwise T) (value T) {
	switch {
	case a.name == "":
		return otherwise
	case len(values) > 0:
		return values[len(values)-1]
	}
	return value
}

func (c *compiler) integer(name string, otherwise int) int {
	a := c.attribute(name)
	return int(single(a, a.ints, int64(otherwise)))
}

func (c *compiler) float(name string, otherwise float32) float64 {
	a := c.attribute(name)
	return plain(float64(single(a, a.floats, otherwise)))
}

func (c *compiler) word(name, otherwise string) string {
	a := c.attribute(name)
	return single(a, a.strings, otherwise)
}

// numbers returns an attribute that is a list or a tensor.
func (c *compiler) numbers(name string) []float64 {
	a := c.attribute(name)
	if a.tensor != nil {
		return c.load(a.tensor).numbers
	}
	return appendPlain(appendPlain(nil, a.floats), a.ints)
}

// list returns integers that older operators have as an attribute, and newer ones as an input.
func (c *compiler) list(name string, input int) []int {
	if c.has(input) {
		return c.integers(c.in(input))
	}
	return intsOf(c.attribute(name).ints)
}

// intsOf brings the huge numbers that mean "to the end" within a range where sums cannot overflow.
func intsOf[T int64 | float64](numbers []T) []int {
	ints := make([]int, len(numbers))
	for i, x := range numbers {
		if x == x {
			ints[i] = int(max(min(x, 1<<31), -1<<31))
		}
	}
	return ints
}

// axis turns a negative axis into one that counts from the front.
func (c *compiler) axis(axis, rank int) int {
	c.b.Require(axis >= -rank && axis < rank, "it names axis %d of a tensor that has %d", axis, rank)
	return (axis + rank) % rank
}

// innerAxis is axis for an operator that would mix the rows if it were given theirs.
func (c *compiler) innerAxis(t tensor, axis int) int {
	axis = c.axis(axis, len(t.dims))
	c.keepsRows(!t.batched || axis > 0)
	return axis
}

func (c *compiler) keepsRows(ok bool) { c.b.Support(ok, "it moves or mixes the rows") }
