package onnx

import (
	"math"
	"slices"

	"github.com/athrun/athrun/internal/models/program"
)

// tensor is a value of the graph: a constant, or what the program computes for a row.
type tensor struct {
	dims []int
	// elem is the model's type. The program holds every number as a float32.
	elem Element
	// batched means that the first axis is really dims[0] times as long as there are rows.
	batched bool

	known   bool
	numbers []float64 // if known
	value   program.Value
}

func constant(dims []int, numbers []float64, elem Element) tensor {
	return tensor{dims: dims, elem: elem, known: true, numbers: numbers}
}

func computed(v program.Value, elem Element, batched bool) tensor {
	return tensor{dims: v.Dims, elem: elem, batched: batched, value: v}
}

func scalar(x float64) tensor { return constant(nil, []float64{x}, Float32) }

func vector(numbers []float64, elem Element) tensor {
	return constant([]int{len(numbers)}, numbers, elem)
}

func (t tensor) shaped(dims ...int) tensor {
	t.dims = dims
	return t
}

func (t tensor) typed(elem Element) tensor {
	t.elem = elem
	return t
}

// The length of the rows' axis is not known, but models pass it around in shapes. A constant holds a multiple
// of it as a NaN with the factor in its low bits, so that moving numbers needs no special case.
const rowsMark, factorBits = 0x7ffc << 48, 1<<32 - 1

func timesRows(factor int) float64 { return math.Float64frombits(rowsMark | uint64(factor)) }

// rowsIn returns the factor of a number made by timesRows, and 0 for any other.
func rowsIn(x float64) int {
	if bits := math.Float64bits(x); bits&^factorBits == rowsMark {
		return int(bits & factorBits)
	}
	return 0
}

// plain keeps a file's NaN from being taken for a multiple of the rows.
func plain(x float64) float64 {
	if x != x {
		return math.NaN()
	}
	return x
}

// fixed returns the numbers of a tensor that must depend on neither the data nor the number of rows.
func (c *compiler) fixed(t tensor) []float64 {
	c.b.Support(t.known, "the kernels need a constant where it has a computed value")
	c.b.Spend(len(t.numbers))
	c.b.Support(!slices.ContainsFunc(t.numbers, func(x float64) bool { return rowsIn(x) > 0 }), "it depends on the number of rows")
	return t.numbers
}

func (c *compiler) integers(t tensor) []int { return intsOf(c.fixed(t)) }

func (c *compiler) floats(t tensor) []float32 {
	floats := make([]float32, len(c.fixed(t)))
	for i, x := range t.numbers {
		floats[i] = float32(x)
	}
	return floats
}

// valueOf returns a tensor as an operand of a step.
func (c *compiler) valueOf(t tensor) program.Value {
	c.b.Support(t.elem != Float64, "it computes in float64")
	if t.known {
		return c.b.Constant(t.dims, c.floats(t))
	}
	t.value.Dims = t.dims
	return t.value
}

// inRows repeats a tensor for every row, if batched is set.
func (c *compiler) inRows(t tensor, batched bool) tensor {
	return computed(c.valueOf(t), t.elem, batched)
}

func (c *compiler) apply(op program.Unary, t tensor) tensor {
	if !t.known {
		return computed(c.b.Apply(op, c.valueOf(t)), t.elem, t.batched)
	}
	numbers := make([]float64, len(t.numbers))
	for i, x := range c.floats(t) {
		numbers[i] = plain(float64(op.Of(x)))
	}
	return constant(t.dims, numbers, t.elem)
}

// combine applies a function to pairs, broadcasting the shapes. The result has x's type.
func (c *compiler) combine(op program.Binary, x, y tensor) tensor {
	if x.known && y.known {
		dims := c.b.Broadcast(x.dims, y.dims)
		numbers, others := c.expand(x, dims).numbers, c.expand(y, dims).numbers
		for i, other := range others {
			numbers[i] = c.fold(op, numbers[i], other, x.elem == Float32)
		}
		return constant(dims, numbers, x.elem)
	}
	c.alignRows(x, y)
	c.alignRows(y, x)
	return computed(c.b.Combine(op, c.valueOf(x), c.valueOf(y)), x.elem, x.batched || y.batched)
}

// alignRows makes sure that broadcasting leaves each row of x to itself.
func (c *compiler) alignRows(x, y tensor) {
	switch {
	case !x.batched:
	case y.batched:
		c.keepsRows(len(x.dims) == len(y.dims) && x.dims[0] == y.dims[0])
	default:
		c.keepsRows(len(y.dims) < len(x.dims) || len(y.dims) == len(x.dims) && y.dims[0] == 1)
	}
}

