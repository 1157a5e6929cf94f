package program

import (
	"cmp"
	"slices"

	"github.com/athrun/athrun/kernel"
)

// finish simplifies the nodes and gives every value its place.
func (b *Builder) finish() *Program {
	b.dropUnused()
	b.fuse()
	p := &Program{rowWords: b.placeInWork(), columns: b.columns}
	w := make(words, panelWidth) // so that no table has the offset 0
	steps := make([]step, len(b.nodes))
	for i, n := range b.nodes {
		w.locate(&n.out, n.to)
		w.locate(&n.a, n.x)
		w.locate(&n.b, n.y)
		switch n.kind {
		case product:
			n.table = w.add(recast[uint32](n.panels()))
		case gather:
			n.table = w.add(recast[uint32](n.positions))
		case walk:
			n.table, n.inner = n.forest.appendTo(&w)
		case total:
			n.table = n.x.maker.table
		}
		b.Support(len(w) <= maxWords, "its tables have more than %d numbers", maxWords)
		steps[i] = n.step
	}
	p.steps, p.words = kernel.Constant(steps), kernel.Constant(w)
	return p
}

func (n *node) operands() []*buffer {
	return slices.DeleteFunc([]*buffer{n.x, n.y}, func(v *buffer) bool { return v == nil })
}

// dropUnused keeps the nodes on which a result depends, and counts their readers.
func (b *Builder) dropUnused() {
	unused := func(n *node) bool { return n.to != nil && n.to.readers == 0 }
	for _, n := range slices.Backward(b.nodes) {
		if unused(n) {
			continue
		}
		for _, v := range n.operands() {
			v.readers++
		}
	}
	b.nodes = slices.DeleteFunc(b.nodes, unused)
}

// fuse has each product take over the shifts, scalings and Relu that follow it.
func (b *Builder) fuse() {
	b.nodes = slices.DeleteFunc(b.nodes, func(n *node) bool {
		if n.kind == binary && (Binary(n.op) == Add || Binary(n.op) == Mul) && n.x.constant != nil {
			n.x, n.y, n.a, n.b = n.y, n.x, n.b, n.a
		}
		if n.x == nil || n.x.maker == nil || n.x.readers > 1 {
			return false
		}
		p := n.x.maker
		if p.kind != product || Unary(p.op) != Identity || !b.absorb(p, n) {
			return false
		}
		p.to, n.to.maker = n.to, p
		return true
	})
}

// absorb changes a product to give the result of the node that reads it, if it can.
func (b *Builder) absorb(p, n *node) bool {
	if n.kind == unary && Unary(n.op) == Relu {
		p.op = n.op
		return true
	}
	op := Binary(n.op)
	if n.kind != binary || op > Div || n.y.constant == nil || n.to.size != p.to.size {
		return false
	}
	numbers := n.y.constant
	perColumn := n.inner == p.inner && n.b.inner == 1 && n.b.outer == 0
	// An extreme factor could make a weight overflow where the result would not.
	extreme := func(x float32) bool { return op >= Mul && !(magnitude(x) > 1e-12 && magnitude(x) < 1e12) }
	if len(numbers) > 1 && !perColumn || slices.ContainsFunc(numbers, extreme) {
		return false
	}
	changed := [][]float32{p.bias}
	if op >= Mul {
		changed = append(changed, p.weights)
	}
	for _, values := range changed {
		b.Spend(len(values))
		for i, x := range values {
			values[i] = op.Of(x, numbers[i%len(numbers)])
		}
	}
	return true
}

// placeInWork gives values that are alive together different parts of the work space, the largest first.
// It returns the size of that for one row.
func (b *Builder) placeInWork() (rowWords int) {
	var values []*buffer
	for i, n := range b.nodes {
		for _, v := range n.operands() {
			v.dies = i
		}
		if n.to != nil {
			n.to.born = i
			values = append(values, n.to)
		}
	}
	slices.SortStableFunc(values, func(u, v *buffer) int { return cmp.Compare(v.size, u.size) })
	end := func(v *buffer) int { return (v.offset + v.size + 3) &^ 3 } // a GPU loads four numbers at once
	var placed []*buffer                                               // in order of offset
	for _, v := range values {
		for _, other := range placed {
			if other.born <= v.dies && v.born <= other.dies && other.offset < end(v) {
				v.offset = max(v.offset, end(other))
			}
		}
		at, _ := slices.BinarySearchFunc(placed, v, func(u, v *buffer) int { return cmp.Compare(u.offset, v.offset) })
		placed = slices.Insert(placed, at, v)
		rowWords = max(rowWords, end(v))
	}
	b.Support(rowWords <= maxRowWords, "a row needs room for more than %d numbers", maxRowWords)
	return max(rowWords, 1)
}

// panels lays a product's bias and weights out as its step reads them.
func (n *node) panels() []float32 {
	width := int(n.inner)
	var panels []float32
	rows := append([][]float32{n.bias}, slices.Collect(slices.Chunk(n.weights, width))...)
	for column := 0; column < width; column += panelWidth {
		for _, row := range rows {
			var part [panelWidth]float32
			copy(part[:], row[column:])
			panels = append(panels, part[:]...)
		}
	}
	return panels
}

// words is the tables of a program.
type words []uint32

// add stores a table at the start of a cache line, and returns its offset.
func (w *words) add(table []uint32) int32 {
	offset := len(*w)
	*w = append(append(*w, table...), make([]uint32, -len(table)&(panelWidth-1))...)
	return int32(offset)
}

// locate fills in where a value is, and stores it first if it is a constant.
func (w *words) locate(o *operand, v *buffer) {
	switch {
	case v == nil:
		return
	case v.constant == nil:
		o.size = int32(v.size)
	case v.offset == 0:
		v.offset = int(w.add(recast[uint32](v.constant)))
	}
	o.offset = int32(v.offset)
}
