package onnx

import (
	"maps"
	"slices"

	"github.com/athrun/athrun/internal/models/program"
)

func init() {
	sum := func(c *compiler, t tensor, axes []int) tensor { return c.reduceAll(program.Add, t, axes) }
	maps.Copy(operators, map[string]operator{
		"MatMul": func(c *compiler) tensor { return c.product(c.in(0), c.in(1)) },
		"Gemm":   gemm,
		"Conv":   convolution,

		"BatchNormalization":    batchNormalisation,
		"LayerNormalization":    layerNormalisation(true),
		"RMSNormalization":      layerNormalisation(false),
		"InstanceNormalization": instanceNormalisation,
		"LpNormalization":       normNormalisation,
		"Softmax":               alongClasses((*compiler).softmax),
		"LogSoftmax":            alongClasses((*compiler).logSoftmax),

		"ReduceSum":       reduction(sum),
		"ReduceMean":      reduction((*compiler).mean),
		"ReduceLogSumExp": reduction((*compiler).logSumExp),
		"ReduceMax":       reduction(func(c *compiler, t tensor, axes []int) tensor { return c.reduceAll(program.Max, t, axes) }),
		"ReduceMin":       reduction(func(c *compiler, t tensor, axes []int) tensor { return c.reduceAll(program.Min, t, axes) }),
		"ReduceProd":      reduction(func(c *compiler, t tensor, axes []int) tensor { return c.reduceAll(program.Mul, t, axes) }),
		"ReduceSumSquare": reduction(func(c *compiler, t tensor, axes []int) tensor { return sum(c, c.square(t), axes) }),
		"ReduceLogSum":    reduction(func(c *compiler, t tensor, axes []int) tensor { return c.apply(program.Log, sum(c, t, axes)) }),
		"ReduceL1":        reduction(func(c *compiler, t tensor, axes []int) tensor { return c.norm(t, 1, axes) }),
		"ReduceL2":        reduction(func(c *compiler, t tensor, axes []int) tensor { return c.norm(t, 2, axes) }),

		"GlobalAveragePool": func(c *compiler) tensor { return c.mean(c.in(0), axesFrom(2, c.in(0))) },
		"GlobalMaxPool":     func(c *compiler) tensor { return c.reduceAll(program.Max, c.in(0), axesFrom(2, c.in(0))) },
		"ArgMax":            func(c *compiler) tensor { return c.positionOfLargest(c.in(0)) },
		"ArgMin":            func(c *compiler) tensor { return c.positionOfLargest(c.negate(c.in(0))) },
	})
}

// product multiplies matrices as NumPy's matmul does.
func (c *compiler) product(x, y tensor) tensor {
	c.b.Require(len(x.dims) > 0 && len(y.dims) > 0, "it multiplies a scalar")
	c.innerAxis(x, -1)
	c.innerAxis(y, max(len(y.dims)-2, 0))
	switch {
	case len(y.dims) == 1:
		return c.squeeze(c.product(x, y.shaped(y.dims[0], 1)), []int{-1})
	case len(x.dims) == 1:
		return c.squeeze(c.product(x.shaped(1, x.dims[0]), y), []int{-2})
	}
	xLast, yLast := len(x.dims)-1, len(y.dims)-1
	c.b.Require(x.dims[xLast] == y.dims[yLast-1], "the shapes %v and %v cannot be multiplied", x.dims, y.dims)
	if y.known && yLast == 1 {
		return computed(c.b.Product(c.valueOf(x), c.floats(y), y.dims[1]), x.elem, x.batched)
	}
	// All the terms are stored before they are added. That suits a weighted sum over a set, but not attention.
	const mostTerms = 1 << 15
	x = x.shaped(append(slices.Clip(x.dims), 1)...)
	y = y.shaped(slices.Insert(slices.Clone(y.dims), yLast-1, 1)...)
	c.b.Support(c.b.Size(c.b.Broadcast(x.dims, y.dims)) <= mostTerms, "it multiplies two large computed matrices")
	return c.squeeze(c.reduce(program.Add, c.combine(program.Mul, x, y), -2), []int{-2})
}

