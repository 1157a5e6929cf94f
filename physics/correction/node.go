package correction

import (
	"fmt"
	"math"
)

const maxDepth = 100

// node is a constant, or else points to one of the types in eval. Those are not behind an interface with a
// method, because a call through one would move the arguments to the heap.
type node struct {
	constant float64
	branch   any
}

func (n *node) eval(args []Arg) (value float64, err error) {
	for err == nil {
		switch branch := n.branch.(type) {
		case nil:
			return n.constant, nil
		case *binning:
			n, err = branch.choose(args)
		case *category:
			n, err = branch.choose(args)
		case *formula:
			return branch.root.eval(args, branch.parameters), nil
		case *rewrite:
			return branch.eval(args)
		case *hashRandom:
			return branch.eval(args), nil
		case *network:
			return branch.eval(args), nil
		case *compound:
			return branch.eval(args)
		}
	}
	return 0, err
}

// builder compiles the nodes of one correction. It leaves its faults in the elements.
type builder struct {
	inputs      []input
	generic     []*expression
	expressions map[string]*expression // by text and variables, since bins repeat them
	depth       int
}

func newBuilder(inputs []input) *builder {
	return &builder{inputs: inputs, expressions: map[string]*expression{}}
}

func (b *builder) node(e *element) node {
	switch {
	case e.err() != nil:
		return node{}
	case !is[map[string]any](e):
		return node{constant: e.number()}
	case b.depth == maxDepth:
		*e.fault = fmt.Errorf("its nodes nest more than %d deep", maxDepth)
		return node{}
	}
	b.depth++
	defer func() { b.depth-- }()
	switch nodeType := e.get("nodetype"); nodeType.text() {
	case "binning":
		return node{branch: b.binning(e, []*element{e.get("input")}, []*element{e.get("edges")})}
	case "multibinning":
		return node{branch: b.binning(e, e.get("inputs").items(), e.get("edges").items())}
	case "category":
		return node{branch: b.category(e)}
	case "formula":
		return node{branch: bind(b.expression(e), e.get("parameters"))}
	case "formularef":
		return node{branch: b.formulaRef(e)}
	case "transform":
		return node{branch: &rewrite{b.numericInput(e.get("input")), b.node(e.get("rule")), b.node(e.get("content"))}}
	case "hashprng":
		return node{branch: b.hashRandom(e)}
	case "lwtnn":
		return node{branch: b.network(e)}
	default:
		nodeType.want("binning, multibinning, category, formula, formularef, transform, hashprng or lwtnn")
		return node{}
	}
}

// input finds the input that a string names.
func (b *builder) input(e *element) input {
	i := indexOf(b.inputs, e.text())
	if i < 0 {
		e.fail("there is no input %q", e.text())
		return input{}
	}
	return b.inputs[i]
}

func (b *builder) numericInput(e *element) input {
	in := b.input(e)
	if in.kind == stringKind {
		e.fail("the input %s is a string; want a number", in.name)
	}
	return in
}

func (b *builder) realInput(e *element) input {
	in := b.input(e)
	if in.kind != realKind {
		e.fail("the input %s is not real", in.name)
	}
	return in
}

// category chooses a node by the value of a string or integer.
type category struct {
	input    input
	keys     []Arg // in the file's order
	byText   map[string]*node
	byNumber map[int64]*node
	fallback *node // nil if there is none
}

func (b *builder) category(e *element) *category {
	c := &category{input: b.input(e.get("input")), byText: map[string]*node{}, byNumber: map[int64]*node{}}
	if c.input.kind == realKind {
		e.get("input").fail("the input %s is real; a category needs a string or an int", c.input.name)
	}
	for _, item := range e.get("content").items() {
		content := b.node(item.get("value"))
		var key Arg
		if c.input.kind == stringKind {
			key = Value(item.get("key").text())
			c.byText[key.text] = &content
		} else {
			key = integer(item.get("key").integer())
			c.byNumber[key.integer] = &content
		}
		c.keys = append(c.keys, key)
		if len(c.keys) > len(c.byText)+len(c.byNumber) {
			item.fail("the key %s is listed twice", key.spell())
		}
	}
	if fallback := e.get("default"); fallback.present() {
		c.fallback = new(b.node(fallback))
	}
	return c
}

func (c *category) choose(args []Arg) (*node, error) {
	arg := &args[c.input.at]
	var found *node
	if c.input.kind == stringKind {
		found = c.byText[arg.text]
	} else {
		found = c.byNumber[arg.integer]
	}
	switch {
	case found != nil:
		return found, nil
	case c.fallback != nil:
		return c.fallback, nil
	}
	known := make([]string, len(c.keys))
	for i, key := range c.keys {
		known[i] = key.spell()
	}
	return nil, fmt.Errorf("the input %s is %s, and its categories are %s", c.input.name, arg.spell(), listOf(known))
}

// rewrite is correctionlib's transform: its content sees another value for one input.
type rewrite struct {
	input         input
	rule, content node
}

func (r *rewrite) eval(args []Arg) (float64, error) {
	value, err := r.rule.eval(args)
	if err != nil {
		return 0, err
	}
	arg := &args[r.input.at]
	number, whole := arg.number, arg.integer
	if arg.kind == intKind {
		value = math.Round(value)
		if !(math.Abs(value) < 1<<63) {
			return 0, fmt.Errorf("a transform turns the input %s into %v, which is no integer", r.input.name, value)
		}
		arg.integer = int64(value)
	}
	arg.number = value
	value, err = r.content.eval(args)
	arg.number, arg.integer = number, whole
	return value, err
}
