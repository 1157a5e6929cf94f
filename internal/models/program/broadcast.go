package program

import "slices"

// Broadcast returns the shape that two have in common by NumPy's rules.
func (b *Builder) Broadcast(x, y []int) []int {
	rank := max(len(x), len(y))
	dims := padded(x, rank)
	for i, d := range padded(y, rank) {
		b.Require(d == dims[i] || d == 1 || dims[i] == 1, "the shapes %v and %v do not fit together", x, y)
		if dims[i] == 1 {
			dims[i] = d
		}
	}
	return dims
}

// padded returns a copy of dims with leading axes of length 1.
func padded(dims []int, rank int) []int {
	return append(slices.Repeat([]int{1}, rank-len(dims)), dims...)
}

// Repeated gives the Positions of a tensor that is broadcast to a larger shape.
func (b *Builder) Repeated(from, to []int) []int32 {
	from = padded(from, len(to))
	strides := Strides(from)
	for i, d := range from {
		if d == 1 {
			strides[i] = 0
		}
	}
	return b.Positions(to, strides, 0)
}

// Combine applies a function to each pair of numbers, broadcasting the shapes.
func (b *Builder) Combine(op Binary, x, y Value) Value {
	dims := b.Broadcast(x.Dims, y.Dims)
	size := b.Size(dims)

	// A run is adjacent axes along which each operand does the same: it advances, or it repeats.
	type run struct {
		length   int32
		advances [2]bool
	}
	var runs []run
	xDims, yDims := padded(x.Dims, len(dims)), padded(y.Dims, len(dims))
	for i, d := range dims {
		advances := [2]bool{xDims[i] > 1, yDims[i] > 1}
		switch last := len(runs) - 1; {
		case d == 1:
		case last >= 0 && runs[last].advances == advances:
			runs[last].length *= int32(d)
		default:
			runs = append(runs, run{int32(d), advances})
		}
	}
	if len(runs) > 2 {
		if x.size < size {
			return b.Combine(op, b.Gather(dims, x, x, b.Repeated(x.Dims, dims)), y)
		}
		return b.Combine(op, x, b.Gather(dims, y, y, b.Repeated(y.Dims, dims)))
	}
	runs = append(slices.Repeat([]run{{length: 1}}, 2-len(runs)), runs...)
	s := step{kind: binary, op: int32(op), outer: runs[0].length, inner: runs[1].length}
	for i, o := range []*operand{&s.a, &s.b} {
		stride := int32(1)
		if runs[1].advances[i] {
			o.inner, stride = 1, s.inner
		}
		if runs[0].advances[i] {
			o.outer = stride
		}
	}
	return b.add(dims, &node{step: s, x: x.buffer, y: y.buffer})
}