func gemm(c *compiler) tensor {
	matrix := func(input int, transposed string) tensor {
		t := c.in(input)
		c.b.Require(len(t.dims) == 2, "it takes matrices, not the shape %v", t.dims)
		if c.integer(transposed, 0) != 0 {
			return c.transpose(t, nil)
		}
		return t
	}
	result := c.product(matrix(0, "transA"), matrix(1, "transB"))
	if alpha := c.float("alpha", 1); alpha != 1 {
		result = c.with(program.Mul, result, alpha)
	}
	if beta := c.float("beta", 1); c.has(2) && beta != 0 {
		result = c.combine(program.Add, result, c.with(program.Mul, c.in(2), beta))
	}
	return result
}

// convolution has only the window of one point, with which many networks apply a layer to each member of a set.
func convolution(c *compiler) tensor {
	x, weights := c.in(0), c.in(1)
	c.b.Require(len(x.dims) > 2 && len(weights.dims) == len(x.dims), "the shapes %v and %v do not fit together", x.dims, weights.dims)
	all := func(attribute string, value float64) bool {
		return !slices.ContainsFunc(c.numbers(attribute), func(n float64) bool { return n != value })
	}
	c.ignore("auto_pad", "dilations", "kernel_shape")
	pointwise := c.b.Size(weights.dims[2:]) == 1 && all("strides", 1) && all("pads", 0) && all("group", 1)
	c.b.Support(pointwise, "the kernels have it only with a window of one point")
	points := c.transpose(x.shaped(x.dims[0], x.dims[1], c.b.Size(x.dims[2:])), []int{0, 2, 1})
	result := c.product(points, c.transpose(weights.shaped(weights.dims[:2]...), nil))
	if c.has(2) {
		c.b.Require(slices.Equal(c.in(2).dims, weights.dims[:1]), "its bias has the shape %v", c.in(2).dims)
		result = c.combine(program.Add, result, c.in(2))
	}
	return c.transpose(result, []int{0, 2, 1}).shaped(slices.Concat(x.dims[:1], weights.dims[:1], x.dims[2:])...)
}

// perChannel shapes an input so that it broadcasts along the second axis of the first.
func (c *compiler) perChannel(input int) tensor {
	x, t := c.in(0), c.in(input)
	c.b.Support(len(x.dims) > 1, "its input has no channels")
	c.b.Require(slices.Equal(t.dims, x.dims[1:2]) && !t.batched, "it has numbers of the shape %v for %d channels", t.dims, x.dims[1])
	return t.shaped(append([]int{x.dims[1]}, slices.Repeat([]int{1}, len(x.dims)-2)...)...)
}

func batchNormalisation(c *compiler) tensor {
	c.ignore("momentum")
	c.b.Support(c.integer("training_mode", 0) == 0 && c.integer("spatial", 1) == 1 && len(c.node.outputs) == 1, "it is set for training")
	deviation := c.apply(program.Sqrt, c.with(program.Add, c.perChannel(4), c.float("epsilon", 1e-5)))
	factor := c.combine(program.Div, c.perChannel(1), deviation)
	shift := c.combine(program.Sub, c.perChannel(2), c.combine(program.Mul, c.perChannel(3), factor))
	return c.combine(program.Add, c.combine(program.Mul, c.in(0), factor), shift)
}

// standardise gives the numbers along some axes a mean square of 1, and first a mean of 0 if it is to centre them.
func (c *compiler) standardise(x tensor, axes []int, centre bool) tensor {
	if centre {
		x = c.combine(program.Sub, x, c.mean(x, axes))
	}
	variance := c.with(program.Add, c.mean(c.square(x), axes), c.float("epsilon", 1e-5))
	return c.combine(program.Div, x, c.apply(program.Sqrt, variance))
}

func layerNormalisation(centre bool) operator {
	return func(c *compiler) tensor {
		c.ignore("stash_type")
		x := c.in(0)
		x = c.standardise(x, axesFrom(c.innerAxis(x, c.integer("axis", -1)), x), centre)
		x = c.combine(program.Mul, x, c.in(1))
		if c.has(2) {
			x = c.combine(program.Add, x, c.in(2))
		}
		return x
	}
}

