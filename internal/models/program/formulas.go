package program

// Joined gives the shape of y put after x along an axis, and the positions for Gather.
func (b *Builder) Joined(x, y []int, axis int) (dims []int, positions []int32) {
	fits := len(x) == len(y)
	for i := range x {
		fits = fits && (i == axis || x[i] == y[i])
	}
	b.Require(fits, "the shapes %v and %v cannot be joined along axis %d", x, y, axis)
	dims = append(dims, x...)
	dims[axis] += y[axis]
	b.Spend(b.Size(dims) + b.Size(x[:axis]))
	xRun, yRun := b.Size(x[axis:]), b.Size(y[axis:])
	for o := range b.Size(x[:axis]) {
		for i := range xRun {
			positions = append(positions, int32(o*xRun+i))
		}
		for i := range yRun {
			positions = append(positions, ^int32(o*yRun+i))
		}
	}
	return dims, positions
}

// with combines each number with a constant.
func (b *Builder) with(op Binary, v Value, number float32) Value {
	return b.Combine(op, v, b.Number(number))
}

// Softmax makes the exponentials along an axis add up to 1.
func (b *Builder) Softmax(v Value, axis int) Value {
	powers := b.Apply(Exp, b.Combine(Sub, v, b.Reduce(Max, v, axis)))
	return b.Combine(Div, powers, b.Reduce(Add, powers, axis))
}

// ArgMax finds the first position of the largest number along an axis.
func (b *Builder) ArgMax(v Value, axis int) Value {
	n := v.Dims[axis]
	b.Spend(n)
	toEnd := make([]float32, n)
	for i := range toEnd {
		toEnd[i] = float32(n - i)
	}
	along := b.Constant(append([]int{n}, padded(nil, len(v.Dims)-1-axis)...), toEnd)
	isLargest := b.with(Equal, b.Combine(Less, v, b.Reduce(Max, v, axis)), 0)
	return b.Combine(Sub, b.Number(float32(n)), b.Reduce(Max, b.Combine(If, along, isLargest), axis))
}
