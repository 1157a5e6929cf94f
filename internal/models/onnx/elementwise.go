package onnx

import (
	"maps"
	"math"

	"github.com/athrun/athrun/internal/models/program"
)

func init() {
	maps.Copy(operators, map[string]operator{
		"Identity": func(c *compiler) tensor { return c.in(0) },
		"Dropout":  dropout,
		"Cast":     func(c *compiler) tensor { c.ignore("saturate"); return c.cast(c.in(0), Element(c.integer("to", 0))) },
		"CastLike": func(c *compiler) tensor { return c.cast(c.in(0), c.in(1).elem) },

		"Abs":        applying(program.Abs),
		"Erf":        applying(program.Erf),
		"Exp":        applying(program.Exp),
		"Floor":      applying(program.Floor),
		"Log":        applying(program.Log),
		"Relu":       applying(program.Relu),
		"Sigmoid":    applying(program.Sigmoid),
		"Sqrt":       applying(program.Sqrt),
		"Tanh":       applying(program.Tanh),
		"Ceil":       func(c *compiler) tensor { return c.negate(c.apply(program.Floor, c.negate(c.in(0)))) },
		"Neg":        func(c *compiler) tensor { return c.negate(c.in(0)) },
		"Sign":       func(c *compiler) tensor { return c.sign(c.in(0)) },
		"Reciprocal": func(c *compiler) tensor { return c.combine(program.Div, scalar(1), c.in(0)) },
		"Pow":        power,
		"Clip":       clip,

		"Add": combining(program.Add),
		"Sum": combining(program.Add),
		"Sub": combining(program.Sub),
		"Mul": combining(program.Mul),
		"Max": combining(program.Max),
		"Min": combining(program.Min),
		"And": combining(program.Min),
		"Or":  combining(program.Max),
		"Div": func(c *compiler) tensor { return c.divide(c.in(0), c.in(1)) },
		"Mean": func(c *compiler) tensor {
			return c.with(program.Div, combining(program.Add)(c), float64(len(c.node.inputs)))
		},

		"Equal":          func(c *compiler) tensor { return c.equal(c.in(0), c.in(1)) },
		"Less":           func(c *compiler) tensor { return c.less(c.in(0), c.in(1)) },
		"Greater":        func(c *compiler) tensor { return c.less(c.in(1), c.in(0)) },
		"LessOrEqual":    func(c *compiler) tensor { return c.atMost(c.in(0), c.in(1)) },
		"GreaterOrEqual": func(c *compiler) tensor { return c.atMost(c.in(1), c.in(0)) },
		"Not":            func(c *compiler) tensor { return c.not(c.in(0)) },
		"Xor":            func(c *compiler) tensor { return c.not(c.equal(c.in(0), c.in(1))) },
		"IsNaN":          func(c *compiler) tensor { return c.not(c.equal(c.in(0), c.in(0))) },
		"IsInf":          isInfinite,
		"Where":          func(c *compiler) tensor { return c.where(c.in(0), c.in(1), c.in(2)) },

		"LeakyRelu":   func(c *compiler) tensor { return c.leak(c.in(0), scalar(c.float("alpha", 0.01))) },
		"PRelu":       func(c *compiler) tensor { return c.leak(c.in(0), c.in(1)) },
		"Elu":         func(c *compiler) tensor { return c.elu(c.in(0), c.float("alpha", 1)) },
		"Celu":        celu,
		"Selu":        selu,
		"Gelu":        gelu,
		"Softplus":    func(c *compiler) tensor { return c.softplus(c.in(0)) },
		"HardSigmoid": func(c *compiler) tensor { return c.ramp(c.in(0), c.float("alpha", 0.2), c.float("beta", 0.5)) },
		"HardSwish":   gated(func(c *compiler, x tensor) tensor { return c.ramp(x, 1.0/6, 0.5) }),
		"Mish":        gated(func(c *compiler, x tensor) tensor { return c.apply(program.Tanh, c.softplus(x)) }),
		"Swish": gated(func(c *compiler, x tensor) tensor {
			return c.apply(program.Sigmoid, c.with(program.Mul, x, c.float("alpha", 1)))
		}),
		"Softsign": func(c *compiler) tensor {
			return c.combine(program.Div, c.in(0), c.with(program.Add, c.apply(program.Abs, c.in(0)), 1))
		},
		"ThresholdedRelu": func(c *compiler) tensor {
			return c.combine(program.If, c.in(0), c.less(scalar(c.float("alpha", 1)), c.in(0)))
		},
	})
}

func applying(op program.Unary) operator {
	return func(c *compiler) tensor { return c.apply(op, c.in(0)) }
}

// combining takes any number of inputs, from left to right.
func combining(op program.Binary) operator {
	return func(c *compiler) tensor {
		result := c.in(0)
		for i := 1; i < len(c.node.inputs); i++ {
			result = c.combine(op, result, c.in(i))
		}
		return result
	}
}

// gated multiplies the input by a function of it.
func gated(gate func(c *compiler, x tensor) tensor) operator {
	return func(c *compiler) tensor { return c.combine(program.Mul, c.in(0), gate(c, c.in(0))) }
}

