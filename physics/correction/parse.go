package correction

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const maxExpression = 1 << 16

// tokenPattern matches a number, a variable or parameter with its index, a word, or a sign.
var tokenPattern = regexp.MustCompile(`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|x?\[\s*\d+\s*\]|\w+|[=!<>]=|&&|\|\||\S`)

// parser reads correctionlib's subset of ROOT's TFormula, by precedence climbing.
type parser struct {
	text       string
	tokens     [][]int // the bounds of those not yet read
	variables  []int   // the argument behind each of x, y, z and t
	parameters int
	err        error // the first fault, after which there are no more tokens
}

func parseExpression(text string, variables []int) (*expression, error) {
	if len(text) > maxExpression {
		return nil, fmt.Errorf("it has %d characters, and the limit is %d", len(text), maxExpression)
	}
	p := &parser{text: text, tokens: tokenPattern.FindAllStringIndex(text, -1), variables: variables}
	root := p.binary(1)
	if p.peek() != "" {
		p.fail("want an operator")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &expression{root, p.parameters}, nil
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.text[p.tokens[0][0]:p.tokens[0][1]]
}

func (p *parser) advance() {
	if len(p.tokens) > 0 {
		p.tokens = p.tokens[1:]
	}
}

func (p *parser) expect(token string) {
	if p.peek() != token {
		p.fail("want " + strconv.Quote(token))
	}
	p.advance()
}

func (p *parser) fail(problem string) {
	switch {
	case p.err != nil:
	case len(p.tokens) == 0:
		p.err = fmt.Errorf("%s at the end of %.200q", problem, p.text)
	default:
		p.err = fmt.Errorf("%s at %.40q, character %d of %.200q", problem, p.peek(), p.tokens[0][0]+1, p.text)
	}
	p.tokens = nil
}

// binary reads terms joined by operators of at least some precedence.
func (p *parser) binary(least int) *term {
	left := p.signed()
	for {
		sign := p.peek()
		op := operators[sign]
		if op.precedence < least {
			return left
		}
		p.advance()
		joined, tighter := op.term, op.precedence+1
		if sign == "^" { // it groups from the right
			tighter = op.precedence
		}
		joined.left, joined.right = left, p.binary(tighter)
		left = &joined
	}
}

func (p *parser) signed() *term {
	if p.peek() != "-" {
		return p.atom()
	}
	p.advance()
	return &term{operation: callUnary, unary: func(x float64) float64 { return -x }, left: p.signed()}
}

func (p *parser) atom() *term {
	token := p.peek()
	switch {
	case token == "(":
		return p.arguments(&term{}).left
	case unaryFunctions[token] != nil:
		p.advance()
		return p.arguments(&term{operation: callUnary, unary: unaryFunctions[token]})
	case binaryFunctions[token] != nil:
		p.advance()
		return p.arguments(&term{operation: callBinary, binary: binaryFunctions[token]})
	}
	leaf := p.leaf(token)
	p.advance()
	return leaf
}

// arguments reads what a call has in brackets.
func (p *parser) arguments(call *term) *term {
	p.expect("(")
	call.left = p.binary(1)
	if call.operation == callBinary {
		p.expect(",")
		call.right = p.binary(1)
	}
	p.expect(")")
	return call
}

func (p *parser) leaf(token string) *term {
	letter, subscript, isIndexed := strings.Cut(token, "[")
	index, badIndex := strconv.ParseUint(strings.TrimSpace(strings.TrimSuffix(subscript, "]")), 10, 16)
	value, badNumber := strconv.ParseFloat(token, 64)
	switch {
	case isIndexed && badIndex == nil && letter == "":
		p.parameters = max(p.parameters, int(index)+1)
		return &term{operation: parameter, index: int(index)}
	case isIndexed && badIndex == nil:
		return p.variable(int(index))
	case len(token) == 1 && strings.Contains("xyzt", token):
		return p.variable(strings.Index("xyzt", token))
	case badNumber == nil:
		return &term{value: value}
	}
	p.fail("want a number, a variable, a parameter or a known function")
	return nil
}

func (p *parser) variable(index int) *term {
	if index >= len(p.variables) {
		p.fail(fmt.Sprintf("the formula lists %d variables, too few", len(p.variables)))
		return nil
	}
	return &term{operation: variable, index: p.variables[index]}
}
