package program

import (
	"errors"
	"fmt"
	"slices"
)

// The limits of a program.
const (
	// MaxValue is the most numbers in one tensor of a row.
	MaxValue = 1 << 22
	// maxConstant is the same for weights.
	maxConstant = 1 << 26
	maxSteps    = 1 << 13
	maxRank     = 8
	maxRowWords = 1 << 24
	// Building may handle freeWords numbers, and wordsPerByte more for each byte of the model's file.
	freeWords, wordsPerByte, maxWords = 1 << 24, 8, 1 << 30
)

// ErrUnsupported marks a model that may be sound, but cannot be made a program.
var ErrUnsupported = errors.New("the kernels cannot run this model")

type unsupported struct{ error }

func (unsupported) Is(target error) bool { return target == ErrUnsupported }

// Value is a tensor of one row, or a constant. Its Dims may be replaced by others of the same product.
type Value struct {
	Dims []int
	*buffer
}

type buffer struct {
	size     int
	constant []float32
	// maker is the node that writes it, unless it is constant, and readers counts the operands that it is.
	maker   *node
	readers int
	// It lies at offset while the steps from born to dies run. A constant's offset is 0 until it is stored.
	offset, born, dies int
}

// node is a step whose operands have no place yet.
type node struct {
	step
	to, x, y *buffer
	// A product has weights, row after row, and a bias. A gather has positions.
	weights, bias []float32
	positions     []int32
	forest        *Forest
}

// Builder makes a program. Its methods do not return after a mistake; Build reports it.
type Builder struct {
	// Doing starts every message.
	Doing   string
	nodes   []*node
	columns int
	budget  int
}

// refusal is what a Builder panics with.
type refusal struct{ error }

// Build returns the program that describe makes, for a model whose file has the given name and size.
func Build(name string, bytes int, describe func(*Builder)) (p *Program, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			p, err = nil, r.error
		default:
			panic(r)
		}
	}()
	b := &Builder{budget: min(maxWords, freeWords+wordsPerByte*bytes)}
	describe(b)
	b.Doing = ""
	b.Require(b.columns > 0, "it has no outputs")
	p = b.finish()
	p.kernel = kernelNamed(name)
	return p, nil
}

