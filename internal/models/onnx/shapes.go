package onnx

import (
	"maps"
	"slices"

	"github.com/athrun/athrun/internal/models/program"
)

func init() {
	maps.Copy(operators, map[string]operator{
		"Constant":        constantNode,
		"ConstantOfShape": constantOfShape,
		"Shape":           shape,
		"Range":           arange,
		"Reshape":         reshape,
		"Flatten":         func(c *compiler) tensor { return c.flatten(c.in(0), c.integer("axis", 1)) },
		"Squeeze":         func(c *compiler) tensor { return c.squeeze(c.in(0), c.list("axes", 1)) },
		"Unsqueeze":       unsqueeze,
		"Transpose":       func(c *compiler) tensor { return c.transpose(c.in(0), intsOf(c.attribute("perm").ints)) },
		"Expand":          func(c *compiler) tensor { return c.expandTo(c.in(0), c.in(1)) },
		"Tile":            tile,
		"Concat":          concat,
		"Split":           split,
		"Slice":           slice,
		"Gather":          func(c *compiler) tensor { return c.gather(c.in(0), c.in(1), c.integer("axis", 0)) },
	})
}

func constantNode(c *compiler) tensor {
	c.b.Require(len(c.unread) == 1, "it does not have one value")
	switch a := c.unread[0]; a.name {
	case "value":
		c.b.Require(a.tensor != nil, "its value is no tensor")
		return c.load(c.attribute(a.name).tensor)
	case "value_float":
		return scalar(c.float(a.name, 0))
	case "value_int":
		return scalar(float64(c.integer(a.name, 0))).typed(Int64)
	case "value_floats":
		return vector(c.numbers(a.name), Float32)
	case "value_ints":
		return vector(c.numbers(a.name), Int64)
	}
	return tensor{} // the attribute is unread
}

func constantOfShape(c *compiler) tensor {
	value := scalar(0)
	if stored := c.attribute("value").tensor; stored != nil {
		value = c.load(stored)
	}
	c.b.Require(len(value.numbers) == 1, "it does not have one value")
	return c.expandTo(value.shaped(), c.in(0))
}

func shape(c *compiler) tensor {
	t := c.in(0)
	lengths := make([]float64, len(t.dims))
	for i, length := range t.dims {
		lengths[i] = float64(length)
	}
	if t.batched {
		lengths[0] = timesRows(t.dims[0])
	}
	start, count := span(len(lengths), c.integer("start", 0), c.integer("end", len(lengths)), 1)
	return vector(lengths[start:][:count], Int64)
}

func arange(c *compiler) tensor {
	c.b.Support(!c.in(0).elem.isFloat(), "it is of floats")
	limits := slices.Concat(c.integers(c.in(0)), c.integers(c.in(1)), c.integers(c.in(2)))
	c.b.Require(len(limits) == 3 && limits[2] != 0, "it needs a start, an end and a step")
	numbers := make([]float64, c.b.Size([]int{steps(limits[0], limits[1], limits[2])}))
	c.b.Spend(len(numbers))
	for i := range numbers {
		numbers[i] = float64(limits[0] + i*limits[2])
	}
	return vector(numbers, c.in(0).elem)
}

// lengths reads a shape, and whether its first axis is that of the rows.
func (c *compiler) lengths(shape tensor) (dims []int, batched bool) {
	if len(shape.numbers) == 0 || rowsIn(shape.numbers[0]) == 0 {
		return c.integers(shape), false
	}
	return append([]int{rowsIn(shape.numbers[0])}, c.integers(vector(shape.numbers[1:], Int64))...), true
}

func reshape(c *compiler) tensor {
	t := c.in(0)
	dims, batched := c.lengths(c.in(1))
	if t.batched {
		c.keepsRows(batched || len(dims) > 0 && dims[0] <= 0)
	} else {
		c.b.Support(!batched, "it depends on the number of rows")
	}
	zeroCopies, free := c.integer("allowzero", 0) == 0, slices.Index(dims, -1)
	for i, length := range dims {
		if length == 0 && zeroCopies && i < len(t.dims) {
			dims[i] = t.dims[i]
		}
	}
	size := c.b.Size(t.dims)
	if free >= 0 {
		dims[free] = 1
		dims[free] = size / max(c.b.Size(dims), 1)
	}
	c.keepsRows(!t.batched || free != 0 || c.b.Size(dims) == size)
	c.b.Require(c.b.Size(dims) == size, "the shape %v cannot become %v", t.dims, dims)
	return t.shaped(dims...)
}

