package correction

import (
	"fmt"
	"math"

	"github.com/athrun/athrun/kernel/kmath"
)

// formula is an expression with values for its parameters.
type formula struct {
	root       *term
	parameters []float64
}

type expression struct {
	root       *term
	parameters int // how many it needs
}

// expression compiles a node of the type formula. It returns nil after a fault.
func (b *builder) expression(e *element) *expression {
	if parser := e.get("parser"); parser.text() != "TFormula" {
		parser.want("TFormula")
	}
	text := e.get("expression").text()
	variables := each(e.get("variables").items(), func(name *element) int { return b.realInput(name).at })
	key := fmt.Sprint(variables, text)
	if b.expressions[key] == nil {
		var err error
		b.expressions[key], err = parseExpression(text, variables)
		if err != nil {
			e.get("expression").fail("%v", err)
		}
	}
	return b.expressions[key]
}

func (b *builder) formulaRef(e *element) *formula {
	index := e.get("index").integer()
	if index < 0 || index >= int64(len(b.generic)) {
		e.get("index").fail("it is %d, but there are %d generic_formulas", index, len(b.generic))
		return nil
	}
	return bind(b.generic[index], e.get("parameters"))
}

func bind(x *expression, parameters *element) *formula {
	if x == nil {
		return nil
	}
	f := &formula{x.root, each(parameters.optionalItems(), (*element).number)}
	if len(f.parameters) < x.parameters {
		parameters.fail("there are %d, but the formula uses [%d]", len(f.parameters), x.parameters-1)
	}
	return f
}

type operation uint8

const (
	literal operation = iota
	variable
	parameter
	add
	subtract
	multiply
	divide
	callUnary
	callBinary
)

// term is a node of an expression's tree. The four basic operations are written out for speed.
type term struct {
	operation   operation
	value       float64 // of a literal
	index       int     // of a variable's argument, or of a parameter
	left, right *term
	unary       func(float64) float64
	binary      func(a, b float64) float64
}

func (t *term) eval(args []Arg, parameters []float64) float64 {
	switch t.operation {
	case literal:
		return t.value
	case variable:
		return args[t.index].number
	case parameter:
		return parameters[t.index]
	case callUnary:
		return t.unary(t.left.eval(args, parameters))
	}
	a, b := t.left.eval(args, parameters), t.right.eval(args, parameters)
	switch t.operation {
	case add:
		return a + b
	case subtract:
		return a - b
	case multiply:
		return a * b
	case divide:
		return a / b
	}
	return t.binary(a, b)
}

// An operator binds more tightly the higher its precedence.
type operator struct {
	precedence int
	term       term
}

func truth(holds func(a, b float64) bool) term {
	return term{operation: callBinary, binary: func(a, b float64) float64 {
		if holds(a, b) {
			return 1
		}
		return 0
	}}
}

var operators = map[string]operator{
	"||": {1, truth(func(a, b float64) bool { return a != 0 || b != 0 })},
	"&&": {2, truth(func(a, b float64) bool { return a != 0 && b != 0 })},
	"==": {3, truth(func(a, b float64) bool { return a == b })},
	"!=": {3, truth(func(a, b float64) bool { return a != b })},
	"<":  {4, truth(func(a, b float64) bool { return a < b })},
	">":  {4, truth(func(a, b float64) bool { return a > b })},
	"<=": {4, truth(func(a, b float64) bool { return a <= b })},
	">=": {4, truth(func(a, b float64) bool { return a >= b })},
	"+":  {5, term{operation: add}},
	"-":  {5, term{operation: subtract}},
	"*":  {6, term{operation: multiply}},
	"/":  {6, term{operation: divide}},
	"^":  {7, term{operation: callBinary, binary: kmath.Pow[float64]}},
}

var unaryFunctions = map[string]func(float64) float64{
	"abs": math.Abs, "sqrt": math.Sqrt, "erf": math.Erf, "exp": kmath.Exp[float64], "log": kmath.Log[float64], "log10": log10,
	"sin": kmath.Sin[float64], "cos": kmath.Cos[float64], "tan": kmath.Tan[float64], "acos": kmath.Acos[float64],
	"sinh": kmath.Sinh[float64], "cosh": kmath.Cosh[float64], "tanh": kmath.Tanh[float64], "asinh": kmath.Asinh[float64],

	"asin":  func(x float64) float64 { return kmath.Atan2(x, math.Sqrt((1-x)*(1+x))) },
	"atan":  func(x float64) float64 { return kmath.Atan2(x, 1) },
	"acosh": func(x float64) float64 { return kmath.Asinh(math.Sqrt(x-1) * math.Sqrt(x+1)) },
	"atanh": func(x float64) float64 { return kmath.Asinh(x / math.Sqrt((1-x)*(1+x))) },
}

// As in C++, max and min return their first argument if either is NaN.
var binaryFunctions = map[string]func(a, b float64) float64{
	"atan2": kmath.Atan2[float64],
	"pow":   kmath.Pow[float64],
	"max": func(a, b float64) float64 {
		if a < b {
			return b
		}
		return a
	},
	"min": func(a, b float64) float64 {
		if b < a {
			return b
		}
		return a
	},
}

// log10 is exact for powers of ten, which formulas compare with.
func log10(x float64) float64 {
	y := float64(kmath.Log(x) * math.Log10E)
	whole := math.Round(y)
	if math.Abs(y-whole) < 1e-12 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}