func (c *compiler) negate(x tensor) tensor   { return c.with(program.Mul, x, -1) }
func (c *compiler) square(x tensor) tensor   { return c.combine(program.Mul, x, x) }
func (c *compiler) equal(x, y tensor) tensor { return c.combine(program.Equal, x, y).typed(Bool) }
func (c *compiler) less(x, y tensor) tensor  { return c.combine(program.Less, x, y).typed(Bool) }
func (c *compiler) not(x tensor) tensor      { return c.equal(x, scalar(0)) }

func (c *compiler) atMost(x, y tensor) tensor {
	return c.combine(program.Max, c.less(x, y), c.equal(x, y))
}

// sign keeps NaN.
func (c *compiler) sign(x tensor) tensor {
	const huge = 0x1p100 // twice takes the least number above 1
	return c.clamp(c.with(program.Mul, c.with(program.Mul, x, huge), huge), -1, 1)
}

func (c *compiler) clamp(x tensor, low, high float64) tensor {
	return c.with(program.Min, c.with(program.Max, x, low), high)
}

func (c *compiler) where(condition, x, y tensor) tensor {
	return c.combine(program.Add, c.combine(program.If, x, condition), c.combine(program.If, y, c.not(condition)))
}

// divide drops the fraction of integers.
func (c *compiler) divide(x, y tensor) tensor {
	quotient := c.combine(program.Div, x, y)
	if x.elem.isFloat() {
		return quotient
	}
	return c.cast(quotient.typed(Float32), x.elem)
}

func dropout(c *compiler) tensor {
	c.ignore("ratio", "seed")
	if c.has(2) {
		training := c.integers(c.in(2))
		c.b.Support(len(training) == 1 && training[0] == 0, "it is set for training")
	}
	return c.in(0)
}

// power multiplies out a small whole exponent, which alone suits a negative base.
func power(c *compiler) tensor {
	x, exponents := c.in(0), c.fixed(c.in(1))
	c.b.Support(len(exponents) == 1 && len(c.in(1).dims) <= len(x.dims), "it has several exponents")
	exponent, result := math.Abs(exponents[0]), x
	switch {
	case exponent == 0.5:
		result = c.apply(program.Sqrt, x)
	case exponent != math.Trunc(exponent):
		result = c.apply(program.Exp, c.with(program.Mul, c.apply(program.Log, x), exponent))
	default:
		c.b.Support(exponent >= 1 && exponent <= 16, "its exponent is %v", exponents[0])
		for range int(exponent) - 1 {
			result = c.combine(program.Mul, result, x)
		}
	}
	c.b.Support(x.elem.isFloat() || exponents[0] == math.Trunc(exponent), "it takes a root or the inverse of an integer")
	if exponents[0] < 0 {
		return c.combine(program.Div, scalar(1), result)
	}
	return result
}

func clip(c *compiler) tensor {
	x := c.in(0)
	if c.version < 11 {
		return c.clamp(x, c.float("min", -math.MaxFloat32), c.float("max", math.MaxFloat32))
	}
	for i, op := range []program.Binary{program.Max, program.Min} {
		if c.has(i + 1) {
			x = c.combine(op, x, c.in(i+1))
		}
	}
	return x
}

func isInfinite(c *compiler) tensor {
	infinity := func(attribute string, sign int) tensor {
		return c.with(program.Mul, c.equal(c.in(0), scalar(math.Inf(sign))), truth(c.integer(attribute, 1) != 0))
	}
	return c.combine(program.Max, infinity("detect_negative", -1), infinity("detect_positive", 1))
}

func (c *compiler) leak(x, slope tensor) tensor {
	return c.combine(program.Add, c.apply(program.Relu, x), c.combine(program.Mul, c.with(program.Min, x, 0), slope))
}

func (c *compiler) elu(x tensor, alpha float64) tensor {
	below := c.with(program.Sub, c.apply(program.Exp, c.with(program.Min, x, 0)), 1)
	return c.combine(program.Add, c.apply(program.Relu, x), c.with(program.Mul, below, alpha))
}

func celu(c *compiler) tensor {
	alpha := c.float("alpha", 1)
	c.b.Support(alpha > 0, "its alpha is not positive")
	return c.with(program.Mul, c.elu(c.with(program.Div, c.in(0), alpha), 1), alpha)
}

func selu(c *compiler) tensor {
	return c.with(program.Mul, c.elu(c.in(0), c.float("alpha", 1.6732632)), c.float("gamma", 1.050701))
}

func gelu(c *compiler) tensor {
	x := c.in(0)
	var step tensor
	if c.word("approximate", "none") == "tanh" {
		cubic := c.combine(program.Mul, x, c.with(program.Add, c.with(program.Mul, c.square(x), 0.044715), 1))
		step = c.apply(program.Tanh, c.with(program.Mul, cubic, math.Sqrt2/math.SqrtPi))
	} else {
		step = c.apply(program.Erf, c.with(program.Div, x, math.Sqrt2))
	}
	return c.combine(program.Mul, c.with(program.Mul, x, 0.5), c.with(program.Add, step, 1))
}

// softplus is log(1 + exp(x)) in a form that cannot overflow.
func (c *compiler) softplus(x tensor) tensor {
	tail := c.apply(program.Exp, c.negate(c.apply(program.Abs, x)))
	return c.combine(program.Add, c.apply(program.Relu, x), c.apply(program.Log, c.with(program.Add, tail, 1)))
}

func (c *compiler) ramp(x tensor, slope, offset float64) tensor {
	return c.clamp(c.with(program.Add, c.with(program.Mul, x, slope), offset), 0, 1)
}
