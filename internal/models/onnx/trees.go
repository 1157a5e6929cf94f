package onnx

import (
	"slices"

	"github.com/athrun/athrun/internal/models/program"
)

// ensemble is some trees. They refer to a node by its place in the list.
type ensemble struct {
	nodes []treeNode
	roots []int
	// A vote adds a weight to a column.
	voteColumns []int
	voteWeights []float64
}

type treeNode struct {
	test    test
	feature int
	// values has the threshold, or the members of the set.
	values []float64
	// next is the node for a feature that fails the test, and then for one that passes.
	next          [2]int
	missingPasses bool
	// votes are a leaf's.
	votes []int
}

// test has the numbers that TreeEnsemble uses.
type test int

const (
	atMost test = iota
	below
	atLeast
	above
	equal
	unequal
	member
	leaf
)

var testNames = []string{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ", "BRANCH_MEMBER", "LEAF"}

// listOrTensor returns an attribute that has two names.
func (c *compiler) listOrTensor(name string) []float64 {
	return append(c.numbers(name), c.numbers(name+"_as_tensor")...)
}

// entries returns an attribute that must have n integers.
func (c *compiler) entries(name string, n int) []int {
	list := intsOf(c.numbers(name))
	c.b.Require(len(list) == n, "its %s has %d entries, not %d", name, len(list), n)
	return list
}

// treeNodes reads what all the operators say of their nodes in the same way.
func (c *compiler) treeNodes(thresholds []float64) []treeNode {
	c.ignore("nodes_hitrates", "nodes_hitrates_as_tensor")
	features, missing := c.entries("nodes_featureids", len(thresholds)), c.numbers("nodes_missing_value_tracks_true")
	nodes := make([]treeNode, len(thresholds))
	for i := range nodes {
		nodes[i] = treeNode{feature: features[i], values: thresholds[i : i+1], missingPasses: i < len(missing) && missing[i] == 1}
	}
	return nodes
}

// ensembleByIDs reads the attributes of the older operators, in which a node has a number within its tree.
func (c *compiler) ensembleByIDs(votePrefix string) *ensemble {
	e := &ensemble{nodes: c.treeNodes(c.listOrTensor("nodes_values")), voteWeights: c.listOrTensor(votePrefix + "weights")}
	n, tests := len(e.nodes), c.attribute("nodes_modes").strings
	c.b.Require(len(tests) == n, "its nodes_modes has %d entries, not %d", len(tests), n)
	trees, places := c.entries("nodes_treeids", n), map[[2]int]int{}
	for i, id := range c.entries("nodes_nodeids", n) {
		places[[2]int{trees[i], id}] = i
		if i == 0 || trees[i] != trees[i-1] {
			e.roots = append(e.roots, i)
		}
	}
	c.b.Require(len(places) == n, "two of its nodes have the same number")
	place := func(tree, id int) int {
		at, found := places[[2]int{tree, id}]
		c.b.Require(found, "a tree refers to a node that it does not have")
		return at
	}
	failed, passed := c.entries("nodes_falsenodeids", n), c.entries("nodes_truenodeids", n)
	for i := range e.nodes {
		node := &e.nodes[i]
		if node.test = test(slices.Index(testNames, tests[i])); node.test != leaf {
			c.b.Support(node.test != member, "a node has the mode BRANCH_MEMBER")
			node.next = [2]int{place(trees[i], failed[i]), place(trees[i], passed[i])}
		}
	}
	votes := len(e.voteWeights)
	e.voteColumns, trees = c.entries(votePrefix+"ids", votes), c.entries(votePrefix+"treeids", votes)
	for vote, id := range c.entries(votePrefix+"nodeids", votes) {
		node := &e.nodes[place(trees[vote], id)]
		node.votes = append(node.votes, vote)
	}
	return e
}

// ensembleByPlaces reads the attributes of TreeEnsemble, which lists its leaves apart.
func (c *compiler) ensembleByPlaces() *ensemble {
	e := &ensemble{nodes: c.treeNodes(c.numbers("nodes_splits")), roots: intsOf(c.numbers("tree_roots")), voteWeights: c.numbers("leaf_weights")}
	n, members := len(e.nodes), c.numbers("membership_values")
	for i, mode := range c.entries("nodes_modes", n) {
		c.b.Require(test(mode) != leaf, "a node has an unknown mode")
		if e.nodes[i].test = test(mode); test(mode) == member {
			end := slices.IndexFunc(members, func(x float64) bool { return x != x })
			c.b.Require(end >= 0, "a node's set has no end")
			e.nodes[i].values, members = members[:end], members[end+1:]
		}
	}
	for side, prefix := range []string{"nodes_false", "nodes_true"} {
		isLeaf := c.entries(prefix+"leafs", n)
		for i, next := range c.entries(prefix+"nodeids", n) {
			c.b.Require(next >= 0 && (isLeaf[i] != 0 || next < n), "a tree refers to a node that it does not have")
			if isLeaf[i] != 0 {
				next += n
			}
			e.nodes[i].next[side] = next
		}
	}
	e.voteColumns = c.entries("leaf_targetids", len(e.voteWeights))
	for vote := range e.voteWeights {
		e.nodes = append(e.nodes, treeNode{test: leaf, votes: []int{vote}})
	}
	return e
}

// sumOfTrees adds the votes of the leaves at which a row ends.
func (c *compiler) sumOfTrees(e *ensemble, features tensor, columns int) tensor {
	c.b.Support(features.dims[0] == 1, "it is given several lists of features in a row")
	c.b.Require(columns > 0 && !slices.ContainsFunc(e.voteColumns, func(at int) bool { return at < 0 || at >= columns }), "its leaves do not suit its %d columns", columns)
	c.b.Spend(c.b.Size([]int{columns}))
	f := &program.Forest{Base: make([]float32, columns)}
	ranges := e.columnRanges(c.b, columns)
	var first, width int // of the present tree's columns
	var branch func(place int) program.Branch
	branch = c.b.Branches(len(e.nodes), func(place int) program.Branch {
		node := &e.nodes[place]
		if node.test != leaf {
			return node.split(c.b, f, branch(node.next[0]), branch(node.next[1]))
		}
		c.b.Spend(width)
		values := make([]float32, width)
		for _, vote := range node.votes {
			values[e.voteColumns[vote]-first] += float32(e.voteWeights[vote])
		}
		return f.Leaf(values...)
	})
	for i, root := range e.roots {
		first, width = ranges[i][0], ranges[i][1]-ranges[i][0]
		f.AddTree(branch(root), first, width)
	}
	return computed(c.b.Sum(f, c.valueOf(features)), Float32, features.batched)
}

// columnRanges finds from and up to which column each tree votes. If trees share nodes, all get every column.
func (e *ensemble) columnRanges(b *program.Builder, columns int) [][2]int {
	ranges, owners := make([][2]int, len(e.roots)), make([]int, len(e.nodes))
	for tree, root := range e.roots {
		first, last := columns-1, 0
		for pending := []int{root}; len(pending) > 0; pending = pending[1:] {
			place := pending[0]
			b.Require(place >= 0 && place < len(e.nodes), "a tree refers to a node that it does not have")
			node, owner := &e.nodes[place], owners[place]
			owners[place] = tree + 1
			switch {
			case owner == tree+1:
			case owner != 0:
				return slices.Repeat([][2]int{{0, columns}}, len(e.roots))
			case node.test != leaf:
				pending = append(pending, node.next[:]...)
			default:
				for _, vote := range node.votes {
					first, last = min(first, e.voteColumns[vote]), max(last, e.voteColumns[vote])
				}
			}
		}
		ranges[tree] = [2]int{first, max(first, last) + 1}
	}
	return ranges
}

func (n *treeNode) split(b *program.Builder, f *program.Forest, failed, passed program.Branch) program.Branch {
	b.Require(n.test >= atMost && n.test <= member && n.feature >= 0, "a node has an unknown mode or a negative feature")
	missing := failed
	if n.missingPasses {
		missing = passed
	}
	var set []program.Range
	switch isNaN := len(n.values) == 1 && n.values[0] != n.values[0]; {
	case isNaN:
	case n.test == atMost:
		return f.Split(n.feature, program.AtMost(n.values[0]), n.missingPasses, passed, failed)
	case n.test == below:
		return f.Split(n.feature, program.LessThan(n.values[0]), n.missingPasses, passed, failed)
	case n.test == atLeast:
		return f.Split(n.feature, program.LessThan(n.values[0]), !n.missingPasses, failed, passed)
	case n.test == above:
		return f.Split(n.feature, program.AtMost(n.values[0]), !n.missingPasses, failed, passed)
	default:
		for _, x := range slices.Sorted(slices.Values(n.values)) {
			set = append(set, program.Range{From: program.LessThan(x), To: program.AtMost(x)})
		}
	}
	if n.test == unequal {
		return f.Among(n.feature, set, failed, passed, passed)
	}
	return f.Among(n.feature, set, passed, failed, missing)
}
