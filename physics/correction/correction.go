package correction

import (
	"fmt"
	"slices"
)

const maxInputs = 32

type input struct {
	name string
	kind kind
	// at is the index of its argument. In a member of a compound correction, those are the compound's.
	at int
}

// correction is a compiled correction, plain or compound. It never changes.
type correction struct {
	name   string
	inputs []input
	root   node
}

// eval may change args.
func (c *correction) eval(args []Arg) (float64, error) {
	value, err := c.root.eval(args)
	if err != nil {
		return 0, c.blame(err)
	}
	return value, nil
}

func (c *correction) blame(err error) error { return fmt.Errorf("correction %q: %w", c.name, err) }

// readSignature reads what plain and compound corrections have in common.
func readSignature(name string, e *element) *correction {
	c := &correction{name: name}
	items := e.get("inputs").items()
	if len(items) > maxInputs {
		e.get("inputs").fail("there are %d, and the limit is %d", len(items), maxInputs)
		return c
	}
	for i, item := range items {
		in := input{item.get("name").text(), oneOf(item.get("type"), kindsByName), i}
		if indexOf(c.inputs, in.name) >= 0 {
			item.fail("the input %q is listed twice", in.name)
		}
		c.inputs = append(c.inputs, in)
	}
	if output := e.get("output").get("type"); output.text() != "real" {
		output.want("real")
	}
	return c
}

func indexOf(inputs []input, name string) int {
	return slices.IndexFunc(inputs, func(in input) bool { return in.name == name })
}

// compilePlain compiles a correction, to take the arguments of outer if that is not nil.
func compilePlain(name string, text []byte, outer *correction) (*correction, error) {
	e := parseElement(text)
	c := readSignature(name, e)
	if outer != nil {
		for i, in := range c.inputs {
			at := indexOf(outer.inputs, in.name)
			if at < 0 || outer.inputs[at].kind != in.kind {
				e.get("inputs").fail("the compound correction has no input %s of type %s", in.name, goTypes[in.kind])
			}
			c.inputs[i].at = at
		}
	}
	b := newBuilder(c.inputs)
	b.generic = each(e.get("generic_formulas").optionalItems(), b.expression)
	c.root = b.node(e.get("data"))
	if e.err() != nil {
		return nil, c.blame(e.err())
	}
	return c, nil
}

// compound applies corrections in turn. Each result updates some inputs for the next.
type compound struct {
	stack             []*correction
	updated           []input
	inputOp, outputOp func(a, b float64) float64
}

func (s *set) compileCompound(name string) (*correction, error) {
	e := parseElement(s.compound[name])
	c := readSignature(name, e)
	operations := map[string]func(a, b float64) float64{
		"+": func(a, b float64) float64 { return a + b },
		"*": func(a, b float64) float64 { return a * b },
		"/": func(a, b float64) float64 { return a / b },
	}
	n := &compound{inputOp: oneOf(e.get("input_op"), operations)}
	operations["last"] = func(_, b float64) float64 { return b }
	n.outputOp = oneOf(e.get("output_op"), operations)
	n.updated = each(e.get("inputs_update").items(), newBuilder(c.inputs).realInput)

	members := map[string]*correction{}
	for _, item := range e.get("stack").items() {
		member := item.text()
		if s.plain[member] == nil {
			item.fail("the file has no correction %q", member)
		}
		if members[member] == nil && e.err() == nil {
			var err error
			members[member], err = compilePlain(member, s.plain[member], c)
			if err != nil {
				return nil, c.blame(err)
			}
		}
		n.stack = append(n.stack, members[member])
	}
	if e.err() != nil {
		return nil, c.blame(e.err())
	}
	c.root = node{branch: n}
	return c, nil
}

func (n *compound) eval(args []Arg) (result float64, err error) {
	for i, member := range n.stack {
		value, err := member.eval(args)
		if err != nil {
			return 0, err
		}
		for _, in := range n.updated {
			args[in.at].number = n.inputOp(args[in.at].number, value)
		}
		if i > 0 {
			value = n.outputOp(result, value)
		}
		result = value
	}
	return result, nil
}