// flatten makes a matrix whose second axis starts at the given one.
func (c *compiler) flatten(t tensor, axis int) tensor {
	if axis != len(t.dims) {
		axis = c.innerAxis(t, axis)
	}
	return t.shaped(c.b.Size(t.dims[:axis]), c.b.Size(t.dims[axis:]))
}

// squeeze drops some axes of length 1, or else all of them.
func (c *compiler) squeeze(t tensor, axes []int) tensor {
	dropped := make([]bool, len(t.dims))
	for _, axis := range axes {
		axis = c.innerAxis(t, axis)
		c.b.Require(t.dims[axis] == 1, "axis %d of the shape %v cannot be dropped", axis, t.dims)
		dropped[axis] = true
	}
	var dims []int
	for i, length := range t.dims {
		if !dropped[i] && (len(axes) > 0 || length != 1 || i == 0 && t.batched) {
			dims = append(dims, length)
		}
	}
	return t.shaped(dims...)
}

func unsqueeze(c *compiler) tensor {
	t, axes := c.in(0), c.list("axes", 1)
	rest := t.dims
	t.dims = slices.Repeat([]int{1}, len(rest)+len(axes))
	c.b.Size(t.dims)
	added := make([]bool, len(t.dims))
	for _, axis := range axes {
		axis = c.innerAxis(t, axis)
		c.b.Require(!added[axis], "it names an axis twice")
		added[axis] = true
	}
	for i := range t.dims {
		if !added[i] {
			t.dims[i], rest = rest[0], rest[1:]
		}
	}
	return t
}

// transpose puts the axes in the given order, or else reverses them.
func (c *compiler) transpose(t tensor, order []int) tensor {
	if len(order) == 0 {
		order = axesFrom(0, t)
		slices.Reverse(order)
	}
	c.b.Require(slices.Equal(slices.Sorted(slices.Values(order)), axesFrom(0, t)), "its order does not suit %d axes", len(t.dims))
	c.keepsRows(!t.batched || order[0] == 0)
	var dims, strides, long []int
	for _, axis := range order {
		dims, strides = append(dims, t.dims[axis]), append(strides, program.Strides(t.dims)[axis])
		if t.dims[axis] != 1 {
			long = append(long, axis)
		}
	}
	if slices.IsSorted(long) {
		return t.shaped(dims...)
	}
	return c.pick(dims, t, t, c.b.Positions(dims, strides, 0))
}

// axesFrom lists a tensor's axes, from the given one on.
func axesFrom(first int, t tensor) (axes []int) {
	for axis := first; axis < len(t.dims); axis++ {
		axes = append(axes, axis)
	}
	return axes
}

func (c *compiler) expandTo(t, shape tensor) tensor {
	var like tensor
	like.dims, like.batched = c.lengths(shape)
	c.b.Size(like.dims)
	c.alignRows(t, like)
	c.alignRows(like, t)
	expanded := c.expand(t, c.b.Broadcast(t.dims, like.dims))
	if like.batched {
		return c.inRows(expanded, true)
	}
	return expanded
}

func tile(c *compiler) tensor {
	t := c.in(0)
	repeats, batched := c.lengths(c.in(1))
	c.b.Require(len(repeats) == len(t.dims), "it has %d counts for %d axes", len(repeats), len(t.dims))
	c.keepsRows(!t.batched || !batched && repeats[0] == 1)
	c.b.Size(repeats)
	for axis, n := range repeats {
		if n == 1 {
			continue
		}
		outer, inner := c.b.Size(t.dims[:axis]), c.b.Size(t.dims[axis:])
		dims := slices.Clone(t.dims)
		dims[axis] *= n
		t = c.pick(dims, t, t, c.b.Positions([]int{outer, n, inner}, []int{inner, 0, 1}, 0))
	}
	if batched {
		return c.inRows(t, true)
	}
	return t
}

func concat(c *compiler) tensor {
	parts := []tensor{c.in(0)}
	for i := 1; i < len(c.node.inputs); i++ {
		parts = append(parts, c.in(i))
	}
	return c.join(c.integer("axis", 0), parts...)
}

// join halves the list, so that a number is moved few times.
func (c *compiler) join(axis int, parts ...tensor) tensor {
	if len(parts) == 1 {
		return parts[0]
	}
	x, y := c.join(axis, parts[:len(parts)/2]...), c.join(axis, parts[len(parts)/2:]...)
	c.keepsRows(x.batched == y.batched)
	dims, positions := c.b.Joined(x.dims, y.dims, c.innerAxis(x, axis))
	return c.pick(dims, x, y, positions)
}