// fold combines two known numbers.
func (c *compiler) fold(op program.Binary, x, y float64, asFloat32 bool) float64 {
	switch {
	case op == program.If && y != 0 && rowsIn(y) == 0:
		return x
	case op == program.If && y == 0:
		return 0
	case rowsIn(x) > 0 || rowsIn(y) > 0:
		return c.foldRows(op, x, y)
	case asFloat32:
		return plain(float64(op.Of(float32(x), float32(y))))
	}
	switch op {
	case program.Add:
		return plain(x + y)
	case program.Sub:
		return plain(x - y)
	case program.Mul:
		return plain(x * y)
	case program.Div:
		return plain(x / y)
	case program.Max:
		return plain(max(x, y))
	case program.Min:
		return plain(min(x, y))
	}
	return truth(op == program.Less && x < y || op == program.Equal && x == y)
}

// foldRows has the arithmetic on the number of rows that exporters use to work out shapes.
func (c *compiler) foldRows(op program.Binary, x, y float64) float64 {
	if rowsIn(x) == 0 && op != program.Div {
		x, y = y, x
	}
	factor, whole := float64(rowsIn(x)), y == math.Trunc(y)
	switch {
	case op == program.Equal && y <= 0:
		return 0
	case op == program.Add && y == 0:
	case op == program.Mul && whole:
		factor *= y
	case op == program.Div && whole:
		factor /= y
	default:
		factor = 0
	}
	c.b.Support(factor >= 1 && factor <= program.MaxValue && factor == math.Trunc(factor), "it depends on the number of rows")
	return timesRows(int(factor))
}

func truth(ok bool) float64 {
	if ok {
		return 1
	}
	return 0
}

func (c *compiler) with(op program.Binary, x tensor, y float64) tensor {
	return c.combine(op, x, scalar(y))
}

// reduce combines the numbers along an axis, and leaves it the length 1.
func (c *compiler) reduce(op program.Binary, t tensor, axis int) tensor {
	axis = c.innerAxis(t, axis)
	if !t.known {
		return computed(c.b.Reduce(op, c.valueOf(t), axis), t.elem, t.batched)
	}
	result := c.slice(t, axis, 0, 1, 1)
	for i := 1; i < t.dims[axis]; i++ {
		c.b.Spend(foldCost)
		result = c.combine(op, result, c.slice(t, axis, i, 1, 1))
	}
	return result
}

// foldCost is what one operation on constants counts for, beside their size.
const foldCost = 64

// pick makes a tensor of the numbers of x at some positions, or of those of y at ^position.
func (c *compiler) pick(dims []int, x, y tensor, positions []int32) tensor {
	if !x.known || !y.known {
		return computed(c.b.Gather(dims, c.valueOf(x), c.valueOf(y), positions), x.elem, x.batched)
	}
	numbers := make([]float64, len(positions))
	for i, at := range positions {
		if at >= 0 {
			numbers[i] = x.numbers[at]
		} else {
			numbers[i] = y.numbers[^at]
		}
	}
	return constant(dims, numbers, x.elem)
}

// expand broadcasts a tensor to a shape.
func (c *compiler) expand(t tensor, dims []int) tensor {
	return c.pick(dims, t, t, c.b.Repeated(t.dims, dims))
}

// slice takes count entries along an axis.
func (c *compiler) slice(t tensor, axis, start, count, step int) tensor {
	c.b.Support(count == 0 || start < t.dims[axis], "a tensor is empty")
	dims, strides := slices.Clone(t.dims), program.Strides(t.dims)
	start *= strides[axis]
	dims[axis] = count
	strides[axis] *= step
	return c.pick(dims, t, t, c.b.Positions(dims, strides, start))
}

// cast converts as ONNX does, by dropping a fraction.
func (c *compiler) cast(t tensor, to Element) tensor {
	c.b.Support(t.elem.readable() && to.readable(), "it converts %v to %v", t.elem, to)
	switch {
	case to == t.elem:
	case to == Bool:
		t = c.not(c.not(t))
	case t.known:
		c.b.Spend(len(t.numbers))
		t.numbers = slices.Clone(t.numbers)
		for i, x := range t.numbers {
			if to == Float32 && x == x {
				t.numbers[i] = float64(float32(x))
			} else if !to.isFloat() && x == x {
				t.numbers[i] = math.Trunc(x)
			}
		}
	case !to.isFloat() && t.elem.isFloat():
		c.b.Support(to == Int32 || to == Int64, "it computes in %v", to)
		t = c.combine(program.Mul, c.apply(program.Floor, c.apply(program.Abs, t)), c.sign(t))
	}
	return t.typed(to)
}
