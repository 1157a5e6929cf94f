package program

import (
	"math"
	"slices"
)

// Forest is a sum of decision trees.
type Forest struct {
	// Base starts the sum of each column.
	Base  []float32
	trees []treeEntry
	nodes []treeNode
	// starts has each leaf's place in values.
	starts []int32
	values []float32
	// features is one more than the highest that a node tests.
	features int
}

// Branch is a part of a tree. Trees are made from the leaves up, so they have no cycles.
type Branch int32

// Leaf returns a branch that ends in values for the columns of its tree.
func (f *Forest) Leaf(values ...float32) Branch {
	f.starts = append(f.starts, int32(len(f.values)))
	f.values = append(f.values, values...)
	return ^Branch(len(f.starts) - 1)
}

// Split returns a branch that goes on below if a feature is under the limit, and otherwise above.
func (f *Forest) Split(feature int, limit Limit, missingBelow bool, below, above Branch) Branch {
	key := int32(2 * feature)
	if !missingBelow {
		key++
	}
	f.features = max(f.features, feature+1)
	f.nodes = append(f.nodes, treeNode{key, int32(limit), [2]int32{int32(below), int32(above)}})
	return Branch(len(f.nodes) - 1)
}

// Range is the numbers that are not under From, but are under To.
type Range struct{ From, To Limit }

// Among returns a branch that goes on by whether a feature is in one of some ascending ranges, in none, or NaN.
func (f *Forest) Among(feature int, ranges []Range, inside, outside, missing Branch) Branch {
	var search func(ranges []Range) Branch
	search = func(ranges []Range) Branch {
		if len(ranges) == 0 {
			return outside
		}
		middle := len(ranges) / 2
		from := f.Split(feature, ranges[middle].To, true, inside, search(ranges[middle+1:]))
		return f.Split(feature, ranges[middle].From, true, search(ranges[:middle]), from)
	}
	if missing == outside {
		return search(ranges)
	}
	return f.Split(feature, LessThan(math.NaN()), true, missing, search(ranges))
}

const maxTreeDepth = 4096

// Branches returns the function that gives the branch of each of a file's nodes. That checks the node's number,
// and calls build once for each; build calls it in turn for the node's children.
func (b *Builder) Branches(nodes int, build func(node int) Branch) func(node int) Branch {
	branches, built, depth := make([]Branch, nodes), make([]bool, nodes), 0
	return func(node int) Branch {
		b.Require(depth < maxTreeDepth, "a tree has a cycle, or is over %d levels deep", maxTreeDepth)
		b.Require(node >= 0 && node < nodes, "a tree refers to a node that it does not have")
		if !built[node] {
			depth++
			branches[node], built[node] = build(node), true
			depth--
		}
		return branches[node]
	}
}

// AddTree adds a tree whose leaves each have values for width columns, from the given one on.
func (f *Forest) AddTree(root Branch, column, width int) {
	f.trees = append(f.trees, treeEntry{int32(root), int32(column), int32(width)})
}

// Limit divides the float32 numbers in two.
type Limit int32

// LessThan is the limit under which lie the numbers that are less than x. None is less than NaN.
func LessThan(x float64) Limit {
	if x != x {
		return math.MinInt32 + 1
	}
	limit := Limit(orderKey(float32(x)))
	if float64(float32(x)) < x {
		limit++
	}
	return limit
}

// AtMost is the limit under which lie the numbers that are x or less.
func AtMost(x float64) Limit {
	if float64(float32(x)) == x {
		return LessThan(x) + 1
	}
	return LessThan(x)
}

// Sum returns a forest's columns for the features of a row.
func (b *Builder) Sum(f *Forest, features Value) Value {
	b.Require(f.features <= features.size, "a tree tests feature number %d, but there are only %d", f.features-1, features.size)
	base := b.Constant([]int{1, len(f.Base)}, f.Base)
	if len(f.trees) == 0 {
		return base
	}
	b.Spend(3*len(f.trees) + 4*len(f.nodes) + 4*len(f.starts) + len(f.values))
	n := int32(len(f.trees))
	padded := (n + treesAtOnce - 1) &^ (treesAtOnce - 1)
	leaves := b.add([]int{int(padded)}, &node{step: step{kind: walk, outer: int32(max(f.features, 1)), n: padded}, x: features.buffer, forest: f})
	return b.add(base.Dims, &node{step: step{kind: total, n: n}, x: leaves.buffer, y: base.buffer})
}

// appendTo stores the forest. The nodes are reversed, so that a walk runs forwards in memory.
func (f *Forest) appendTo(w *words) (trees, nodeZero int32) {
	moved := func(next int32) int32 {
		if next < 0 {
			return next
		}
		return int32(len(f.nodes)) - 1 - next
	}
	values, nodes := w.add(recast[uint32](f.values)), make([]treeNode, 0, len(f.starts)+len(f.nodes))
	for leaf, end := len(f.starts)-1, int32(len(f.values)); leaf >= 0; leaf-- {
		start := f.starts[leaf]
		node := treeNode{threshold: values + start, next: [2]int32{^int32(leaf), ^int32(leaf)}}
		if end-start == 1 {
			node.threshold = int32(math.Float32bits(f.values[start]))
		}
		nodes, end = append(nodes, node), start
	}
	for _, node := range slices.Backward(f.nodes) {
		node.next = [2]int32{moved(node.next[0]), moved(node.next[1])}
		nodes = append(nodes, node)
	}
	entries := slices.Clone(f.trees)
	for i := range entries {
		entries[i].root = moved(entries[i].root)
	}
	for len(entries)%treesAtOnce != 0 {
		entries = append(entries, treeEntry{root: -1})
	}
	nodeZero = w.add(recast[uint32](nodes)) + 4*int32(len(f.starts))
	return w.add(recast[uint32](entries)), nodeZero
}