func split(c *compiler) (first tensor) {
	t, counts, parts := c.in(0), c.list("split", 1), len(c.node.outputs)
	axis := c.innerAxis(t, c.integer("axis", 0))
	c.ignore("num_outputs")
	c.b.Require(len(counts) == 0 || len(counts) == parts, "it has %d lengths for %d outputs", len(counts), parts)
	start, length := 0, t.dims[axis]
	for i := range parts {
		count := min((length+parts-1)/parts, length-start)
		if len(counts) > 0 {
			count = counts[i]
		}
		c.b.Require(count >= 0 && count <= length-start && (i < parts-1 || count == length-start), "its parts do not add up to %d", length)
		c.put(i, c.slice(t, axis, start, count, 1))
		start += count
	}
	return c.values[c.node.outputs[0]]
}

// steps counts the numbers from start up to end.
func steps(start, end, step int) int {
	if step < 0 {
		start, end, step = end, start, -step
	}
	return max(0, (end-start+step-1)/step)
}

// span reads the limits of a slice as Python does.
func span(length, start, end, step int) (first, count int) {
	low, high := 0, length
	if step < 0 {
		low, high = -1, length-1
	}
	within := func(at int) int {
		if at < 0 {
			at += length
		}
		return max(low, min(at, high))
	}
	return within(start), steps(within(start), within(end), step)
}

func slice(c *compiler) tensor {
	t, starts, ends, axes, strides := c.in(0), c.list("starts", 1), c.list("ends", 2), c.list("axes", 3), c.list("steps", 4)
	n := len(starts)
	c.b.Require(n <= len(t.dims), "it has limits for %d of %d axes", n, len(t.dims))
	if len(axes) == 0 {
		axes = axesFrom(0, t)[:n]
	}
	if len(strides) == 0 {
		strides = slices.Repeat([]int{1}, n)
	}
	c.b.Require(len(ends) == n && len(axes) == n && len(strides) == n && !slices.Contains(strides, 0), "its limits do not fit together")
	for i, axis := range axes {
		const toTheEnd = 1e9 // as exporters write it, at the least
		if starts[i] == 0 && ends[i] >= toTheEnd && strides[i] == 1 {
			continue
		}
		axis = c.innerAxis(t, axis)
		start, count := span(t.dims[axis], starts[i], ends[i], strides[i])
		t = c.slice(t, axis, start, count, strides[i])
	}
	return t
}

// gather takes the entries with some indices along an axis.
func (c *compiler) gather(t, indices tensor, axis int) tensor {
	axis = c.innerAxis(t, axis)
	if t.known && !indices.known && len(t.dims) == 1 {
		return c.lookUp(t, indices)
	}
	dims := slices.Concat(t.dims[:axis], indices.dims, t.dims[axis+1:])
	length, inner, chosen := t.dims[axis], c.b.Size(t.dims[axis+1:]), c.integers(indices)
	c.b.Spend(c.b.Size(dims) + c.b.Size(t.dims[:axis])*(len(chosen)+1))
	var positions []int32
	for outer := range c.b.Size(t.dims[:axis]) {
		for _, index := range chosen {
			c.b.Require(index >= -length && index < length, "an index is outside its axis")
			for i := range inner {
				positions = append(positions, int32((outer*length+(index+length)%length)*inner+i))
			}
		}
	}
	return c.pick(dims, t, t, positions)
}

// lookUp takes entries of a short table, such as that of class labels, by comparing with every index.
// An index outside the table gives NaN.
func (c *compiler) lookUp(table, indices tensor) tensor {
	const longest = 1024
	n := len(table.numbers)
	c.b.Support(n <= longest, "it looks numbers up in a long table")
	places := make([]float64, n)
	for i := range places {
		places[i] = float64(i)
	}
	index := indices.shaped(append(slices.Clip(indices.dims), 1)...)
	index = c.combine(program.Add, index, c.combine(program.If, scalar(float64(n)), c.less(index, scalar(0))))
	matches := c.equal(index, vector(places, Int64))
	found := c.reduce(program.Add, c.combine(program.If, table, matches), -1)
	return c.combine(program.Div, found, c.reduce(program.Add, matches, -1)).shaped(indices.dims...)
}