func (b *Builder) errorf(format string, args ...any) error {
	if b.Doing == "" {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s: %w", b.Doing, fmt.Errorf(format, args...))
}

// Require refuses the model as damaged unless ok.
func (b *Builder) Require(ok bool, format string, args ...any) {
	if !ok {
		panic(refusal{b.errorf(format, args...)})
	}
}

// Support refuses the model with ErrUnsupported unless ok.
func (b *Builder) Support(ok bool, format string, args ...any) {
	if !ok {
		panic(refusal{unsupported{b.errorf(format, args...)}})
	}
}

// Spend accounts for handling n numbers, so that a small file cannot cost much time or memory.
func (b *Builder) Spend(n int) {
	b.budget -= n
	b.Support(b.budget >= 0, "its tables would be far larger than its file")
}

// Size is the product of the dimensions, which must be those of a tensor within the limits.
func (b *Builder) Size(dims []int) int {
	b.Support(len(dims) <= maxRank, "a tensor has more than %d axes", maxRank)
	size := 1
	for _, d := range dims {
		b.Require(d >= 0, "a tensor has the shape %v", dims)
		b.Support(d <= maxConstant && size*d <= maxConstant, "a tensor of the shape %v has more than %d numbers", dims, maxConstant)
		size *= d
	}
	return size
}

func (b *Builder) add(dims []int, n *node) Value {
	size := b.Size(dims)
	b.Support(size > 0 && size <= MaxValue, "a tensor has %d numbers in a row, not 1 to %d", size, MaxValue)
	b.Support(len(b.nodes) < maxSteps, "it takes more than %d steps", maxSteps)
	n.to = &buffer{size: size, maker: n}
	b.nodes = append(b.nodes, n)
	return Value{dims, n.to}
}

// Input returns the input with the given number.
func (b *Builder) Input(number int, dims []int) Value {
	b.Support(number < MaxInputs, "it has more than %d inputs", MaxInputs)
	return b.add(dims, &node{step: step{kind: load, op: int32(number)}})
}

// Output makes a value's numbers the next columns of the result.
func (b *Builder) Output(v Value) {
	b.Support(b.columns+v.size <= MaxValue, "its outputs have more than %d numbers in a row", MaxValue)
	b.nodes = append(b.nodes, &node{step: step{kind: store, n: int32(v.size), table: int32(b.columns)}, x: v.buffer})
	b.columns += v.size
}

// Constant returns a value that is the same for every row. It keeps the slice.
func (b *Builder) Constant(dims []int, numbers []float32) Value {
	b.Require(b.Size(dims) == len(numbers), "%d numbers do not fill the shape %v", len(numbers), dims)
	b.Support(len(numbers) > 0, "a tensor is empty")
	return Value{dims, &buffer{size: len(numbers), constant: numbers}}
}

// Number is a Constant without axes.
func (b *Builder) Number(x float32) Value { return b.Constant(nil, []float32{x}) }

// inWork returns a value that is not a constant.
func (b *Builder) inWork(v Value) Value {
	if v.constant == nil {
		return v
	}
	return b.Gather(v.Dims, v, v, b.Positions(v.Dims, Strides(v.Dims), 0))
}

// Apply applies a function to each number.
func (b *Builder) Apply(op Unary, v Value) Value {
	return b.add(v.Dims, &node{step: step{kind: unary, op: int32(op)}, x: b.inWork(v).buffer})
}

// Reduce combines the numbers along an axis by Add, Mul, Max or Min, and leaves that axis the length 1.
func (b *Builder) Reduce(op Binary, v Value, axis int) Value {
	if v.Dims[axis] == 1 {
		return v
	}
	s := step{kind: reduce, op: int32(op), outer: int32(b.Size(v.Dims[:axis])), n: int32(v.Dims[axis]), inner: int32(b.Size(v.Dims[axis+1:]))}
	dims := slices.Clone(v.Dims)
	dims[axis] = 1
	return b.add(dims, &node{step: s, x: v.buffer})
}

// Product multiplies the last axis of v by a matrix with the given number of columns, stored row after row.
// It keeps the slice, and may change it.
func (b *Builder) Product(v Value, weights []float32, columns int) Value {
	last := len(v.Dims) - 1
	b.Support(columns > 0, "a matrix is empty")
	b.Require(last >= 0 && v.Dims[last]*columns == len(weights), "the shape %v does not fit a matrix of %d by %d", v.Dims, len(weights)/columns, columns)
	b.Spend((v.Dims[last] + 1) * (columns + panelWidth))
	s := step{kind: product, outer: int32(v.size / v.Dims[last]), n: int32(v.Dims[last]), inner: int32(columns)}
	return b.add(append(v.Dims[:last:last], columns), &node{step: s, x: b.inWork(v).buffer, weights: weights, bias: make([]float32, columns)})
}

// Gather takes the number of x at each position, or that of y at ^position if it is negative.
func (b *Builder) Gather(dims []int, x, y Value, positions []int32) Value {
	return b.add(dims, &node{step: step{kind: gather}, x: x.buffer, y: y.buffer, positions: positions})
}

// Strides says how far apart the numbers of a tensor are along each axis.
func Strides(dims []int) []int {
	strides := make([]int, len(dims))
	for i, stride := len(dims)-1, 1; i >= 0; i-- {
		strides[i] = stride
		stride *= dims[i]
	}
	return strides
}

// Positions lists where the numbers of a tensor are, if they lie from start on with the given strides.
func (b *Builder) Positions(dims, strides []int, start int) []int32 {
	size := b.Size(dims)
	b.Spend(size)
	if size == 0 {
		return nil
	}
	positions := append(make([]int32, 0, size), int32(start))
	for axis := len(dims) - 1; axis >= 0; axis-- {
		inner := positions
		for i := 1; i < dims[axis]; i++ {
			for _, at := range inner {
				positions = append(positions, at+int32(i*strides[axis]))
			}
		}
	}
	return positions
}
