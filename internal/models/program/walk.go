package program

import (
	"math"
	"unsafe"
)

// treesAtOnce is how many trees the CPU walks side by side, so that it does not wait for each load.
const treesAtOnce = 8

// walk takes all the rows through a few trees while those are in the nearest cache.
func (m *machine) walk(s *step) {
	perRow := 2 * int(s.outer)
	m.keys = resized(m.keys, m.rows*perRow)
	for row := range m.rows {
		keys := m.keys[row*perRow:]
		for f, x := range m.row(s.a, row)[:s.outer] {
			keys[2*f], keys[2*f+1] = orderKey(x), orderKey(x)
			if x != x {
				keys[2*f], keys[2*f+1] = math.MinInt32, math.MaxInt32
			}
		}
	}
	n, nodeZero := int(s.n), unsafe.Pointer(&m.words[s.inner])
	trees, out := recast[treeEntry](m.words[s.table:]), recast[int32](m.at(s.out))
	for first := 0; first < n; first += treesAtOnce {
		for row := range m.rows {
			descend((*[treesAtOnce]int32)(out[row*n+first:]), (*[treesAtOnce]treeEntry)(trees[first:]), nodeZero, unsafe.Pointer(&m.keys[row*perRow]))
		}
	}
}

// descend has one branch, for when every tree is at a leaf. It checks no index: Forest has made them all.
func descend(leaves *[treesAtOnce]int32, trees *[treesAtOnce]treeEntry, nodeZero, keys unsafe.Pointer) {
	node := func(at int32) *treeNode {
		return (*treeNode)(unsafe.Add(nodeZero, int(at)*int(unsafe.Sizeof(treeNode{}))))
	}
	next := func(at int32) int32 {
		n, side := node(at), 0
		if *(*int32)(unsafe.Add(keys, 4*int(n.key))) >= n.threshold {
			side = 1
		}
		return n.next[side&1]
	}
	a, b, c, d := trees[0].root, trees[1].root, trees[2].root, trees[3].root
	e, f, g, h := trees[4].root, trees[5].root, trees[6].root, trees[7].root
	for a&b&c&d&e&f&g&h >= 0 {
		a, b, c, d = next(a), next(b), next(c), next(d)
		e, f, g, h = next(e), next(f), next(g), next(h)
	}
	leaves[0], leaves[1], leaves[2], leaves[3] = node(a).threshold, node(b).threshold, node(c).threshold, node(d).threshold
	leaves[4], leaves[5], leaves[6], leaves[7] = node(e).threshold, node(f).threshold, node(g).threshold, node(h).threshold
}

func (m *machine) total(s *step) {
	trees := recast[treeEntry](m.words[s.table:])[:s.n]
	for row := range m.rows {
		out, leaves := m.row(s.out, row)[:s.out.size], m.row(s.a, row)[:len(trees)]
		copy(out, m.row(s.b, row))
		if len(out) == 1 {
			sum := out[0]
			for _, value := range leaves {
				sum += value
			}
			out[0] = sum
			continue
		}
		for t, tree := range trees {
			values := leaves[t : t+1]
			if tree.width > 1 {
				values = m.words[recast[int32](values)[0]:][:tree.width]
			}
			for j, value := range values {
				out[int(tree.column)+j] += value
			}
		}
	}
}