func instanceNormalisation(c *compiler) tensor {
	x := c.standardise(c.in(0), axesFrom(2, c.in(0)), true)
	return c.combine(program.Add, c.combine(program.Mul, x, c.perChannel(1)), c.perChannel(2))
}

func normNormalisation(c *compiler) tensor {
	return c.divideUnlessZero(c.in(0), c.norm(c.in(0), c.integer("p", 2), []int{c.integer("axis", -1)}))
}

func (c *compiler) divideUnlessZero(x, y tensor) tensor {
	return c.combine(program.Div, x, c.combine(program.Add, y, c.not(y)))
}

func (c *compiler) norm(t tensor, p int, axes []int) tensor {
	c.b.Require(p == 1 || p == 2, "it asks for the norm of order %d", p)
	if p == 1 {
		return c.reduceAll(program.Add, c.apply(program.Abs, t), axes)
	}
	return c.apply(program.Sqrt, c.reduceAll(program.Add, c.square(t), axes))
}

// alongClasses is for the softmaxes. Before version 13 they took all the axes from the given one on.
func alongClasses(function func(c *compiler, t tensor, axis int) tensor) operator {
	return func(c *compiler) tensor {
		t := c.in(0)
		if c.version < 13 {
			return function(c, c.flatten(t, c.integer("axis", 1)), 1).shaped(t.dims...)
		}
		return function(c, t, c.integer("axis", -1))
	}
}

func (c *compiler) softmax(t tensor, axis int) tensor {
	return computed(c.b.Softmax(c.valueOf(t), c.innerAxis(t, axis)), t.elem, t.batched)
}

func (c *compiler) logSoftmax(t tensor, axis int) tensor {
	t = c.combine(program.Sub, t, c.reduce(program.Max, t, axis))
	return c.combine(program.Sub, t, c.apply(program.Log, c.reduce(program.Add, c.apply(program.Exp, t), axis)))
}

func (c *compiler) logSumExp(t tensor, axes []int) tensor {
	const finite = 3e38 // or infinity would be taken from itself
	largest := c.clamp(c.reduceAll(program.Max, t, axes), -finite, finite)
	powers := c.apply(program.Exp, c.combine(program.Sub, t, largest))
	return c.combine(program.Add, largest, c.apply(program.Log, c.reduceAll(program.Add, powers, axes)))
}

func (c *compiler) reduceAll(op program.Binary, t tensor, axes []int) tensor {
	for _, axis := range axes {
		t = c.reduce(op, t, axis)
	}
	return t
}

func (c *compiler) mean(t tensor, axes []int) tensor {
	sum := c.reduceAll(program.Add, t, axes)
	return c.divide(sum, scalar(float64(c.b.Size(t.dims)/max(c.b.Size(sum.dims), 1))))
}

// reduction reads the axes for a function that leaves them the length 1.
func reduction(function func(c *compiler, t tensor, axes []int) tensor) operator {
	return func(c *compiler) tensor {
		t, axes := c.in(0), c.list("axes", 1)
		if c.integer("noop_with_empty_axes", 0) == 0 && len(axes) == 0 {
			axes = axesFrom(0, t)
		}
		c.b.Require(len(axes) <= len(t.dims), "it names %d of %d axes", len(axes), len(t.dims))
		return c.keepOrDrop(function(c, t, axes), axes)
	}
}

func (c *compiler) keepOrDrop(reduced tensor, axes []int) tensor {
	if c.integer("keepdims", 1) != 0 || len(axes) == 0 {
		return reduced
	}
	return c.squeeze(reduced, axes)
}

func (c *compiler) positionOfLargest(t tensor) tensor {
	c.b.Support(c.integer("select_last_index", 0) == 0, "it takes the last of equal numbers")
	axis := c.integer("axis", 0)
	return c.keepOrDrop(c.argMax(t, axis), []int{axis})
}

func (c *compiler) argMax(t tensor, axis int) tensor {
	return computed(c.b.ArgMax(c.valueOf(t), c.innerAxis(t, axis)), Int64, t.batched)
}
